"""Sychra's experiments: train Winnow on some files, test it on others, and report one line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rubrika.corpus.corpus import Document
from rubrika.corpus.reading import read_corpus
from rubrika.errors import InputError
from rubrika.executor import Executor
from rubrika.experts.training_set import TrainingSet
from rubrika.experts.winnow import Winnow
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import read_bytes
from rubrika.kernels.jit import Array
from rubrika.kernels.rows import Rows
from rubrika.quality.folds import NEVER_HELD_OUT
from rubrika.quality.metrics import Counts
from rubrika.quality.ranked_metrics import Rankings, break_even
from rubrika.scheme.scheme import Rubric, Scheme
from rubrika.studies.experiment_config import Setup
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings

FIELDS = (
    *("rounds", "trainingPrecision", "trainingDocuments", "testDocuments", "categories"),
    *("splitUsed", "weightType", "alfa", "beta", "theta"),
    *("minPrecision", "stopList", "useBalanced", "minDocumentLength", "minDocuments"),
    *("microP", "microR", "macroP", "macroR"),
    *("largeMicroP", "largeMicroR", "largeMacroP", "largeMacroR"),
)
_NOT_LETTERS = re.compile(r"[^\w\s]+|[\d_]+")


class Figures(NamedTuple):
    """In percent. A rubric without test documents enters the macro averages as 0."""

    micro_precision: float
    micro_recall: float
    macro_precision: float
    macro_recall: float

    @property
    def micro_mean(self) -> float:
        """(P + R) / 2, the likeliest reading of the thesis's "break-even"."""
        return (self.micro_precision + self.micro_recall) / 2

    @property
    def macro_mean(self) -> float:
        return (self.macro_precision + self.macro_recall) / 2


@dataclass(frozen=True)
class Outcome:
    setup: Setup
    precisions: list[float]
    """The training precision of each round."""
    training_documents: int
    test_documents: int
    mean_length: float
    rubrics: int
    large_rubrics: int
    overall: Figures
    large: Figures
    break_even: float
    """The precision, and so the recall, of as many best-scored pairs as there are true ones."""

    def line(self) -> str:
        """Return the 23 `FIELDS`, separated by tabs."""
        given = self.setup.variables
        stop_list = "+".join(" ".join(path.name.split()) for path in self.setup.stop_lists) or "none"
        fields = [len(self.precisions), f"{self.precisions[-1]:.3f}"]
        fields += [
            self.training_documents,
            self.test_documents,
            self.rubrics,
            given.split_used,
            given.weight_type,
        ]
        fields += [f"{number:g}" for number in (given.alfa, given.beta, given.theta, given.min_precision)]
        fields += [stop_list, str(given.use_balanced).lower(), given.min_document_length, given.min_documents]
        return "\t".join(map(str, fields + [f"{figure:.3f}" for figure in (*self.overall, *self.large)]))

    def log(self) -> list[str]:
        lines = [f"With {', '.join(map('='.join, self.setup.swept))}:"] if self.setup.swept else []
        lines += [
            f"Training documents: {self.training_documents:,}, of {self.mean_length:.3f} words on average.",
            f"Test documents: {self.test_documents:,}.",
            f"Rubrics: {self.rubrics:,}, of which {self.large_rubrics:,} have "
            f"{self.setup.variables.min_documents:,} training documents or more.",
        ]
        lines += [f"Round {done}: precision {value:.3f}%" for done, value in enumerate(self.precisions, 1)]
        for name, figures in (("All", self.overall), ("Large", self.large)):
            lines.append(
                "{} rubrics: micro P {:.2f}%, R {:.2f}%; macro P {:.2f}%, R {:.2f}%.".format(name, *figures)
            )
        return [
            *lines,
            f"Micro (P+R)/2: {self.overall.micro_mean:.2f}%. True break-even: {self.break_even:.2f}%.",
        ]


class _Sides(NamedTuple):
    training: TrainingSet
    test: Analysed
    truth: Array


def run_experiments(setups: Iterable[Setup], executor: Executor | None = None) -> Iterator[Outcome]:
    """Yield each run's outcome. Runs share the reading and analysis of their files."""
    executor, read = executor or Executor(), cache(_read)

    @lru_cache(maxsize=8)
    def prepare(
        train: tuple[Path, ...], test: tuple[Path, ...], stop_lists: tuple[Path, ...], split: str, length: int
    ) -> _Sides:
        if split != "none":
            train = test = tuple(dict.fromkeys(train + test))
        sides = [read(train, split, "train"), read(test, split, "test")]
        return _analyse(sides, _stop_words(stop_lists), length, executor)

    for setup in setups:
        given = setup.variables
        sides = prepare(
            setup.train, setup.test, setup.stop_lists, given.split_used, given.min_document_length
        )
        yield _run(setup, sides)


def _read(paths: tuple[Path, ...], split: str, side: str) -> list[Document]:
    """A named split keeps its stories without topics, as negatives. Otherwise only labelled ones count."""
    corpus = read_corpus(*paths) if split == "none" else read_corpus(*paths, split=split, side=side)
    return [
        Document(document.id, _NOT_LETTERS.sub("", document.full_text), document.labels)
        for document in corpus
        if document.labels or split != "none"
    ]


def _stop_words(paths: Sequence[Path]) -> tuple[str, ...]:
    lines = (line for path in paths for line in decode(read_bytes(path), str(path)).splitlines())
    words = (word for line in lines for word in re.split(r"[\s,]+", re.split("[#;|]", line)[0]))
    return tuple(_NOT_LETTERS.sub("", word) for word in words)


def _analyse(
    sides: list[list[Document]], stop_words: tuple[str, ...], length: int, executor: Executor
) -> _Sides:
    settings = AnalyserSettings(stemmer="porter", stop_words=stop_words)
    kept = []
    for name, documents in zip(("training", "test"), sides, strict=True):
        if not documents:
            raise InputError(f"The {name} files have no labelled document. Check the lists and splitUsed.")
        lengths = Analyser(settings, "en").fit([document.text for document in documents], executor).lengths
        kept.append([documents[row] for row in np.flatnonzero(lengths >= length)])
        if not kept[-1]:
            raise InputError(f"No {name} document has {length} words or more. Lower minDocumentLength.")
    train, test = kept
    scheme = Scheme(map(Rubric, {label for document in train for label in document.labels or ()}))
    if not len(scheme):
        raise InputError("No training document has a label. Check the lists and splitUsed.")
    train_labels, test_labels = (
        Rows.from_lists(
            [
                sorted({scheme.positions[id_] for id_ in doc.labels or () if id_ in scheme})
                for doc in documents
            ],
            len(scheme),
        )
        for documents in kept
    )
    analyser = Analyser(settings, "en")
    training = TrainingSet(
        analyser.fit([document.text for document in train], executor),
        train_labels,
        scheme,
        np.array([document.id for document in train], object),
        np.full(len(train), NEVER_HELD_OUT, np.int32),
        executor,
    )
    return _Sides(
        training, analyser.analyse([doc.text for doc in test]), test_labels.scipy().astype(bool).toarray()
    )


def _run(setup: Setup, sides: _Sides) -> Outcome:
    training, test, truth = sides
    winnow = Winnow(setup.variables.winnow()).fit(training)
    scores = winnow.score(test, np.tile(np.arange(training.rubric_count, dtype=np.int32), (len(test), 1)))[
        ..., 0
    ]
    accepted = scores > np.float32(setup.variables.theta)
    counts = np.array([(accepted & truth).sum(0), accepted.sum(0), truth.sum(0)])
    large = training.sizes >= setup.variables.min_documents
    return Outcome(
        setup,
        winnow.precisions_,
        len(training),
        len(test),
        float(training.documents.lengths.mean()),
        training.rubric_count,
        int(large.sum()),
        _figures(counts),
        _figures(counts[:, large]),
        100 * _break_even(scores, truth),
    )


def _figures(counts: Array) -> Figures:
    pooled, each = Counts(*counts.sum(1)), Counts(*counts)
    macro = (shares.sum() / max(len(shares), 1) for shares in (each.precision(), each.recall()))
    return Figures(*(100 * float(share) for share in (pooled.precision(), pooled.recall(), *macro)))


def _break_even(scores: Array, truth: Array) -> float:
    true = max(int(truth.sum()), 1)
    rows, rubrics = np.nonzero(scores >= np.partition(scores.ravel(), -true)[-true])
    return break_even(
        csr_array(truth), Rankings.from_pairs(rows, rubrics, scores[rows, rubrics], truth.shape)
    )
