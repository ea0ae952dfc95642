"""SKAT's presets and negative selection, on public corpora in place of its own.

python -m benchmarks.papers.skat [methods] [presets] [operators] [closest]
"""

import random
import sys
import time
from dataclasses import replace
from functools import cache

import msgspec
import numpy as np
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits

import rubrika
from benchmarks.common import corpus_folder, print_table, scheme_files
from rubrika.experts.negatives.selection import Negatives
from rubrika.experts.training_set import TrainingSet
from rubrika.model.recipes.files import read_recipe
from rubrika.model.training.fitting import fit
from rubrika.model.training.labelling import label_corpus
from rubrika.policy.cuts import Cuts
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features
from rubrika.text.stems import AnalyserSettings

HEADING_LEVELS = {"eurlex-eurovoc": 2, "debtags-en": 1}
"""The corpora, and how many top levels of their schemes only group rubrics."""
REMOVED = 0.2
CASES = [(name, share) for name in HEADING_LEVELS for share in (0, REMOVED)]
CASE_TITLES = [f"{name}, {share:.0%} removed" if share else name for name, share in CASES]

COMBINERS = ["best", "weighted", "majority", "any", "all", "mean", "logistic"]
# These corpora have no HTML, so scat_5 is scat_4.
PRESETS = ["scat_1", "scat_2", "scat_3", "scat_4", "hier_scat_6"]
ECONOMY = {"validation.method": "hold_out", "experts.svm.features.pairs": 0} | {
    f"experts.{name}": False for name in read_recipe("skat").experts if name not in ("svm", "neighbours")
}
OPERATORS = [
    "negative",
    "common(95)",
    "dsim(0.5)",
    "rsim(0.5)",
    "random(20, 7000)",
    "sib",
    "near(1000)",
    "far(1000)",
]
SAMPLED_RUBRICS, LEAST_EXAMPLES = 75, 10
CLOSEST = [None, "dsim(0.1)", "dsim(0.3)", "dsim(0.5)", "common(99)", "common(95)"]


@cache
def read(name):
    """Return the training side, the test side and the scheme."""
    folder = corpus_folder(name)
    sides = (rubrika.read_corpus(folder / f"{side}.jsonl.gz") for side in ("train", "test"))
    files = scheme_files(folder)
    return *sides, rubrika.read_scheme(*files) if files else None


def with_labels_removed(corpus, share):
    """Drop each label with that chance. A document left with none stays, as a negative for every rubric."""
    chance = random.Random(0)
    return rubrika.Corpus(
        [
            msgspec.structs.replace(doc, labels=tuple(one for one in doc.labels if chance.random() >= share))
            for doc in corpus
        ]
    )


def evaluated(train, test, scheme, recipe, settings):
    model = rubrika.train(train, scheme, recipe=recipe, settings=settings, language="en")
    return rubrika.evaluate(model, test)


def percentages(*shares):
    return " / ".join(f"{100 * share:.1f}" for share in shares)


def micro_figures(made, truth, true):
    right, assigned = (made & truth).sum(), made.sum()
    return percentages(2 * right / (assigned + true), right / max(assigned, 1), right / true)


def methods():
    """Train `skat` once, and judge each of its experts, and each combiner on its held-out table."""
    train, test, _ = read("r90")
    start = time.process_time()
    model, held_out, _ = fit(train, None, read_recipe("skat"), "en", rubrika.Executor())
    seconds, result = time.process_time() - start, rubrika.evaluate(model, test)
    figures = percentages(result.micro_f1, result.macro_f1)
    print(f"The recipe skat on r90: micro / macro-F1 {figures}, trained in {seconds:.0f} s of one core.\n")

    test, labels, _ = label_corpus(test, model.scheme)
    pipeline, filed = model.pipeline, held_out.training
    evidence = pipeline.gather(pipeline.analyser.analyse([doc.full_text for doc in test]))
    truth = labels.locate(evidence.shortlist) >= 0, len(labels.columns)
    chosen = np.bincount(pipeline.combiner.choices_[:-1], minlength=len(evidence.experts))
    rows = [
        [name, micro_figures(evidence.margins(name) > 0, *truth), count]
        for name, count in zip(evidence.experts, chosen, strict=True)
    ]
    print_table(["expert", "micro F1 / P / R", "rubrics that chose it"], rows)
    rows = []
    for name in COMBINERS:
        combiner, cuts = read_recipe("skat", {"combiner.method": name}).new_combiner(), Cuts()
        combined = combiner.fit_held_out(held_out.evidence, filed)
        cuts.fit(held_out.evidence.shortlist, combined, filed.labels, filed.sizes)
        rows.append(
            [name, micro_figures(cuts.assign(evidence.shortlist, combiner.combine(evidence)), *truth)]
        )
    print_table(["combiner", "micro F1 / P / R"], rows)


def presets():
    print("Presets with the SVM and kNN as base methods. Micro F1 / P / R on the test side:\n")
    rows = [[preset] for preset in PRESETS]
    for name, share in CASES:
        train, test, scheme = read(name)
        train = with_labels_removed(train, share)
        for preset, row in zip(PRESETS, rows, strict=True):
            levels = {"hierarchy.heading_levels": HEADING_LEVELS[name]} if preset == "hier_scat_6" else {}
            micro = evaluated(train, test, scheme, preset, ECONOMY | levels).micro
            row.append(percentages(micro.f, micro.precision, micro.recall))
            print(f"{name}, {share:.0%} removed, {preset}: {row[-1]}", file=sys.stderr)
    print_table(["preset", *CASE_TITLES], rows)


def operators():
    print(f"Each operator alone, with LinearSVC on {SAMPLED_RUBRICS} random rubrics. Micro F1 / P / R:\n")
    columns = [column for name in HEADING_LEVELS for column in _operator_columns(name)]
    print_table(["operator", *CASE_TITLES], zip(OPERATORS, *columns, strict=True))


def _operator_columns(name):
    """Operators see the whole scheme, but only a sample of rubrics is learnt, as at ROMIP."""
    train, test, scheme = read(name)
    train, labels, _ = label_corpus(train, scheme)
    test, truth, _ = label_corpus(test, scheme)
    analyser, executor, features = Analyser(AnalyserSettings(), "en"), rubrika.Executor(), Features(limit=150)
    documents = analyser.fit([doc.full_text for doc in train], executor)
    vectors = documents.features(features).scipy().astype(float)
    unseen = analyser.analyse([doc.full_text for doc in test]).features(features).scipy()
    common = np.flatnonzero(labels.column_counts() >= LEAST_EXAMPLES)
    rubrics = np.random.default_rng(0).choice(common, SAMPLED_RUBRICS, replace=False)
    truth, rows = truth.scipy()[:, rubrics].toarray() > 0, np.arange(len(train))
    for share in (0, REMOVED):
        labels = label_corpus(with_labels_removed(train, share), scheme).labels
        training, column = TrainingSet(documents, labels, scheme, rows, rows * 0, executor), []
        for operator in OPERATORS:
            shared = vectors, unseen, training.positives, Negatives(replace(training, negatives=(operator,)))
            made = np.column_stack([_accepted(*shared, rubric) for rubric in rubrics.tolist()])
            column.append(micro_figures(made, truth, truth.sum()))
            print(f"{name}, {share:.0%} removed, {operator}: {column[-1]}", file=sys.stderr)
        yield column


def _accepted(vectors, unseen, filed, selection, rubric):
    positives = filed.row(rubric)[0]
    rows = np.concatenate([positives, selection.of(rubric)])
    machine = LinearSVC(dual=True, tol=0.5, random_state=0).fit(
        vectors[rows], np.arange(len(rows)) < len(positives)
    )
    return unseen @ machine.coef_[0].astype(np.float32) + machine.intercept_[0] > 0


def closest():
    """Should the default recipe drop its closest negatives when labels are missing?"""
    print(f"The default recipe on debtags-en, {REMOVED:.0%} of labels removed, on held-out training data:\n")
    corpus, _, scheme = read("debtags-en")
    # Packages of one source have neighbouring names, so whole runs of names are held out.
    is_held = np.arange(len(corpus)) // 200 % 4 == 0
    train = with_labels_removed(corpus.take(np.flatnonzero(~is_held).tolist()), REMOVED)
    held, rows = corpus.take(np.flatnonzero(is_held).tolist()), []
    for operator in CLOSEST:
        chain = ["shortlisted", operator] if operator else ["shortlisted"]
        result = evaluated(train, held, scheme, "default", {"negatives.chain": chain, "validation.folds": 3})
        figures = result.micro_f1, result.macro_f1, result.break_even
        rows.append([", ".join(chain), *map(percentages, figures), percentages(*result.micro_interval)])
    print_table(["chain", "micro-F1", "macro-F1", "break-even", "micro-F1's 95% interval"], rows)


STUDIES = {"methods": methods, "presets": presets, "operators": operators, "closest": closest}


def main(names=tuple(STUDIES)):
    with threadpool_limits(1, "blas"):  # its threads only slow liblinear down
        for name in names:
            STUDIES[name]()


if __name__ == "__main__":
    main(sys.argv[1:] or tuple(STUDIES))
