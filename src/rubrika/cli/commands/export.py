"""`rubrika export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from rubrika.cli.desk_options import DEFAULT_DATABASE, DatabasePath, ProjectId
from rubrika.cli.outputs import check_outputs
from rubrika.cli.terminal import say


def command(
    database: DatabasePath = DEFAULT_DATABASE,
    project_id: ProjectId = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Default: standard output.")
    ] = None,
    format_: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="NAME", help="Any format of `classify`. Default: by the name, or jsonl."
        ),
    ] = None,
    since: Annotated[
        str,
        typer.Option(metavar="DATE", help="Only what changed from this day or time on; UTC unless stated."),
    ] = "",
    only: Annotated[
        list[str] | None,
        typer.Option(
            metavar="STATUS", help="decided, filed, review, out_of_domain or unreadable; repeatable."
        ),
    ] = None,
    texts: Annotated[
        bool, typer.Option("--texts", help="In a table, one row for each document, with its text and labels.")
    ] = False,
) -> None:
    """Write out the desk's documents with their rubrics, while it runs or not.

    \b
    Examples:
      rubrika export -o filed.xlsx
      rubrika export --since 2026-03-01 --only decided --only filed --format marcxml -o march.xml
      rubrika export --only decided --texts -o corpus.csv
    """
    from rubrika._util.wording import counted
    from rubrika.desk.exporting import export
    from rubrika.desk.store.database import Database
    from rubrika.desk.store.project import Project

    project = Project.named(Database(database, create=False), project_id)
    check_outputs([output], project.database.files)
    format_ = format_ or (None if output or texts else "jsonl")
    counts = export(project, output or sys.stdout, format_, since=since, only=only or (), texts=texts)
    say(f"Exported {counted(counts.total(), 'document')}.")
