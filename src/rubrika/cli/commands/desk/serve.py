"""`rubrika serve`."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer

from rubrika.cli.desk_options import DEFAULT_DATABASE, DEFAULT_PORT, DatabasePath
from rubrika.cli.terminal import say
from rubrika.cli.usage import from_environment
from rubrika.errors import InputError


def _option(name: str, metavar: str | None, help_: str, **checks: Any) -> Any:
    """Each option can also come from the environment: --allow-host from RUBRIKA_ALLOW_HOST."""
    variable = f"RUBRIKA_{name.upper().replace('-', '_')}"
    return typer.Option(
        f"--{name}", envvar=variable, show_envvar=False, metavar=metavar, help=help_, **checks
    )


Several = list[str] | None


def _whole_names(context: typer.Context, groups: Several) -> Several:
    """A group's name may have spaces. Split there, "senior staff" would make editors of all `staff`."""
    if from_environment(context, "editor_group"):
        return [name for part in os.environ["RUBRIKA_EDITOR_GROUP"].split(";") if (name := part.strip())]
    return groups


def command(
    models: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[MODEL...]",
            envvar="RUBRIKA_MODELS",
            help="Each is a project, named by its file's stem. Default: all the desk's projects.",
        ),
    ] = None,
    database: DatabasePath = DEFAULT_DATABASE,
    host: Annotated[
        str, _option("host", "H", "The address to listen on. Any but loopback needs accounts or tokens.")
    ] = "127.0.0.1",
    port: Annotated[
        int, _option("port", "N", "The port; 0 takes a free one.", min=0, max=65535)
    ] = DEFAULT_PORT,
    allow_host: Annotated[
        Several, _option("allow-host", "NAME", "A name that people reach the desk by; repeatable.")
    ] = None,
    allow_origin: Annotated[
        Several, _option("allow-origin", "URL", "A site whose pages may call the API; repeatable.")
    ] = None,
    anonymous_suggestions: Annotated[
        bool, _option("anonymous-suggestions", None, "Suggest rubrics to callers without a token.")
    ] = False,
    allow_learning: Annotated[
        bool, _option("allow-learning", None, "Let /v1/projects/ID/learn change the model.")
    ] = False,
    sample: Annotated[
        float, _option("sample", "SHARE", "The share of filed documents to check.", min=0, max=1)
    ] = 0.05,
    suggest_only: Annotated[
        bool, _option("suggest-only", None, "Answer /v1 and classify from the model files, with no database.")
    ] = False,
    workers: Annotated[
        int, _option("workers", "N", "With --suggest-only: processes that share the models.", min=1, max=256)
    ] = 1,
    token_file: Annotated[
        Path | None,
        _option("token-file", "FILE", "With --suggest-only: tokens, one a line. Or set RUBRIKA_TOKENS."),
    ] = None,
    path_prefix: Annotated[
        str, _option("path-prefix", "PATH", "Where a proxy shows the desk, such as /rubrika.")
    ] = "",
    trusted_proxy: Annotated[
        Several, _option("trusted-proxy", "ADDRESS", "A proxy's address or network; repeatable.")
    ] = None,
    user_header: Annotated[
        str, _option("user-header", "NAME", "The header in which a trusted proxy names who has signed in.")
    ] = "",
    role_header: Annotated[
        str, _option("role-header", "NAME", "The header in which it gives that person's groups.")
    ] = "",
    editor_group: Annotated[
        Several,
        _option(
            "editor-group",
            "GROUP",
            "A group whose members edit; repeatable. Default: editor.",
            callback=_whole_names,
        ),
    ] = None,
    access_log: Annotated[
        Path | None,
        _option("access-log", "FILE", "Log each request as a line of JSON; - is standard output."),
    ] = None,
) -> None:
    """Open the desk: a library with a review queue, and a REST API that includes Annif's.

    Every option can come from the environment: --allow-host from RUBRIKA_ALLOW_HOST, and so on.

    \b
    Examples:
      rubrika serve
      rubrika serve news.rubrika law.rubrika --database desk.sqlite --port 8000
      rubrika serve --suggest-only news.rubrika --host 0.0.0.0 --token-file tokens.txt --workers 4
    """
    from rubrika.desk.options import Options
    from rubrika.desk.serving import serve, serve_suggestions

    options = Options(
        host=host,
        port=port,
        allowed_hosts=tuple(allow_host or ()),
        origins=tuple(allow_origin or ()),
        anonymous_suggestions=anonymous_suggestions,
        allow_learning=allow_learning,
        sample=sample,
        path_prefix=path_prefix.rstrip("/"),
        trusted_proxies=tuple(trusted_proxy or ()),
        user_header=user_header,
        role_header=role_header,
        editor_groups=tuple(editor_group or Options.editor_groups),
        access_log=access_log,
    )
    tokens = os.environ.get("RUBRIKA_TOKENS", "")
    if suggest_only:
        serve_suggestions(models or [], options, say, workers=workers, tokens=tokens, token_file=token_file)
    elif workers > 1:
        raise InputError("--workers needs --suggest-only. A desk is one process, which uses every core.")
    elif tokens or token_file:
        raise InputError(
            "--token-file and RUBRIKA_TOKENS need --suggest-only. For a desk, use `rubrika account token`."
        )
    else:
        serve(models or [], database, options, say)
