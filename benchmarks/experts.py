"""Time each expert from raw text, beside scikit-learn's counterpart where it has one.

    python -m benchmarks.experts [EXPERT...] [--corpus NAME]... [--limit SECONDS]
                                 [--cross-validate] [--one-fit]

"fit" analyses the training texts and fits once. "score" analyses the test texts and scores every rubric.
"train" is the whole of `rubrika.train`: near-copies, seven folds, the final fit and the calibration. Each
expert runs in a process of its own, after a warm-up on a sample, so imports and compiling are left out.
"""

import argparse
import json
import re
import subprocess
import sys
import time
import warnings

import numpy as np
import psutil

import rubrika
from benchmarks.common import ROOT, THREADS, BenchmarkError, corpus_folder, print_table, read_rows
from rubrika.executor import spans
from rubrika.experts.registry import EXPERTS
from rubrika.experts.training_set import TrainingSet
from rubrika.model.recipes.files import read_recipe
from rubrika.model.training.labelling import label_corpus
from rubrika.text.analyser import Analyser

COUNTERPARTS = {
    "svm": "LinearSVC",
    "winnow": "Perceptron",
    "perceptron": "Perceptron",
    "rocchio": "sparse centroids",
    "naive_bayes": "MultinomialNB",
    "regression": "Ridge",
    "neighbours": "KNeighborsClassifier",
}
WARM_UP = 300


def counterpart(name):
    """scikit-learn on the same kind of features, one rubric against the rest unless it takes all at once."""
    from scipy.sparse import csr_array
    from sklearn.base import BaseEstimator
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
    from sklearn.linear_model import Perceptron, Ridge
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import normalize
    from sklearn.svm import LinearSVC

    class SparseCentroids(BaseEstimator):
        """`NearestCentroid` makes the documents dense, and takes minutes. This is the bare product."""

        def fit(self, documents, labels):
            self.centroids_ = normalize(csr_array(labels).T @ documents)
            return self

        def predict(self, documents):
            return (documents @ self.centroids_.T).toarray()

    def each(method):
        return OneVsRestClassifier(method, n_jobs=THREADS)

    words = TfidfVectorizer(sublinear_tf=True, dtype=np.float32)
    steps = {
        "LinearSVC": (TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), min_df=2), each(LinearSVC())),
        "Perceptron": (words, each(Perceptron())),
        "sparse centroids": (words, SparseCentroids()),
        "MultinomialNB": (CountVectorizer(), each(MultinomialNB(alpha=0.1))),
        "Ridge": (words, Ridge(0.5, tol=1e-2)),
        "KNeighborsClassifier": (
            words,
            KNeighborsClassifier(40, weights="distance", metric="cosine", n_jobs=THREADS),
        ),
    }
    return make_pipeline(*steps[name])


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return result, time.perf_counter() - start


def micro_f1(assigned, rows):
    pairs = [(set(made), set(row["labels"])) for made, row in zip(assigned, rows, strict=True)]
    return 200 * sum(len(made & true) for made, true in pairs) / sum(len(a) + len(b) for a, b in pairs)


def measure_peer(name, train, test, cross_validate):
    from sklearn.model_selection import KFold, cross_val_predict
    from sklearn.preprocessing import MultiLabelBinarizer

    binariser = MultiLabelBinarizer()
    texts, labels = [row["text"] for row in train], binariser.fit_transform(row["labels"] for row in train)
    pipeline, fit = timed(counterpart(name).fit, texts, labels)
    predicted, score = timed(pipeline.predict, [row["text"] for row in test])
    assigned = binariser.inverse_transform(predicted > 0.35)
    figures = {"fit": fit, "score": score, "f1": micro_f1(assigned, test)}
    if cross_validate:
        folds = KFold(7, shuffle=True, random_state=0)
        figures["train"] = fit + timed(cross_val_predict, pipeline, texts, labels, cv=folds)[1]
    yield figures


def recipe_for(name, scheme):
    """`rules` gets one rule for each rubric: the last word of its id."""
    if name != "rules":
        return read_recipe({"experts": {name: {}}})
    words = {id_: re.findall(r"[a-z0-9]+", id_.lower())[-1] for id_ in scheme.ids}
    rules = "\n".join(f'"{id_}": "{word}"' for id_, word in words.items())
    return read_recipe({"experts": {name: {"rules": rules}}})


def fit_once(recipe, corpus, scheme, executor):
    corpus, labels, _ = label_corpus(corpus, scheme, "en")
    analyser = Analyser(recipe.analyser, "en")
    documents = analyser.fit([document.text for document in corpus], executor)
    ids, folds = np.array([document.id for document in corpus], object), np.full(len(corpus), -1, np.int32)
    (expert,) = recipe.new_experts().values()
    return analyser, expert.fit(TrainingSet(documents, labels, scheme, ids, folds, executor))


def score_block(analyser, expert, texts):
    rubrics = np.tile(np.arange(expert.rubric_count_, dtype=np.int32), (len(texts), 1))
    scores = expert.score(analyser.analyse(texts), rubrics)[..., 0]
    return scores > expert.threshold(scores, rubrics)


def measure_expert(name, train, test, cross_validate):
    corpus, executor = rubrika.read_corpus(train), rubrika.Executor(THREADS)
    scheme = rubrika.Scheme.from_labels(corpus.labels())
    recipe, texts = recipe_for(name, scheme), [row["text"] for row in test]
    fitted, fit = timed(fit_once, recipe, corpus, scheme, executor)
    blocks = [texts[span] for span in spans(len(texts), 1024)]
    accepted, score = timed(lambda: np.concatenate(list(executor.map(score_block, blocks, *fitted))))
    assigned = ([scheme.ids[rubric] for rubric in np.flatnonzero(row)] for row in accepted)
    yield {"fit": fit, "score": score, "f1": micro_f1(assigned, test)}
    yield {"train": timed(rubrika.train, corpus, scheme, recipe=recipe, language="en", executor=executor)[1]}


def measure_here(name, corpus, cross_validate, one_fit):
    """Print each figure as soon as it is known, so that a run that is cut off keeps the earlier ones."""
    warnings.simplefilter("ignore")
    train, test = (read_rows(corpus_folder(corpus) / f"{side}.jsonl.gz") for side in ("train", "test"))
    measure = measure_expert if name in EXPERTS else measure_peer
    try:
        list(measure(name, train[:WARM_UP], test[:WARM_UP], False))
        for figures in measure(name, train, test, cross_validate):
            print(json.dumps(figures), flush=True)
            if one_fit and "score" in figures:
                break
    except (rubrika.RubrikaError, MemoryError) as error:
        print(json.dumps({"note": str(error)}))


def measure_apart(name, corpus, options):
    command = [sys.executable, "-m", "benchmarks.experts", name, "--corpus", corpus, "--here"]
    command += ["--cross-validate"] * options.cross_validate + ["--one-fit"] * options.one_fit
    child = psutil.Popen(command, cwd=ROOT, stdout=subprocess.PIPE)
    try:
        output, _ = child.communicate(timeout=options.limit)
        figures = {"note": f"failed with {child.returncode}"} if child.returncode else {}
    except subprocess.TimeoutExpired as expired:
        # scikit-learn's workers would outlive their parent, and slow the next timing.
        for process in [*child.children(recursive=True), child]:
            process.kill()
        output, figures = expired.stdout or b"", {"note": f"stopped after {options.limit} s"}
    for line in output.splitlines():
        figures |= json.loads(line)
    return figures


def cells(figures):
    forms = {"fit": ".2f", "score": ".2f", "train": ".1f", "f1": ".1f"}
    return [format(figures[key], form) if key in figures else None for key, form in forms.items()]


def report(corpus, options):
    header = ["fit, s", "score, s", "train, s", "micro-F1"]
    print(f"## {corpus}\n")
    ours = {name: measure_apart(name, corpus, options) for name in options.experts}
    print_table(
        ["expert", *header, "note"], [[name, *cells(own), own.get("note")] for name, own in ours.items()]
    )
    pairs = {name: COUNTERPARTS[name] for name in ours if name in COUNTERPARTS}
    peers = {peer: measure_apart(peer, corpus, options) for peer in dict.fromkeys(pairs.values())}
    rows = []
    for name, peer in pairs.items():
        own, other = ours[name], peers[peer]
        ratios = [
            f"{sum(other[key] for key in theirs) / sum(own[key] for key in mine):.1f}x"
            if other.keys() >= set(theirs) and own.keys() >= set(mine)
            else None
            for theirs, mine in (
                (["fit"], ["fit"]),
                (["fit", "score"], ["fit", "score"]),
                (["train" if options.cross_validate else "fit"], ["train"]),
            )
        ]
        rows.append([name, peer, *cells(other), *ratios, other.get("note")])
    whole = "its train / our train" if options.cross_validate else "its fit / our train"
    if rows:
        print_table(
            ["expert", "scikit-learn", *header, "its fit / ours", "with scoring", whole, "note"], rows
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experts", nargs="*", help="default: all but embedding, which needs a download")
    parser.add_argument("--corpus", action="append", help="default: r90 and debtags-en")
    parser.add_argument("--limit", type=int, default=300, help="seconds for one expert on one corpus")
    parser.add_argument("--cross-validate", action="store_true", help="give scikit-learn seven folds too")
    parser.add_argument("--one-fit", action="store_true", help="leave out the whole training")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.here:
        measure_here(*options.experts, *options.corpus, options.cross_validate, options.one_fit)
        return
    for unknown in set(options.experts) - set(EXPERTS):
        parser.error(f"unknown expert {unknown!r}")
    options.experts = options.experts or [name for name in EXPERTS if name != "embedding"]
    for corpus in options.corpus or ["r90", "debtags-en"]:
        try:
            corpus_folder(corpus)
        except BenchmarkError as error:
            sys.exit(str(error))
        report(corpus, options)


if __name__ == "__main__":
    main()
