"""The peers that are libraries. This runs in a peer's own environment and times it in-process.

Raw text goes in, so vectorising counts. Training has two threads and classifying one.
"""

import json
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.common import THREADS, megabytes, read_rows

TOP = 20
_WORD = re.compile(r"\w\w+")


class OnVectors:
    """A peer that takes stemmed, sublinear tf-idf with bigrams."""

    def __init__(self, folder, language):
        import Stemmer
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.preprocessing import MultiLabelBinarizer

        stemmer = Stemmer.Stemmer(language, 1_000_000)
        self.folder = folder
        self.binariser = MultiLabelBinarizer(sparse_output=True)
        self.vectoriser = TfidfVectorizer(
            tokenizer=lambda text: stemmer.stemWords(_WORD.findall(text)),
            token_pattern=None,
            ngram_range=(1, 2),
            min_df=2,
            sublinear_tf=True,
        )

    def train(self, texts, labels):
        self.fit(self.vectoriser.fit_transform(texts), self.binariser.fit_transform(labels))

    def classify(self, texts):
        ids = self.binariser.classes_.tolist()
        rankings = self.rank(self.vectoriser.transform(texts))
        return [[(ids[column], score) for column, score in ranking] for ranking in rankings]

    def save(self):
        """Write the model, without the vectoriser, into the folder."""


class Napkin(OnVectors):
    """It is timed with a floor that prunes its search, but scored without: its best cut may lie lower."""

    floor = 0.1

    def __init__(self, folder, language):
        from napkinxc.models import PLT

        super().__init__(folder, language)
        self.model = PLT(str(folder), threads=THREADS, seed=1)

    def fit(self, vectors, truth):
        self.model.fit(vectors.astype(np.float32), truth.tolil().rows.tolist())

    def rank(self, vectors):
        self.model.set_params(threads=1)
        return self.model.predict_proba(vectors.astype(np.float32), top_k=TOP, threshold=self.floor)


class Omikuji(OnVectors):
    def fit(self, vectors, truth):
        import omikuji

        bonsai = omikuji.Model.default_hyper_param()
        bonsai.cluster_balanced, bonsai.cluster_k, bonsai.max_depth = False, 100, 3
        usable = (vectors.getnnz(axis=1) > 0) & (truth.getnnz(axis=1) > 0)
        with tempfile.NamedTemporaryFile("w") as data:
            print(usable.sum(), vectors.shape[1], truth.shape[1], file=data)
            for labels, pairs in zip(truth[usable].tolil().rows, _pairs(vectors[usable]), strict=True):
                print(",".join(map(str, labels)), " ".join(f"{c}:{v:.5f}" for c, v in pairs), file=data)
            data.flush()
            self.model = omikuji.Model.train_on_data(data.name, bonsai, THREADS)

    def rank(self, vectors):
        self.model.init_prediction_thread_pool(1)
        return [self.model.predict(pairs, top_k=TOP) if pairs else [] for pairs in _pairs(vectors)]

    def save(self):
        self.model.save(str(self.folder / "model"))


class LinearSvc(OnVectors):
    def fit(self, vectors, truth):
        from joblib import parallel_config
        from sklearn.multiclass import OneVsRestClassifier
        from sklearn.svm import LinearSVC

        with parallel_config(backend="threading"):
            self.model = OneVsRestClassifier(LinearSVC(random_state=1), n_jobs=THREADS).fit(vectors, truth)

    def rank(self, vectors):
        return _best(self.model.decision_function(vectors), TOP)

    def save(self):
        np.save(
            self.folder / "weights", [svm.coef_ for svm in self.model.estimators_ if hasattr(svm, "coef_")]
        )


class LibMultiLabel(OnVectors):
    def __init__(self, folder, language):
        from libmultilabel import linear

        super().__init__(folder, language)
        self.linear = linear

    def fit(self, vectors, truth):
        np.random.seed(1)  # noqa: NPY002 (its folds come from the global generator)
        self.model = self.linear.train_thresholding(
            truth.astype(np.float64), vectors, options=f"-s 2 -B 1 -m {THREADS}", verbose=False
        )

    def rank(self, vectors):
        scores = np.asarray(self.linear.predict_values(self.model, vectors))
        return _best(scores, max(TOP, (scores > 0).sum(axis=1).max()))

    def save(self):
        np.save(self.folder / "weights", self.model.weights)


class FastText:
    """One against all, bigrams, 25 epochs, on lower-case words."""

    def __init__(self, folder, language):
        import fasttext

        self.folder, self.fasttext = folder, fasttext

    def train(self, texts, labels):
        self.ids = sorted({label for row in labels for label in row})
        tags = {id_: f"__label__{number}" for number, id_ in enumerate(self.ids)}
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as data:
            # It learns in the order of the file, and a corpus may be sorted by subject.
            for row in np.random.default_rng(1).permutation(len(texts)):
                print(*(tags[label] for label in labels[row]), self._words(texts[row]), file=data)
            data.flush()
            self.model = self.fasttext.train_supervised(
                data.name, loss="ova", wordNgrams=2, epoch=25, lr=1.0, thread=THREADS, verbose=0
            )

    def classify(self, texts):
        ids = {f"__label__{number}": id_ for number, id_ in enumerate(self.ids)}
        tags, scores = self.model.predict([self._words(text) for text in texts], k=TOP)
        return [
            list(zip(map(ids.get, row), values.tolist(), strict=True))
            for row, values in zip(tags, scores, strict=True)
        ]

    def save(self):
        self.model.save_model(str(self.folder / "model"))

    @staticmethod
    def _words(text):
        return " ".join(_WORD.findall(text.lower()))


def _pairs(vectors):
    vectors.sort_indices()
    for start, end in zip(vectors.indptr[:-1], vectors.indptr[1:], strict=True):
        yield list(zip(vectors.indices[start:end].tolist(), vectors.data[start:end].tolist(), strict=True))


def _best(scores, count):
    columns = np.argsort(-scores, axis=1)[:, :count]
    values = np.take_along_axis(scores, columns, axis=1)
    return [list(zip(*row, strict=True)) for row in zip(columns.tolist(), values.tolist(), strict=True)]


LIBRARIES = {
    "napkinxc": Napkin,
    "omikuji": Omikuji,
    "fasttext": FastText,
    "linearsvc": LinearSvc,
    "libmultilabel": LibMultiLabel,
}


def main(tool, corpus, language, report):
    train, test = (read_rows(Path(corpus) / f"{side}.jsonl.gz") for side in ("train", "test"))
    with tempfile.TemporaryDirectory() as folder:
        peer = LIBRARIES[tool](Path(folder), language)
        start = time.perf_counter()
        peer.train([row["text"] for row in train], [row["labels"] for row in train])
        trained = time.perf_counter()
        rankings = peer.classify([row["text"] for row in test])
        classified = time.perf_counter()
        if isinstance(peer, Napkin):
            peer.floor = 0
            rankings = peer.classify([row["text"] for row in test])
        peer.save()
        figures = {
            "training_seconds": trained - start,
            "rate": len(test) / (classified - trained),
            "model_mb": megabytes(Path(folder)),
        }
    Path(report).write_text(json.dumps({"figures": figures, "rankings": rankings}))


if __name__ == "__main__":
    main(*sys.argv[1:])
