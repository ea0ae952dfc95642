"""Kernels of `chosen_rows.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel


@kernel
def dots(matrix: tuple, rows: Array, dense: Array, out: Array) -> None:
    starts, columns, values = matrix
    for i in range(len(rows)):
        total = np.float32(0)
        for p in between(starts[rows[i]], starts[rows[i] + 1]):
            total += values[p] * dense[columns[p]]
        out[i] = total


@kernel
def column_sums(matrix: tuple, rows: Array, counting: bool, out: Array) -> None:
    starts, columns, values = matrix
    for row in rows:
        for p in between(starts[row], starts[row + 1]):
            out[columns[p]] += np.float32(1) if counting else values[p]
