"""Kernels of `space.py`. A bag is a sparse row of weights over the rows of a table."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine
from rubrika.kernels.products import LANES, gather, multiply
from rubrika.kernels.vectors import load, spread, store, total

CHUNK = 64
"""A vector's width is a multiple of this."""


@subroutine
def dot(left: Array, i: int, right: Array, j: int) -> np.float32:
    chunks, sums = left.shape[1] // CHUNK, spread(0, CHUNK)
    for c in range(chunks):
        sums += load(left, i * chunks + c, CHUNK) * load(right, j * chunks + c, CHUNK)
    return total(sums)


@subroutine
def embed_one(bags: tuple, bag: int, table: Array, out: Array, i: int) -> np.float32:
    """Set `out[i]` to the bag's sum at unit length, and return the factor that gave it that length."""
    starts, rows, weights = bags
    chunks = table.shape[1] // CHUNK
    for c in range(chunks):
        sums = spread(0, CHUNK)
        for p in between(starts[bag], starts[bag + 1]):
            sums += load(table, np.int64(rows[p]) * chunks + c, CHUNK) * spread(weights[p], CHUNK)
        store(out, i * chunks + c, sums)
    factor = np.float32(1) / np.sqrt(dot(out, i, out, i) + np.float32(1e-12))
    for c in range(i * chunks, (i + 1) * chunks):
        store(out, c, load(out, c, CHUNK) * spread(factor, CHUNK))
    return factor


@kernel
def embed(bags: tuple, chosen: Array, table: Array, out: Array, factors: Array) -> None:
    for i in range(len(out)):
        factors[i] = embed_one(bags, chosen[i], table, out, i)


@kernel
def dots_at(left: Array, right: Array, starts: Array, columns: Array, out: Array) -> None:
    """Fill the cells of `left @ right.T` that sparse rows name."""
    for i in range(len(left)):
        for p in between(starts[i], starts[i + 1]):
            out[p] = dot(left, i, right, np.int64(columns[p]))


@kernel
def compare(vectors: Array, lists: Array, work: tuple, out: Array) -> None:
    panel, cosines, places = work
    size = lists.shape[1]
    for row in range(len(lists)):
        gather(vectors, lists[row, :LANES], panel)
        multiply(vectors, lists[row], panel, 0, 1, cosines, places)
        for j in between(0, size):
            for lane in between(0, LANES):
                out[row, j, lane] = np.int32(max(cosines[j, lane], np.float32(0)) * np.float32(255))
