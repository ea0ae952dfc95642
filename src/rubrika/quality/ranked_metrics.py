"""How well scores rank the true rubrics, whatever was assigned. A pair that is not listed ranks last."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from rubrika.quality.metrics import Counts, count, per_document, ratio


@dataclass(frozen=True, repr=False, eq=False)
class Rankings:
    """Scored (document, rubric) pairs, by document and then best first."""

    documents: NDArray[np.int64]
    rubrics: NDArray[np.int64]
    scores: NDArray[np.float64]
    shape: tuple[int, int]

    @classmethod
    def from_pairs(
        cls, documents: ArrayLike, rubrics: ArrayLike, scores: ArrayLike, shape: tuple[int, int]
    ) -> "Rankings":
        """Sort distinct pairs. Equal scores keep their order."""
        rows, columns = np.asarray(documents, np.int64), np.asarray(rubrics, np.int64)
        values = np.asarray(scores, np.float64)
        order = np.lexsort((-values, rows))
        return cls(rows[order], columns[order], values[order], shape)

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[tuple[int, float]]], width: int) -> "Rankings":
        """Take a list of (rubric, score) for each document."""
        pairs = np.array([pair for row in lists for pair in row], np.float64).reshape(-1, 2)
        documents = [document for document, row in enumerate(lists) for _ in row]
        return cls.from_pairs(documents, pairs[:, 0], pairs[:, 1], (len(lists), width))

    def places(self) -> NDArray[np.int64]:
        """Return each pair's place in its document, from 0."""
        return np.arange(len(self.documents)) - np.searchsorted(self.documents, self.documents)

    def among(self, matrix: csr_array) -> NDArray[np.bool_]:
        """Return which pairs a 0/1 matrix has."""
        if not len(self.documents):
            return np.zeros(0, bool)
        return csr_array(matrix, dtype=bool)[self.documents, self.rubrics]

    def select(self, chosen: NDArray[np.bool_]) -> csr_array:
        """Return the 0/1 matrix of the chosen pairs."""
        return csr_array((chosen[chosen], (self.documents[chosen], self.rubrics[chosen])), shape=self.shape)

    def top(self, k: int) -> csr_array:
        return self.select(self.places() < k)


class Reliability(NamedTuple):
    """For each band of scores that has any: how many, their mean, and the share that were right."""

    pairs: NDArray[np.int64]
    score: NDArray[np.float64]
    precision: NDArray[np.float64]


def precision_at(truth: csr_array, rankings: Rankings, k: int) -> float:
    """The share of the first `k` places that hold a true rubric, over documents that have one."""
    counts = count(truth, rankings.top(k), axis=1)
    return float(ratio(counts.right.sum(), k * np.count_nonzero(counts.true)))


def f1_at(truth: csr_array, rankings: Rankings, k: int) -> float:
    """The mean F1 of a document's first `k` rubrics, over documents that have a true one."""
    rows = np.flatnonzero(truth.sum(axis=1))
    return per_document(truth[rows], rankings.top(k)[rows]).f


def ndcg_at(truth: csr_array, rankings: Rankings, k: int) -> float:
    """Normalised discounted cumulative gain of `k` places, over documents that have a true rubric."""
    discounts = 1 / np.log2(np.arange(k) + 2)
    places = rankings.places()
    found = rankings.among(truth) & (places < k)
    gains = np.bincount(rankings.documents[found], discounts[places[found]], minlength=truth.shape[0])
    true = truth.sum(axis=1).astype(np.int64)
    ideal = np.append(0, discounts.cumsum())[np.minimum(true, k)]
    return float(ratio(ratio(gains, ideal).sum(), np.count_nonzero(true)))


def sweep(truth: csr_array, rankings: Rankings) -> tuple[NDArray[np.float64], Counts]:
    """Return each distinct score, highest first, and the counts if all pairs down to it were assigned."""
    cuts, band = np.unique(-rankings.scores, return_inverse=True)
    right = np.bincount(band, rankings.among(truth)).cumsum()
    return -cuts, Counts(right, np.bincount(band).cumsum(), truth.sum())


def break_even(truth: csr_array, rankings: Rankings) -> float:
    """Precision, and so recall, of as many best pairs as there are true ones. Ties share the last places."""
    _, counts = sweep(truth, rankings)
    right = np.interp(counts.true, np.append(0, counts.assigned), np.append(0, counts.right))
    return float(ratio(right, counts.true))


def best_cut(truth: csr_array, rankings: Rankings, beta: float = 1.0) -> float:
    """The lowest score to assign for the best micro F. Chosen on a test side, it flatters."""
    cuts, counts = sweep(truth, rankings)
    return float(cuts[counts.f(beta).argmax()]) if len(cuts) else np.inf


def reliability(truth: csr_array, rankings: Rankings, floor: float = 0.1, bands: int = 10) -> Reliability:
    """Sort the probabilities above `floor` into equal bands from 0 to 1."""
    kept = rankings.scores > floor
    scores, right = rankings.scores[kept], rankings.among(truth)[kept]
    _, band, pairs = np.unique(np.ceil(scores * bands), return_inverse=True, return_counts=True)
    return Reliability(pairs, np.bincount(band, scores) / pairs, np.bincount(band, right) / pairs)


def calibration_error(
    truth: csr_array, rankings: Rankings, floor: float = 0.1, bands: int = 10
) -> float | None:
    """The mean gap between a band's probability and its precision, weighted by its size.

    The floor leaves out the many plainly wrong pairs, which would hide any gap.
    None if no score is above it, or if the scores are not probabilities.
    """
    table = reliability(truth, rankings, floor, bands)
    if not len(table.pairs) or rankings.scores.min() < 0 or rankings.scores.max() > 1:
        return None
    return float(np.average(abs(table.score - table.precision), weights=table.pairs))
