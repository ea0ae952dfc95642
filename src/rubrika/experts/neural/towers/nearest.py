"""Finding the vectors nearest to a query, at a cost that grows with the square root of their number.

The vectors are clustered into cells, and a query searches only the cells whose centres are nearest to it.
"""

import numpy as np

from rubrika.executor import spans
from rubrika.experts.neural.towers import _nearest
from rubrika.experts.neural.towers.space import embed
from rubrika.kernels.arrays import Array
from rubrika.kernels.products import LANES
from rubrika.kernels.rows import Rows, starts_of
from rubrika.kernels.vectors import aligned

_FEW = 4096
"""Up to this many vectors share one cell, and the search is exact."""
_ROUNDS, _SAMPLE_PER_CELL = 3, 32
_SCORES_AT_ONCE = 2_000_000


class Cells:
    """Unit vectors, laid out cell by cell."""

    def __init__(self, vectors: Array, cells: Array | None = None) -> None:
        cells = np.zeros(len(vectors), np.int64) if cells is None else cells
        sizes = np.bincount(cells)
        self._edges = starts_of(-(-sizes // LANES))
        order = np.argsort(cells, kind="stable")
        self._numbers = np.full(self._edges[-1] * LANES, -1, np.int32)
        self._numbers[np.arange(len(order)) + (self._edges * LANES - starts_of(sizes))[cells[order]]] = order
        self._panels, self._count = aligned(self._edges[-1] * vectors.shape[1], LANES), len(vectors)
        _nearest.lay_out(vectors[self._numbers], self._panels)

    def nearest(self, queries: Array, k: int, probes: Rows | None = None) -> Rows:
        """Return each query's k highest cosines in the cells that it probes; by default, in the first."""
        if probes is None:
            probes = Rows.of(np.arange(len(queries) + 1), np.zeros(len(queries)), None, 1)
        scanned = LANES * int(np.diff(self._edges)[probes.columns].sum())
        blocks = spans(len(queries), max(1, _SCORES_AT_ONCE * len(queries) // max(scanned, 1)))
        found = Rows.stack(self._search(queries[rows], k, probes.take(rows)) for rows in blocks)
        return found.with_values(found.values - _nearest.SHIFT)

    def _search(self, queries: Array, k: int, probes: Rows) -> Rows:
        places = starts_of(np.diff(self._edges)[probes.columns])
        # The transposition carries each probe's number along, in the guise of a value.
        numbers = np.arange(len(probes.columns), dtype=np.uint32).view(np.float32)
        visits = Rows(probes.starts, probes.columns, numbers, len(self._edges) - 1).transposed()
        room = places[-1] * LANES
        out = np.zeros(len(queries) + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.float32)
        _nearest.search(
            queries,
            (probes.starts, probes.columns, places),
            (visits.starts, visits.columns, places[visits.values.view(np.uint32)]),
            (self._edges, self._panels, self._numbers),
            k,
            aligned(places[-1], LANES),
            out,
        )
        size = out[0][-1]
        return Rows(out[0], out[1][:size].copy(), out[2][:size].copy(), self._count).largest(k)


def find_centres(vectors: Array, probes: int) -> Array:
    """Cluster unit vectors by k-means. So many centres make the search of them and of the cells cheapest."""
    count = 1 if len(vectors) <= _FEW else round((len(vectors) * probes / 2) ** 0.5)
    sample = vectors[np.random.default_rng(0).permutation(len(vectors))[: _SAMPLE_PER_CELL * count]]
    centres = sample[:count]
    for _ in range(_ROUNDS):
        members = Cells(centres).nearest(sample, 1).transposed()
        centres = embed(members.with_values(np.ones_like(members.values)), sample)[0]
    return centres


def cells_of(vectors: Array, centres: Array) -> Array:
    return Cells(centres).nearest(vectors, 1).columns.astype(np.int64)


class Index:
    """Vectors in their cells, and the centres of the cells that have any."""

    def __init__(self, vectors: Array, centres: Array, cells: Array) -> None:
        used, cells = np.unique(cells, return_inverse=True)
        self._cells, self._centres = Cells(vectors, cells), Cells(centres[used]) if len(used) > 1 else None

    def nearest(self, queries: Array, k: int, probes: int) -> Rows:
        """Return queries by vectors, with the k highest cosines that are found."""
        probed = None if self._centres is None else self._centres.nearest(queries, probes)
        return self._cells.nearest(queries, k, probed)
