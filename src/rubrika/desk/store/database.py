"""The SQLite file: connections, transactions, migrations and backups."""

import logging
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from rubrika._util.files import StrPath, atomic_path
from rubrika.desk.errors import DeskError

if TYPE_CHECKING:
    from filelock import FileLock

MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))
_APPLICATION_ID = int.from_bytes(b"Rubr")
_SECONDS_TO_WAIT, _SECONDS_FOR_READERS = 60, 2
_OLDEST_SQLITE = (3, 34)
_NEWER_SYNTAX = "malformed database schema (tally_"
_SETUP = (
    "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; "
    "PRAGMA mmap_size = 2147418112"
)
_QUICKLY_PURGED_BYTES = 50 << 20
_log = logging.getLogger(__name__)


def now(later: timedelta = timedelta()) -> str:
    return timestamp(datetime.now(UTC) + later)


def timestamp(moment: datetime) -> str:
    """Spell a moment so that the order of texts is the order of time."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()


class _Link:
    """Closes a thread's connection when the thread, the `Database` or the program ends.

    A connection refers to itself, so left alone it would keep its files until the garbage collector came.
    """

    def __init__(self, path: Path) -> None:
        self.connection = sqlite3.connect(
            path, timeout=_SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, self.connection.close)
        self.connection.row_factory = sqlite3.Row
        self.connection.executescript(_SETUP)


class Database:
    """Each thread has its own connection. A transaction that has ended is on the disk."""

    def __init__(self, path: StrPath, *, create: bool = True, migrate: bool = True) -> None:
        """Without `migrate`, the desk keeps its format, and can only be backed up."""
        self.path = Path(path).resolve()
        self.folder = self.path.with_name(f"{self.path.name}-work")
        """For locks, and for uploads until they are imported."""
        self.opened: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
        """The projects that this process holds, so that each one's model is loaded once."""
        self._local = threading.local()
        _check_sqlite()
        if not self.path.exists():
            if not create:
                raise DeskError(f"{path}: no such desk. Name its file with --database.")
            self.path.touch(0o600)
        try:
            self._format()
            if migrate:
                self._migrate()
        except sqlite3.OperationalError as error:
            raise DeskError(f"{path}: the desk cannot be opened ({error}).") from None
        except sqlite3.DatabaseError as error:
            if _NEWER_SYNTAX in str(error):
                raise DeskError(
                    f"{path}: this desk was made with a newer SQLite than {sqlite3.sqlite_version}. "
                    "Open it once with this release where SQLite is 3.35 or later; then it works here too."
                ) from None
            raise DeskError(f"{path}: not a desk's database, or a damaged one. Name another file.") from None

    @property
    def files(self) -> list[Path]:
        return [Path(f"{self.path}{ending}") for ending in ("", "-wal", "-shm")]

    @property
    def connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "link"):
            self._local.link = _Link(self.path)
        return self._local.link.connection

    def run(self, sql: str, *values: Any) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        return self.run(sql, *values).fetchall()

    def row(self, sql: str, *values: Any) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def pairs(self, sql: str, *values: Any) -> dict[Any, Any]:
        return {row[0]: row[1] for row in self.rows(sql, *values)}

    def value(self, sql: str, *values: Any) -> Any:
        row = self.row(sql, *values)
        return row and row[0]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Keep all of the block's changes or none. An inner block joins the outer one."""
        if self.connection.in_transaction:
            yield
            return
        with self.connection:
            self.run("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Show the block the desk as it is at one moment."""
        with self.connection:
            self.run("BEGIN")
            yield

    def settle(self) -> bool:
        """Move recent changes from the log into the file, so that the file alone is whole. Say if it is."""
        # Writers wait while this waits for a reader, which may be a long export.
        self.run(f"PRAGMA busy_timeout = {1000 * _SECONDS_FOR_READERS}")
        try:
            return not self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        finally:
            self.run(f"PRAGMA busy_timeout = {1000 * _SECONDS_TO_WAIT}")

    def purge(self) -> None:
        """Rewrite the file if documents were erased, so that neither it nor its log has a trace of them."""
        if erasures := self.value("SELECT erasures FROM desk"):
            _rewrite(self.connection)
            # An open reader keeps the log from being emptied. The next purge then tries again.
            if self.settle():
                self.run("UPDATE desk SET erasures = max(erasures - ?, 0)", erasures)

    def purge_if_quick(self) -> None:
        """Purge a small file at once. A large one is left to the server's background work."""
        if not self.connection.in_transaction and self.path.stat().st_size < _QUICKLY_PURGED_BYTES:
            with suppress(sqlite3.OperationalError):  # what was erased is erased, even on a full disk
                self.purge()

    def lock(self, name: str) -> "FileLock":
        """Return a lock among processes. The system frees it when its holder dies."""
        from filelock import FileLock  # it brings asyncio, which `rubrika --help` does not need

        self.folder.mkdir(0o700, exist_ok=True)
        return FileLock(self.folder / f"{name}.lock")

    def back_up(self, destination: StrPath, *, accounts: bool = True) -> None:
        """Copy the desk as it is at one moment, while others go on using it."""
        with atomic_path(destination) as draft, closing(sqlite3.connect(draft, isolation_level=None)) as copy:
            draft.chmod(0o600)
            try:
                self.connection.backup(copy)
            except sqlite3.OperationalError as error:
                raise DeskError(f"The backup failed ({error}). Check that its disk has room.") from None
            copy.executescript("PRAGMA journal_mode = DELETE; PRAGMA secure_delete = ON")
            if self._format() == len(MIGRATIONS) and copy.execute("SELECT erasures FROM desk").fetchone()[0]:
                _rewrite(copy)
                copy.execute("UPDATE desk SET erasures = 0")
            if not accounts:
                copy.executescript(
                    "DELETE FROM tokens; DELETE FROM accounts; UPDATE desk SET secret = randomblob(32)"
                )

    def _format(self) -> int:
        ours = self.value("PRAGMA application_id") == _APPLICATION_ID
        if not ours and self.value("SELECT count(*) FROM sqlite_master"):
            raise sqlite3.DatabaseError
        if (found := self.value("PRAGMA user_version")) > len(MIGRATIONS):
            raise DeskError(
                f"{self.path}: this desk has format {found}, and this Rubrika reads up to "
                f"{len(MIGRATIONS)}. Upgrade Rubrika."
            )
        return found

    def _migrate(self) -> None:
        with self.lock("migration"), ExitStack() as held:
            self.value("PRAGMA journal_mode = WAL")
            found = self._format()
            if 0 < found < len(MIGRATIONS):
                held.enter_context(self._without_a_server())
                copy = self.path.with_name(f"{self.path.name}.format-{found}")
                _log.warning(
                    "Upgrading the desk. The old one is kept as %s; delete it when all is well.", copy
                )
                self.back_up(copy)
            # A table can only be rebuilt while nothing checks the references to it.
            self.run("PRAGMA foreign_keys = OFF")
            for number, script in enumerate(MIGRATIONS[found:], found + 1):
                with self.connection:
                    self.connection.executescript(
                        f"BEGIN IMMEDIATE; {script.read_text(encoding='utf-8')}\n"
                        f"PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {number};"
                    )
            self.run("PRAGMA foreign_keys = ON")
            if 0 < found < len(MIGRATIONS):
                self.purge()

    def _without_a_server(self) -> AbstractContextManager[Any]:
        """A server of the older release would fail on the new tables."""
        try:
            return self.lock("server").acquire(blocking=False)
        except TimeoutError:
            raise DeskError(
                f"{self.path}: an older Rubrika is serving this desk. Stop that server, and try again."
            ) from None


def _rewrite(connection: sqlite3.Connection) -> None:
    """The full-text index keeps deleted words until it is merged, and a page may hold old cells too."""
    connection.executescript("INSERT INTO search (search) VALUES ('optimize'); VACUUM")


def _check_sqlite() -> None:
    with closing(sqlite3.connect(":memory:")) as probe:
        try:
            probe.executescript("CREATE VIRTUAL TABLE words USING fts5(text); SELECT json('[]')")
            lack = "" if sqlite3.sqlite_version_info >= _OLDEST_SQLITE else "is too old"
        except sqlite3.OperationalError:
            lack = "was built without them"
    if lack:
        raise DeskError(
            f"The desk needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or later, with FTS5 and JSON. "
            f"This Python's SQLite {sqlite3.sqlite_version} {lack}. Use a Python from uv or conda-forge."
        )
