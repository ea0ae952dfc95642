"""Several processes that answer on one socket. They are forked, so they share the models' memory."""

import gc
import itertools
import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess

from rubrika.desk.service.model_files import SECONDS_BETWEEN_LOOKS

_log = logging.getLogger("rubrika.serve")


class Workers:
    """The parent answers nothing. It reads changed files, and then replaces its workers by fresh forks."""

    def __init__(self, count: int, work: Callable[[], None], refresh: Callable[[], bool]) -> None:
        self.count, self._work, self._refresh = count, work, refresh
        self._current: list[BaseProcess] = []

    def run(self) -> None:
        """Keep the workers going until a signal's handler raises."""
        try:
            self._renew()
            while True:
                time.sleep(SECONDS_BETWEEN_LOOKS)
                self._replace_the_dead()
                if self._refresh():
                    self._renew()
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            for worker in multiprocessing.active_children():
                worker.terminate()
            for worker in multiprocessing.active_children():
                worker.join()

    def _renew(self) -> None:
        # A collection in a worker would write to every object that it looks at, and so copy its page.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
        earlier, self._current = self._current, [self._fork() for _ in range(self.count)]
        for worker in earlier:
            if worker.pid and worker.is_alive():
                os.kill(worker.pid, signal.SIGHUP)

    def _replace_the_dead(self) -> None:
        living = multiprocessing.active_children()
        for place, worker in enumerate(self._current):
            if worker not in living:
                _log.error("A worker ended with status %s. Another takes its place.", worker.exitcode)
                self._current[place] = self._fork()

    def _fork(self) -> BaseProcess:
        """The worker starts with signals held back, so that none is lost before it has its own handlers."""
        # Its name is that of its metrics' files, so it goes on counting where an ended worker stopped.
        taken = {each.name for each in multiprocessing.active_children()}
        name = next(name for number in itertools.count() if (name := f"worker{number}") not in taken)
        worker = multiprocessing.get_context("fork").Process(target=self._work, name=name)
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
        try:
            worker.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        return worker
