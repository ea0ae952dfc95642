"""Kernels of `transactions.py`. A set is a row of int32 items, padded with -1."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine

_ONE = np.uint64(1)
_MOST_WORDS = 128
_TABLE_WORDS = 2_000_000


def _count_ones(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, args: builder.ctpop(args[0])


_ones: Any = intrinsic(_count_ones)


@kernel
def count(postings: tuple, documents: int, sets: Array, mode: tuple, out: tuple) -> None:
    """Count the documents that have all of each set's items, or any, in bit tables that stay in cache.

    `postings` gives each item's documents and places, in order. If `found` has room, the documents are
    written there too, each set's from the place that `counts` starts at.
    """
    starts, holders, _ = postings
    any_item, window, occurrences = mode
    counts, found = out
    slots, used, distinct = np.zeros(len(starts), np.int32), np.empty(len(starts), np.int64), 0
    for row in range(len(sets)):
        for j in range(sets.shape[1]):
            if sets[row, j] >= 0 and not slots[sets[row, j]]:
                used[distinct] = sets[row, j]
                distinct += 1
                slots[sets[row, j]] = distinct
    words = max(1, min((documents + 63) // 64, _MOST_WORDS, _TABLE_WORDS // (distinct + 1)))
    table, unread = np.empty((distinct + 1, words), np.uint64), np.empty(distinct, np.int64)
    for slot in range(distinct):
        unread[slot] = starts[used[slot]]
    prefix, whole = np.empty(words, np.uint64), np.empty(words, np.uint64)
    cursors = np.empty(sets.shape[1], np.int64)

    for first in range(0, documents, 64 * words):
        for slot in range(distinct):
            for w in between(0, words):
                table[slot + 1, w] = 0
            while unread[slot] < starts[used[slot] + 1] and holders[unread[slot]] < first + 64 * words:
                bit = np.uint64(holders[unread[slot]] - first)
                table[slot + 1, bit >> np.uint64(6)] |= _ONE << (bit & np.uint64(63))
                unread[slot] += 1
        previous_size = 0
        for row in range(len(sets)):
            size = 1
            while size < sets.shape[1] and sets[row, size] >= 0:
                size += 1
            # Neighbouring sets mostly differ in the last item alone.
            same = size == previous_size
            for j in range(size - 1):
                same = same and sets[row, j] == sets[row - 1, j]
            previous_size = size
            flip = ~np.uint64(0) if any_item else np.uint64(0)  # "any" is "not all of the negations"
            if not same:
                for w in between(0, words):
                    prefix[w] = ~np.uint64(0)
                for j in range(size - 1):
                    own = np.uint64(slots[sets[row, j]])
                    for w in between(0, words):
                        prefix[w] &= table[own, w] ^ flip
                if window and size > 2:
                    _keep_near(prefix, first, postings, sets, row, size - 1, cursors, window, occurrences)
            last, windowed = np.uint64(slots[sets[row, size - 1]]), window > 0 and size > 1
            if not (windowed or len(found)):
                total = 0
                for w in between(0, words):
                    total += _ones((prefix[w] & (table[last, w] ^ flip)) ^ flip)
                counts[row] += total
                continue
            for w in between(0, words):
                whole[w] = prefix[w] & table[last, w]
            if windowed:
                _keep_near(whole, first, postings, sets, row, size, cursors, window, occurrences)
            for word in range(words):
                bits = whole[word]
                while bits:
                    if len(found):
                        found[counts[row]] = first + 64 * word + _ones(~bits & (bits - _ONE))
                    counts[row] += 1
                    bits &= bits - _ONE


@subroutine
def _keep_near(
    table: Array,
    first: int,
    postings: tuple,
    sets: Array,
    row: int,
    size: int,
    cursors: Array,
    window: int,
    occurrences: int,
) -> None:
    """Clear the bits of the documents in which too few windows hold the set's first `size` items.

    This is the paper's test: advance the earliest cursor until the span fits or its list runs out.
    """
    starts, holders, places = postings
    for j in range(size):
        cursors[j] = starts[sets[row, j]]
    for word in range(len(table)):
        bits = table[word]
        while bits:
            bit = bits & ~(bits - _ONE)
            bits ^= bit
            document, placed = first + 64 * word + _ones(bit - _ONE), 0
            for j in range(size):
                at, stop, step = cursors[j], starts[sets[row, j] + 1], 1
                while at + step <= stop and holders[at + step - 1] < document:
                    at += step
                    step *= 2
                while step > 1:
                    step //= 2
                    at += step * (holders[min(at + step, stop) - 1] < document)
                cursors[j] = at
                placed += places[at] >= 0
            spent, wanted = -1, occurrences
            while placed > 1 and wanted:
                earliest, low, high = 0, 1 << 31, -1
                for j in range(size):
                    place = places[cursors[j]]
                    high = max(high, place)
                    if 0 <= place < low:
                        earliest, low = j, place
                following = cursors[earliest] + 1
                if high - low < window and low > spent:
                    wanted, spent = wanted - 1, high
                elif following < starts[sets[row, earliest] + 1] and holders[following] == document:
                    cursors[earliest] = following
                else:
                    table[word] ^= bit
                    break


@kernel
def count_pairs(rows: tuple, postings: tuple, first: int, stop: int, least: Array, out: Array) -> int:
    """Write (item, later item, documents) for the frequent pairs whose first item is in the range.

    `rows` gives each document's distinct items in order. Return how many pairs there are.
    """
    starts, items = rows
    posting_starts, holders = postings
    counts, touched, size = np.zeros(len(least), np.int32), np.empty(len(least) + 1, np.uint32), 0
    for item in range(first, stop):
        met = 0
        for p in between(posting_starts[item], posting_starts[item + 1]):
            at = starts[holders[p] + 1] - 1
            while items[at] > item:
                touched[met] = items[at]
                met += counts[items[at]] == 0
                counts[items[at]] += 1
                at -= 1
        for t in range(met):
            other = touched[t]
            if counts[other] >= max(least[item], least[other]):
                out[size, 0], out[size, 1], out[size, 2] = item, other, counts[other]
                size += 1
            counts[other] = 0
    return size
