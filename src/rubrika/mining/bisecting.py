"""Bisecting k-means: split one cluster in two at a time, which gives a tree."""

from typing import Literal, NamedTuple

import numpy as np

from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.mining.centres import Centres
from rubrika.mining.kmeans import kmeans
from rubrika.progress import track

SplitBy = Literal["size", "scatter", "both"]
_NO_SCATTER = 1e-4


class Tree(NamedTuple):
    labels: Array
    """Each document's leaf. Leaves are numbered in reading order, the larger branch first."""
    paths: list[tuple[int, ...]]
    """Each leaf's way down from the root, in turns of 0 and 1."""


class _Leaf(NamedTuple):
    path: tuple[int, ...]
    rows: Array
    scatter: float
    """The mean cosine distance of its documents from its centre."""

    def urgency(self, by: SplitBy) -> float:
        if self.scatter < _NO_SCATTER:
            return 0
        return {"size": len(self.rows), "scatter": self.scatter, "both": len(self.rows) * self.scatter}[by]


def bisect(
    vectors: Rows, count: int, by: SplitBy, max_distance: float, restarts: int, seed: int, executor: Executor
) -> Tree:
    """Split until there are `count` leaves, or the mean distance from the centres is `max_distance`."""
    leaves = _leaves(vectors, np.arange(len(vectors)), np.zeros(len(vectors), np.int32), [()])
    for _ in track(range(count - 1), "Splitting", count - 1):
        place = max(range(len(leaves)), key=lambda place: leaves[place].urgency(by))
        leaf, distance = leaves[place], sum(len(leaf.rows) * leaf.scatter for leaf in leaves)
        if not leaf.urgency(by) or distance <= max_distance * len(vectors):
            continue
        part = vectors.take(leaf.rows)
        sides = kmeans(part, 2, restarts, seed, executor)
        if sides.min() == sides.max():
            leaves[place] = leaf._replace(scatter=0)
            continue
        sides = 1 - sides if sides.mean() > 0.5 else sides
        leaves[place : place + 1] = _leaves(part, leaf.rows, sides, [(*leaf.path, 0), (*leaf.path, 1)])
    labels = np.empty(len(vectors), np.int32)
    for number, leaf in enumerate(leaves):
        labels[leaf.rows] = number
    return Tree(labels, [leaf.path for leaf in leaves])


def _leaves(vectors: Rows, rows: Array, sides: Array, paths: list[tuple[int, ...]]) -> list[_Leaf]:
    scatters = 1 - Centres.sums(vectors, sides, len(paths)).lengths() / np.bincount(sides)
    return [_Leaf(path, rows[sides == side], float(scatters[side])) for side, path in enumerate(paths)]
