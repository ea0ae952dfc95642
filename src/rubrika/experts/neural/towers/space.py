"""Dense vectors: making them from bags, comparing them, and storing them in a byte for each number."""

from typing import NamedTuple

import numpy as np

from rubrika.experts.neural.towers import _space
from rubrika.kernels.arrays import Array
from rubrika.kernels.products import LANES
from rubrika.kernels.rows import Rows
from rubrika.kernels.vectors import aligned


class Quantised(NamedTuple):
    codes: Array
    """Vectors of int8."""
    steps: Array
    """What 1 stands for in each."""

    @classmethod
    def of(cls, vectors: Array) -> "Quantised":
        steps = np.maximum(vectors.max(1), -vectors.min(1)) / np.float32(127)
        scaled = vectors / np.maximum(steps, np.float32(1e-20))[:, None]
        return cls(np.rint(scaled, out=scaled).astype(np.int8), steps)

    def take(self, rows: Array | slice) -> "Quantised":
        return Quantised(self.codes[rows], self.steps[rows])

    def padded(self, count: int) -> "Quantised":
        added = 0, count - len(self.steps)
        return Quantised(np.pad(self.codes, (added, (0, 0))), np.pad(self.steps, added))

    def replaced(self, rows: Array, vectors: Array) -> "Quantised":
        codes, steps = self.codes.copy(), self.steps.copy()
        codes[rows], steps[rows] = Quantised.of(vectors)
        return Quantised(codes, steps)

    def vectors(self) -> Array:
        return np.multiply(self.codes, self.steps[:, None], out=aligned(*self.codes.shape))


def embed(bags: Rows, table: Array, chosen: Array | None = None) -> tuple[Array, Array]:
    """Return each bag's sum of the table's rows at unit length, and the factor that gave it that length."""
    chosen = np.arange(len(bags)) if chosen is None else chosen
    vectors, factors = aligned(len(chosen), table.shape[1]), np.empty(len(chosen), np.float32)
    _space.embed(bags.arrays, chosen, table, vectors, factors)
    return vectors, factors


def sum_rows(bags: Rows, table: Array) -> Array:
    vectors, factors = embed(bags, table)
    return np.divide(vectors, factors[:, None], out=vectors)


def unit_vectors(vectors: Array) -> Array:
    """Give them unit length in place, since a large scheme's take hundreds of megabytes."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + np.float32(1e-12))
    return np.divide(vectors, lengths[:, None], out=vectors)


def dots_at(left: Array, right: Array, starts: Array, columns: Array) -> Array:
    """Return the cells of `left @ right.T` that sparse rows name."""
    out = np.empty(len(columns), np.float32)
    _space.dots_at(left, right, starts, columns, out)
    return out


def likenesses_among(vectors: Array, lists: Array) -> Array:
    """Return the cosines of each list's unit vectors with its first LANES, in 255ths and at least 0."""
    out, size = np.empty((*lists.shape, LANES), np.uint8), lists.shape[1]
    work = aligned(vectors.shape[1], LANES), aligned(size, LANES), np.arange(size)
    _space.compare(vectors, lists.view(np.uint32), work, out)
    return out
