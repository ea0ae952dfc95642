"""Sychra's experiments: train Winnow on some files, test it on others, and report one line."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rubrika.executor import Executor
from rubrika.experts.linear.winnow import Winnow
from rubrika.kernels.arrays import Array
from rubrika.quality.metrics import Counts
from rubrika.quality.ranked_metrics import Rankings, break_even
from rubrika.studies.winnow_thesis.config import Setup
from rubrika.studies.winnow_thesis.sides import Sides, analyse_sides, read_side, read_stop_words

FIELDS = (
    *("rounds", "trainingPrecision", "trainingDocuments", "testDocuments", "categories"),
    *("splitUsed", "weightType", "alfa", "beta", "theta"),
    *("minPrecision", "stopList", "useBalanced", "minDocumentLength", "minDocuments"),
    *("microP", "microR", "macroP", "macroR"),
    *("largeMicroP", "largeMicroR", "largeMacroP", "largeMacroR"),
)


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


def run_experiments(setups: Iterable[Setup], executor: Executor | None = None) -> Iterator[Outcome]:
    """Yield each run's outcome. Runs share the reading and analysis of their files."""
    executor, read = executor or Executor(), cache(read_side)

    @lru_cache(maxsize=8)
    def prepare(
        train: tuple[Path, ...], test: tuple[Path, ...], stop_lists: tuple[Path, ...], split: str, length: int
    ) -> Sides:
        if split != "none":
            train = test = tuple(dict.fromkeys(train + test))
        sides = [read(train, split, "train"), read(test, split, "test")]
        return analyse_sides(sides, read_stop_words(stop_lists), length, executor)

    for setup in setups:
        given = setup.variables
        sides = prepare(
            setup.train, setup.test, setup.stop_lists, given.split_used, given.min_document_length
        )
        yield _run(setup, sides)


def _run(setup: Setup, sides: Sides) -> Outcome:
    training, test, truth = sides
    winnow = Winnow(setup.variables.winnow()).fit(training)
    every_rubric = np.tile(np.arange(training.rubric_count, dtype=np.int32), (len(test), 1))
    scores = winnow.score(test, every_rubric)[..., 0]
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
