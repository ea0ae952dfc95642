"""`rubrika account`."""

import sys
from typing import Annotated

import typer

from rubrika.cli.desk_options import DEFAULT_DATABASE, DatabasePath
from rubrika.cli.terminal import say, show, show_table
from rubrika.desk.store import accounts
from rubrika.desk.store.database import Database

command = typer.Typer(
    no_args_is_help=True,
    help="""Manage the desk's accounts and API tokens. Once it has an account, everyone must sign in.

    \b
    Examples:
      rubrika account add cataloguer --role editor
      rubrika account add opac --no-password
      rubrika account token opac
    """,
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The account's name.")]
_ROLE_HELP = "A reader may look, try and export; an editor may also change the desk."


@command.command()
def add(
    name: Name,
    role: Annotated[str, typer.Option(metavar="reader|editor", help=_ROLE_HELP)] = "reader",
    no_password: Annotated[bool, typer.Option("--no-password", help="For a program: tokens only.")] = False,
    database: DatabasePath = DEFAULT_DATABASE,
) -> None:
    """Add an account. The password is asked for, or read from a pipe."""
    accounts.add(Database(database), name, role, None if no_password else _new_password())
    say(f"Added the {role} {name} to {database}.")


@command.command("list")
def list_(database: DatabasePath = DEFAULT_DATABASE) -> None:
    """Show the accounts."""
    show_table(["name", "role", "tokens"], accounts.listing(Database(database, create=False)))


@command.command()
def password(name: Name, database: DatabasePath = DEFAULT_DATABASE) -> None:
    """Set a new password, and sign the account's browsers out."""
    accounts.set_password(Database(database, create=False), name, _new_password())
    say(f"Changed the password of {name}.")


@command.command()
def role(
    name: Name,
    role: Annotated[str, typer.Argument(metavar="reader|editor", help=_ROLE_HELP)],
    database: DatabasePath = DEFAULT_DATABASE,
) -> None:
    """Change an account's role."""
    accounts.set_role(Database(database, create=False), name, role)
    say(f"The role of {name} is now {role}.")


@command.command()
def token(name: Name, database: DatabasePath = DEFAULT_DATABASE) -> None:
    """Print a new API token with the account's role. It cannot be shown again."""
    show(accounts.issue_token(Database(database, create=False), name))


@command.command()
def revoke(name: Name, database: DatabasePath = DEFAULT_DATABASE) -> None:
    """End all of an account's tokens and sessions."""
    say(f"Tokens and sessions ended: {accounts.revoke_all(Database(database, create=False), name)}.")


@command.command()
def remove(name: Name, database: DatabasePath = DEFAULT_DATABASE) -> None:
    """Remove an account with its tokens. Its decisions stay."""
    accounts.remove(Database(database, create=False), name)
    say(f"Removed {name}.")


def _new_password() -> str:
    if sys.stdin.isatty():
        return typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    return sys.stdin.readline().rstrip("\r\n")
