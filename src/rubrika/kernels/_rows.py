"""Kernels of `rows.py`. A matrix comes as its three arrays: starts, columns, values."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine

_LOW = np.uint64(0xFFFFFFFF)
_HALF = np.uint64(32)


@subroutine
def _pack(bits: np.uint32, column: np.uint32) -> np.uint64:
    # Positive floats order as their bits do. Of equal values, the lower column wins.
    return (np.uint64(bits) << _HALF) | (_LOW - np.uint64(column))


@subroutine
def _select(packed: Array, count: int, k: int) -> None:
    """Move the k largest of `packed[:count]` to the front, with the least of them last."""
    low, high = np.int64(0), np.int64(count - 1)
    while low < high:
        middle = (low + high) // 2
        pivot = packed[middle]
        packed[middle] = packed[high]
        cut = np.uint64(low)
        for i in between(low, high):
            entry = packed[i]
            packed[i] = packed[cut]
            packed[cut] = entry
            cut += np.uint64(entry > pivot)
        packed[high] = packed[cut]
        packed[cut] = pivot
        if np.int64(cut) == k - 1:
            return
        if np.int64(cut) < k:
            low = np.int64(cut) + 1
        else:
            high = np.int64(cut) - 1


@kernel
def keep_largest(starts: Array, columns: Array, values: Array, k: int, packed: Array, out: tuple) -> None:
    new_starts, new_columns, new_values = out
    bits = values.view(np.uint32)
    at = 0
    for row in range(len(starts) - 1):
        first, count = starts[row], starts[row + 1] - starts[row]
        least = np.uint64(0)
        if count > k:
            for i in between(0, count):
                p = np.uint64(first) + i
                packed[i] = _pack(bits[p] & 0x7FFFFFFF, columns[p])
            _select(packed, count, k)
            least = packed[k - 1]
        for p in between(first, first + count):
            new_columns[at], new_values[at] = columns[p], values[p]
            at += _pack(bits[p] & 0x7FFFFFFF, columns[p]) >= least
        new_starts[row + 1] = at


@kernel
def top_product(
    left: tuple, right: tuple, k: int, own: Array, groups: Array, work: tuple, out: tuple
) -> None:
    starts, columns, values = left
    right_starts, right_columns, right_values = right
    sums, bits, touched, packed = work
    new_starts, new_columns, new_bits = out
    at = 0
    for row in range(len(starts) - 1):
        count = np.uint64(0)
        for p in between(starts[row], starts[row + 1]):
            inner, value = columns[p], values[p]
            for q in between(right_starts[inner], right_starts[inner + 1]):
                column = right_columns[q]
                touched[count] = column
                count += np.uint64(bits[column] == 0)
                sums[column] += max(value * right_values[q], np.float32(1e-30))
        kept, least = 0, np.uint64(0)
        for i in between(0, count):
            column = touched[i]
            entry = _pack(bits[column], column)
            bits[column] = 0
            if entry > least and (len(own) == 0 or groups[column] != own[row]):
                packed[kept] = entry
                kept += 1
                if kept == len(packed):
                    _select(packed, kept, k)
                    kept, least = k, packed[k - 1]
        if kept > k:
            _select(packed, kept, k)
            kept = k
        for i in range(kept):
            new_columns[at + i], new_bits[at + i] = _LOW - (packed[i] & _LOW), packed[i] >> _HALF
        at += kept
        new_starts[row + 1] = at


@kernel
def product_at(left: tuple, right: tuple, wanted: Array, sums: Array, out: Array) -> None:
    """The sums of unwanted columns are spoilt, which costs less than asking whether each is wanted."""
    starts, columns, values = left
    right_starts, right_columns, right_values = right
    for row in range(len(wanted)):
        for j in range(wanted.shape[1]):
            sums[wanted[row, j]] = 0
        for p in between(starts[row], starts[row + 1]):
            inner, value = columns[p], values[p]
            for q in between(right_starts[inner], right_starts[inner + 1]):
                sums[right_columns[q]] += value * right_values[q]
        for j in range(wanted.shape[1]):
            out[row, j] = sums[wanted[row, j]]


@kernel
def locate(starts: Array, columns: Array, asked: Array, wanted: Array, places: Array, out: Array) -> None:
    for row in range(len(asked) - 1):
        for p in between(starts[row], starts[row + 1]):
            places[columns[p]] = p + np.uint64(1)
        for cell in between(asked[row], asked[row + 1]):
            out[cell] = places[wanted[cell]] - 1
        for p in between(starts[row], starts[row + 1]):
            places[columns[p]] = 0


@kernel
def transpose(starts: Array, columns: Array, values: Array, out: tuple) -> None:
    new_starts, new_columns, new_values = out
    for p in between(0, len(columns)):
        new_starts[columns[p] + 2] += 1
    for column in range(2, len(new_starts)):
        new_starts[column] += new_starts[column - 1]
    for row in range(len(starts) - 1):
        for p in between(starts[row], starts[row + 1]):
            at = new_starts[columns[p] + 1]
            new_starts[columns[p] + 1] = at + 1
            new_columns[at], new_values[at] = row, values[p]


@kernel
def copy_runs(source: Array, sources: Array, lengths: Array, target: Array, targets: Array) -> None:
    for run in range(len(lengths)):
        start, to = np.uint64(sources[run]), np.uint64(targets[run])
        for i in between(0, lengths[run]):
            target[to + i] = source[start + i]


@kernel
def sum_powers(starts: Array, values: Array, squared: bool, out: Array) -> None:
    for row in range(len(out)):
        total = np.float32(0)
        for p in between(starts[row], starts[row + 1]):
            total += values[p] * (values[p] if squared else np.float32(1))
        out[row] = total


@kernel
def scale(starts: Array, values: Array, factors: Array, out: Array) -> None:
    for row in range(len(factors)):
        for p in between(starts[row], starts[row + 1]):
            out[p] = values[p] * factors[row]


@kernel
def count_columns(columns: Array, counts: Array) -> None:
    for p in between(0, len(columns)):
        counts[columns[p]] += 1
