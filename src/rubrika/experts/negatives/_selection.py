"""Kernels of `selection.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel


@kernel
def find_close(
    documents: tuple, rows: Array, others: tuple, index: tuple, cosine: float, work: tuple, out: Array
) -> None:
    """Mark the rows whose cosine with one of `others` exceeds `cosine`. `index` is `others` transposed.

    A row's first terms are the commonest and have the longest postings. They are left out of the search,
    as they can add no more than their length, and count only where that could tip the balance.
    """
    starts, columns, values = documents
    other_starts, other_columns, other_values = others
    index_starts, index_columns, index_values = index
    sums, touched, dense = work
    for i in range(len(rows)):
        first, stop = starts[rows[i]], starts[rows[i] + 1]
        middle, left_out = first, 0.0
        while middle < stop and left_out + values[middle] ** 2 < 0.4 * cosine**2:
            left_out += values[middle] ** 2
            dense[columns[middle]] = values[middle]
            middle += 1
        count = 0
        for p in between(middle, stop):
            for q in between(index_starts[columns[p]], index_starts[columns[p] + 1]):
                touched[count] = index_columns[q]
                count += sums[index_columns[q]] == 0
                sums[index_columns[q]] += values[p] * index_values[q]
        doubtful = cosine - np.sqrt(left_out)
        for j in range(count):
            other = touched[j]
            total = sums[other]
            sums[other] = 0
            if total > doubtful and not out[i]:
                for q in between(other_starts[other], other_starts[other + 1]):
                    total += other_values[q] * dense[other_columns[q]]
                out[i] = total > cosine
        for p in between(first, middle):
            dense[columns[p]] = 0
