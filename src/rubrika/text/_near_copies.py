"""Kernels of `near_copies.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine


@kernel
def cosines(vectors: tuple, first_row: int, starts: Array, others: Array, dense: Array, out: Array) -> None:
    vector_starts, columns, values = vectors
    for i in range(len(starts) - 1):
        row = first_row + i
        for p in between(vector_starts[row], vector_starts[row + 1]):
            dense[columns[p]] = values[p]
        for cell in range(starts[i], starts[i + 1]):
            total = np.float32(0)
            for p in between(vector_starts[others[cell]], vector_starts[others[cell] + 1]):
                total += values[p] * dense[columns[p]]
            out[cell] = total
        for p in between(vector_starts[row], vector_starts[row + 1]):
            dense[columns[p]] = 0


@subroutine
def _root(parents: Array, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@kernel
def link(firsts: Array, seconds: Array, limits: Array, sizes: Array, groups: Array) -> None:
    """Join the pairs in order, each unless the joined group would outgrow the pair's limit."""
    for pair in range(len(firsts)):
        a, b = _root(groups, np.int64(firsts[pair])), _root(groups, np.int64(seconds[pair]))
        if a != b and sizes[a] + sizes[b] <= limits[pair]:
            groups[max(a, b)] = min(a, b)
            sizes[min(a, b)] = sizes[a] + sizes[b]
    for row in range(len(groups)):
        groups[row] = _root(groups, row)
