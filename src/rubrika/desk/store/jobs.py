"""The record of long work: what was asked, how far it is, and how it ended."""

from collections import Counter
from pathlib import PurePath
from sqlite3 import Row
from typing import Any, Literal

import msgspec

from rubrika.desk.errors import ConflictError, NotFoundError
from rubrika.desk.store import documents
from rubrika.desk.store.database import Database, as_json, now
from rubrika.desk.store.project import Project

Kind = Literal["start", "import", "retrain", "requeue", "revise"]
"""Only desks of earlier formats have jobs that revised a scheme."""
State = Literal["waiting", "running", "finished", "failed", "cancelled"]
_OPEN = "state IN ('waiting', 'running')"


class Request(msgspec.Struct, omit_defaults=True):
    paths: list[str] = []
    folder: str = ""
    """Where the paths start from."""
    uploaded: bool = False
    """Whether the folder is the job's own, to be removed after it."""
    read_options: dict[str, Any] = {}
    overwrite: bool = False
    other_labels: dict[str, list[str]] = {}
    """For another project of the collection, the columns that hold its labels."""
    unlabelled: bool = False
    """Whether the files' labels are to be passed over in the job's own project."""
    scheme_paths: list[str] = []
    recipe: str = ""
    language: str = ""


class Job(msgspec.Struct):
    """A piece of long work."""

    id: int
    kind: Kind
    state: State
    person: str
    created: str
    files: list[str]
    stage: str
    done: int
    total: int | None
    counts: dict[str, int]
    notes: list[str]
    error: str | None

    @property
    def is_open(self) -> bool:
        return self.state in ("waiting", "running")


def submit(project: Project, kind: Kind, person: str, request: Request | None = None) -> Job:
    """Add a job. One that needs no input is not added again while it waits."""
    database = project.database
    with database.writing():
        sql = "SELECT key FROM jobs WHERE project = ? AND kind = ? AND state = 'waiting'"
        key = None if request else database.value(sql, project.key, kind)
        if request and request.uploaded and request.folder in folders_in_use(database):
            raise ConflictError("These files are being imported already.")
        key = (
            key
            or database.run(
                "INSERT INTO jobs (project, kind, state, person, created, request) "
                "VALUES (?, ?, 'waiting', ?, ?, ?)",
                *(project.key, kind, person, now(), as_json(request or Request())),
            ).lastrowid
        )
    assert key is not None
    return find(project, key)


def requeue_if_stale(project: Project, person: str) -> Job | None:
    """Have the undecided documents looked at again, if any were classified under another edition."""
    return submit(project, "requeue", person) if documents.stale(project, 1) else None


def find(project: Project, key: int) -> Job:
    if row := project.database.row("SELECT * FROM jobs WHERE project = ? AND key = ?", project.key, key):
        return _job(row)
    raise NotFoundError(f"There is no job {key}.")


def listing(project: Project, *kinds: Kind, most: int = 10) -> list[Job]:
    sql = (
        "SELECT * FROM jobs WHERE project = ? AND kind IN (SELECT value FROM json_each(?)) ORDER BY key DESC"
    )
    return [*map(_job, project.database.rows(f"{sql} LIMIT ?", project.key, as_json(kinds), most))]


def unfinished(database: Database) -> list[int]:
    return [key for (key,) in database.rows(f"SELECT key FROM jobs WHERE {_OPEN} ORDER BY key")]


def folders_in_use(database: Database) -> set[str]:
    return {request_of(database, key).folder for key in unfinished(database)}


def owner(database: Database, key: int) -> Project:
    sql = "SELECT id FROM projects WHERE key = (SELECT project FROM jobs WHERE key = ?)"
    return Project.named(database, database.value(sql, key))


def request_of(database: Database, key: int) -> Request:
    return msgspec.json.decode(database.value("SELECT request FROM jobs WHERE key = ?", key), type=Request)


def advance(
    database: Database, key: int, stage: str, done: int, total: int | None, counts: Counter[str] | None = None
) -> bool:
    """Record progress. Return whether the job is still wanted."""
    changed = database.run(
        "UPDATE jobs SET state = 'running', stage = ?, done = ?, total = ?, counts = ifnull(?, counts) "
        f"WHERE key = ? AND {_OPEN}",
        *(stage, done, total, None if counts is None else as_json(counts), key),
    )
    return changed.rowcount > 0


def end(database: Database, key: int, state: State, notes: list[str], error: str | None = None) -> None:
    sql = f"UPDATE jobs SET state = ?, notes = ?, error = ? WHERE key = ? AND {_OPEN}"
    database.run(sql, state, as_json(notes), error, key)


def _job(row: Row) -> Job:
    fields = dict(row) | {name: msgspec.json.decode(row[name]) for name in ("counts", "notes")}
    request = msgspec.json.decode(row["request"], type=Request)
    files = [*request.paths, *(PurePath(path).name for path in request.scheme_paths)]
    return msgspec.convert(fields | {"id": row["key"], "files": files}, Job)
