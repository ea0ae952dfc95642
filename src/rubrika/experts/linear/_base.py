"""Kernels of `base.py`. Both add in double precision, so their order of adding does not show."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel


@kernel
def score_by_scattering(
    documents: tuple, weights: tuple, cells: tuple, k: int, dense: Array, out: Array
) -> None:
    """Lay out each rubric's weights once, for all the documents that shortlisted it."""
    starts, columns, values = documents
    weight_starts, weight_columns, weight_values = weights
    cell_starts, cell_numbers = cells
    for rubric in range(len(cell_starts) - 1):
        if cell_starts[rubric] == cell_starts[rubric + 1]:
            continue
        for q in between(weight_starts[rubric], weight_starts[rubric + 1]):
            dense[weight_columns[q]] = weight_values[q]
        for c in between(cell_starts[rubric], cell_starts[rubric + 1]):
            document, total = cell_numbers[c] // np.uint32(k), 0.0
            for p in between(starts[document], starts[document + 1]):
                total += values[p] * dense[columns[p]]
            out[cell_numbers[c]] = total
        for q in between(weight_starts[rubric], weight_starts[rubric + 1]):
            dense[weight_columns[q]] = 0


@kernel
def score_by_searching(documents: tuple, weights: tuple, shortlist: Array, found: Array, out: Array) -> None:
    """Look each feature up in the rubric's sorted weights, all searches in step so that they overlap."""
    starts, columns, values = documents
    weight_starts, weight_columns, weight_values = weights
    for document in range(len(shortlist)):
        cells = between(starts[document], starts[document + 1])
        for j in range(shortlist.shape[1]):
            first = weight_starts[shortlist[document, j]]
            size = weight_starts[shortlist[document, j] + 1] - first
            if size == 0:
                continue
            for p in cells:
                found[p] = first
            while size > 1:
                half = np.uint64(size // 2)
                for p in cells:
                    found[p] += half * np.uint64(weight_columns[found[p] + half] <= columns[p])
                size -= size // 2
            total = 0.0
            for p in cells:
                total += (
                    values[p] * weight_values[found[p]] * np.float32(weight_columns[found[p]] == columns[p])
                )
            out[document * shortlist.shape[1] + j] = total
