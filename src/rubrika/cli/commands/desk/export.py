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
        bool, typer.Option("--texts", help="Write a corpus: each document with its text and labels.")
    ] = False,
    suggestions: Annotated[
        bool, typer.Option("--suggestions", help="Add the suggested rubrics that nobody has reviewed.")
    ] = False,
    also: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Add the headings of a project with the same documents; repeatable."),
    ] = None,
) -> None:
    """Write out the desk's documents with their filed and decided headings, while it runs or not.

    \b
    Examples:
      rubrika export -o filed.xlsx
      rubrika export --since 2026-03-01 --only decided --only filed --format marcxml -o march.xml
      rubrika export --only decided --texts -o corpus.csv
      rubrika export --project subjects --also classes -o records.mrc
    """
    from rubrika._util.wording import counted
    from rubrika.desk.exporting import Selection, export
    from rubrika.desk.store.database import Database
    from rubrika.desk.store.project import Project

    project = Project.named(Database(database, create=False), project_id)
    check_outputs([output], project.database.files)
    format_ = format_ or (None if output or texts else "jsonl")
    selection, notes = Selection(since, only or (), texts, suggestions, also or ()), list[str]()
    counts = export(project, output or sys.stdout, format_, selection, notes)
    say(*notes, f"Exported {counted(counts.total(), 'document')}.")
