"""The tools that are compared, and their saved measurements."""

import json
import os
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from benchmarks.common import ROOT, time_command
from benchmarks.peers import annif, product
from benchmarks.peers.installing import install
from rubrika._util.files import atomic_path


class Tool(NamedTuple):
    title: str
    measure: Callable
    """Given a corpus, returns the figures and, for each test document, a list of (rubric, score)."""
    cut: float | None = None
    """Scores from this up are assigned. With None: its own assignments, or the best cut."""
    suits: Callable = lambda corpus: True
    """Whether it runs on a corpus when no tool is named."""


def _measure_library(name, environment, corpus):
    with tempfile.NamedTemporaryFile("r") as report:
        command = [install(environment) / "python", "-m", "benchmarks.peers.libraries", name]
        command += [corpus.folder, corpus.language, report.name]
        # OpenMP's threads spin while they wait, which takes minutes when the cores are shared.
        timing = time_command(
            command, cwd=ROOT, env={"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}
        )
        reported = json.load(report)
    return reported["figures"] | {"peak_mb": timing.peak_mb}, reported["rankings"]


def _library(name, environment="linear"):
    return partial(_measure_library, name, environment)


def _is_small(corpus):
    """One against all reads the whole corpus for each rubric; past this size it takes many minutes."""
    return sum(len(row["text"]) for row in corpus.train) * len(corpus.labels) < 2e9


TOOLS = {
    "napkinxc": Tool("napkinXC", _library("napkinxc")),
    "omikuji": Tool("Omikuji", _library("omikuji")),
    "fasttext": Tool(
        "fastText",
        _library("fasttext", "fasttext"),
        suits=lambda corpus: len(corpus.train) * len(corpus.labels) < 1e8,
    ),
    "annif": Tool("Annif", annif.measure, suits=lambda corpus: corpus.language == "en"),
    "annif-nn": Tool(
        "Annif, nn_ensemble",
        partial(annif.measure, learnt=True),
        suits=lambda corpus: corpus.language == "en",
    ),
    "linearsvc": Tool("LinearSVC", _library("linearsvc"), suits=_is_small),
    "libmultilabel": Tool("LibMultiLabel", _library("libmultilabel", "libmultilabel"), 0, _is_small),
    "rubrika": Tool("Rubrika", partial(product.measure, recipe="default")),
    "rubrika-fast": Tool("Rubrika, fast", partial(product.measure, recipe="fast")),
}


def measure(tool, corpus):
    """Run a tool on a corpus and return its figures, with the rankings to score."""
    figures, rankings = TOOLS[tool].measure(corpus)
    return figures | {"load": os.getloadavg()[0], "rankings": rankings}


def record(path, figures):
    """Save a measurement with its time."""
    measurement = {"time": datetime.now(UTC).isoformat(timespec="seconds"), **figures}
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as draft:
        draft.write_text(json.dumps(measurement))
    return measurement | {"earlier": False}


def recall(path):
    """Return a saved measurement, or None."""
    return json.loads(path.read_text()) | {"earlier": True} if path.exists() else None
