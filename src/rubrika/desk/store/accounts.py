"""Accounts, their passwords and their tokens. Only hashes of secrets are stored."""

import hashlib
import hmac
import secrets
from datetime import timedelta
from getpass import getuser
from typing import NamedTuple

from rubrika._util.unicode import normalise
from rubrika.desk.errors import DeskError, NotFoundError
from rubrika.desk.store.database import Database, now

ROLES = ("reader", "editor")
SHORTEST_PASSWORD = 10
SESSION = timedelta(days=14)
_LONGEST_NAME = 100
_COST = 2**15, 8, 3  # scrypt's n, r and p


class Account(NamedTuple):
    name: str
    role: str

    @property
    def edits(self) -> bool:
        return self.role == "editor"


def local_account() -> Account:
    """Whoever runs the program: the one user of a desk that has no accounts."""
    try:
        return Account(getuser(), "editor")
    except (KeyError, OSError):
        return Account("local", "editor")


def add(database: Database, name: str, role: str, password: str | None) -> None:
    """Add an account. One without a password is a program's, and has only tokens."""
    if not name.isprintable() or name != name.strip() or not 0 < len(name) <= _LONGEST_NAME:
        raise DeskError(f"{name!r} cannot name an account. Use 1 to {_LONGEST_NAME} visible characters.")
    values = name, _known_role(role), None if password is None else _new_hash(password)
    with database.writing():
        if known := named(database, name):
            raise DeskError(f"The account {known.name!r} exists. Change its password or role instead.")
        database.run("INSERT INTO accounts VALUES (?, ?, ?)", *values)


def set_role(database: Database, name: str, role: str) -> None:
    database.run("UPDATE accounts SET role = ? WHERE name = ?", _known_role(role), find(database, name).name)


def set_password(database: Database, name: str, password: str) -> None:
    """Change a password, and sign its browsers out."""
    name, hashed = find(database, name).name, _new_hash(password)
    with database.writing():
        database.run("UPDATE accounts SET password = ? WHERE name = ?", hashed, name)
        database.run("DELETE FROM tokens WHERE account = ? AND expires IS NOT NULL", name)


def remove(database: Database, name: str) -> None:
    database.run("DELETE FROM accounts WHERE name = ?", find(database, name).name)


def caseless(name: str) -> str:
    """Return what all spellings of a name share. Turkish has a dotted and a dotless i in each case."""
    folded = normalise("NFKC", normalise("NFKC", name).casefold())
    return folded.replace("i\u0307", "i").replace("ı", "i")


def named(database: Database, name: str) -> Account | None:
    """SQLite knows the case of ASCII letters only, so an older desk may have two names that fit."""
    wanted, rows = caseless(name), database.rows("SELECT name, role FROM accounts")
    fitting = [Account(*row) for row in rows if caseless(row["name"]) == wanted]
    return min(fitting, key=lambda account: account.name != name, default=None)


def find(database: Database, name: str) -> Account:
    if account := named(database, name):
        return account
    raise NotFoundError(f"There is no account {name!r}. `rubrika account list` shows them.")


def listing(database: Database) -> list[tuple[str, str, int]]:
    """Return each account's name, role and number of API tokens."""
    tokens = "SELECT count(*) FROM tokens WHERE account = name AND expires IS NULL"
    return [tuple(row) for row in database.rows(f"SELECT name, role, ({tokens}) FROM accounts ORDER BY name")]


def any_exist(database: Database) -> bool:
    return database.row("SELECT 1 FROM accounts LIMIT 1") is not None


def check_password(database: Database, name: str, password: str) -> Account | None:
    account = named(database, name)
    stored = account and database.value("SELECT password FROM accounts WHERE name = ?", account.name)
    # An unknown name takes as long as a known one.
    *cost, salt, _ = (stored or _hash("", "00", 2, 1, 1)).split("$")
    given = _hash(password, salt, *(map(int, cost) if stored else _COST))
    return account if stored and hmac.compare_digest(stored, given) else None


def issue_token(database: Database, name: str, lifetime: timedelta | None = None) -> str:
    token = f"rubrika_{secrets.token_urlsafe(32)}"
    values = token_digest(token), find(database, name).name, now(), lifetime and now(lifetime)
    with database.writing():
        database.run("DELETE FROM tokens WHERE expires < ?", now())
        database.run("INSERT INTO tokens VALUES (?, ?, ?, ?)", *values)
    return token


def token_holder(database: Database, token: str) -> Account | None:
    row = database.row(
        "SELECT name, role FROM tokens JOIN accounts ON name = account "
        "WHERE digest = ? AND (expires IS NULL OR expires > ?)",
        token_digest(token),
        now(),
    )
    return Account(*row) if row else None


def revoke_token(database: Database, token: str) -> None:
    database.run("DELETE FROM tokens WHERE digest = ?", token_digest(token))


def revoke_all(database: Database, name: str) -> int:
    return database.run("DELETE FROM tokens WHERE account = ?", find(database, name).name).rowcount


def _known_role(role: str) -> str:
    if role not in ROLES:
        raise DeskError(f"Unknown role {role!r}. Choose reader or editor.")
    return role


def _new_hash(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise DeskError(f"The password is too short. Use at least {SHORTEST_PASSWORD} characters.")
    return _hash(password, secrets.token_hex(16), *_COST)


def _hash(password: str, salt: str, n: int, r: int, p: int) -> str:
    typed = normalise("NFKC", password).encode(errors="replace")
    key = hashlib.scrypt(typed, salt=bytes.fromhex(salt), n=n, r=r, p=p, maxmem=256 * n * r + 2**20)
    return f"{n}${r}${p}${salt}${key.hex()}"


def token_digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
