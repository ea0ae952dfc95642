"""How far micro and macro F would move on another sample of documents: the bootstrap."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from rubrika.quality.metrics import Counts, macro, ratio


class Interval(NamedTuple):
    low: float
    high: float


class Intervals(NamedTuple):
    micro: Interval
    macro: Interval


def f_intervals(
    truth: csr_array,
    assigned: csr_array,
    beta: float = 1.0,
    *,
    level: float = 0.95,
    rounds: int = 500,
    seed: int = 0,
) -> Intervals:
    """Return intervals for micro and macro F."""
    return _intervals(_resampled(truth, assigned, beta, rounds, seed), level, lowest=0)


def difference_intervals(
    truth: csr_array,
    first: csr_array,
    second: csr_array,
    beta: float = 1.0,
    *,
    level: float = 0.95,
    rounds: int = 500,
    seed: int = 0,
) -> Intervals:
    """Return intervals for the first assignments' F minus the second's, on the same resampled documents."""
    ours, theirs = (_resampled(truth, assigned, beta, rounds, seed) for assigned in (first, second))
    return _intervals(ours - theirs, level, lowest=-1)


def _resampled(
    truth: csr_array, assigned: csr_array, beta: float, rounds: int, seed: int
) -> NDArray[np.float64]:
    """Return micro and macro F for each round."""
    used = np.flatnonzero(truth.sum(axis=0) + assigned.sum(axis=0))
    tallies = hstack([csr_array(matrix)[:, used] for matrix in (truth.multiply(assigned), assigned, truth)])
    tallies = csr_array(tallies.T, dtype=np.float64)
    documents = truth.shape[0]
    random = np.random.default_rng(seed)
    figures = np.empty((rounds, 2))
    for figure in figures:
        copies = np.bincount(random.integers(documents, size=documents), minlength=documents)
        table = (tallies @ copies).reshape(3, len(used))
        figure[0] = Counts(*table.sum(axis=1)).f(beta)
        figure[1] = ratio(Counts(*table).f(beta).sum(), np.count_nonzero(table[2]))
    # A resample loses rare rubrics, which lifts its macro average; only the spread can be trusted.
    figures[:, 1] += macro(truth, assigned, beta).f - figures[:, 1].mean()
    return figures


def _intervals(figures: NDArray[np.float64], level: float, lowest: float) -> Intervals:
    ends = np.quantile(figures, [(1 - level) / 2, (1 + level) / 2], axis=0).clip(lowest, 1)
    return Intervals(*(Interval(*pair) for pair in ends.T.tolist()))
