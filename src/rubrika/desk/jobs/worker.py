"""Running one job to its end. `python -m rubrika.desk.jobs.worker DATABASE JOB` does it at low priority."""

import os
import shutil
import sqlite3
import sys
import time
from contextlib import ExitStack, suppress
from pkgutil import resolve_name

from filelock import Timeout

from rubrika.desk.jobs.work import CancelledError, Work
from rubrika.desk.store import jobs
from rubrika.desk.store.database import Database
from rubrika.desk.store.project import Project
from rubrika.errors import RubrikaError
from rubrika.progress import watching

_TASKS = {
    "import": "importing:import_files",
    "requeue": "classifying:requeue",
    "retrain": "retraining:retrain",
    "start": "starting:start",
}
_NICENESS = 10
_SECONDS_BETWEEN_RECORDS = 0.3


def run_job(project: Project, key: int) -> jobs.Job:
    """Run a job, or resume it. The caller holds its lock. If the process dies, the job stays open."""
    database = project.database
    work = Work(project, jobs.find(project, key), jobs.request_of(database, key))
    try:
        if work.job.is_open:
            resolve_name(f"rubrika.desk.jobs.{_TASKS[work.job.kind]}")(work)
            jobs.end(database, key, "finished", work.notes)
    except (RubrikaError, OSError, sqlite3.OperationalError) as error:
        jobs.end(database, key, "failed", work.notes, str(error))
    except CancelledError:
        pass
    remove_uploads(database, key)
    return jobs.find(project, key)


def import_now(project: Project, person: str, request: jobs.Request) -> jobs.Job:
    """Import in this process, with progress. If it is interrupted, a server resumes it."""
    with ExitStack() as held:
        # Locked before it is visible, so that a running server leaves it alone.
        with project.database.writing():
            job = jobs.submit(project, "import", person, request)
            held.enter_context(project.database.lock(f"job-{job.id}"))
        return run_job(project, job.id)


def remove_uploads(database: Database, key: int) -> None:
    """The files of a job that failed stay, so that it can be tried again with other options."""
    if database.value("SELECT state FROM jobs WHERE key = ?", key) != "finished":
        return
    request = jobs.request_of(database, key)
    # A restored backup may name another desk's folder.
    if request.uploaded and request.folder.startswith(f"{database.folder}{os.sep}"):
        shutil.rmtree(request.folder, ignore_errors=True)


def main(path: str, key: int) -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    database = Database(path, create=False)
    last = 0.0

    def record(stage: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_RECORDS:
            last = time.monotonic()
            if not jobs.advance(database, key, stage, done, total):
                raise CancelledError

    with suppress(Timeout), database.lock(f"job-{key}").acquire(blocking=False), watching(record):
        run_job(jobs.owner(database, key), key)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
