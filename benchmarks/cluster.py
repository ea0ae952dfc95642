"""What a cluster costs: CPU time on the coordinator, the scheduler and the workers, beside threads.

python -m benchmarks.cluster [CORPUS] [--documents N]

The cluster is local, so it shows costs and not a speed-up. The backlog repeats the corpus's test side.
"""

import argparse
import os
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import polars as pl
import psutil
from distributed import Client, LocalCluster

import rubrika
from benchmarks.common import THREADS, corpus_folder, print_table, read_rows, scheme_files, write_rows
from rubrika.cluster import connect
from rubrika.model.backlog import classify_files


def cpu_seconds(pids):
    return sum(sum(psutil.Process(pid).cpu_times()[:2]) for pid in pids)


class Meter:
    """The scheduler runs in this process, so its time counts as the coordinator's."""

    def __init__(self, workers):
        self.workers, self.rows = workers, []

    @contextmanager
    def __call__(self, name):
        def now():
            return time.perf_counter(), time.process_time(), cpu_seconds(self.workers)

        before = now()
        yield
        self.rows.append([name, *(f"{end - start:.1f}" for start, end in zip(before, now(), strict=True))])


def measure(folder, count, work, cluster, meter):
    corpus = rubrika.read_corpus(folder / "train.jsonl.gz")
    scheme = rubrika.read_scheme(*files) if (files := scheme_files(folder)) else None
    rows = islice(cycle(read_rows(folder / "test.jsonl.gz")), count)
    lines = write_rows(
        work / "backlog.jsonl", ({"id": str(n), "text": r["text"]} for n, r in enumerate(rows))
    )
    pl.read_ndjson(lines).write_parquet(table := work / "backlog.parquet", row_group_size=16_384)
    print(
        f"{len(corpus):,} training documents; {count:,} to classify, {lines.stat().st_size / 1e6:.0f} MB.\n"
    )
    threads = rubrika.Executor(THREADS)
    few = corpus.take(range(min(3000, len(corpus))))
    for executor in (threads, cluster):  # loads the kernels everywhere
        rubrika.train(few, scheme, executor=executor).classify(few.documents * 3, executor=executor)
    with meter("train, threads"):
        model = rubrika.train(corpus, scheme, executor=threads)
    with meter("train, cluster"):
        twin = rubrika.train(corpus, scheme, executor=cluster)
    runs = {
        "threads": lambda: model.stream(rubrika.read_documents(lines), executor=threads),
        "cluster, coordinator reads": lambda: model.stream(rubrika.read_documents(lines), executor=cluster),
        "cluster, workers read JSON Lines": lambda: classify_files(model, lines, executor=cluster),
        "cluster, workers read Parquet": lambda: classify_files(model, table, executor=cluster),
    }
    outputs = set()
    for name, run in runs.items():
        with meter(f"classify, {name}"):
            rubrika.write_results(run(), work / "results.jsonl")
        outputs.add((work / "results.jsonl").read_bytes())
    print_table(["work", "seconds", "coordinator's CPU s", "workers' CPU s"], meter.rows)
    print(f"The same model: {twin.fingerprint == model.fingerprint}. The same results: {len(outputs) == 1}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", default="tibsid-en-bk")
    parser.add_argument("--documents", type=int, default=100_000)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as work,
        LocalCluster(
            n_workers=THREADS,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as local,
        Client(local) as client,
        connect(client) as cluster,
    ):
        meter = Meter(list(client.run(os.getpid).values()))
        measure(corpus_folder(arguments.corpus), arguments.documents, Path(work), cluster, meter)


if __name__ == "__main__":
    main()
