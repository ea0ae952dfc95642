"""People's decisions. The log only grows: a later decision or an undo leaves the earlier entry in it."""

from collections.abc import Sequence
from sqlite3 import Row
from typing import Any, Literal

import msgspec

from rubrika.desk.errors import ConflictError, DeskError, ForbiddenError, NotFoundError
from rubrika.desk.store import documents
from rubrika.desk.store.database import as_json, now
from rubrika.desk.store.project import Project

Kind = Literal["review", "import", "audit"]
_SELECT = (
    "SELECT decisions.*, decisions.key AS id, documents.id AS document_id, models.number FROM decisions "
    "JOIN documents ON documents.key = document LEFT JOIN models ON models.key = decisions.model"
)


class Decision(msgspec.Struct):
    """What a person decided about a document."""

    id: int
    document: str | None
    """Null if the document has been removed."""
    kind: Kind
    person: str
    time: str
    model: int | None
    """The number of the model whose suggestions the person had."""
    accepted: list[str]
    rejected: list[str]
    sampled: bool
    replaces: int | None
    undone_by: str | None
    undone_at: str | None


def decide(
    project: Project,
    id_: str,
    accepted: Sequence[str],
    person: str,
    *,
    rejected: Sequence[str] = (),
    replaces: int | None = None,
    sample: float = 0,
    kind: Kind = "review",
) -> Decision:
    """File a document under the accepted rubrics, and reject the others that it had or was assigned.

    A decided document can be changed only by naming the decision that this one `replaces`.
    """
    version, _, rubrics = project.current
    with project.database.writing():
        stored = documents.find(project, id_)
        earlier = None if stored.decision is None else find(project, stored.decision)
        if stored.decision != replaces:
            who = f"{earlier.person} has decided" if earlier else "Someone has reopened"
            raise ConflictError(
                f"{who} this document in the meantime. Look at it again before you change it."
            )
        before = rubrics.current([*earlier.accepted, *earlier.rejected] if earlier else stored.proposed)
        chosen, refused = rubrics.resolve(accepted, before), rubrics.resolve(rejected, before)
        if both := set(chosen) & set(refused):
            raise DeskError(f"The rubric {min(both)!r} cannot be both accepted and rejected.")
        refused = [id_ for id_ in dict.fromkeys([*refused, *before]) if id_ not in chosen]
        key = record(
            project,
            stored.key,
            kind,
            person,
            chosen,
            project.next_revision(),
            rejected=refused,
            model=stored.model or version.key,
            proposed=None if stored.model is None or stored.error else rubrics.current(stored.proposed),
            sampled=stored.in_sample(sample),
            previous=stored.decision,
        )
    return find(project, key)


def record(
    project: Project,
    document: int,
    kind: Kind,
    person: str,
    accepted: Sequence[str],
    revision: int,
    *,
    rejected: Sequence[str] = (),
    model: int | None = None,
    proposed: Sequence[str] | None = None,
    sampled: bool = False,
    previous: int | None = None,
) -> int:
    """Log a decision that has been checked, and make it the document's."""
    key = project.database.run(
        "INSERT INTO decisions (project, document, kind, person, time, model, accepted, rejected, proposed, "
        "sampled, previous) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(project.key, document, kind, person, now(), model, as_json(accepted), as_json(rejected)),
        *(None if proposed is None else as_json(proposed), sampled, previous),
    ).lastrowid
    assert key is not None
    _stand(project, document, "decided", accepted, key, revision)
    return key


def undo(project: Project, key: int, person: str) -> Decision:
    """Take back one's own decision, if it still stands, and restore what was there before it."""
    database = project.database
    with database.writing():
        decision = find(project, key)
        if decision.person != person:
            raise ForbiddenError(f"That decision is {decision.person}'s. Make a new one to change it.")
        stored = None if decision.document is None else documents.find(project, decision.document)
        if stored is None or stored.decision != key:
            raise ConflictError("That decision no longer stands, so there is nothing to undo.")
        database.run("UPDATE decisions SET undone_by = ?, undone_at = ? WHERE key = ?", person, now(), key)
        database.run("UPDATE findings SET settled = NULL WHERE document = ? AND settled = ?", stored.key, key)
        if decision.replaces is not None:
            status, rubrics = "decided", find(project, decision.replaces).accepted
        else:
            status, rubrics = stored.model_status, stored.proposed if stored.model_status == "filed" else []
        _stand(project, stored.key, status, rubrics, decision.replaces, project.next_revision())
    return find(project, key)


def find(project: Project, key: int) -> Decision:
    for decision in _select(project, "decisions.project = ? AND decisions.key = ?", project.key, key):
        return decision
    raise NotFoundError(f"There is no decision {key}.")


def history(project: Project, document: int) -> list[Decision]:
    return _select(project, "document = ? ORDER BY decisions.key DESC", document)


def log(project: Project, before: int | None, most: int) -> list[Decision]:
    """Return the latest decisions, or those before a given one."""
    condition = "decisions.project = ? AND decisions.key < ? ORDER BY decisions.key DESC LIMIT ?"
    return _select(project, condition, project.key, before or 2**62, most)


def latest(project: Project) -> int:
    return project.database.value("SELECT ifnull(max(key), 0) FROM decisions WHERE project = ?", project.key)


def _stand(
    project: Project, document: int, status: str, rubrics: Sequence[str], decision: int | None, revision: int
) -> None:
    project.database.run(
        "UPDATE documents SET status = ?, rubrics = ?, decision = ?, revision = ?, changed = ? WHERE key = ?",
        *(status, as_json(rubrics), decision, revision, now(), document),
    )


def _select(project: Project, condition: str, *values: Any) -> list[Decision]:
    return [*map(_decision, project.database.rows(f"{_SELECT} WHERE {condition}", *values))]


def _decision(row: Row) -> Decision:
    lists = {name: msgspec.json.decode(row[name]) for name in ("accepted", "rejected")}
    renamed = {"document": row["document_id"], "model": row["number"], "replaces": row["previous"]}
    return msgspec.convert(dict(row) | lists | renamed | {"sampled": bool(row["sampled"])}, Decision)
