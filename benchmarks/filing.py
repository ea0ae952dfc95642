"""Measure the work that is taken off people's hands, and what documents on other subjects do to a promise.

    python -m benchmarks.filing [--tuning] [CASE...]

A case is a corpus, or one of OPEN_CASES, whose model never sees some subjects. Every figure is counted from
the results on the test side. With --tuning, a quarter of the training side stands in for it.
"""

import argparse
from collections import Counter
from functools import cache
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

import rubrika
from benchmarks.common import THREADS, corpus_folder, print_table, scheme_files

CORPORA = "r90 ctdc-cs debtags-en eurlex-eurovoc tibsid-en-bk amazon-htc"
STRANGERS = 0.15
MOST_STRANGERS = 1200


class Opening(NamedTuple):
    corpus: str
    unseen: object
    """Given the training documents, returns the rubrics to hide."""
    level: int = 0
    single: bool = False
    """Whether to keep only the documents that have one rubric."""
    unrelated: str = "sms-spam"


def all_but_commonest(count):
    return lambda train: {label for label, _ in _counts(train).most_common()[count:]}


def every(step, start):
    return lambda train: {label for label, _ in _counts(train).most_common()[start::step]}


def _counts(documents):
    return Counter(label for document in documents for label in document.labels)


OPEN_CASES = {
    "r90:8": Opening("r90", all_but_commonest(8), single=True),
    "r90:5": Opening("r90", all_but_commonest(5), single=True),
    "r90:multi": Opening("r90", every(4, 4)),
    "ctdc:5": Opening("ctdc-cs", all_but_commonest(5), single=True, unrelated="debtags-cs"),
    "ctdc:multi": Opening("ctdc-cs", every(4, 3), unrelated="debtags-cs"),
    "amazon:5": Opening("amazon-htc", every(6, 3), level=1),
    "amazon:52": Opening("amazon-htc", every(6, 3), level=2),
    "amazon:leaves": Opening("amazon-htc", every(6, 3)),
    "bk:10": Opening("tibsid-en-bk", all_but_commonest(10), level=2, single=True),
    "bk:multi": Opening("tibsid-en-bk", every(6, 3), level=2),
}


class Case(NamedTuple):
    train: list
    scheme: rubrika.Scheme | None
    test: list
    strangers: list = ()
    unrelated: list = ()


@cache
def sides(name, tuning):
    train, test = (
        rubrika.read_corpus(corpus_folder(name) / f"{side}.jsonl.gz").documents for side in ("train", "test")
    )
    if tuning:  # in runs, since neighbours in a corpus are often near-copies
        train, test = (
            [one for n, one in enumerate(train) if (n // 25 % 4 == 3) == held] for held in (False, True)
        )
    return train, test


def prepare(name, tuning):
    opening = OPEN_CASES.get(name)
    corpus = opening.corpus if opening else name
    files = scheme_files(corpus_folder(corpus))
    scheme, (train, test) = rubrika.read_scheme(*files) if files else None, sides(corpus, tuning)
    if opening is None:
        return Case(train, scheme, test)
    if opening.level:
        train, test, scheme = lifted(train, scheme, opening.level), lifted(test, scheme, opening.level), None
    if opening.single:
        train, test = ([one for one in side if len(one.labels) == 1] for side in (train, test))
    seen = _counts(train).keys() - opening.unseen(train)
    strangers = [one for one in test if seen.isdisjoint(one.labels)][:MOST_STRANGERS]
    train, test = (
        [one for one in side if one.labels and seen.issuperset(one.labels)] for side in (train, test)
    )
    return Case(train, scheme, test, strangers, sides(opening.unrelated, tuning)[1])


def lifted(documents, scheme, level):
    depths = scheme.depths()
    above = {id_: {up for up in (id_, *scheme.ancestors(id_)) if depths[up] == level} for id_ in scheme.ids}
    return [replace(one, labels=tuple(sorted(set().union(*map(above.get, one.labels))))) for one in documents]


def percent(part, whole):
    return f"{100 * part / whole:.1f}" if whole else None


def tally(documents, results, whole_only=False):
    """Return how many headings are filed, and how many of them are right."""
    pairs = [(one, result) for one, result in zip(documents, results, strict=True)]
    filed = [
        id_ in one.labels
        for one, result in pairs
        if result.status == "filed" or not whole_only
        for id_ in result.filed
    ]
    return len(filed), sum(filed)


def share_filed(results):
    return np.mean([result.status == "filed" for result in results])


def work(case, model, results):
    """labels filed | right | documents | right within | below the top | broader right | confidence | F1"""
    (made, right), (made_within, right_within) = (tally(case.test, results, flag) for flag in (False, True))
    scheme, depths, broader, placed, f1 = model.scheme, model.scheme.depths(), [], 0, []
    for one, result in zip(case.test, results, strict=True):
        true = {up for label in one.labels if label in scheme for up in (label, *scheme.ancestors(label))}
        broader += [above.id in true for above in result.broader]
        placed += any(depths[id_] > 1 for id_ in (*result.filed, *(above.id for above in result.broader)))
        f1.append(
            2 * len({*one.labels} & {*result.assigned}) / max(len(one.labels) + len(result.assigned), 1)
        )
    return (
        percent(right, sum(len(one.labels) for one in case.test)),
        percent(right, made),
        percent(share_filed(results), 1),
        percent(right_within, made_within),
        percent(placed, len(results) * bool(case.scheme)),
        percent(sum(broader), len(broader)),
        percent(np.mean([result.confidence for result in results]), 1),
        percent(np.mean(f1), 1),
    )


def with_strangers(case, results, strange, unrelated):
    """precision | within filed documents | documents filed | unrelated texts with a filed rubric"""
    weight = STRANGERS / (1 - STRANGERS) * len(results) / len(strange)
    precisions = []
    for whole_only in (False, True):
        (made, right), (wrong, _) = (
            tally(case.test, results, whole_only),
            tally(case.strangers, strange, whole_only),
        )
        precisions.append(percent(right, made + weight * wrong))
    filed = (1 - STRANGERS) * share_filed(results) + STRANGERS * share_filed(strange)
    return (
        *precisions,
        percent(filed, 1),
        percent(sum(bool(one.filed or one.broader) for one in unrelated), len(unrelated)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", default=[*CORPORA.split(), *OPEN_CASES], metavar="CASE")
    parser.add_argument("--tuning", action="store_true")
    arguments, executor = parser.parse_args(), rubrika.Executor(THREADS)
    tables = {work: [], with_strangers: []}
    for name in arguments.cases:
        case = prepare(name, arguments.tuning)
        trained = rubrika.train(rubrika.Corpus(case.train), scheme=case.scheme, executor=executor)
        for precision in (None, 0.9, 0.95):
            model, title = trained.with_promise(precision), (name, precision or "none")
            results = [model.classify(backlog, executor=executor) for backlog in case[2:]]
            if name in OPEN_CASES:
                tables[with_strangers].append((*title, *with_strangers(case, *results)))
            else:
                tables[work].append((*title, *work(case, model, results[0])))
    for measure, rows in tables.items():
        if rows:
            print_table(["case", "promise", *measure.__doc__.split(" | ")], rows)


if __name__ == "__main__":
    main()
