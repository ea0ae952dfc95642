"""How well assignments match the truth.

`truth` and `assigned` are sparse 0/1 matrices of documents by rubrics. A ratio over nothing is 0.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array


class Quality(NamedTuple):
    precision: float
    recall: float
    f: float


class Counts(NamedTuple):
    """Right, made and true assignments: in all, for each rubric, or for each document."""

    right: Any
    assigned: Any
    true: Any

    def precision(self) -> NDArray[np.float64]:
        return ratio(self.right, self.assigned)

    def recall(self) -> NDArray[np.float64]:
        return ratio(self.right, self.true)

    def f(self, beta: float = 1.0) -> NDArray[np.float64]:
        """The harmonic mean in which recall weighs `beta` times as much as precision."""
        weight = beta * beta
        return ratio((1 + weight) * self.right, weight * self.true + self.assigned)

    def measures(self, beta: float = 1.0) -> NDArray[np.float64]:
        """Precision, recall and F, along a new first axis."""
        return np.array([self.precision(), self.recall(), self.f(beta)])


def ratio(part: ArrayLike, whole: ArrayLike) -> NDArray[np.float64]:
    part, whole = np.broadcast_arrays(part, whole)
    return np.divide(part, whole, out=np.zeros(part.shape), where=whole != 0)


def indicator(rows: Iterable[Iterable[int]], width: int) -> csr_array:
    """Return the 0/1 matrix that has, in each row, the columns listed for it."""
    columns = [sorted(set(row)) for row in rows]
    starts = np.cumsum([0, *map(len, columns)])
    flat = np.fromiter(chain.from_iterable(columns), np.int64, starts[-1])
    return csr_array((np.ones(len(flat), bool), flat, starts), shape=(len(columns), width))


def count(truth: csr_array, assigned: csr_array, axis: int | None = None) -> Counts:
    """Count in all, for each rubric (axis 0), or for each document (axis 1)."""
    truth, assigned = csr_array(truth, dtype=bool), csr_array(assigned, dtype=bool)
    return Counts(*(matrix.sum(axis) for matrix in (truth.multiply(assigned), assigned, truth)))


def micro(truth: csr_array, assigned: csr_array, beta: float = 1.0) -> Quality:
    """Pool every assignment."""
    return Quality(*count(truth, assigned).measures(beta).tolist())


def macro(truth: csr_array, assigned: csr_array, beta: float = 1.0) -> Quality:
    """Average over the rubrics that the truth has."""
    counts = count(truth, assigned, axis=0)
    return _mean(counts.measures(beta)[:, counts.true > 0])


def per_document(truth: csr_array, assigned: csr_array, beta: float = 1.0) -> Quality:
    """Average over the documents. One that has no rubric and gets none is wholly right."""
    counts = count(truth, assigned, axis=1)
    return _mean(np.where(counts.true + counts.assigned == 0, 1.0, counts.measures(beta)))


def hierarchical(truth: csr_array, assigned: csr_array, lineage: csr_array, beta: float = 1.0) -> Quality:
    """Pool every assignment after adding ancestors to both sides, so that a near miss earns a part.

    `lineage` has a row for each rubric, which marks the rubric and all its ancestors.
    """
    return micro(truth @ lineage, assigned @ lineage, beta)


def fallout(truth: csr_array, assigned: csr_array, rubrics: int | None = None) -> float:
    """The share of wrong (document, rubric) pairs that were assigned, if `rubrics` columns are in use."""
    counts = count(truth, assigned)
    return float(ratio(counts.assigned - counts.right, _pairs(truth, rubrics) - counts.true))


def error_rate(truth: csr_array, assigned: csr_array, rubrics: int | None = None) -> float:
    """The share of all (document, rubric) pairs decided wrongly, if `rubrics` columns are in use."""
    counts = count(truth, assigned)
    return float(ratio(counts.assigned + counts.true - 2 * counts.right, _pairs(truth, rubrics)))


def unassigned_share(assigned: csr_array) -> float:
    """The share of documents that got no rubric."""
    return float(ratio(np.count_nonzero(assigned.sum(axis=1) == 0), assigned.shape[0]))


def _pairs(truth: csr_array, rubrics: int | None) -> int:
    return int(truth.shape[0]) * int(rubrics or truth.shape[1])


def _mean(measures: NDArray[np.float64]) -> Quality:
    return Quality(*ratio(measures.sum(axis=1), measures.shape[1]).tolist())
