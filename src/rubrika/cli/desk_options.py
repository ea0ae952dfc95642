"""The options that the desk's commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DATABASE = Path("rubrika.sqlite")
DEFAULT_PORT = 5000

DatabasePath = Annotated[
    Path,
    typer.Option("--database", metavar="FILE", envvar="RUBRIKA_DATABASE", help="The desk's SQLite file."),
]
ProjectId = Annotated[
    str | None, typer.Option("--project", metavar="ID", help="The project, if the desk has several.")
]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 takes a free one.")]
