"""`rubrika serve`."""

from pathlib import Path
from typing import Annotated

import typer

from rubrika.cli.desk_options import DEFAULT_DATABASE, DEFAULT_PORT, DatabasePath, Port
from rubrika.cli.terminal import say


def command(
    models: Annotated[
        list[Path], typer.Argument(metavar="MODEL...", help="Each is a project, named by its file's stem.")
    ],
    database: DatabasePath = DEFAULT_DATABASE,
    host: Annotated[
        str, typer.Option(metavar="H", help="The address to listen on. Any but loopback needs accounts.")
    ] = "127.0.0.1",
    port: Port = DEFAULT_PORT,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name that people reach the desk by; repeatable."),
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="A site whose pages may call the API; repeatable.")
    ] = None,
    anonymous_suggestions: Annotated[
        bool, typer.Option("--anonymous-suggestions", help="Suggest rubrics to callers without a token.")
    ] = False,
    allow_learning: Annotated[
        bool, typer.Option("--allow-learning", help="Let /v1/projects/ID/learn change the model.")
    ] = False,
    sample: Annotated[
        float, typer.Option(min=0, max=1, metavar="SHARE", help="The share of filed documents to check.")
    ] = 0.05,
) -> None:
    """Open the desk: a library with a review queue, and a REST API that includes Annif's.

    \b
    Examples:
      rubrika serve news.rubrika
      rubrika serve news.rubrika law.rubrika --database desk.sqlite --port 8000
      rubrika serve news.rubrika --allow-host desk.example.org --anonymous-suggestions
    """
    from rubrika.desk.options import Options
    from rubrika.desk.serving import serve

    options = Options(
        host=host,
        port=port,
        allowed_hosts=tuple(allow_host or ()),
        origins=tuple(allow_origin or ()),
        anonymous_suggestions=anonymous_suggestions,
        allow_learning=allow_learning,
        sample=sample,
    )
    serve(models, database, options, say)
