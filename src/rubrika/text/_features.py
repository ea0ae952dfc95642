"""Kernels of `features.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import home_slot
from rubrika.kernels.jit import between, kernel


@kernel
def count(begins: Array, stops: Array, items: Array, slots: Array, out: tuple) -> None:
    """Count the items that are not negative, document by document, in a table that stays in cache."""
    starts, columns, counts = out
    at = 0
    for document in range(len(begins)):
        size = 4
        while size < 4 * (stops[document] - begins[document]) and size < len(slots):
            size *= 2
        mask, first = np.uint64(size - 1), at
        for p in between(begins[document], stops[document]):
            item = items[p]
            if item < 0:
                continue
            slot = home_slot(item, mask)
            # A slot holds a cell's place plus one, so those of earlier documents count as empty.
            while slots[slot] > first and columns[slots[slot] - np.uint64(1)] != item:
                slot = (slot + np.uint64(1)) & mask
            if slots[slot] > first:
                counts[slots[slot] - np.uint64(1)] += 1
            else:
                columns[at], counts[at] = item, 1
                at += 1
                slots[slot] = at
        starts[document + 1] = at


@kernel
def weigh(counts: tuple, strengths: Array, rarities: Array, squared: bool, share: float, out: tuple) -> None:
    """`rarities` ends with that of unknown columns, which count in the norm and are then left out.

    With a `share` of 0, rows are not normalised.
    """
    starts, columns, values = counts
    new_starts, new_columns, new_values = out
    known, at = np.uint32(len(rarities) - 1), np.uint64(0)
    for row in range(len(starts) - 1):
        first, size = at, np.float32(0)
        for p in between(starts[row], starts[row + 1]):
            column = min(columns[p], known)
            value = strengths[np.uint32(values[p])] * rarities[column]
            size += value * value if squared else value
            new_columns[at], new_values[at] = column, value
            at += np.uint64(column < known)
        if share:
            factor = np.float32(share / (size**0.5 if squared else size))
            for p in between(first, at):
                new_values[p] *= factor
        new_starts[row + 1] = at


@kernel
def pair_keys(starts: Array, terms: Array, keys: Array) -> None:
    """Key each term with the next one. A document's last term gets 0, which is no pair's key."""
    for document in range(len(starts) - 1):
        for p in between(starts[document] + 1, starts[document + 1]):
            keys[p - np.uint64(1)] = (np.uint64(terms[p - np.uint64(1)] + 1) << np.uint64(32)) | np.uint64(
                terms[p]
            )
