"""Documents as sets of items, and counting the documents that hold a set.

A table of sets is an (m, k) int32 array with a set in each row, padded with -1.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import hash_ids
from rubrika.kernels.rows import Rows, starts_of, take_runs
from rubrika.mining import _transactions
from rubrika.text.analysed import Analysed
from rubrika.text.features import count_items

NOWHERE = -1
"""The place of an item that belongs to the whole document, such as a rubric. No window binds it."""


class Window(NamedTuple):
    """A set of several terms counts only where `occurrences` separate runs of `words` words each hold it."""

    words: int = 0
    """0 for no window."""
    occurrences: int = 1


@dataclass(frozen=True, eq=False)
class Transactions:
    starts: Array
    items: Array
    """Each document's items, as int32 below `width`. They may repeat."""
    places: Array
    """Where each stands in its document, as int32. One item's places ascend."""
    width: int
    window: Window

    @classmethod
    def of_terms(cls, documents: Analysed, window: Window | None = None) -> "Transactions":
        """The items are the terms of the training documents. Other words still take up their places."""
        width = len(documents.analyser.frequencies().counts)
        if window is None or not window.words:
            counts = documents.counts()
            return cls.of_rows(replace(counts.where(counts.columns < width), width=width))
        places = np.arange(len(documents.terms)) - np.repeat(documents.starts[:-1], documents.lengths)
        whole = cls(documents.starts, documents.terms, places.astype(np.int32), width, window)
        return whole.where(documents.terms < width)

    @classmethod
    def of_rows(cls, rows: Rows) -> "Transactions":
        """The items are the columns of documents by items."""
        places = np.full(len(rows.columns), NOWHERE, np.int32)
        return cls(rows.starts, rows.columns.view(np.int32), places, rows.width, Window())

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: Array | slice) -> "Transactions":
        starts, items, places = take_runs(self.starts, rows, self.items, self.places)
        return Transactions(starts, items, places, self.width, self.window)

    def where(self, kept: Array) -> "Transactions":
        """Keep the occurrences that the mask marks."""
        cells = np.flatnonzero(kept)
        starts = np.searchsorted(cells, self.starts)
        return Transactions(starts, self.items[cells], self.places[cells], self.width, self.window)

    def only(self, items: Array) -> "Transactions":
        """Keep these items, and number them in this order."""
        numbers = np.zeros(self.width, np.int32)
        numbers[items] = np.arange(1, len(items) + 1)
        renamed = numbers[self.items] - np.int32(1)
        return replace(self, items=renamed, width=len(items)).where(renamed >= 0)

    def extended(self, documents: Array, items: Array, places: Array, width: int) -> "Transactions":
        """Add occurrences of new items, numbered from `self.width` up to `width`."""
        order = np.lexsort((places, documents))
        ends = self.starts[1:][documents[order]]
        starts = self.starts + starts_of(np.bincount(documents, minlength=len(self)))
        items, places = np.insert(self.items, ends, items[order]), np.insert(self.places, ends, places[order])
        return Transactions(starts, items, places, width, self.window)

    @cached_property
    def distinct(self) -> Rows:
        """Documents by items."""
        return replace(count_items(self.starts[:-1], self.starts[1:], self.items), width=self.width)

    @cached_property
    def frequencies(self) -> Array:
        """How many documents hold each item."""
        return self.distinct.column_counts()

    @cached_property
    def _postings(self) -> tuple[Array, Array, Array]:
        cells = Rows(self.starts, self.items.view(np.uint32), self.places.view(np.float32), self.width)
        starts, documents, places = cells.transposed().arrays
        return starts, documents, places.view(np.int32)

    def count(self, sets: Array) -> Array:
        """Return how many documents hold each set, within the window if there is one."""
        return self._run(sets, False, np.zeros(len(sets), np.int64))

    def count_any(self, sets: Array) -> Array:
        """Return how many documents hold at least one item of each set."""
        return self._run(sets, True, np.zeros(len(sets), np.int64))

    def holders(self, sets: Array, counts: Array | None = None) -> Rows:
        """Return sets by the documents that hold them. `counts` spares counting them again."""
        starts = starts_of(self.count(sets) if counts is None else counts)
        documents = np.empty(starts[-1], np.uint32)
        if len(documents):
            self._run(sets, False, starts[:-1].copy(), documents)
        return Rows.of(starts, documents, None, len(self))

    def _run(self, sets: Array, any_item: bool, counts: Array, found: Array | None = None) -> Array:
        mode = any_item, 0 if any_item else self.window.words, self.window.occurrences
        out = counts, np.empty(0, np.uint32) if found is None else found
        _transactions.count(self._postings, len(self), np.ascontiguousarray(sets, np.int32), mode, out)
        return counts


def stack_sets(tables: Sequence[Array]) -> Array:
    """Put tables of sets under each other, padding the narrower ones."""
    starts = starts_of([len(table) for table in tables])
    width = max((table.shape[1] for table in tables if len(table)), default=1)
    sets = np.full((starts[-1], width), -1, np.int32)
    for start, table in zip(starts, tables, strict=False):
        if len(table):
            sets[start : start + len(table), : table.shape[1]] = table
    return sets


def sizes_of(sets: Array) -> Array:
    return (sets >= 0).sum(1)


def set_keys(sets: Array) -> Array:
    keys = np.zeros(len(sets), np.uint64)
    for column in sets.T:
        keys += hash_ids(column)
    return keys


def spans_of_cost(costs: Array, budget: int) -> Iterator[slice]:
    """Cut rows into consecutive blocks that each cost the budget, or less, plus one row."""
    blocks = starts_of(costs)[:-1] // budget
    bounds = [*np.flatnonzero(np.diff(blocks, prepend=-1)).tolist(), len(costs)]
    return (slice(start, stop) for start, stop in pairwise(bounds))
