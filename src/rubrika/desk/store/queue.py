"""The review queue: who gets which document next."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import count

from rubrika.desk.store import documents
from rubrika.desk.store.database import as_json, now
from rubrika.desk.store.documents import QUEUED, Stored
from rubrika.desk.store.project import Project
from rubrika.executor import Executor
from rubrika.studies.selection import select

HOLD_SECONDS = 30 * 60
SAMPLE_EVERY = 5
"""While both kinds wait, every fifth document comes from the sample of those with filed headings."""
FEW_LABELS = 1000
"""While a model has learnt from fewer documents, the queue starts with those that would teach it most."""
SAMPLED = "decision IS NULL AND rubrics != '[]' AND lot < ?"
_FREE = "document NOT IN (SELECT value FROM json_each(?))"
_LEARNT_AMONG, _LEARNT_FIRST = 5000, 200


class Queue:
    """A reviewer holds one document at a time, which nobody else is given until the hold lapses.

    Holds are stored, so they outlast a restart. A document is held under all its schemes at once.
    """

    def __init__(self, project: Project, sample: float) -> None:
        self.project = project
        self._least_sample = sample
        self._turns = count(1)

    @property
    def sample(self) -> float:
        """The share of the documents with filed headings that people check."""
        chosen = self.project.database.value("SELECT sample FROM projects WHERE key = ?", self.project.key)
        return max(self._least_sample, chosen or 0)

    def enlarge_sample(self, share: float) -> None:
        database, project = self.project.database, self.project.key
        with database.writing():
            share = max(share, self.sample)
            database.run("UPDATE projects SET sample = ? WHERE key = ?", share, project)
            # Those already reviewed were the hard ones. A sample without them would flatter the model.
            database.run(
                "UPDATE decisions SET sampled = 1 WHERE project = ?1 AND proposed IS NOT NULL "
                "AND (filed != '[]' OR broader != '[]') AND ?2 > "
                "(SELECT lot FROM filings WHERE project = ?1 AND document = decisions.document)",
                *(project, share),
            )

    def waiting(self) -> tuple[int, int]:
        """Return how many documents are in doubt, and how many wholly filed ones wait to be checked."""
        counts = documents.tallies(self.project)
        sql = f"SELECT count(*) FROM filings WHERE project = ? AND {SAMPLED} AND +status = 'filed'"
        sampled = self.project.database.value(sql, self.project.key, self.sample)
        return counts["review"] + counts["out_of_domain"], sampled

    def waits(self, stored: Stored) -> bool:
        """Whether a document needs a person under this scheme."""
        undecided = stored.decision is None and stored.status != "unreadable"
        return undecided and (stored.status != "filed" or stored.in_sample(self.sample))

    def held(self, reviewer: str) -> Stored | None:
        sql = "SELECT document FROM holds WHERE reviewer = ? AND project = ? AND NOT skipped AND until > ?"
        return self._if_waiting(self.project.database.value(sql, reviewer, self.project.key, now()))

    def next(self, reviewer: str) -> Stored | None:
        """Return the document that the reviewer holds, or else the most useful free one."""
        with self.project.database.writing():
            self.project.database.run("DELETE FROM holds WHERE until <= ?", now())
            stored = self.held(reviewer) or self._if_waiting(self._choose(reviewer))
            self._hold(reviewer, stored.key if stored else None)
        return stored

    def give(self, reviewer: str, document: int) -> None:
        """Hand back a document whose decision was undone."""
        with self.project.database.writing():
            if document not in self.held_by_others(reviewer):
                self._hold(reviewer, document)

    def skip(self, reviewer: str, document: int | None = None) -> None:
        """Leave a document to others: the one that is named, or else the one that is held."""
        database = self.project.database
        with database.writing():
            if document is None and (stored := self.held(reviewer)):
                document = stored.key
            if document is not None:
                values = reviewer, self.project.key, document, _until()
                database.run("REPLACE INTO holds VALUES (?, ?, ?, ?, 1)", *values)

    def forget_skips(self, reviewer: str) -> None:
        sql = "DELETE FROM holds WHERE reviewer = ? AND project = ? AND skipped"
        self.project.database.run(sql, reviewer, self.project.key)

    def held_by_others(self, reviewer: str) -> list[int]:
        sql = "SELECT document FROM holds WHERE reviewer != ? AND NOT skipped AND until > ?"
        return [key for (key,) in self.project.database.rows(sql, reviewer, now())]

    def _hold(self, reviewer: str, document: int | None) -> None:
        database, own = self.project.database, (reviewer, self.project.key)
        database.run("DELETE FROM holds WHERE reviewer = ? AND project = ? AND NOT skipped", *own)
        database.run("UPDATE holds SET until = ? WHERE reviewer = ?", _until(), reviewer)
        if document is not None:
            database.run("REPLACE INTO holds VALUES (?, ?, ?, ?, 0)", *own, document, _until())

    def _if_waiting(self, key: int | None) -> Stored | None:
        return next(filter(self.waits, documents.by_keys(self.project, [key] if key else [])), None)

    def _choose(self, reviewer: str) -> int | None:
        database, project = self.project.database, self.project.key
        sql = "SELECT document FROM holds WHERE iif(skipped, reviewer = ?1, reviewer != ?1)"
        taken, sample = as_json([key for (key,) in database.rows(sql, reviewer)]), self.sample

        def first(index: str, condition: str, order: str, *values: object) -> int | None:
            sql = f"SELECT document FROM filings INDEXED BY {index} WHERE project = ? AND {_FREE}"
            return database.value(f"{sql} AND {condition} ORDER BY {order} LIMIT 1", project, taken, *values)

        def doubtful() -> int | None:
            return first("queue", f"{QUEUED} AND NOT ({SAMPLED})", "usefulness DESC", sample)

        def sampled() -> int | None:
            # In the order of their lots, so that any part of the sample is a random sample too.
            version, model, _ = self.project.current
            in_use = version.key, model.recipe.policy.precision
            own = first("sample", f"{SAMPLED} AND model = ? AND promise IS ?", "lot", sample, *in_use)
            return own or first("sample", SAMPLED, "lot", sample)

        if next(self._turns) % SAMPLE_EVERY == 0:
            return sampled() or doubtful()
        return doubtful() or sampled()


def next_of(queues: Sequence[Queue], reviewer: str) -> Stored | None:
    """Return the document that a reviewer holds under any of a collection's schemes, or else a free one."""
    holding = [queue for queue in queues if queue.held(reviewer)]
    return next(filter(None, (queue.next(reviewer) for queue in (*holding, *queues))), None)


def rank_for_learning(project: Project) -> None:
    """While labels are few, start the queue with documents that are in doubt and unlike each other."""
    database, model = project.database, project.current.model
    if model.summary.documents >= FEW_LABELS:
        return
    sql = f"SELECT document FROM filings WHERE project = ? AND {QUEUED} ORDER BY lot LIMIT ?"
    waiting = documents.by_keys(project, [key for (key,) in database.rows(sql, project.key, _LEARNT_AMONG)])
    keys = {stored.id: stored.key for stored in waiting}
    choices = select(model, (stored.document() for stored in waiting), _LEARNT_FIRST, Executor(1))
    # A document's own usefulness is at most 1.
    with database.writing():
        sql = f"UPDATE filings SET usefulness = 1 WHERE project = ? AND {QUEUED} AND usefulness > 1"
        database.run(sql, project.key)
        for place, choice in enumerate(choices):
            sql = "UPDATE filings SET usefulness = ? WHERE project = ? AND document = ?"
            database.run(sql, 2 - place / _LEARNT_FIRST, project.key, keys[choice.document.id])


def _until() -> str:
    return now(timedelta(seconds=HOLD_SECONDS))
