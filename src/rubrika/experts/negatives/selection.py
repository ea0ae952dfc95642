"""Negative selection: which documents outside a rubric it learns from (Vasilyev 2009)."""

from collections.abc import Callable

import numpy as np

from rubrika.experts.linear.base import cells_by_rubric
from rubrika.experts.negatives import _selection
from rubrika.experts.negatives.chain import parse_chain
from rubrika.experts.negatives.chosen_rows import column_sums, dots
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.text.features import PRESENCE, Features

SHORTLISTED = ("shortlisted",)
"""The chain that keeps the documents whose shortlist has the rubric."""

_ROUNDING = 1e-5

_Test = Callable[[Array], Array]
"""Says which of these rows stay, each on its own merits."""


class Negatives:
    """Applies a training set's chain. It is made from the set being fitted, so it never sees a held-out fold.

    An operator that would leave nothing is skipped. Only `shortlisted` may: no document then resembles the
    rubric, and falling back on all of them would make the rarest rubrics the dearest.
    """

    def __init__(self, training: TrainingSet) -> None:
        self._steps = parse_chain(training.negatives)
        self._labels, self._positives = training.labels, training.positives
        self._shortlisted: Rows | None = None
        used = {step.operator for step in self._steps}
        if "shortlisted" in used and training.shortlist is not None:
            cells = cells_by_rubric(training.shortlist, training.rubric_count)
            rows = cells.columns // np.uint32(training.shortlist.shape[1])
            self._shortlisted = Rows(cells.starts, rows, cells.values, len(training))
        if used & {"common", "near", "far"}:
            self._terms = training.features(PRESENCE)
        if used & {"dsim", "rsim"}:
            # Sorting a row's columns puts its commonest terms first.
            self._vectors = training.features(Features()).transposed().transposed()
        if "rsim" in used:
            sums = Rows.from_scipy(self._positives.scipy() @ self._vectors.scipy())
            self._centroid_lengths = np.maximum(np.sqrt(sums.sums(squared=True)), np.float32(1e-10))
        if "sib" in used:
            self._scheme = training.scheme

    def of(self, rubric: int) -> Array:
        """Return the sorted rows of the rubric's negatives."""
        positives = self._positives.row(rubric)[0]
        outside = np.ones(len(self._labels), bool)
        outside[positives] = False
        rows, random = np.flatnonzero(outside), np.random.default_rng(rubric)
        # Tests wait until their result is needed, so that a sample has only its own rows tested.
        tests: list[_Test] = []
        for operator, numbers in self._steps:
            if operator == "shortlisted" and self._shortlisted is not None:
                listed = np.zeros_like(outside)
                listed[self._shortlisted.row(rubric)[0]] = True
                rows, tests = _passing(rows, tests), []
                rows = rows[listed[rows]]
            elif operator == "random":
                wanted = max(1, int(min(numbers[0] * len(positives), numbers[1])))
                rows, tests = _sample(rows, tests, wanted, random), []
            elif operator in ("near", "far"):
                rows, tests = _passing(rows, tests), []
                shared = dots(self._terms, rows, self._vocabulary(positives))
                order = np.argsort(-shared if operator == "near" else shared, kind="stable")
                rows = np.sort(rows[order[: int(numbers[0])]])
            elif operator == "common":
                tests.append(self._common(positives, *numbers))
            elif operator == "dsim":
                tests.append(self._dsim(positives, *numbers))
            elif operator == "rsim":
                tests.append(self._outside_of(self._close_rubrics(rubric, *numbers)))
            elif operator == "sib":
                tests.append(self._inside_of(self._siblings(rubric)))
        return _passing(rows, tests)

    def _vocabulary(self, positives: Array) -> Array:
        return np.sign(column_sums(self._terms, positives))

    def _common(self, positives: Array, percent: float) -> _Test:
        vocabulary, starts = self._vocabulary(positives), self._terms.starts
        return lambda rows: (
            100.0 * dots(self._terms, rows, vocabulary) <= percent * (starts[rows + 1] - starts[rows])
        )

    def _dsim(self, positives: Array, distance: float) -> _Test:
        own = self._vectors.take(positives)
        index = own.transposed()
        work = (
            np.zeros(len(own), np.float32),
            np.empty(len(own) + 1, np.int64),
            np.zeros(own.width, np.float32),
        )

        def test(rows: Array) -> Array:
            close, cosine = np.zeros(len(rows), bool), 1 - distance + _ROUNDING
            _selection.find_close(self._vectors.arrays, rows, own.arrays, index.arrays, cosine, work, close)
            return ~close

        return test

    def _close_rubrics(self, rubric: int, distance: float) -> Array:
        lengths = self._centroid_lengths
        centroid = column_sums(self._vectors, self._positives.row(rubric)[0]) / lengths[rubric]
        by_document = dots(self._vectors, np.arange(len(self._vectors)), centroid)
        return (
            dots(self._positives, np.arange(len(lengths)), by_document) / lengths > 1 - distance + _ROUNDING
        )

    def _siblings(self, rubric: int) -> Array:
        """Mark the other children of the rubric's parents, and all below them. The roots are siblings too."""
        scheme, id_ = self._scheme, self._scheme.ids[rubric]
        marked = np.full(len(scheme), not scheme[id_].parents)
        for parent in scheme[id_].parents:
            marked[[scheme.positions[other] for other in scheme.descendants(parent)]] = True
        marked[[scheme.positions[own] for own in (id_, *scheme.descendants(id_))]] = False
        return marked

    def _inside_of(self, rubrics: Array) -> _Test:
        return lambda rows: dots(self._labels, rows, rubrics) > 0

    def _outside_of(self, rubrics: Array) -> _Test:
        return lambda rows: dots(self._labels, rows, rubrics) == 0


def _passing(rows: Array, tests: list[_Test]) -> Array:
    for test in tests:
        if (kept := test(rows)).any():
            rows = rows[kept]
    return rows


def _sample(rows: Array, tests: list[_Test], wanted: int, random: np.random.Generator) -> Array:
    """Draw evenly from the rows that pass the tests."""
    tried = 2 * wanted
    while 2 * tried < len(rows):
        drawn = random.choice(rows, tried, replace=False)
        for test in tests:
            drawn = drawn[test(drawn)]
        if len(drawn) >= wanted:
            return np.sort(drawn[:wanted])
        tried *= 4
    return np.sort(random.permutation(_passing(rows, tests))[:wanted])
