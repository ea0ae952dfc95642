"""The review queue: who gets which document next."""

import threading
import time
from typing import NamedTuple

from rubrika.desk.store import documents
from rubrika.desk.store.database import as_json
from rubrika.desk.store.documents import QUEUED, Stored
from rubrika.desk.store.project import Project

HOLD_SECONDS = 30 * 60
SAMPLE_EVERY = 5
"""While both kinds wait, every fifth document comes from the sample of filed ones."""
_FREE = "key NOT IN (SELECT value FROM json_each(?))"


class _Hold(NamedTuple):
    document: int
    until: float


class Queue:
    """A reviewer holds one document at a time, which nobody else is given until the hold lapses."""

    def __init__(self, project: Project, sample: float) -> None:
        self.project = project
        self.sample = sample
        self._lock = threading.Lock()
        self._holds: dict[str, _Hold] = {}
        self._skipped: dict[str, set[int]] = {}
        self._given = 0

    def waiting(self) -> tuple[int, int]:
        """Return how many documents are in doubt, and how many of the sample are unchecked."""
        counts = documents.tallies(self.project)
        sql = "SELECT count(*) FROM documents WHERE project = ? AND status = 'filed' AND lot < ?"
        sampled = self.project.database.value(sql, self.project.key, self.sample)
        return counts["review"] + counts["out_of_domain"], sampled

    def next(self, reviewer: str) -> Stored | None:
        """Return the document that the reviewer holds, or else the most useful free one."""
        with self._lock:
            moment = time.monotonic()
            self._holds = {name: hold for name, hold in self._holds.items() if hold.until > moment}
            self._skipped = {name: keys for name, keys in self._skipped.items() if name in self._holds}
            held = self._holds.get(reviewer)
            stored = self._if_waiting(held and held.document) or self._if_waiting(self._choose(reviewer))
            self._holds[reviewer] = _Hold(stored.key if stored else 0, moment + HOLD_SECONDS)
            return stored

    def give(self, reviewer: str, document: int) -> None:
        """Hand back a document whose decision was undone."""
        with self._lock:
            if all(hold.document != document for hold in self._holds.values()):
                self._holds[reviewer] = _Hold(document, time.monotonic() + HOLD_SECONDS)

    def skip(self, reviewer: str) -> None:
        """Leave the held document to others."""
        with self._lock:
            if hold := self._holds.get(reviewer):
                self._skipped.setdefault(reviewer, set()).add(hold.document)
                self._holds[reviewer] = hold._replace(document=0)

    def forget_skips(self, reviewer: str) -> None:
        with self._lock:
            self._skipped.pop(reviewer, None)

    def _if_waiting(self, key: int | None) -> Stored | None:
        for stored in documents.by_keys(self.project, [key] if key else []):
            undecided = stored.decision is None and stored.status != "unreadable"
            if undecided and (stored.status != "filed" or stored.in_sample(self.sample)):
                return stored
        return None

    def _choose(self, reviewer: str) -> int | None:
        database, project = self.project.database, self.project.key
        taken = as_json([*(hold.document for hold in self._holds.values()), *self._skipped.get(reviewer, ())])
        select = "SELECT key FROM documents WHERE project = ? AND"
        doubtful = database.value(
            f"{select} {QUEUED} AND {_FREE} ORDER BY usefulness DESC LIMIT 1", project, taken
        )
        # In the order of their lots, so that any part of the sample is a random sample too.
        sampled = database.value(
            f"{select} status = 'filed' AND lot < ? AND {_FREE} ORDER BY lot LIMIT 1",
            project,
            self.sample,
            taken,
        )
        self._given += 1
        return (sampled or doubtful) if self._given % SAMPLE_EVERY == 0 else (doubtful or sampled)
