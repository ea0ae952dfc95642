"""Kernels of the reasons: of `contributions.py` and `quotations.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel


@kernel
def strongest(parts: tuple, sign: float, sums: Array, out: tuple) -> None:
    """Sum each row's cells by column, and keep the largest sums of this sign, best first.

    `out` is two zeroed arrays of rows by places, for the columns and the sums.
    """
    starts, columns, values = parts
    best, weights = out
    last = best.shape[1] - 1
    for row in range(len(starts) - 1):
        for p in between(starts[row], starts[row + 1]):
            sums[columns[p]] += values[p]
        for p in between(starts[row], starts[row + 1]):
            weight, sums[columns[p]] = sums[columns[p]], 0
            if sign * weight <= sign * weights[row, last]:
                continue
            place = last
            while place and sign * weight > sign * weights[row, place - 1]:
                best[row, place], weights[row, place] = best[row, place - 1], weights[row, place - 1]
                place -= 1
            best[row, place], weights[row, place] = columns[p], weight


@kernel
def find_phrases(documents: tuple, phrases: tuple, most: int, out: tuple) -> None:
    """Find where each phrase's terms stand side by side in its document, at most `most` times."""
    starts, terms = documents
    rows, phrase_starts, phrase_terms = phrases
    found_starts, found = out
    at = 0
    for phrase in range(len(rows)):
        first, size = phrase_starts[phrase], phrase_starts[phrase + 1] - phrase_starts[phrase]
        begin, head = starts[rows[phrase]], phrase_terms[first]
        for p in between(begin, max(begin, starts[rows[phrase] + 1] - size + 1)):
            if terms[p] != head:
                continue
            whole = True
            for i in range(1, size):
                whole &= terms[np.int64(p) + i] == phrase_terms[first + i]
            if whole and at - found_starts[phrase] < most:
                found[at] = p
                at += 1
        found_starts[phrase + 1] = at
