"""What the benchmarks share. The peers' environments import this too, so it needs only Python."""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
PEERS = ROOT / "benchmarks" / ".peers"
WORK = ROOT / "benchmarks" / ".work"
RUBRIKA = [sys.executable, "-m", "rubrika"]
THREADS = 2
_KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}
"""An installed package has its bytecode, and a checkout must not be timed without."""

# A child's peak memory starts at its parent's, so a small go-between starts the command and measures it.
_GO_BETWEEN = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
seconds = time.perf_counter() - start
megabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
with open(sys.argv[1], "w") as report:
    print(seconds, megabytes, usage.ru_utime + usage.ru_stime, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class BenchmarkError(Exception):
    """A command failed, or something that a benchmark needs is missing."""


class Timing(NamedTuple):
    seconds: float
    peak_mb: float
    cpu_seconds: float


def time_command(command, *, stdin=b"", output=None, env=None, cwd=None):
    """Run a command to its end. Its standard output goes to the file `output`; `env` adds variables."""
    command = [str(part) for part in command]
    with tempfile.NamedTemporaryFile("r") as report, Path(output or os.devnull).open("wb") as sink:
        finished = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _GO_BETWEEN, report.name, *command],
            input=stdin,
            stdout=sink,
            stderr=subprocess.PIPE,
            env=os.environ | _KEEP_BYTECODE | (env or {}),
            cwd=cwd,
        )
        if finished.returncode:
            complaint = finished.stderr.decode(errors="replace")[-2000:]
            raise BenchmarkError(f"{' '.join(command)[:300]} exited with {finished.returncode}:\n{complaint}")
        return Timing(*map(float, report.read().split()))


def print_table(header, rows):
    """Print a Markdown table and a blank line. A cell that is None stays empty."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join("" if cell is None else str(cell) for cell in row) + " |")
    print(flush=True)


def peer_environment(name):
    """Return the folder of a peer's virtual environment."""
    return PEERS / name


def corpus_folder(name):
    """Return a folder with train.jsonl.gz and test.jsonl.gz, given its path or its name in ../shared."""
    for folder in (Path(name), SHARED / "corpora" / name):
        if (folder / "train.jsonl.gz").is_file() and (folder / "test.jsonl.gz").is_file():
            return folder.resolve()
    raise BenchmarkError(f"{name} is not a folder with train.jsonl.gz and test.jsonl.gz.")


def scheme_files(folder):
    return [path for path in (folder / "rubrics.tsv", folder / "altlabels.tsv") if path.is_file()]


def read_rows(path):
    """Read gzipped JSON Lines."""
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_rows(path, rows):
    """Write plain JSON Lines."""
    with path.open("w", encoding="utf-8") as lines:
        lines.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def megabytes(*paths):
    """Return the size of files and folders on disk."""
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return sum(file.stat().st_size for file in files) / 1e6
