"""Kernels of `rubric_blocks.py`."""

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel
from rubrika.kernels.vectors import load, spread, store

LANES = 16


@kernel
def score(documents: tuple, weights: Array, out: Array) -> None:
    starts, columns, values = documents
    for row in range(len(out)):
        total = spread(0, LANES)
        for p in between(starts[row], starts[row + 1]):
            total += load(weights, columns[p], LANES) * spread(values[p], LANES)
        store(out, row, total)
