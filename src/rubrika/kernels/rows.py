"""The sparse matrix that the pipeline passes around."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from rubrika.kernels import _rows
from rubrika.kernels.arrays import Array
from rubrika.kernels.spilling import Growing, spilled

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_NO_GROUPS = np.empty(0, np.int32)


def starts_of(lengths: Array | Sequence[int]) -> Array:
    """Return where each run starts when runs of these lengths are laid end to end, and where they end."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
    return starts


def take_runs(starts: Array, rows: Array | slice, *arrays: Array) -> tuple[Array, ...]:
    """Pick runs out of arrays of four-byte items. Return the new starts, then the new arrays."""
    if isinstance(rows, slice):
        first, last, _ = rows.indices(len(starts) - 1)
        return starts[first : last + 1] - starts[first], *(a[starts[first] : starts[last]] for a in arrays)
    sources = starts[:-1][rows]
    lengths = starts[1:][rows] - sources
    new_starts = starts_of(lengths)
    taken = [np.empty(new_starts[-1], array.dtype) for array in arrays]
    for array, target in zip(arrays, taken, strict=True):
        _rows.copy_runs(array.view(np.uint32), sources, lengths, target.view(np.uint32), new_starts)
    return new_starts, *taken


@dataclass(frozen=True, eq=False)
class Rows:
    """Compressed sparse rows whose arrays always have the same types, so each kernel compiles once.

    A row's columns are distinct but in no particular order. `scipy()` gives the rest of linear algebra.
    """

    starts: Array  # int64
    columns: Array  # uint32
    values: Array  # float32
    width: int

    @classmethod
    def of(cls, starts: Any, columns: Any, values: Any, width: int) -> "Rows":
        """Make rows from arrays of any types; `values` of None stands for ones."""
        values = np.ones(len(columns), np.float32) if values is None else values
        typed = zip((starts, columns, values), (np.int64, np.uint32, np.float32), strict=True)
        starts, columns, values = (np.ascontiguousarray(array, kind) for array, kind in typed)
        return cls(starts, columns, values, int(width))

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[int]], width: int) -> "Rows":
        """Make rows of ones."""
        columns = np.fromiter(chain.from_iterable(lists), np.uint32)
        return cls.of(starts_of([len(row) for row in lists]), columns, None, width)

    @classmethod
    def from_scipy(cls, matrix: Any) -> "Rows":
        matrix = matrix.tocsr()
        return cls.of(matrix.indptr, matrix.indices, matrix.data, matrix.shape[1])

    @classmethod
    def from_cells(cls, columns: Array, values: Array, width: int) -> "Rows":
        """Make rows of the non-zero cells of two (n, k) arrays, such as a shortlist and its scores."""
        kept = values != 0
        return cls.of(starts_of(kept.sum(1)), columns[kept], values[kept], width)

    @classmethod
    def stack(cls, blocks: Iterable["Rows"]) -> "Rows":
        """Put at least one block of rows under another."""
        lengths: list[Array] = []
        columns, values = Growing(np.uint32), Growing(np.float32)
        for block in blocks:
            if not lengths:
                width = block.width
            lengths.append(block.lengths)
            columns.append(block.columns)
            values.append(block.values)
        return cls(starts_of(np.concatenate(lengths)), columns.whole(), values.whole(), width)

    @classmethod
    def join(cls, parts: Sequence["Rows"]) -> "Rows":
        """Put matrices side by side."""
        if len(parts) == 1:
            return parts[0]
        starts = sum((part.starts for part in parts[1:]), parts[0].starts)
        columns, values = spilled.empty(starts[-1], np.uint32), spilled.empty(starts[-1], np.float32)
        targets, width = starts[:-1].copy(), 0
        for part in parts:
            lengths = part.lengths
            _rows.copy_runs(part.columns + np.uint32(width), part.starts, lengths, columns, targets)
            _rows.copy_runs(
                part.values.view(np.uint32), part.starts, lengths, values.view(np.uint32), targets
            )
            targets += lengths
            width += part.width
        return cls(starts, columns, values, width)

    @classmethod
    def signed(cls, positives: "Rows", negatives: "Rows") -> "Rows":
        """Merge two matrices of one shape: each row has the first's cells as +1, then the other's as -1."""
        both = cls.join([positives, negatives])
        is_negative = both.columns >= positives.width
        np.subtract(both.columns, np.uint32(positives.width), out=both.columns, where=is_negative)
        both.values.fill(1)
        np.negative(both.values, out=both.values, where=is_negative)
        return both.resized(len(both), positives.width)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def arrays(self) -> tuple[Array, Array, Array]:
        """What a kernel takes."""
        return self.starts, self.columns, self.values

    @property
    def lengths(self) -> Array:
        return self.starts[1:] - self.starts[:-1]

    def row(self, row: int) -> tuple[Array, Array]:
        """Return one row's columns and values."""
        cells = slice(self.starts[row], self.starts[row + 1])
        return self.columns[cells], self.values[cells]

    def row_of_each_cell(self) -> Array:
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def scipy(self) -> "csr_array":
        """Return a copy with sorted columns."""
        from scipy.sparse import csr_array

        index = np.int32 if max(len(self.columns), self.width) < 2**31 else np.int64
        parts = self.values.copy(), self.columns.astype(index), self.starts.astype(index)
        matrix = csr_array(parts, shape=(len(self), self.width))
        matrix.sort_indices()
        return matrix

    def take(self, rows: Array | slice) -> "Rows":
        starts, columns, values = take_runs(self.starts, rows, self.columns, self.values)
        return Rows(starts, columns, values, self.width)

    def with_values(self, values: Array) -> "Rows":
        return Rows(self.starts, self.columns, values.astype(np.float32, copy=False), self.width)

    def where(self, kept: Array) -> "Rows":
        """Keep the cells that the mask marks."""
        cells = kept.nonzero()[0]
        return Rows(cells.searchsorted(self.starts), self.columns[cells], self.values[cells], self.width)

    def resized(self, rows: int, width: int) -> "Rows":
        """Add empty rows and columns."""
        starts = self.starts if rows == len(self) else np.pad(self.starts, (0, rows - len(self)), mode="edge")
        return Rows(starts, self.columns, self.values, width)

    def transposed(self) -> "Rows":
        """Swap rows and columns. The new rows' columns are sorted."""
        cells = spilled.empty(len(self.columns), np.uint32), spilled.empty(len(self.columns), np.float32)
        out = np.zeros(self.width + 2, np.int64), *cells
        _rows.transpose(*self.arrays, out)
        return Rows(out[0][:-1], out[1], out[2], len(self))

    def sorted(self) -> "Rows":
        """Put each row's columns in order."""
        falls = np.flatnonzero(self.columns[1:] < self.columns[:-1]) + 1
        if len(falls) < len(self) and np.isin(falls, self.starts).all():
            return self
        order = np.argsort(self.row_of_each_cell() * np.int64(self.width) + self.columns)
        return Rows(self.starts, self.columns[order], self.values[order], self.width)

    def sums(self, *, squared: bool = False) -> Array:
        sums = np.empty(len(self), np.float32)
        _rows.sum_powers(self.starts, self.values, squared, sums)
        return sums

    def column_counts(self) -> Array:
        counts = np.zeros(self.width, np.int64)
        _rows.count_columns(self.columns, counts)  # bincount would first copy the columns to twice their size
        return counts

    def scaled(self, factors: Array) -> "Rows":
        """Multiply each row by its factor."""
        values = np.empty_like(self.values)
        _rows.scale(self.starts, self.values, factors.astype(np.float32, copy=False), values)
        return self.with_values(values)

    def normalised(self, norm: str = "l2") -> "Rows":
        """Give each row unit length ("l2") or unit sum ("l1")."""
        sizes = np.sqrt(self.sums(squared=True)) if norm == "l2" else self.sums()
        return self.scaled(1 / np.maximum(sizes, np.float32(1e-20)))

    def largest(self, k: int) -> "Rows":
        """Keep the k cells of largest magnitude in each row, in their order."""
        lengths = self.lengths
        longest = int(lengths.max(initial=0))
        if longest <= k:
            return self
        size = int(np.minimum(lengths, k).sum())
        out = (
            np.zeros(len(self.starts), np.int64),
            spilled.empty(size + 1, np.uint32),
            spilled.empty(size + 1, np.float32),
        )
        _rows.keep_largest(*self.arrays, k, np.empty(longest, np.uint64), out)
        return Rows(out[0], out[1][:size], out[2][:size], self.width)

    def top_product(self, right: "Rows", k: int, apart: tuple[Array, Array] | None = None) -> "Rows":
        """Return the k largest cells in each row of `self @ right`, for matrices of positive values.

        `apart` gives a group (int32) for each of these rows and each of `right`'s columns; a cell whose
        two groups are equal is left out.
        """
        k = max(min(k, right.width), 1)
        sums = np.zeros(right.width, np.float32)
        work = sums, sums.view(np.uint32), np.empty(right.width + 1, np.uint32), np.empty(3 * k, np.uint64)
        out = (
            np.zeros(len(self.starts), np.int64),
            np.empty(len(self) * k, np.uint32),
            np.empty(len(self) * k, np.uint32),
        )
        _rows.top_product(self.arrays, right.arrays, k, *(apart or (_NO_GROUPS, _NO_GROUPS)), work, out)
        size = out[0][-1]
        return Rows(out[0], out[1][:size], out[2][:size].view(np.float32), right.width)

    def product_at(self, right: "Rows", wanted: Array) -> Array:
        """Return the cells of `self @ right` at the (n, k) int32 columns `wanted`."""
        out = np.empty(wanted.shape, np.float32)
        _rows.product_at(self.arrays, right.arrays, wanted, np.zeros(right.width, np.float32), out)
        return out

    def locate(self, wanted: Array) -> Array:
        """Return the index into `values` of each of the (n, k) int32 columns `wanted`, or -1."""
        asked = np.arange(len(wanted) + 1) * wanted.shape[1]
        return self.locate_cells(asked, wanted.ravel().view(np.uint32)).reshape(wanted.shape)

    def locate_cells(self, starts: Array, columns: Array) -> Array:
        """As `locate`, for any number of uint32 columns in each row."""
        out = np.empty(len(columns), np.int64)
        _rows.locate(self.starts, self.columns, starts, columns, np.zeros(self.width, np.int64), out)
        return out

    def at(self, wanted: Array) -> Array:
        """Return the values at the (n, k) int32 columns `wanted`."""
        return np.append(self.values, np.float32(0))[self.locate(wanted)]

    def at_cells(self, starts: Array, columns: Array) -> Array:
        return np.append(self.values, np.float32(0))[self.locate_cells(starts, columns)]

    def rounded(self) -> "Rows":
        """Round the values to half precision, which a model file stores in two bytes."""
        values = spilled.empty(len(self.values), np.float32)
        values[:] = self.values.astype(np.float16)
        return self.with_values(values)
