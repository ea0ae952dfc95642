"""A real `rubrika serve` on loopback, for the tests and the benchmarks."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil

_PATIENCE = 300


class Server(NamedTuple):
    address: str
    process: subprocess.Popen
    said: Callable[[], str]
    """Return what it has written to standard error."""

    def kill(self):
        """Kill it and its worker, as a power cut would."""
        family = [psutil.Process(self.process.pid)]
        for member in family + family[0].children(recursive=True):
            member.kill()
        self.process.wait()


@contextmanager
def running(*arguments, cwd=None, env=None):
    """Run a command that serves, such as `serve MODEL`, on a free port."""
    command = [sys.executable, "-m", "rubrika", *map(str, arguments), "--port", "0"]
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        Path(folder, "log").open("a") as sink,
    ):
        process = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=sink, cwd=cwd, env=os.environ | (env or {})
        )

        def said():
            return Path(sink.name).read_text(errors="replace")

        try:
            wait_for(lambda: "Ctrl-C" in said() or process.poll() is not None)
            assert process.poll() is None, said()
            yield Server(re.search(r"http://127\.0\.0\.1:\d+", said())[0], process, said)
        finally:
            process.terminate()
            process.wait()
            print(said(), file=sys.stderr)
        assert "Traceback" not in said()


def wait_for(condition):
    deadline = time.monotonic() + _PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it took too long"
        time.sleep(0.05)
    return value
