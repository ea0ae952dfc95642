"""Kernels of `nearest.py`. A cell's vectors fill whole panels, and `rubrics` has -1 for the spare lanes."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel
from rubrika.kernels.products import LANES, multiply, pack

SHIFT = np.float32(2)
"""Added to the cosines that are found, so that the largest also have the greatest magnitude."""
_HALVINGS = 12


@kernel
def lay_out(vectors: Array, panels: Array) -> None:
    pack(vectors, len(vectors), panels)


@kernel
def search(
    queries: Array, probes: tuple, visits: tuple, cells: tuple, k: int, scores: Array, out: tuple
) -> None:
    """Find at least the k best of each query among the cells that it probes, and seldom many more.

    `probes` has each query's cells and, for each, the first row of `scores` that it fills.
    `visits` has each cell's queries and the same rows.
    """
    probe_starts, probed, places = probes
    visit_starts, visitors, targets = visits
    edges, panels, rubrics = cells
    starts, columns, values = out
    for cell in range(len(edges) - 1):
        some = slice(visit_starts[cell], visit_starts[cell + 1])
        multiply(queries, visitors[some], panels, edges[cell], edges[cell + 1], scores, targets[some])
    flat, at = scores.reshape(-1), np.uint64(0)
    for query in range(len(queries)):
        for p in range(probe_starts[query], probe_starts[query + 1]):
            for lane in range(LANES):
                if rubrics[edges[probed[p] + 1] * LANES - 1 - lane] < 0:
                    flat[places[p + 1] * LANES - 1 - lane] = -SHIFT
        # Counting is so quick in vector registers that bisection beats selection.
        low, high = np.float32(-1.01), np.float32(1.01)
        own = between(places[probe_starts[query]] * LANES, places[probe_starts[query + 1]] * LANES)
        for _ in range(_HALVINGS):
            middle, count = (low + high) * np.float32(0.5), np.int32(0)
            for i in own:
                count = np.int32(count + np.int32(flat[i] > middle))
            low, high = (middle, high) if count >= k else (low, middle)
        for p in range(probe_starts[query], probe_starts[query + 1]):
            source = np.uint64(edges[probed[p]] * LANES)
            for i in between(places[p] * LANES, places[p + 1] * LANES):
                if flat[i] > low:
                    columns[at], values[at] = rubrics[source], flat[i] + SHIFT
                    at += np.uint64(1)
                source += np.uint64(1)
        starts[query + 1] = at
