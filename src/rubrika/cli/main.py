"""The `rubrika` program: finds the command, runs it, and turns errors into messages."""

import atexit
import errno
import gc
import os
import pkgutil
import sys
from functools import cache
from importlib import import_module
from typing import Annotated

import typer

import rubrika
from rubrika.cli import commands
from rubrika.cli.seals import sealing
from rubrika.cli.terminal import say
from rubrika.cli.usage import Command
from rubrika.errors import RubrikaError

FAULT = 1
BAD_INPUT = 2
INTERRUPTED = 130
CLOSED_PIPE = 141
_CLOSED_PIPE_ERRORS = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)
_FIRST = ("demo", "train", "classify", "serve", "evaluate", "policy", "learn", "import", "export")
"""The order in the help. The other commands follow."""


def command_names() -> list[str]:
    return sorted(
        _command_modules(), key=lambda name: (_FIRST.index(name) if name in _FIRST else len(_FIRST), name)
    )


@cache
def _command_modules() -> dict[str, str]:
    modules = pkgutil.walk_packages(commands.__path__, f"{commands.__name__}.")
    return {module.name.rpartition(".")[2]: module.name for module in modules if not module.ispkg}


def build_app(names: list[str]) -> typer.Typer:
    app = typer.Typer(
        name="rubrika",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(_rubrika)
    for name in names:
        command = import_module(_command_modules()[name]).command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    _use_plain_help(app)
    return app


def _use_plain_help(app: typer.Typer) -> None:
    for command in app.registered_commands:
        command.cls = Command
    for group in app.registered_groups:
        if group.typer_instance:
            _use_plain_help(group.typer_instance)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"rubrika {rubrika.__version__}")
        raise typer.Exit


def _rubrika(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """File documents under the rubrics of a scheme: subject headings, classes or topics.

    \b
    Examples:
      rubrika demo
      rubrika train filed.csv --scheme scheme.ttl -o news.rubrika
      rubrika classify news.rubrika backlog.csv -o results.xlsx
    """


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit status."""
    names = command_names()
    try:
        with sealing("".join(arguments[:1])):
            build_app([name for name in names if [name] == arguments[:1]] or names)(arguments, "rubrika")
    except SystemExit as stop:
        return int(stop.code or 0)
    except (RubrikaError, OSError) as error:
        return _report(error)
    return 0


def _report(error: Exception) -> int:
    if isinstance(error, OSError) and error.filename:
        say(f"Error: {error.filename}: {error.strerror}.")
    elif isinstance(error, OSError) and error.errno in _CLOSED_PIPE_ERRORS:
        return CLOSED_PIPE
    else:
        say(f"Error: {error}")
    return BAD_INPUT


def main() -> None:
    # Results are UTF-8 whatever the locale, so that a redirected file reads the same everywhere.
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # Importing and reading make many objects and next to no cycles, so cycles are seldom looked for.
    gc.set_threshold(200_000)
    status = FAULT
    # This runs after the libraries' own handlers, and spares the interpreter taking every module apart.
    atexit.register(lambda: os._exit(status))
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = INTERRUPTED
    except OSError as error:
        status = BAD_INPUT if status == BAD_INPUT else _report(error)
    sys.exit(status)
