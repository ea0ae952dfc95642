"""k-means on unit vectors: maximise the total cosine of documents with their clusters' centres.

Documents move one at a time, each judged with itself taken out of its centre (Hartigan's rule). In the
usual batch form a document's own rare words hold it where it started, which on text ends far worse.
"""

import numpy as np

from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.mining import _centres
from rubrika.mining.centres import Centres, sample_rows
from rubrika.progress import track

_MOST_SWEEPS, _TRIAL_SWEEPS = 60, 8
_SETTLED = 0.0005
"""The share of documents that may still move in the last sweep."""
_TRIAL_DOCUMENTS, _TRIAL_DOCUMENTS_PER_CLUSTER = 3000, 50


def kmeans(
    vectors: Rows, count: int, restarts: int, seed: int, executor: Executor, stage: str | None = None
) -> Array:
    """Return each row's cluster. Random starts are tried on a sample, and the best is carried through."""
    rows = sample_rows(len(vectors), max(_TRIAL_DOCUMENTS, _TRIAL_DOCUMENTS_PER_CLUSTER * count), seed)
    seeds = [(seed, restart) for restart in range(restarts)]
    trials = executor.map(_trial, seeds, vectors.take(rows), count, stage=stage and "Trying starts")
    labels = np.full(len(vectors), -1, np.int32)
    labels[rows] = max(trials, key=lambda trial: trial[0])[1]
    return refine(vectors, labels, count, stage)


def refine(
    vectors: Rows, labels: Array, count: int, stage: str | None = None, movable: Array | None = None
) -> Array:
    """Move documents, or the `movable` rows, until next to none gains by it. Those labelled -1 are placed."""
    labels = labels.copy()
    order = np.arange(len(labels)) if movable is None else movable
    _settle(vectors, labels, count, order, _MOST_SWEEPS, stage)
    return labels


def _trial(vectors: Rows, count: int, seed: tuple[int, int]) -> tuple[float, Array]:
    labels = np.full(len(vectors), -1, np.int32)
    order = np.random.default_rng(seed).permutation(len(vectors))
    return _settle(vectors, labels, count, order, _TRIAL_SWEEPS, None), labels


def _settle(vectors: Rows, labels: Array, count: int, order: Array, sweeps: int, stage: str | None) -> float:
    sums = Centres.sums(vectors, labels, count)
    lengths, dots = sums.lengths(), np.empty(sums.table.shape[1], np.float32)
    settled = False
    for _ in track(range(sweeps), stage, sweeps) if stage else range(sweeps):
        # No `break`, so that the stage is seen to end.
        settled = settled or (
            _centres.sweep(vectors.arrays, order, labels, sums.table, lengths, dots) <= _SETTLED * len(labels)
        )
    return float(lengths.sum())
