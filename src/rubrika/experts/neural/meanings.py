"""The encoder's vectors of rubrics, and what unfiled documents add to them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rubrika.executor import spans
from rubrika.experts.unfiled import highest, pulls_of
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex, number_keys
from rubrika.kernels.rows import Rows

CELLS_AT_ONCE = 8_000_000
_GRID = 2048
_MOVES, _RUBRICS_DRAWN, _SHARPNESS = 4, 8, 25
_COMPANIONS, _COMPANION_WEIGHT = 10, 0.25


def about(vectors: Array, centre: Array | float = 0.0) -> Array:
    """Return unit vectors from the centre, on a grid; zeros stay zeros.

    On the grid, float32 sums their products exactly, so no result depends on BLAS's threads or on the block.
    """
    moved = (vectors - centre) * vectors.any(1, keepdims=True)
    moved /= np.maximum(np.linalg.norm(moved, axis=1, keepdims=True), np.float32(1e-6))
    return (np.rint(moved * _GRID) / _GRID).astype(np.float32, copy=False)


class Places:
    """Finds the first place of a key among keys that may repeat, or -1."""

    def __init__(self, keys: Array) -> None:
        firsts = number_keys(keys)[1]
        self._index, self._firsts = KeyIndex(keys[firsts]), np.append(firsts, -1)

    def find(self, keys: Array) -> Array:
        return self._firsts[self._index.find(keys)]


@dataclass(frozen=True, eq=False)
class Meanings:
    """A name is a poor sample of the documents that it stands for, and so is one document of its subject.

    So each rubric, and each document that is judged, moves towards the unfiled documents nearest to it.
    """

    written: Array
    """The rubrics as the scheme words them."""
    unfiled: Array
    unfiled_keys: Array
    pulls: Rows
    """Unfiled documents by rubrics: each one's part in the rubric's move."""

    @classmethod
    def moved(cls, written: Array, unfiled: Array, keys: Array, reach: float) -> "Meanings":
        meanings = cls(written, unfiled, keys, Rows.of(np.zeros(len(keys) + 1), [], [], len(written)))
        blocks = spans(len(unfiled), CELLS_AT_ONCE // len(written) + 1)
        for _ in range(_MOVES if len(unfiled) else 0):
            near = Rows.stack(highest(unfiled[span] @ meanings.rubrics.T, _RUBRICS_DRAWN) for span in blocks)
            pulls = pulls_of(near.with_values(np.exp(_SHARPNESS * near.values))).transposed()
            meanings = replace(meanings, pulls=pulls.with_values(reach * pulls.values).rounded())
        return meanings

    @cached_property
    def rubrics(self) -> Array:
        return about(self._sums) if len(self.unfiled) else self.written

    @cached_property
    def places(self) -> Places:
        return Places(self.unfiled_keys)

    def cosines(self, vectors: Array, keys: Array) -> Array:
        """Return documents by rubrics. One of the unfiled documents is judged as if by the others alone."""
        if not len(self.unfiled):
            return vectors @ self.rubrics.T
        places, nearness = self.places.find(keys), vectors @ self.unfiled.T
        rows = np.flatnonzero(places >= 0)
        nearness[rows, places[rows]] = 0
        blended = about(vectors + _COMPANION_WEIGHT * (highest(nearness, _COMPANIONS).scipy() @ self.unfiled))
        cosines, own = blended @ self.rubrics.T, self.pulls.take(places[rows])
        rows, rubrics = rows[own.row_of_each_cell()], own.columns
        others = self._sums[rubrics] - own.values[:, None] * vectors[rows]
        cosines[rows, rubrics] = np.einsum("cd,cd->c", blended[rows], about(others))
        return cosines

    @cached_property
    def _sums(self) -> Array:
        pulls = self.pulls.resized(len(self.pulls), len(self.written))
        return self.written + pulls.transposed().scipy() @ self.unfiled
