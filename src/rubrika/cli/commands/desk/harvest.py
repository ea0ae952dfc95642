"""`rubrika harvest`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from rubrika.cli.common import SOME_UNREADABLE
from rubrika.cli.corpus_options import with_read_options
from rubrika.cli.desk_options import DEFAULT_DATABASE, DatabasePath, ProjectId
from rubrika.cli.terminal import progress_shown, say, show
from rubrika.errors import InputError


@with_read_options
def command(
    address: Annotated[str, typer.Argument(metavar="URL", help="The repository's OAI-PMH address.")],
    *,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o", "--output", metavar="FILE.xml", help="Keep the records here. Default: in the desk."
        ),
    ] = None,
    metadata_prefix: Annotated[
        str | None, typer.Option(metavar="NAME", help="The records' format, such as marc21. Default: oai_dc.")
    ] = None,
    set_: Annotated[str | None, typer.Option("--set", metavar="NAME", help="Only this set.")] = None,
    from_: Annotated[
        datetime | None,
        typer.Option(
            "--from",
            formats=["%Y-%m-%d"],
            metavar="DATE",
            help="Reach back to this day. Default: all.",
        ),
    ] = None,
    database: DatabasePath = DEFAULT_DATABASE,
    project_id: ProjectId = None,
    read_options: dict[str, Any],
) -> None:
    """Fetch a repository's records over OAI-PMH, into a file or the desk.

    Run it again, and it asks only for what has changed: it adds, updates and deletes. An interrupted harvest
    goes on where it stopped.

    \b
    Examples:
      rubrika harvest https://repository.example.org/oai -o theses.xml --set theses
      rubrika harvest https://catalogue.example.org/oai --metadata-prefix marc21 --project books
    """
    from itertools import chain

    from rubrika.corpus.oai.harvest_file import HarvestFile
    from rubrika.corpus.oai.harvesting import Feed, harvest
    from rubrika.desk.harvesting import DeskHarvest
    from rubrika.desk.store import accounts
    from rubrika.desk.store.database import Database
    from rubrika.desk.store.intake import OUTCOMES
    from rubrika.desk.store.project import Project
    from rubrika.progress import track

    feed = Feed.of(address, metadata_prefix, set_)
    store: HarvestFile | DeskHarvest
    if output:
        _check_file(output, project_id, read_options)
        store = HarvestFile(output, feed)
    elif database.exists():
        project = Project.named(Database(database), project_id)
        store = DeskHarvest(project, feed, accounts.local_account().name, read_options)
    else:
        raise InputError(
            f"{database}: no such desk. Name its file with --database, or harvest into a file with -o."
        )
    broken: dict[str, str] = {}
    try:
        with _unwinding_on_sigterm(), closing(store), progress_shown():
            pages = harvest(feed, store.progress.reaching_back_to(from_.date()) if from_ else store.progress)
            first = next(pages)

            def records() -> Iterator[str]:
                for page in chain([first], pages):
                    store.store(page)
                    broken.update(page.broken)
                    store.counts["unreadable"] += len(page.broken)
                    yield from page.records

            for _ in track(records(), "Harvesting", first.total):
                pass
    finally:
        words = {"new": "new", **OUTCOMES, "deleted": "deleted"}
        show(*(f"{store.counts[key]:>9,}  {words[key]}" for key in words if store.counts[key]))
        for id_, cause in broken.items():
            say(f"Left out {id_}: the repository sends it as broken XML ({cause}).")
        kept = store.kept if isinstance(store, DeskHarvest) else []
        for id_ in kept:
            say(f"The repository has deleted {id_}. It was reviewed here, so it stays until you delete it.")
    if isinstance(store, DeskHarvest):
        say(*store.intake.notes())
    if not store.counts.total() and not kept:
        say("The repository has nothing new.")
    if broken:
        raise typer.Exit(SOME_UNREADABLE)


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """That is how a scheduler ends a long job. The pages that have come are then kept, as after Ctrl-C."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _check_file(output: Path, project_id: str | None, read_options: dict[str, Any]) -> None:
    if output.suffix.lower() != ".xml" or output.is_dir() or not output.resolve().parent.is_dir():
        raise InputError(
            f"{output}: a harvest is kept as XML. Name a file ending in .xml, in a folder that exists."
        )
    if project_id or read_options:
        raise InputError(
            "A file keeps the records whole, so --project and the reading options do not apply to -o."
        )
