"""Annif's API as Rubrika and Annif serve it: python -m benchmarks.desk_rest [CORPUS]

Each has a worker for each core; with --desk, Rubrika is the desk's one process. The clients share the cores.
Of two runs the one with more requests counts, since connections may fall unevenly on the workers.
"""

import argparse
import tempfile

from benchmarks.common import THREADS, print_table
from benchmarks.desk_load import load, suggestions, trained_model
from benchmarks.peers.annif import PROJECT, annif_server
from benchmarks.peers.corpora import Benchmark
from tests.desk.serving import running

CASES = ((1, 1), (1, 32), (32, 1), (32, 4))
"""Documents in a request, and clients."""


def measure(base, project, texts, seconds):
    load(base, suggestions(base, project, texts[-64:], 1), 2 * THREADS, 2)  # warms every worker
    return [
        max(load(base, suggestions(base, project, texts, batch), clients, seconds) for _ in range(2))
        for batch, clients in CASES
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", default="tibsid-en-bk")
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--desk", action="store_true")
    arguments = parser.parse_args()
    corpus = Benchmark(arguments.corpus)
    model, texts = trained_model(corpus), [row["text"] for row in corpus.test]
    mode = [] if arguments.desk else ["--suggest-only", "--workers", THREADS]
    with tempfile.TemporaryDirectory() as folder, running("serve", model, *mode, cwd=folder) as server:
        ours = measure(f"{server.address}/v1/", model.stem, texts, arguments.seconds)
    with annif_server(corpus, THREADS) as base:
        theirs = measure(base, PROJECT, texts, arguments.seconds)
    header = [
        "documents a request",
        "clients",
        "requests/s",
        "Annif",
        "times",
        "p99 ms",
        "Annif",
        "share",
        "errors",
    ]
    rows = [
        [
            *case,
            *(f"{desk.rate:,.0f}", f"{annif.rate:,.1f}", f"{desk.rate / annif.rate:.1f}"),
            *(f"{desk.p99_ms:,.1f}", f"{annif.p99_ms:,.0f}", f"{desk.p99_ms / annif.p99_ms:.2f}"),
            desk.errors + annif.errors,
        ]
        for case, desk, annif in zip(CASES, ours, theirs, strict=True)
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()
