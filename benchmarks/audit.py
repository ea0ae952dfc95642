"""The audit: how many planted labels it finds beside cleanlab, what repair gains, and what it costs.

python -m benchmarks.audit planted|repair|cost [CORPUS...] [--seed N] [--slip KIND] [--no-peer]
"""

import argparse
import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import rubrika
from benchmarks import common
from benchmarks.peers.installing import install
from rubrika.studies.auditing.repair import repair
from rubrika.text.languages import detect_language

PLANTED_SHARE = 0.05
SLIPS = {"swapped": (True, False), "swapped-common": (True, True), "added": (False, False)}
"""Whether the wrong label replaces a right one, and whether common rubrics are drawn oftener."""


def plant(rows, seed, replaces=True, by_frequency=False):
    """Return the rows with a wrong label on some of them, and those (id, label) pairs."""
    rng, rows, planted = random.Random(seed), list(rows), set()
    pool = [label for row in rows for label in row["labels"]]
    pool = pool if by_frequency else sorted(set(pool))
    filed = [place for place, row in enumerate(rows) if row["labels"]]
    for place in rng.sample(filed, round(PLANTED_SHARE * len(rows))):
        labels = list(rows[place]["labels"])
        wrong = rng.choice([label for label in pool if label not in labels])
        if replaces:
            labels.remove(rng.choice(labels))
        rows[place] = rows[place] | {"labels": [*labels, wrong]}
        planted.add((rows[place]["id"], wrong))
    return rows, planted


def share_found(ranking, planted):
    return len(planted.intersection(map(tuple, ranking[: len(planted)]))) / len(planted)


def measure_planted(folder, options, scratch):
    clean, output = common.read_rows(folder / "train.jsonl.gz"), scratch / "output"
    language = detect_language([row["text"] for row in clean[:200]])
    for slip in options.slip or SLIPS:
        rows, planted = plant(clean, options.seed, *SLIPS[slip])
        path = common.write_rows(scratch / "planted.jsonl", rows)
        timing = common.time_command([*common.RUBRIKA, "audit", path, "--format", "jsonl"], output=output)
        findings = map(json.loads, output.read_bytes().splitlines())
        ranking = [(one["id"], one["rubric"]) for one in findings if one["kind"] == "wrong"]
        row = [slip, f"{share_found(ranking, planted):.1%} in {timing.seconds:.1f} s", None]
        if not options.no_peer:
            command = [install("cleanlab") / "python", "-m", "benchmarks.audit_cleanlab", path, language]
            timing = common.time_command(command, output=output, cwd=common.ROOT)
            best = max(share_found(ranking, planted) for ranking in json.loads(output.read_bytes()).values())
            row[-1] = f"{best:.1%} in {timing.seconds:.1f} s"
        yield row


def measure_repair(folder, options, scratch):
    clean, test = common.read_rows(folder / "train.jsonl.gz"), rubrika.read_corpus(folder / "test.jsonl.gz")
    for name, (rows, planted) in {
        "planted": plant(clean, options.seed),
        "as published": (clean, set()),
    }.items():
        corpus = rubrika.read_corpus(rows)
        audit = rubrika.audit(corpus)
        start = perf_counter()
        repaired = repair(corpus, audit)
        seconds = perf_counter() - start
        left = planted & {(document.id, label) for document in repaired.corpus for label in document.labels}
        before, after = (
            rubrika.evaluate(model, test) for model in (audit.trained.model, rubrika.train(repaired.corpus))
        )
        yield [
            name,
            f"{len(repaired.changes)} in {seconds:.1f} s",
            f"{len(planted - left)} of {len(planted)}" if planted else None,
            f"{before.micro_f1:.1%} to {after.micro_f1:.1%}",
            f"{before.macro_f1:.1%} to {after.macro_f1:.1%}",
        ]


def measure_cost(folder, options, scratch):
    source = [
        folder / "train.jsonl.gz",
        *(part for path in common.scheme_files(folder) for part in ("--scheme", path)),
    ]
    audit = [*common.RUBRIKA, "audit", *source, "--format", "jsonl"]
    commands = [
        [*common.RUBRIKA, "train", *source, "-o", scratch / "model.rubrika"],
        audit,
        [*audit, "--report", scratch / "audit.html"],
    ]
    laps = [[common.time_command(command).seconds for command in commands] for _ in range(2)]
    training, *audits = map(min, *laps)
    yield [f"{training:.1f} s", *(f"{seconds:.1f} s ({seconds / training:.2f}×)" for seconds in audits)]


MEASURES = {
    "planted": (measure_planted, ["wrong label", "Rubrika", "cleanlab"]),
    "repair": (
        measure_repair,
        ["labels", "documents changed", "planted removed", "test micro-F1", "test macro-F1"],
    ),
    "cost": (measure_cost, ["train", "audit", "audit --report"]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("corpora", nargs="*", default=["r90", "ctdc-cs"])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--slip", choices=SLIPS, action="append")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    measure, header = MEASURES[options.measure]
    with TemporaryDirectory() as scratch:
        folders = map(common.corpus_folder, options.corpora)
        rows = ([folder.name, *row] for folder in folders for row in measure(folder, options, Path(scratch)))
        common.print_table(["corpus", *header], rows)


if __name__ == "__main__":
    main()
