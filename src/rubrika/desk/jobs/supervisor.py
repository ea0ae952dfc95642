"""Starts a worker for each open job in turn, those that a restart has left too."""

import signal
import subprocess
import sys

from filelock import Timeout

from rubrika.desk.jobs.worker import remove_uploads
from rubrika.desk.store import jobs
from rubrika.desk.store.database import Database


class Supervisor:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._job = 0
        self._worker: subprocess.Popen[bytes] | None = None

    def step(self) -> None:
        """Look at the worker, and start the next if it has ended."""
        unfinished = jobs.unfinished(self.database)
        if self._worker:
            if self._job not in unfinished:
                self.stop()
                remove_uploads(self.database, self._job)
            elif (status := self._worker.poll()) is None:
                return
            elif status not in (0, -signal.SIGTERM):  # a system that shuts down asks every process to end
                message = f"The job's process ended with status {status}. The server's log may say why."
                jobs.end(self.database, self._job, "failed", [], message)
                return
            self._worker = None
        if (key := next(filter(self._is_free, unfinished), None)) is not None:
            # -P keeps files in the working folder from being imported as modules.
            command = [
                sys.executable,
                "-P",
                "-m",
                "rubrika.desk.jobs.worker",
                str(self.database.path),
                str(key),
            ]
            self._job = key
            # In a group of its own, the worker does not take the server's Ctrl-C for a failure.
            windows_group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
            self._worker = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, process_group=0, creationflags=windows_group
            )

    def stop(self) -> None:
        """End the worker. If its job is still open, the next start resumes it."""
        if self._worker:
            self._worker.terminate()
            self._worker.wait()

    def _is_free(self, key: int) -> bool:
        try:
            with self.database.lock(f"job-{key}").acquire(blocking=False):
                return True
        except Timeout:
            return False
