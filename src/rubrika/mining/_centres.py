"""Kernels of `centres.py` and `kmeans.py`. A table is terms by clusters, padded to whole vectors."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine
from rubrika.kernels.vectors import load, spread, store

LANES = 8
_LEAST_GAIN = 1e-5


@subroutine
def _products(rows: tuple, row: int, table: Array, out: Array) -> None:
    starts, columns, values = rows
    blocks = table.shape[1] // LANES
    for block in range(blocks):
        total = spread(0, LANES)
        for cell in between(starts[row], starts[row + 1]):
            total += spread(values[cell], LANES) * load(table, columns[cell] * blocks + block, LANES)
        store(out, block, total)


@subroutine
def _add(rows: tuple, row: int, sign: np.float32, table: Array, cluster: int) -> None:
    starts, columns, values = rows
    for cell in between(starts[row], starts[row + 1]):
        table[columns[cell], cluster] += sign * values[cell]


@kernel
def add_up(rows: tuple, labels: Array, table: Array) -> None:
    for row in range(len(labels)):
        if labels[row] >= 0:
            _add(rows, row, np.float32(1), table, labels[row])


@kernel
def products(rows: tuple, table: Array, out: Array) -> None:
    for row in range(len(out)):
        _products(rows, row, table, out[row])


@kernel
def sweep(rows: tuple, order: Array, labels: Array, sums: Array, lengths: Array, dots: Array) -> int:
    """Move each unit row to where it adds most to the total length of the sums. Return how many moved.

    A row labelled -1 is placed for the first time. An empty cluster gains most, so it takes the next row.
    """
    moved = 0
    for row in order:
        _products(rows, row, sums, dots)
        own = best = labels[row]
        rest = most = 0.0
        if own >= 0:
            rest = np.sqrt(max(lengths[own] ** 2 - 2 * dots[own] + 1, 0.0))
            most = lengths[own] - rest + _LEAST_GAIN
        for cluster in range(len(lengths)):
            # The gain is sqrt(length² + 2 dot + 1) - length, compared without the root.
            if cluster != own and 2 * dots[cluster] + 1 > most * (most + 2 * lengths[cluster]):
                most = np.sqrt(lengths[cluster] ** 2 + 2 * dots[cluster] + 1) - lengths[cluster]
                best = cluster
        if best != own:
            if own >= 0:
                _add(rows, row, np.float32(-1), sums, own)
                lengths[own] = rest
            _add(rows, row, np.float32(1), sums, best)
            lengths[best] += most
            labels[row] = best
            moved += 1
    return moved
