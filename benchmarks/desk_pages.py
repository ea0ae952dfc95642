"""The pages of a large desk, and suggestions during a retraining: python -m benchmarks.desk_pages [STEP...]

The desk repeats the corpus's texts up to the wanted size: four fifths as filed, the rest as a backlog.
It is kept between runs.
"""

import argparse
import random
import re
import time
from collections import Counter
from functools import partial
from itertools import cycle, islice
from statistics import median

import httpx

from benchmarks.common import RUBRIKA, megabytes, print_table, time_command, write_rows
from benchmarks.desk_load import load, suggestions, trained_model
from benchmarks.peers.corpora import Benchmark
from tests.desk.serving import running, wait_for

ROUNDS = 20
CLIENTS = 32
PLAIN_PAGES = "scheme", "quality", "findings", "models", "import", "export", "log"


def fill(corpus, model, database, size):
    rng, table = random.Random(0), []
    for name, source, count in (("filed", corpus.train, size * 4 // 5), ("backlog", corpus.test, size // 5)):
        rows = (
            {"id": f"{name}-{number}", "text": row["text"], "year": str(rng.randint(1980, 2025))}
            | ({"labels": row["labels"]} if name == "filed" else {})
            for number, row in enumerate(islice(cycle(source), count))
        )
        path = write_rows(corpus.work / f"desk-{name}.jsonl", rows)
        timing = time_command([*RUBRIKA, "import", path, "--model", model, "--database", database])
        table.append([name, f"{count:,}", f"{count / timing.seconds:,.0f}", f"{timing.peak_mb:.0f}"])
        path.unlink()
    print_table(["import", "documents", "a second", "peak MB"], table)
    print(f"The desk has {megabytes(database):,.0f} MB.\n")


def pages(corpus, http, project):
    rng, base = random.Random(0), f"/p/{project}"
    commonest = Counter(label for row in corpus.train for label in row["labels"]).most_common(1)[0][0]
    token = re.search(r'name="token" value="(\w+)"', http.get(f"{base}/try").text)[1]
    reviewed = http.get(f"{base}/review")

    def decide():
        nonlocal reviewed
        shown = {
            name: re.search(rf'name="{name}" value="(\w+)"', reviewed.text)[1] for name in ("key", "stamp")
        }
        reviewed = http.post(
            f"{base}/review", data={"token": token, **shown, "asked": 1, "rubric": commonest}
        )
        return reviewed

    def get(path, **query):
        return lambda: http.get(f"{base}/{path}", params=query)

    library = partial(get, "library")

    def words():
        return " ".join(rng.choice(corpus.test)["text"].split()[:3])

    cases = {
        "Try": lambda: http.post(
            f"{base}/try", data={"token": token, "text": rng.choice(corpus.test)["text"]}
        ),
        "Review: decide and show the next": decide,
        "Review: search the rubrics": lambda: http.get(
            f"/api/projects/{project}/rubrics", params={"q": words()[:2]}
        ),
        "Library": library(),
        "Library: page 5,000": library(page=5000),
        "Library: rubric, status and year": library(rubric=commonest, status="decided", field="year=2001"),
        "Library: search for a title's first words": lambda: library(q=words())(),
        "Library: search for `the`": library(q="the"),
        "Library: search for a phrase of common words": library(q='"of the"'),
        "Library: search for a word's start": library(q="con*"),
        "Library: every year": library(values="year"),
        "Review by rubric": get("by-rubric"),
        "Review by rubric: one rubric": get("by-rubric", rubric=commonest),
        "Scheme: one rubric": get("scheme", id=commonest),
        "Metrics": lambda: http.get("/metrics"),
        "Document with similar ones": lambda: http.get(f"{base}/document?id=filed-{rng.randrange(1000)}"),
        **{name.title(): get(name) for name in PLAIN_PAGES},
    }
    table = []
    for name, ask in cases.items():
        waits = []
        for _ in range(ROUNDS):
            start = time.perf_counter()
            ask().raise_for_status()
            waits.append(1000 * (time.perf_counter() - start))
        table.append([name, f"{median(waits):.0f}", f"{max(waits):.0f}"])
    print_table(["page", "median ms", f"slowest of {ROUNDS}"], table)


def retraining(corpus, http, project, seconds=15):
    base, api = f"{http.base_url}/v1/", f"/api/projects/{project}"
    requests = suggestions(base, project, [row["text"] for row in corpus.test], 1)
    loads = {"idle": load(base, requests, CLIENTS, 5)}
    job = f"{api}/jobs/{http.post(f'{api}/retrain').json()['id']}"
    wait_for(lambda: http.get(job).json()["stage"] not in ("", "Reading the decisions"))
    loads["retraining"] = load(base, requests, CLIENTS, seconds)
    assert http.get(job).json()["state"] == "running", "the retraining ended before the clients did"
    http.post(f"{job}/cancel")
    rows = [
        [name, f"{each.rate:,.0f}", f"{each.p99_ms:.0f}", f"{each.requests:,}", each.errors]
        for name, each in loads.items()
    ]
    print_table([f"{CLIENTS} clients", "requests/s", "p99 ms", "requests", "errors"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", default=["pages", "retraining"], help="fill, pages or retraining")
    parser.add_argument("--corpus", default="tibsid-en-gnd")
    parser.add_argument("--documents", type=int, default=200_000)
    arguments = parser.parse_args()
    corpus = Benchmark(arguments.corpus)
    model, database = trained_model(corpus), corpus.work / f"desk-{arguments.documents}.sqlite"
    if "fill" in arguments.steps or not database.exists():
        for ending in ("", "-wal", "-shm"):
            database.with_name(database.name + ending).unlink(missing_ok=True)
        fill(corpus, model, database, arguments.documents)
    if steps := [step for step in (pages, retraining) if step.__name__ in arguments.steps]:
        with (
            running("serve", model, "--database", database) as server,
            httpx.Client(base_url=server.address, follow_redirects=True, timeout=60, trust_env=False) as http,
        ):
            (state,) = http.get("/api/projects").json()
            print(f"{sum(state['statuses'].values()):,} documents, {state['rubrics']:,} rubrics.\n")
            for step in steps:
                step(corpus, http, model.stem)


if __name__ == "__main__":
    main()
