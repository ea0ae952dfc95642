"""Products of dense matrices, inside kernels.

They are as quick as BLAS's. Unlike BLAS, they start no threads, and add in one order whatever the shapes.
"""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, subroutine
from rubrika.kernels.vectors import load, spread, store

LANES = 16
"""A panel is this many columns of the right-hand matrix."""


@subroutine
def pack(vectors: Array, count: int, panels: Array) -> None:
    """Make the first `count` vectors the columns of panels that lie one after another."""
    width = np.uint64(vectors.shape[1])
    for vector in between(0, count):
        first, lane = vector // np.uint64(LANES) * width, vector % np.uint64(LANES)
        for k in between(0, width):
            panels[first + k, lane] = vectors[vector, k]


@subroutine
def gather(vectors: Array, chosen: Array, panel: Array) -> None:
    """Make the chosen vectors the columns of one panel. The last of them fills the spare lanes."""
    for lane in between(0, LANES):
        vector = np.uint64(chosen[np.minimum(np.int64(lane), len(chosen) - 1)])
        for k in between(0, vectors.shape[1]):
            panel[k, lane] = vectors[vector, k]


@subroutine
def multiply(left: Array, rows: Array, right: Array, first: int, stop: int, out: Array, at: Array) -> None:
    """Store the product of `left[rows[i]]` and panels `first` to `stop`, from `at[i]` * LANES in `out`.

    `right` is an ordinary matrix or, if it is only LANES wide, the result of `pack`.
    Six rows go at once, so that their sums fill the registers and no addition waits for the last.
    """
    depth, last, across = left.shape[1], len(rows) - 1, right.shape[1] // LANES
    for panel in range(first, stop):
        for i in range(0, len(rows), 6):
            j, k, m, n, o = (
                min(i + 1, last),
                min(i + 2, last),
                min(i + 3, last),
                min(i + 4, last),
                min(i + 5, last),
            )
            a, b, c = np.uint64(rows[i]), np.uint64(rows[j]), np.uint64(rows[k])
            d, e, f = np.uint64(rows[m]), np.uint64(rows[n]), np.uint64(rows[o])
            sum_a = sum_b = sum_c = sum_d = sum_e = sum_f = spread(0, LANES)
            source = panel * depth if across == 1 else panel
            for x in between(0, depth):
                lanes, source = load(right, source, LANES), source + across
                sum_a += lanes * spread(left[a, x], LANES)
                sum_b += lanes * spread(left[b, x], LANES)
                sum_c += lanes * spread(left[c, x], LANES)
                sum_d += lanes * spread(left[d, x], LANES)
                sum_e += lanes * spread(left[e, x], LANES)
                sum_f += lanes * spread(left[f, x], LANES)
            store(out, at[i] + panel - first, sum_a)
            store(out, at[j] + panel - first, sum_b)
            store(out, at[k] + panel - first, sum_c)
            store(out, at[m] + panel - first, sum_d)
            store(out, at[n] + panel - first, sum_e)
            store(out, at[o] + panel - first, sum_f)
