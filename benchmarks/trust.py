"""Measure what makes a model trustworthy: reasons, promised recall, the estimate, the domain and learning.

    python -m benchmarks.trust [--only PART]... [CORPUS...]

Each corpus is trained once with the default recipe, and every figure is from its test side. Times are of
the library's calls, on two threads, the best of three; `commands` times whole commands.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

import rubrika
from benchmarks.common import (
    RUBRIKA,
    THREADS,
    corpus_folder,
    print_table,
    scheme_files,
    time_command,
    write_rows,
)
from rubrika.model.recipes.files import read_recipe
from rubrika.model.summary import corpus_notes, estimate_quality
from rubrika.model.training.fitting import fit
from rubrika.policy.filing.applying import apply_policy
from rubrika.policy.policy import Policy

CORPORA = "r90 ctdc-cs debtags-en debtags-ru debtags-cs eurlex-eurovoc tibsid-en-bk tibsid-en-gnd sms-spam"
EXECUTOR = rubrika.Executor(THREADS)
CORRECTIONS = 100
REMOVED_FROM = 300


class Case(NamedTuple):
    folder: Path
    train: rubrika.Corpus
    test: rubrika.Corpus
    model: rubrika.Model
    held_out: object
    seconds: float


def prepare(name):
    folder = corpus_folder(name)
    train, test = (rubrika.read_corpus(folder / f"{side}.jsonl.gz") for side in ("train", "test"))
    scheme = rubrika.read_scheme(*files) if (files := scheme_files(folder)) else None
    fit(train.take(range(400)), scheme, read_recipe("default"), None, EXECUTOR)  # loads the kernels
    start = time.perf_counter()
    model, held_out, _ = fit(train, scheme, read_recipe("default"), None, EXECUTOR)
    return Case(folder, train, test, model, held_out, time.perf_counter() - start)


def seconds(call):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def quality(documents, results):
    """Return precision, recall and micro-F1 in percent, counted from the results alone."""
    pairs = [
        (set(document.labels), set(result.assigned))
        for document, result in zip(documents, results, strict=True)
    ]
    right = 100 * sum(len(true & made) for true, made in pairs)
    true, made = (sum(len(pair[side]) for pair in pairs) for side in range(2))
    return right / max(made, 1), right / max(true, 1), 2 * right / max(true + made, 1)


def share(results, status):
    return 100 * sum(result.status == status for result in results) / len(results)


def classify(model, documents, **options):
    return model.classify(documents, executor=EXECUTOR, **options)


def recall(case):
    """Recall halfway to the most on offer: promised | recall | precision"""
    best = case.model.with_promise(recall=1).promise.best_recall
    asked = round((case.model.summary.estimate.recall + best) / 2, 2)
    precision, found, _ = quality(case.test, classify(case.model.with_promise(recall=asked), case.test))
    return f"{100 * asked:.0f}", f"{found:.1f}", f"{precision:.1f}"


def estimate(case):
    """Estimate: micro-F1 | its interval | on the test side | calibration error | policy and summary, ms"""
    results = classify(case.model, case.test, top=50)
    scores, truth = np.array(
        [
            (rubric.score, rubric.id in document.labels)
            for document, result in zip(case.test, results, strict=True)
            for rubric in result.rubrics
            if rubric.score > 0.1
        ]
    ).T
    error = np.abs(np.bincount((scores * 10).astype(int).clip(0, 9), scores - truth)).sum() / len(scores)
    hooks = Policy(case.model.recipe.policy).fit, estimate_quality, corpus_notes
    cost = seconds(lambda: [hook(case.held_out) for hook in hooks])
    told, f1 = case.model.summary.estimate, quality(case.test, results)[2]
    interval = " to ".join(f"{100 * end:.1f}" for end in told.interval)
    return f"{100 * told.micro_f1:.1f}", interval, f"{f1:.1f}", f"{error:.3f}", f"{1000 * cost:.0f}"


def domain(case):
    """Flagged, %: test side | its titles | abstracts | Czech news | F1 lost | warned of | µs each"""
    model = case.model
    backlogs = {
        "own": case.test,
        "titles": [" ".join(one.text.split("\n")[0].split()[:10]) for one in case.test],
    }
    for key, name in (("abstracts", "tibsid-en-bk"), ("news", "ctdc-cs")):
        backlogs[key] = rubrika.read_corpus(corpus_folder(name) / "test.jsonl.gz").documents[::3]
    results, warned = {}, []
    for key, backlog in backlogs.items():
        notes = []
        results[key] = list(model.stream(backlog, executor=EXECUTOR, notes=notes))
        warned += [key] * bool(notes)
    unchecked = classify(model.with_policy(out_of_domain=False), case.test)
    lost = quality(case.test, unchecked)[2] - quality(case.test, results["own"])[2]
    pipeline, block = model.pipeline, case.test.documents[:1000]
    documents = pipeline.analyser.analyse([document.text for document in block])
    evidence = pipeline.gather(documents)
    decisions = pipeline.decide(evidence)
    cost = seconds(lambda: apply_policy(model.policy, block, documents, evidence, decisions)) / len(block)
    flagged = [f"{share(some, 'out_of_domain'):.1f}" for some in results.values()]
    return *flagged, f"{lost:.2f}", ", ".join(warned), f"{1e6 * cost:.1f}"


def reasons(case):
    """Reasons: best score | less 3 cited words | less 3 others | time on 1 thread | on 2 | one document"""
    model, rng = case.model.with_policy(out_of_domain=False), random.Random(0)
    sample = case.test.documents[:: len(case.test) // REMOVED_FROM + 1]
    rubrics, before, cited, others = [], [], [], []
    for document, result in zip(sample, classify(model, sample, top=1, explain=True), strict=True):
        terms, places = model.analyser.places(document.text)
        if not result.rubrics or not (cues := result.rubrics[0].reason.supporting[:3]):
            continue
        spans = [place for cue in cues for place in cue.places]
        chosen = {
            term for term, (at, _) in zip(terms, places, strict=True) if any(a <= at < b for a, b in spans)
        }
        rest = sorted(set(terms) - chosen)
        cited.append(blanked(document.text, spans))
        others.append(
            blanked(document.text, places[np.isin(terms, rng.sample(rest, min(len(chosen), len(rest))))])
        )
        rubrics.append(result.rubrics[0].id)
        before.append(result.rubrics[0].score)

    def score(texts):
        results = zip(rubrics, classify(model, texts, top=50), strict=True)
        return np.mean([sum(one.score for one in result.rubrics if one.id == id_) for id_, result in results])

    def slowdown(backlogs, threads):
        executor = rubrika.Executor(threads)
        plain, explained = (
            seconds(
                lambda flag=flag: [case.model.classify(some, 0, flag, executor=executor) for some in backlogs]
            )
            for flag in (False, True)
        )
        return f"{explained / plain:.1f}x"

    scores = (f"{value:.2f}" for value in (np.mean(before), score(cited), score(others)))
    bulk = [case.test.documents[:3000]]
    return *scores, slowdown(bulk, 1), slowdown(bulk, THREADS), slowdown(sample[:50], 1)


def blanked(text, places):
    characters = list(text)
    for start, end in places:
        characters[start:end] = " " * (end - start)
    return "".join(characters)


def mistakes(case):
    """Return documents that the model gets wrong from one half of the test side, and the other half."""
    first, second = case.test.documents[::2], case.test.documents[1::2]
    results = zip(first, classify(case.model, first), strict=True)
    wrong = [document for document, result in results if set(document.labels) != set(result.assigned)]
    return list({document.text: document for document in wrong}.values())[:CORRECTIONS], second


def learning(case):
    """Learning: corrections | filed as corrected | F1 on the rest before | after | seconds | of a training"""
    wrong, rest = mistakes(case)
    learnt = case.model.learn(wrong, executor=EXECUTOR)
    results = zip(wrong, classify(learnt, [replace(one, id="", labels=None) for one in wrong]), strict=True)
    obeyed = sum(
        result.status == "filed" and set(result.assigned) == set(document.labels)
        for document, result in results
    )
    figures = (f"{quality(rest, classify(model, rest))[2]:.1f}" for model in (case.model, learnt))
    cost = seconds(lambda: case.model.learn(wrong, executor=EXECUTOR))
    return len(wrong), obeyed, *figures, f"{cost:.2f}", f"{cost / case.seconds:.1%}"


def commands(case):
    """Whole commands, seconds: train | learn | policy | classify | classify --explain"""
    with tempfile.TemporaryDirectory() as scratch:
        model, other, corrections = (Path(scratch) / name for name in ("a.rubrika", "b.rubrika", "c.jsonl"))
        write_rows(corrections, ({"text": one.text, "labels": one.labels} for one in mistakes(case)[0]))
        scheme = [part for path in scheme_files(case.folder) for part in ("--scheme", path)]
        classifying = ["classify", model, case.folder / "test.jsonl.gz", "--format", "jsonl"]
        lines = [
            ["train", case.folder / "train.jsonl.gz", *scheme, "-o", model],
            ["learn", model, corrections, "-o", other],
            ["policy", model, "--precision", 0.95, "-o", other],
            classifying,
            [*classifying, "--explain"],
        ]
        return [f"{time_command([*RUBRIKA, *line]).seconds:.2f}" for line in lines]


def spam(case):
    """Return, for each way of docs/guide/spam.md, how much spam and how much real mail is blocked."""
    ways = {
        "no promise": ({}, lambda result: "spam" in result.assigned),
        "--never-suggest ham --precision 0.97": (
            {"never_suggest": ["ham"], "precision": 0.97},
            lambda result: result.status == "filed",
        ),
        "--never-suggest spam --recall 0.995": (
            {"never_suggest": ["spam"], "recall": 0.995},
            lambda result: not result.assigned and result.status != "out_of_domain",
        ),
    }
    is_spam = np.array([document.labels == ("spam",) for document in case.test])
    for name, (changes, is_blocked) in ways.items():
        blocked = np.array(list(map(is_blocked, classify(case.model.with_policy(**changes), case.test))))
        yield name, *(f"{blocked[kind].sum():,} of {kind.sum():,}" for kind in (is_spam, ~is_spam))


PARTS = {part.__name__: part for part in (reasons, recall, estimate, domain, learning, commands)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpora", nargs="*", default=CORPORA.split(), metavar="CORPUS")
    parser.add_argument("--only", action="append", choices=[*PARTS, "spam"], metavar="PART")
    arguments = parser.parse_args()
    wanted = arguments.only or [*PARTS, "spam"]
    tables = {name: [] for name in PARTS if name in wanted}
    for name in arguments.corpora:
        case = prepare(name)
        for part, rows in tables.items():
            rows.append((name, *PARTS[part](case)))
        if name == "sms-spam" and "spam" in wanted:
            print_table(["sms-spam", "spam blocked", "real messages blocked"], spam(case))
    for part, rows in tables.items():
        title, _, columns = PARTS[part].__doc__.partition(": ")
        print_table([title, *columns.split(" | ")], rows)


if __name__ == "__main__":
    main()
