"""`rubrika backup`."""

from pathlib import Path
from typing import Annotated

import typer

from rubrika.cli.desk_options import DEFAULT_DATABASE, DatabasePath
from rubrika.cli.terminal import say
from rubrika.errors import InputError


def command(
    copy: Annotated[Path, typer.Argument(metavar="FILE", help="The copy to write; it must not exist.")],
    database: DatabasePath = DEFAULT_DATABASE,
) -> None:
    """Copy the whole desk, with its models and accounts, while it runs or not.

    To restore it, serve the copy: rubrika serve --database FILE

    \b
    Examples:
      rubrika backup desk-monday.sqlite
    """
    from rubrika.desk.store.database import Database

    source = Database(database, create=False, migrate=False)
    # Arguments in the wrong order must not put an old copy over the live desk.
    if copy.exists():
        raise InputError(f"{copy}: this exists, and a backup replaces nothing. Name a new file.")
    source.back_up(copy)
    say(f"Saved {copy}.")
