"""Where the default recipe loses, and what each part is worth: python -m benchmarks.ablation [CORPUS...]

The first table splits the points of test micro-F1 that are lost: to rubrics missing from the shortlist, to
ranking, and to cuts. Ranking is judged by taking as many rubrics as the shortlist has right.
In the second, a cell is the change in test micro / macro-F1 when the part is taken away. A star marks a
change in micro-F1 whose paired 95% bootstrap interval excludes 0. A part that stood aside shows 0.
"""

import sys
from itertools import pairwise

import rubrika
from benchmarks.common import corpus_folder, print_table, scheme_files
from rubrika.quality import metrics
from rubrika.quality.intervals import difference_intervals

CORPORA = ("r90", "debtags-en", "debtags-ru", "ctdc-cs", "eurlex-eurovoc", "tibsid-en-bk")
REMOVALS = {
    **{
        f"`{name}`": {f"experts.{name}": False}
        for name in ("neighbours", "towers", "centroids", "names", "svm", "latent")
    },
    "the SVM's emphasis": {"experts.svm.emphasis": 0},
    "the neighbours' second vote": {"combiner.precedents": False},
    "knowing the commonest rubrics": {"combiner.leaders": 0},
    "the network (logistic combiner)": {"combiner.method": "logistic"},
    "lower cuts for rare rubrics": {"cuts.macro_weight": 0},
}


def assigned(model, test):
    return [result.assigned for result in model.classify(test)]


def measure(name):
    """Return the losses and the changes."""
    folder = corpus_folder(name)
    training, test = (rubrika.read_corpus(folder / f"{side}.jsonl.gz") for side in ("train", "test"))
    scheme = rubrika.read_scheme(*files) if (files := scheme_files(folder)) else None
    default = rubrika.train(training, scheme)
    labels = [set(document.labels) for document in test]
    ranked = [
        [one.id for one in result.rubrics]
        for result in default.classify(test, top=len(default.pipeline.shortlist.fillers_))
    ]
    lists = [
        labels,
        [true.intersection(listed) for true, listed in zip(labels, ranked, strict=True)],
        [listed[: len(true.intersection(listed))] for true, listed in zip(labels, ranked, strict=True)],
        assigned(default, test),
        *(
            assigned(rubrika.train(training, scheme, settings=s, language=default.language), test)
            for s in REMOVALS.values()
        ),
    ]
    columns = {id_: column for column, id_ in enumerate(sorted(set(default.scheme.ids).union(*labels)))}
    matrices = [metrics.indicator([map(columns.get, row) for row in rows], len(columns)) for rows in lists]
    truth, whole = matrices[0], matrices[3]
    steps = [100 * metrics.micro(truth, matrix).f for matrix in matrices[:4]]
    losses = [f"{before - after:.1f}" for before, after in pairwise(steps)]
    return losses, [change(truth, other, whole) for other in matrices[4:]]


def change(truth, other, whole):
    micro, macro = (100 * (of(truth, other).f - of(truth, whole).f) for of in (metrics.micro, metrics.macro))
    low, high = difference_intervals(truth, other, whole).micro
    return f"{micro:+.1f}{'*' if low * high > 0 else ''} / {macro:+.1f}"


if __name__ == "__main__":
    names = sys.argv[1:] or CORPORA
    losses, changes = zip(*map(measure, names), strict=True)
    print_table(["points lost to", *names], zip(("the shortlist", "ranking", "cuts"), *losses, strict=True))
    print_table(["without", *names], zip(REMOVALS, *changes, strict=True))
