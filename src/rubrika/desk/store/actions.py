"""What one press of a button decided: under several schemes, or on many documents. It is undone as a whole.

A seat is one person in one browser. Without accounts all people have one name, and only seats differ.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from hashlib import sha256
from typing import NamedTuple

from rubrika.desk.errors import ConflictError
from rubrika.desk.store import decisions, documents
from rubrika.desk.store.database import Database, as_json, now
from rubrika.desk.store.decisions import Decision
from rubrika.desk.store.documents import Stored
from rubrika.desk.store.project import Project

_OFFERED_FOR = timedelta(hours=12)
_LOOKED_THROUGH = 500


class Action(NamedTuple):
    id: int
    steps: list[tuple[Project, Decision]]
    """The first comes first."""

    @property
    def first(self) -> Decision:
        return self.steps[0][1]


def stamp(stored: Stored) -> str:
    """Return what a form sends back, to prove that the text and people's word on it are as shown."""
    return sha256(as_json([stored.digest, stored.decision, stored.rulings]).encode()).hexdigest()[:16]


def as_shown(project: Project, key: int, shown: str) -> Stored:
    """Return a document, or refuse if its stamp is no longer the one that was `shown`."""
    for stored in documents.by_keys(project, [key], characters=0):
        if stamp(stored) != shown:
            raise decisions.conflict(project, stored)
        return stored
    raise ConflictError("This document has been removed in the meantime.")


@contextmanager
def acting(database: Database, seat: str) -> Iterator[None]:
    """Make the block's decisions one action, and keep all of them or none."""
    with database.writing():
        first = database.value("SELECT ifnull(max(key), 0) + 1 FROM decisions")
        yield
        database.run("UPDATE decisions SET seat = ?1, action = ?2 WHERE key >= ?2", seat, first)


def find(projects: Sequence[Project], seat: str, id_: int) -> Action | None:
    steps = [
        (project, decision)
        for project in projects
        for decision in decisions.select(project, "action = ? AND +seat = ?", id_, seat)
    ]
    return Action(id_, sorted(steps, key=lambda step: step[1].id)) if steps else None


def latest(
    projects: Sequence[Project], seat: str, kinds: Sequence[str], document: int | None = None
) -> Action | None:
    """Return the seat's last action of these kinds, unless others have since decided its documents anew."""
    rows = projects[0].database.rows(
        "SELECT action, max(key = action AND kind IN (SELECT value FROM json_each(?))) AND "
        "min(status != 'removed' AND (decision IS key OR kind = 'ruling' AND "
        "ifnull((SELECT action FROM decisions WHERE key = decision), action) = action)) "
        "FROM (SELECT * FROM decisions WHERE seat = ? AND undone_at IS NULL ORDER BY key DESC LIMIT ?) "
        "CROSS JOIN filings USING (project, document) "
        "WHERE time > ? AND project IN (SELECT value FROM json_each(?)) AND document = ifnull(?, document) "
        "GROUP BY action ORDER BY action DESC",
        *(as_json(kinds), seat, _LOOKED_THROUGH, now(-_OFFERED_FOR)),
        *(as_json([project.key for project in projects]), document),
    )
    return next((find(projects, seat, id_) for id_, stands in rows if stands), None)


def undo(projects: Sequence[Project], seat: str, id_: int, person: str) -> Action:
    with projects[0].database.writing():
        if (action := find(projects, seat, id_)) is None:
            raise ConflictError("That decision was not made in this browser. Make a new one to change it.")
        for project, decision in reversed(action.steps):
            decisions.undo(project, decision.id, person)
    return action
