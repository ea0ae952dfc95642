"""What a running job is given."""

from collections import Counter
from dataclasses import dataclass, field

from rubrika.desk.store import jobs
from rubrika.desk.store.project import Project

BATCH_DOCUMENTS = 400
"""Few enough that a reviewer's decision never waits long for the write lock."""


class CancelledError(Exception):
    """Someone no longer wants the job."""


@dataclass
class Work:
    project: Project
    job: jobs.Job
    """As it stood when this run began; after a restart it has counts."""
    request: jobs.Request
    notes: list[str] = field(default_factory=list)

    def advance(self, stage: str, done: int, total: int | None, counts: Counter[str] | None = None) -> None:
        if not jobs.advance(self.project.database, self.job.id, stage, done, total, counts):
            raise CancelledError
