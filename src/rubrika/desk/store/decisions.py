"""People's decisions. The log only grows: a later decision or an undo leaves the earlier entry in it."""

from collections.abc import Collection, Sequence
from sqlite3 import Row
from typing import Any, Literal

import msgspec

from rubrika.desk.errors import ConflictError, DeskError, ForbiddenError, NotFoundError
from rubrika.desk.store import documents, jobs
from rubrika.desk.store.database import as_json, now
from rubrika.desk.store.documents import Stored
from rubrika.desk.store.project import Project

Kind = Literal["review", "import", "audit", "ruling"]
"""A ruling is about one heading, and leaves its document undecided."""
_SELECT = (
    "SELECT decisions.*, decisions.key AS id, items.id AS document_id, models.number, "
    "ifnull(title, '') AS title, ifnull(substr(text, 1, 300), '') AS opening FROM decisions "
    "JOIN items ON items.key = document LEFT JOIN texts ON texts.key = document "
    "LEFT JOIN models ON models.key = decisions.model"
)


class Decision(msgspec.Struct):
    """What a person decided about a document."""

    id: int
    document: str | None
    """Null if the document has been removed."""
    title: str
    """The document's title, or else its first line."""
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


def title_of(title: str, text: str) -> str:
    return title.strip() or text.strip().partition("\n")[0].strip()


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
    seen: Collection[str] | None = None,
) -> Decision:
    """File a document under the accepted rubrics, and reject the others that it had or was assigned.

    A decided document can be changed only by naming the decision that this one `replaces`. If the person
    has `seen` only some of the model's rubrics, the others are not rejected.
    """
    version, _, rubrics = project.current
    with project.database.writing():
        stored = documents.find(project, id_)
        if stored.decision != replaces:
            raise conflict(project, stored)
        if stored.decision is None:
            offered = rubrics.current([*stored.proposed, *stored.standing] if seen is None else seen)
            before = rubrics.current([*offered, *stored.rulings])
        else:
            earlier = find(project, stored.decision)
            before = rubrics.current([*earlier.accepted, *earlier.rejected])
        # A rubric that was split or retired after the model suggested it can still be kept or refused.
        known = [*before, *(each.id for each in stored.suggestions)]
        chosen = rubrics.resolve(accepted, known)
        refused = rubrics.resolve(rejected, [*known, *rubrics.scheme.positions.keys() & rejected])
        if both := set(chosen) & set(refused):
            raise DeskError(f"The rubric {min(both)!r} cannot be both accepted and rejected.")
        # To file a document further down is no rejection of the broader rubric.
        implied = with_ancestors(project, chosen) & set(rubrics.current(id_ for id_, _ in stored.broader))
        refused = [id_ for id_ in dict.fromkeys([*refused, *before]) if id_ not in {*chosen, *implied}]
        judged = {
            "proposed": as_json(stored.proposed),
            "filed": as_json(stored.filed),
            "broader": as_json([id_ for id_, _ in stored.broader]),
            "promise": stored.promise,
            "sampled": stored.in_sample(sample),
        }
        project.next_revision()
        key = record(
            project,
            stored.key,
            kind,
            person,
            chosen,
            rejected=refused,
            model=stored.model or version.key,
            previous=stored.decision,
            **({} if stored.model is None or stored.error else judged),
        )
    return find(project, key)


def record(
    project: Project,
    document: int,
    kind: Kind,
    person: str,
    accepted: Sequence[str],
    *,
    rejected: Sequence[str] = (),
    **columns: Any,
) -> int:
    """Log a decision that has been checked and, unless it is a ruling, make it the document's."""
    about = {"project": project.key, "document": document, "kind": kind, "person": person, "time": now()}
    given = {
        **about,
        "accepted": as_json(accepted),
        "rejected": as_json(rejected),
        "sampled": False,
        **columns,
    }
    sql = f"INSERT INTO decisions ({', '.join(given)}) VALUES ({', '.join('?' * len(given))})"
    key = project.database.run(sql, *given.values()).lastrowid
    assert key is not None
    if kind != "ruling":
        documents.stand(project, document, "decided", accepted, key)
    return key


def undo(project: Project, key: int, person: str) -> Decision:
    """Take back one's own decision, if it still stands, and restore what was there before it."""
    database = project.database
    with database.writing():
        decision = find(project, key)
        if decision.person != person:
            raise ForbiddenError(f"That decision is {decision.person}'s. Make a new one to change it.")
        stored = None if decision.document is None else documents.find(project, decision.document)
        if stored is None or not _stands(decision, stored):
            raise ConflictError("That decision no longer stands, so there is nothing to undo.")
        project.next_revision()
        database.run("UPDATE decisions SET undone_by = ?, undone_at = ? WHERE key = ?", person, now(), key)
        database.run("UPDATE findings SET settled = NULL WHERE document = ? AND settled = ?", stored.key, key)
        if decision.kind == "ruling":
            for id_ in (*decision.accepted, *decision.rejected):
                del stored.rulings[id_]
        if decision.replaces is None:
            leave_undecided(project, stored)
            # While it was decided, a new model, scheme or policy passed it by.
            sql = "SELECT edition FROM filings WHERE project = ? AND document = ?"
            if database.value(sql, project.key, stored.key) != project.edition:
                jobs.requeue_if_stale(project, person)
        else:
            earlier = find(project, decision.replaces)
            documents.stand(project, stored.key, "decided", earlier.accepted, earlier.id)
    return find(project, key)


def leave_undecided(project: Project, stored: Stored) -> None:
    """Let a document stand under what the model filed and what `stored.rulings` say."""
    sql = "UPDATE filings SET rulings = ? WHERE project = ? AND document = ?"
    project.database.run(sql, as_json(stored.rulings), project.key, stored.key)
    documents.stand(project, stored.key, stored.model_status, stored.standing, None)


def conflict(project: Project, stored: Stored) -> ConflictError:
    """Return the refusal of an action on a document that is no longer as the person saw it."""
    if stored.decision is None:
        what = "This document has changed"
    else:
        what = f"{find(project, stored.decision).person} has decided this document"
    return ConflictError(f"{what} in the meantime. Look at it again before you change it.")


def with_ancestors(project: Project, ids: Collection[str]) -> set[str]:
    scheme = project.rubrics.scheme
    return {*ids, *(above for id_ in ids if id_ in scheme for above in scheme.ancestors(id_))}


def find(project: Project, key: int) -> Decision:
    for decision in select(project, "decisions.key = ?", key):
        return decision
    raise NotFoundError(f"There is no decision {key}.")


def history(project: Project, document: int) -> list[Decision]:
    return select(project, "document = ? ORDER BY decisions.key DESC", document)


def log(project: Project, before: int | None, most: int) -> list[Decision]:
    """Return the latest decisions, or those before a given one."""
    condition = "decisions.project = ? AND decisions.key < ? ORDER BY decisions.key DESC LIMIT ?"
    return select(project, condition, project.key, before or 2**62, most)


def latest(project: Project) -> int:
    return project.database.value("SELECT ifnull(max(key), 0) FROM decisions WHERE project = ?", project.key)


def select(project: Project, condition: str, *values: Any) -> list[Decision]:
    # `+project` keeps SQLite from scanning the project's index when the condition has a better one.
    sql = f"{_SELECT} WHERE +decisions.project = ? AND {condition}"
    return [*map(_decision, project.database.rows(sql, project.key, *values))]


def _stands(decision: Decision, stored: Stored) -> bool:
    if decision.kind == "ruling":
        return stored.decision is None and decision.undone_at is None
    return stored.decision == decision.id


def _decision(row: Row) -> Decision:
    lists = {name: msgspec.json.decode(row[name]) for name in ("accepted", "rejected")}
    renamed = {"document": row["document_id"], "model": row["number"], "replaces": row["previous"]}
    made = {"sampled": bool(row["sampled"]), "title": title_of(row["title"], row["opening"])}
    return msgspec.convert(dict(row) | lists | renamed | made, Decision)
