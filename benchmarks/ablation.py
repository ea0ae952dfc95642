"""What each part of the default recipe is worth: python -m benchmarks.ablation [CORPUS...]

A cell is the change in test micro / macro-F1, in points, when the part is taken away. A star marks a
change in micro-F1 whose paired 95% bootstrap interval excludes 0.
"""

import sys

import rubrika
from benchmarks.common import corpus_folder, print_table, scheme_files
from rubrika.quality import metrics
from rubrika.quality.intervals import difference_intervals

CORPORA = ("r90", "debtags-en", "debtags-ru", "ctdc-cs", "eurlex-eurovoc", "tibsid-en-bk")
REMOVALS = {
    **{
        f"`{name}`": {f"experts.{name}": False}
        for name in ("neighbours", "centroids", "names", "svm", "latent")
    },
    "the SVM's emphasis": {"experts.svm.emphasis": 0},
    "the network (logistic combiner)": {"combiner.method": "logistic"},
    "lower cuts for rare rubrics": {"cuts.macro_weight": 0},
}


def changes(name):
    folder = corpus_folder(name)
    training, test = (rubrika.read_corpus(folder / f"{side}.jsonl.gz") for side in ("train", "test"))
    scheme = rubrika.read_scheme(*files) if (files := scheme_files(folder)) else None
    default = rubrika.train(training, scheme)
    columns = {}

    def matrix(rows):
        return [[columns.setdefault(id_, len(columns)) for id_ in row] for row in rows]

    models = (
        rubrika.train(training, scheme, settings=s, language=default.language) for s in REMOVALS.values()
    )
    lists = [matrix(document.labels for document in test), matrix(r.assigned for r in default.classify(test))]
    lists += [matrix(result.assigned for result in model.classify(test)) for model in models]
    truth, whole, *others = (metrics.indicator(rows, len(columns)) for rows in lists)
    for other in others:
        micro, macro = (
            100 * (of(truth, other).f - of(truth, whole).f) for of in (metrics.micro, metrics.macro)
        )
        low, high = difference_intervals(truth, other, whole).micro
        yield f"{micro:+.1f}{'*' if low * high > 0 else ''} / {macro:+.1f}"


if __name__ == "__main__":
    names = sys.argv[1:] or CORPORA
    print_table(["without", *names], zip(REMOVALS, *(list(changes(name)) for name in names), strict=True))
