"""Rubrika, timed as whole commands with its kernels already compiled."""

import json
import tempfile
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from benchmarks.common import ROOT, RUBRIKA, THREADS, megabytes, scheme_files, time_command, write_rows
from benchmarks.peers.libraries import TOP

BULK_DOCUMENTS = 50_000
BULK_CHARACTERS = 200_000_000
_WARM_UP_DOCUMENTS = 1500


def measure(corpus, recipe):
    """Train and classify; return the figures and the test side's rankings. The model is kept."""
    model, results = corpus.work / f"{recipe}.rubrika", corpus.work / "results.jsonl"
    options = [part for path in scheme_files(corpus.folder) for part in ("--scheme", path)]
    options += ["--recipe", recipe, "--threads", THREADS, "-o", model]

    def classify(*inputs, threads=THREADS, output=None):
        command = [*RUBRIKA, "classify", model, *inputs, "--format", "jsonl", "--threads", threads]
        return time_command(command, output=output)

    sample = corpus.train[:: max(1, len(corpus.train) // _WARM_UP_DOCUMENTS)]
    warm_up = write_rows(corpus.work / "warm-up.jsonl", sample)
    time_command([*RUBRIKA, "train", warm_up, *options])
    classify(warm_up)
    classify(warm_up, "--top", TOP)

    training = time_command([*RUBRIKA, "train", corpus.folder / "train.jsonl.gz", *options])
    test_side = classify(corpus.folder / "test.jsonl.gz")
    cold = [classify(f"--text={corpus.typical_text}") for _ in range(3)]
    count = _bulk_count(corpus)
    repeated = enumerate(islice(cycle(corpus.test), count))
    bulk = write_rows(
        corpus.work / "bulk.jsonl", ({"id": str(n), "text": row["text"]} for n, row in repeated)
    )
    figures = {
        "training_seconds": training.seconds,
        "rate": len(corpus.test) / test_side.seconds,
        "repeated_documents": count,
        "repeated_rate": count / classify(bulk).seconds,
        "repeated_rate_one_thread": count / classify(bulk, threads=1).seconds,
        "cold_seconds": median(run.seconds for run in cold),
        "peak_mb": max(training.peak_mb, test_side.peak_mb),
        "model_mb": megabytes(model),
    }
    classify(corpus.folder / "test.jsonl.gz", "--top", TOP, output=results)
    with results.open(encoding="utf-8") as lines:
        listed = [json.loads(line)["rubrics"] for line in lines]
    figures["assigned"] = [[rubric["id"] for rubric in row if rubric["assigned"]] for row in listed]
    for scratch in (warm_up, bulk, results):
        scratch.unlink()
    return figures, [[(rubric["id"], rubric["score"]) for rubric in row] for row in listed]


def measure_compiling():
    """Return how much longer training and classifying take with no compiled kernels than with them."""
    examples = ROOT / "examples"
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch) / "model.rubrika"
        commands = [
            ["train", examples / "catalogue.csv", "--scheme", examples / "scheme.csv", "-o", model],
            ["classify", model, examples / "backlog.jsonl"],
        ]
        first, second = (
            sum(
                time_command([*RUBRIKA, *command], env={"NUMBA_CACHE_DIR": scratch}).seconds
                for command in commands
            )
            for _ in range(2)
        )
    return {"seconds": first - second}


def _bulk_count(corpus):
    """Enough documents that starting up does not dominate; fewer where they are long."""
    length = sum(len(row["text"]) for row in corpus.test) / len(corpus.test)
    return min(BULK_DOCUMENTS, int(BULK_CHARACTERS / length))
