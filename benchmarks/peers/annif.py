"""Annif, timed as whole commands: Omikuji Bonsai and MLLM, weighted 82:18 or joined by `nn_ensemble`."""

import json
import os
import random
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from statistics import median
from urllib.parse import quote, unquote

from benchmarks.common import THREADS, BenchmarkError, megabytes, time_command
from benchmarks.peers.installing import NLTK_DATA, install
from benchmarks.peers.libraries import TOP

PROJECT = "ensemble"
MLLM_DOCUMENTS = 2000
STACKING_DOCUMENTS = 3000
_BASE = "http://example.org/rubric/"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_PROJECTS = """
[DEFAULT]
language = en
analyzer = snowball(english)
vocab = rubrics

[bonsai]
backend = omikuji
cluster_balanced = False
cluster_k = 100
max_depth = 3
ngram = 2
min_df = 2

[mllm]
backend = mllm

[ensemble]
backend = ensemble
sources = bonsai:0.82,mllm:0.18

[learnt]
backend = nn_ensemble
sources = bonsai:0.82,mllm:0.18
"""


def measure(corpus, learnt=False):
    """Train and classify; return the figures and the test side's rankings. The projects are kept."""
    folder, project = (corpus.work / "annif-nn", "learnt") if learnt else (corpus.work / "annif", PROJECT)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    program = install("annif") / "annif"

    def annif(*arguments, **options):
        return time_command([program, *arguments], cwd=folder, env=_environment(folder), **options)

    (folder / "projects.cfg").write_text(_PROJECTS)
    (folder / "rubrics.ttl").write_text("".join(_triples(corpus)), encoding="utf-8")
    _write_documents(folder / "test.tsv", corpus.test)
    annif("load-vocab", "rubrics", "rubrics.ttl")

    def train_sources(rows):
        _write_documents(folder / "train.tsv", rows)
        return [
            annif("train", "bonsai", "train.tsv", "--jobs", THREADS),
            annif("train", "mllm", "train.tsv", "--jobs", THREADS, "--docs-limit", MLLM_DOCUMENTS),
        ]

    shuffled, training = random.Random(1).sample(corpus.train, len(corpus.train)), []
    if learnt:
        # The network must see its sources on documents that are new to them. They then learn from all.
        held = min(STACKING_DOCUMENTS, len(shuffled) // 4)
        _write_documents(folder / "held.tsv", shuffled[:held])
        training = [*train_sources(shuffled[held:]), annif("train", project, "held.tsv", "--jobs", THREADS)]
    training += train_sources(shuffled)
    bulk = annif("index", project, "test.tsv", "--limit", TOP, "--no-include-doc", "--output", "test.jsonl")
    cold = [annif("suggest", project, stdin=corpus.typical_text.encode()) for _ in range(3)]
    for cache in list(folder.glob("data/projects/*/*-train.*")):
        shutil.rmtree(cache) if cache.is_dir() else cache.unlink()
    (folder / "trained").touch()
    figures = {
        "training_seconds": sum(step.seconds for step in training),
        "rate": len(corpus.test) / bulk.seconds,
        "cold_seconds": median(run.seconds for run in cold),
        "peak_mb": max(step.peak_mb for step in (*training, bulk)),
        "model_mb": megabytes(folder / "data" / "projects"),
    }
    with (folder / "test.jsonl").open(encoding="utf-8") as lines:
        return figures, [
            [(unquote(hit["uri"].removeprefix(_BASE)), hit["score"]) for hit in json.loads(line)["results"]]
            for line in lines
        ]


@contextmanager
def annif_server(corpus, workers=1):
    """Serve the corpus's projects on loopback, as Annif's guide to production does; train them if need be.

    `corpus` is a `Benchmark`. Yields the API's base, such as http://127.0.0.1:40123/v1/.
    The project to ask is `PROJECT`.
    """
    folder = corpus.work / "annif"
    if not (folder / "trained").exists():
        measure(corpus)
    log = folder / "server.log"
    environment = (
        os.environ | _environment(folder) | {"ANNIF_CONFIG": "annif.default_config.ProductionConfig"}
    )
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("wb") as sink:
        command = [install("annif") / "gunicorn", "annif:create_app()", "--preload", "--timeout", "600"]
        command += ["--worker-class", "uvicorn.workers.UvicornWorker", "--workers", str(workers)]
        command += ["--bind", f"fd://{listener.fileno()}", "--no-control-socket"]
        server = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=sink, stderr=sink, pass_fds=[listener.fileno()]
        )
        try:
            while log.read_text().count("Application startup complete") < workers:
                if server.poll() is not None:
                    raise BenchmarkError(f"Annif's server stopped:\n{log.read_text()[-2000:]}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1/"
        finally:
            server.terminate()
            server.wait()


def _environment(folder):
    return {
        "NLTK_DATA": str(NLTK_DATA),
        "ANNIF_PROJECTS": str(folder / "projects.cfg"),
        "ANNIF_DATADIR": str(folder / "data"),
    }


def _uri(id_):
    return f"<{_BASE}{quote(id_, safe='')}>"


def _triples(corpus):
    """Yield the scheme as SKOS, the only form in which Annif takes synonyms and a hierarchy."""

    def literal(text):
        return json.dumps(text, ensure_ascii=False) + "@en"

    rubrics = corpus.table("rubrics.tsv")
    names = {label: label for label in sorted(corpus.labels)} | {row["id"]: row["name"] for row in rubrics}
    yield f"@prefix skos: <{_SKOS}> .\n"
    for id_, name in names.items():
        yield f"{_uri(id_)} a skos:Concept ; skos:prefLabel {literal(name or id_)} .\n"
    for row in rubrics:
        if row.get("parent"):
            yield f"{_uri(row['id'])} skos:broader {_uri(row['parent'])} .\n"
            yield f"{_uri(row['parent'])} skos:narrower {_uri(row['id'])} .\n"
    for row in corpus.table("altlabels.tsv"):
        yield f"{_uri(row['id'])} skos:altLabel {literal(row['altlabel'])} .\n"


def _write_documents(path, rows):
    with path.open("w", encoding="utf-8") as lines:
        for row in rows:
            print(" ".join(row["text"].split()), " ".join(map(_uri, row["labels"])), sep="\t", file=lines)
