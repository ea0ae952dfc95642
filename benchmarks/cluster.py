"""What a cluster costs: CPU time on the coordinator and the workers, beside threads.

python -m benchmarks.cluster [CORPUS] [--documents N]

The cluster is local, so it shows costs and not a speed-up. The backlog repeats the corpus's test side.
"""

import argparse
import math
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

    def now(self):
        # Only Linux counts the bytes that a process reads from cached files.
        counters = psutil.Process().io_counters() if psutil.LINUX else None
        read = counters.read_chars / 1e6 if counters else math.nan
        return time.perf_counter(), time.process_time(), cpu_seconds(self.workers), read

    @contextmanager
    def __call__(self, name):
        before = self.now()
        yield
        self.rows.append(
            [name, *(f"{end - start:.1f}" for start, end in zip(before, self.now(), strict=True))]
        )


def with_parquet(lines):
    pl.read_ndjson(lines).write_parquet(table := lines.with_suffix(".parquet"), row_group_size=16_384)
    return lines, table


def measure(folder, count, work, cluster, meter):
    scheme = rubrika.read_scheme(*files) if (files := scheme_files(folder)) else None
    filed, filed_table = with_parquet(write_rows(work / "filed.jsonl", read_rows(folder / "train.jsonl.gz")))
    rows = enumerate(islice(cycle(read_rows(folder / "test.jsonl.gz")), count))
    backlog, backlog_table = with_parquet(
        write_rows(work / "backlog.jsonl", ({"id": str(n), "text": row["text"]} for n, row in rows))
    )
    threads = rubrika.Executor(THREADS)
    few = list(islice(rubrika.read_documents(filed_table), 3000))
    for executor in (threads, cluster):  # loads the kernels everywhere
        rubrika.train(few, scheme, executor=executor).classify(few * 3, executor=executor)

    trainings = {
        "threads, corpus in memory": (lambda: rubrika.read_corpus(filed), threads),
        "threads, partitions of JSON Lines": (lambda: filed, threads),
        "cluster, coordinator reads": (lambda: rubrika.read_corpus(filed), cluster),
        "cluster, workers read JSON Lines": (lambda: filed, cluster),
        "cluster, workers read Parquet": (lambda: filed_table, cluster),
    }
    fingerprints = set()
    for name, (source, executor) in trainings.items():
        with meter(f"train, {name}"):
            model = rubrika.train(source(), scheme, executor=executor)
        fingerprints.add(model.fingerprint)

    runs = {
        "threads": lambda: model.stream(rubrika.read_documents(backlog), executor=threads),
        "cluster, coordinator reads": lambda: model.stream(rubrika.read_documents(backlog), executor=cluster),
        "cluster, workers read JSON Lines": lambda: classify_files(model, backlog, executor=cluster),
        "cluster, workers read Parquet": lambda: classify_files(model, backlog_table, executor=cluster),
    }
    outputs = set()
    for name, run in runs.items():
        with meter(f"classify, {name}"):
            rubrika.write_results(run(), work / "results.jsonl")
        outputs.add((work / "results.jsonl").read_bytes())

    print(
        f"{model.summary.documents:,} training documents, {filed.stat().st_size / 1e6:.0f} MB; "
        f"{count:,} to classify, {backlog.stat().st_size / 1e6:.0f} MB.\n"
    )
    print_table(
        ["work", "seconds", "coordinator's CPU s", "workers' CPU s", "coordinator read, MB"], meter.rows
    )
    print(f"The same model: {len(fingerprints) == 1}. The same results: {len(outputs) == 1}.")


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
