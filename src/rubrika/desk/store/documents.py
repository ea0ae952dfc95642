"""Stored documents: reading them, and the few ways in which they change.

A document is stored once for its collection, and has a filing in each of the collection's projects.
"""

import hashlib
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Row
from typing import Any, NamedTuple, get_args

import msgspec

from rubrika.corpus.corpus import Document
from rubrika.desk.errors import NotFoundError
from rubrika.desk.store.database import as_json, now
from rubrika.desk.store.project import Project
from rubrika.desk.store.stored import Status, Stored, Suggested, standing_of
from rubrika.executor import Executor
from rubrika.policy.results import Result
from rubrika.studies.selection import usefulness

STATUSES: tuple[Status, ...] = get_args(Status)
QUEUED = "status IN ('review', 'out_of_domain')"
SUGGESTED = 8
"""How many of a document's best rubrics are stored, besides the assigned ones."""

_COLUMNS = (
    "key, id, digest, status, decision, model, promise, model_status, confidence, lot, changed, error, "
    "title, {text}, json_array(json(rubrics), json(metadata), json(suggestions), json(broader), "
    "json(rulings), json(model_labels))"
)
_UNCLASSIFIED = (
    "model = NULL, edition = NULL, promise = NULL, suggestions = '[]', broader = '[]', confidence = NULL, "
    "usefulness = 0, model_labels = '[]'"
)


class Classified(NamedTuple):
    """A result, with the model and the terms that gave it."""

    result: Result
    model: int
    edition: int
    promise: float | None


_decode_lists = msgspec.json.Decoder(
    tuple[list[str], dict[str, str], list[Suggested], list[tuple[str, float]], dict[str, bool], list[str]]
).decode


def select(project: Project, condition: str, *values: Any, characters: int | None = None) -> Iterator[Stored]:
    """Yield the documents that meet an SQL condition, with their texts cut to `characters`."""
    text = "text" if characters is None else f"substr(text, 1, {characters:d})" if characters else "''"
    sql = f"SELECT {_COLUMNS.format(text=text)} FROM documents JOIN texts USING (key)"
    return map(
        _stored, project.database.run(f"{sql} WHERE project = ? AND {condition}", project.key, *values)
    )


def by_keys(project: Project, keys: Sequence[int], characters: int | None = None) -> list[Stored]:
    rows = select(project, "key IN (SELECT value FROM json_each(?))", as_json(keys), characters=characters)
    found = {stored.key: stored for stored in rows}
    return [found[key] for key in keys if key in found]


def key_of(project: Project, id_: str) -> int | None:
    return project.database.value(
        "SELECT key FROM items WHERE collection = ? AND id = ?", project.collection, id_
    )


def find(project: Project, id_: str) -> Stored:
    for stored in list(select(project, "key = ?", key_of(project, id_))):
        return stored
    raise NotFoundError(f"There is no document {id_[:200]!r} in {project.id}.")


def tallies(project: Project) -> Counter[str]:
    """Return how many documents have each status."""
    sql = "SELECT status, count FROM tallies WHERE project = ? AND status != 'removed'"
    return Counter(project.database.pairs(sql, project.key))


def stale(project: Project, most: int = -1) -> list[int]:
    """Return the keys of the documents that the model in use should classify again.

    They are the queued ones, and those filed under a rubric that has since been split, dropped or forbidden.
    """
    select = "SELECT document FROM filings WHERE project = ?1 AND edition IS NOT ?2 AND"
    values = project.key, project.edition, most
    found = project.database.rows(f"{select} {QUEUED} LIMIT ?3", *values)
    if len(found) != most and (barred := project.terms.barred()):
        found += project.database.rows(
            f"{select} status = 'filed' AND EXISTS "
            "(SELECT 1 FROM json_each(rubrics) WHERE value IN (SELECT value FROM json_each(?4))) LIMIT ?3",
            *(*values, as_json(barred)),
        )
    return sorted(key for (key,) in found)


def digest(document: Document) -> str:
    content = f"{document.title}\0{document.text}\0{document.error or ''}"
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:32]


def insert(
    project: Project,
    document: Document,
    *,
    own_id: bool = True,
    source: int | None = None,
    row: int | None = None,
    revises: int | None = None,
) -> int:
    """Store a new document, which waits to be classified in each of the collection's projects."""
    database = project.database
    key = database.run(
        "INSERT INTO items (collection, id, own_id, digest, source, row, revises, metadata, error) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(project.collection, document.id, own_id, digest(document), source, row, revises),
        *(as_json(document.metadata), document.error),
    ).lastrowid
    assert key is not None
    database.run("INSERT INTO texts VALUES (?, ?, ?)", key, document.title, document.text)
    database.run(
        "INSERT INTO filings (project, document, status, model_status, lot, revision, changed) "
        "SELECT key, ?1, ?2, ?2, ?3, revision, ?4 FROM projects WHERE collection = ?5",
        *(key, _first_status(document), random.random(), now(), project.collection),
    )
    return key


def rewrite(project: Project, key: int, document: Document) -> None:
    """Give a stored document new metadata and a new text. What was suggested for the old text lapses."""
    database = project.database
    if database.value("SELECT digest FROM items WHERE key = ?", key) != digest(document):
        database.run("UPDATE texts SET title = ?, text = ? WHERE key = ?", document.title, document.text, key)
        database.run("DELETE FROM findings WHERE document = ? AND settled IS NULL", key)
        first = _first_status(document)
        _update_filings(
            project,
            key,
            f"{_UNCLASSIFIED}, model_status = ?, status = iif(decision IS NULL, ?, status), "
            "rubrics = iif(decision IS NOT NULL, rubrics, "
            "(SELECT json_group_array(key) FROM json_each(rulings) WHERE value))",
            first,
            first,
        )
    database.run(
        "UPDATE items SET digest = ?, metadata = ?, error = ? WHERE key = ?",
        *(digest(document), as_json(document.metadata), document.error, key),
    )
    touch(project, key)


def rename(project: Project, key: int, id_: str) -> None:
    project.database.run("UPDATE items SET id = ?, own_id = 1 WHERE key = ?", id_, key)
    touch(project, key)


def touch(project: Project, key: int) -> None:
    """Count a document as changed in each of the collection's projects."""
    _update_filings(project, key, "revision = (SELECT revision FROM projects WHERE key = project)")


def stand(project: Project, key: int, status: str, rubrics: Sequence[str], decision: int | None) -> None:
    """Set what a document stands under, in a transaction that has taken `project.next_revision()`."""
    _update(project, key, "status = ?, rubrics = ?, decision = ?", status, as_json(rubrics), decision)


def set_model_labels(project: Project, key: int, labels: Sequence[str]) -> None:
    _update(project, key, "model_labels = ?", as_json(labels))


def classify(project: Project, batch: Sequence[Document], notes: list[str] | None = None) -> list[Classified]:
    """Ask the model in use. This is slow, and needs no write lock."""
    project.refresh()
    edition = project.edition  # read first: a result that seems older than it is does no harm
    version, model, _ = project.current
    results = model.stream(batch, SUGGESTED, executor=Executor(1), notes=notes)
    return [Classified(result, version.key, edition, model.recipe.policy.precision) for result in results]


def set_result(project: Project, key: int, classified: Classified) -> bool:
    """Store what a model says of a document, unless a person has decided it. Return whether it did."""
    rulings = project.database.value(
        "SELECT rulings FROM filings "
        "WHERE project = ? AND document = ? AND decision IS NULL AND status != 'removed'",
        *(project.key, key),
    )
    if rulings is None:
        return False
    result = classified.result
    suggestions = [Suggested(each.id, each.score, each.assigned, each.filed) for each in result.rubrics]
    broader = [(each.id, each.score) for each in result.broader]
    _update(
        project,
        key,
        "status = ?, model_status = ?, rubrics = ?, suggestions = ?, broader = ?, confidence = ?, "
        "usefulness = ?, model = ?, edition = ?, promise = ?",
        *(result.status, result.status),
        as_json(standing_of(suggestions, broader, msgspec.json.decode(rulings))),
        *(as_json(suggestions), as_json(broader), result.confidence, usefulness(result)),
        *(classified.model, classified.edition, classified.promise),
    )
    return True


def remove(project: Project, id_: str) -> None:
    """Erase a document from the collection. Its decisions stay in the log, without its id."""
    remove_many(project, [find(project, id_).id])


def remove_many(project: Project, ids: Iterable[str]) -> int:
    """As `remove`, passing over unknown ids. Return how many there were."""
    with project.database.writing():
        project.next_revision()
        keys = {key for id_ in ids if (key := key_of(project, id_))}
        for key in keys:
            erase(project, key)
        project.database.run("UPDATE desk SET erasures = erasures + ?", len(keys))
    project.database.purge_if_quick()
    return len(keys)


def erase(project: Project, key: int) -> None:
    """Take a document out of the tables. Its bytes stay in the file until that is purged."""
    database = project.database
    database.run("DELETE FROM texts WHERE key = ?", key)
    for table in ("findings", "records"):
        database.run(f"DELETE FROM {table} WHERE document = ?", key)
    database.run(
        "UPDATE items SET id = NULL, digest = '', source = NULL, metadata = '{}', error = NULL WHERE key = ?",
        key,
    )
    _update_filings(
        project,
        key,
        f"{_UNCLASSIFIED}, status = 'removed', rubrics = '[]', rulings = '{{}}', decision = NULL",
    )
    touch(project, key)


def _first_status(document: Document) -> Status:
    return "unreadable" if document.error else "review"


def _update(project: Project, key: int, changes: str, *values: Any) -> None:
    project.database.run(
        f"UPDATE filings SET {changes}, changed = ?, "
        "revision = (SELECT revision FROM projects WHERE key = project) WHERE project = ? AND document = ?",
        *(*values, now(), project.key, key),
    )


def _update_filings(project: Project, key: int, changes: str, *values: Any) -> None:
    project.database.run(
        f"UPDATE filings SET {changes}, changed = ? "
        "WHERE project IN (SELECT key FROM projects WHERE collection = ?) AND document = ?",
        *(*values, now(), project.collection, key),
    )


def _stored(row: Row) -> Stored:
    fields: tuple[Any, ...] = (*row[:-1], *_decode_lists(row[-1]))
    return Stored(*fields)
