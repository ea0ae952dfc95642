"""Stored documents: reading them, and the few ways in which they change."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from sqlite3 import Row
from typing import Any, Literal, get_args

import msgspec

from rubrika.corpus.corpus import Document
from rubrika.desk.errors import NotFoundError
from rubrika.desk.store.database import as_json, now
from rubrika.desk.store.project import Project
from rubrika.policy.results import Result
from rubrika.studies.selection import usefulness

Status = Literal["decided", "filed", "review", "out_of_domain", "unreadable"]
"""The model's status, until a person decides."""
STATUSES: tuple[Status, ...] = get_args(Status)
QUEUED = "status IN ('review', 'out_of_domain')"
SUGGESTED = 8
"""How many of a document's best rubrics are stored, besides the assigned ones."""

_decode_suggestions = msgspec.json.Decoder(list[tuple[str, float, bool]]).decode
_COLUMNS = (
    "key, id, status, rubrics, decision, model, model_status, lot, changed, metadata, suggestions, error"
)


class Stored(msgspec.Struct):
    key: int
    id: str
    status: Status
    rubrics: list[str]
    """Those it stands under: a person's, or a model's if it filed the document."""
    decision: int | None
    model: int | None
    model_status: str
    lot: float
    changed: str
    metadata: dict[str, str]
    suggestions: list[tuple[str, float, bool]]
    error: str | None
    title: str
    text: str

    @property
    def proposed(self) -> list[str]:
        """The rubrics that the model assigned."""
        return [id_ for id_, _, assigned in self.suggestions if assigned]

    def in_sample(self, share: float) -> bool:
        return self.model_status == "filed" and self.lot < share

    def document(self, labels: Sequence[str] | None = None) -> Document:
        labels = None if labels is None else tuple(labels)
        return Document(self.id, self.text, labels, self.title, self.metadata, self.error)


def select(project: Project, condition: str, *values: Any, characters: int | None = None) -> Iterator[Stored]:
    """Yield the documents that meet an SQL condition, with their texts cut to `characters`."""
    text = "text" if characters is None else f"substr(text, 1, {characters:d})"
    # `+project` keeps SQLite from scanning a whole project's index when keys are given.
    sql = f"SELECT {_COLUMNS}, title, {text} FROM documents JOIN texts USING (key)"
    sql += f" WHERE +project = ? AND {condition}"
    return map(_stored, project.database.run(sql, project.key, *values))


def by_keys(project: Project, keys: Sequence[int], characters: int | None = None) -> list[Stored]:
    rows = select(project, "key IN (SELECT value FROM json_each(?))", as_json(keys), characters=characters)
    found = {stored.key: stored for stored in rows}
    return [found[key] for key in keys if key in found]


def find(project: Project, id_: str) -> Stored:
    for stored in list(select(project, "project = ? AND id = ?", project.key, id_)):
        return stored
    raise NotFoundError(f"There is no document {id_[:200]!r} in {project.id}.")


def tallies(project: Project) -> Counter[str]:
    """Return how many documents have each status."""
    sql = "SELECT status, count FROM tallies WHERE project = ? AND status != 'removed'"
    return Counter(project.database.pairs(sql, project.key))


def digest(document: Document) -> str:
    content = f"{document.title}\0{document.text}\0{document.error or ''}"
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:32]


def insert(project: Project, document: Document, revision: int) -> int:
    database = project.database
    key = database.run(
        "INSERT INTO documents (project, id, digest, status, lot, revision, changed, metadata, error) "
        "VALUES (?, ?, ?, 'review', ?, ?, ?, ?, ?)",
        *(project.key, document.id, digest(document), random.random(), revision, now()),
        *(as_json(document.metadata), document.error),
    ).lastrowid
    assert key is not None
    _write_text(project, key, document)
    return key


def rewrite(project: Project, key: int, document: Document, revision: int) -> None:
    """Give a stored document a new text and metadata."""
    _erase_text(project, key)
    _write_text(project, key, document)
    project.database.run(
        "UPDATE documents SET digest = ?, metadata = ?, error = ?, revision = ?, changed = ? WHERE key = ?",
        *(digest(document), as_json(document.metadata), document.error, revision, now(), key),
    )


def set_result(project: Project, key: int, result: Result, model: int, revision: int) -> bool:
    """Store what a model says of a document, unless a person has decided it. Return whether it did."""
    suggestions = [(rubric.id, rubric.score, rubric.assigned) for rubric in result.rubrics]
    rubrics = result.assigned if result.status == "filed" else []
    changed = project.database.run(
        "UPDATE documents SET status = ?1, model_status = ?1, rubrics = ?2, suggestions = ?3, "
        "usefulness = ?4, model = ?5, revision = ?6, changed = ?7 "
        "WHERE key = ?8 AND decision IS NULL AND status != 'removed'",
        *(
            result.status,
            as_json(rubrics),
            as_json(suggestions),
            usefulness(result),
            model,
            revision,
            now(),
            key,
        ),
    )
    return changed.rowcount > 0


def remove(project: Project, id_: str) -> None:
    """Erase a document. Its decisions stay in the log, without its id."""
    with project.database.writing():
        key = find(project, id_).key
        _erase_text(project, key)
        for table in ("findings", "records"):
            project.database.run(f"DELETE FROM {table} WHERE document = ?", key)
        project.database.run(
            "UPDATE documents SET id = NULL, digest = '', status = 'removed', rubrics = '[]', "
            "metadata = '{}', suggestions = '[]', decision = NULL, error = NULL, "
            "revision = ?, changed = ? WHERE key = ?",
            *(project.next_revision(), now(), key),
        )


def _write_text(project: Project, key: int, document: Document) -> None:
    values = key, document.title, document.text
    project.database.run("INSERT INTO texts VALUES (?, ?, ?)", *values)
    project.database.run("INSERT INTO search (rowid, title, text) VALUES (?, ?, ?)", *values)


def _erase_text(project: Project, key: int) -> None:
    project.database.run("DELETE FROM search WHERE rowid = ?", key)
    project.database.run("DELETE FROM texts WHERE key = ?", key)


def _stored(row: Row) -> Stored:
    stored = Stored(*row)
    stored.rubrics = msgspec.json.decode(row["rubrics"])
    stored.metadata = msgspec.json.decode(row["metadata"])
    stored.suggestions = _decode_suggestions(row["suggestions"])
    return stored
