"""The one Apriori: frequent itemsets of a collection, or of each of its classes."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rubrika.errors import RecipeError
from rubrika.executor import Executor, spans
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex, hash_ids
from rubrika.kernels.rows import Rows, starts_of
from rubrika.mining import _transactions
from rubrika.mining.transactions import Transactions, set_keys, spans_of_cost, stack_sets

LIMIT = 2_000_000
"""How many itemsets, or rules, a search may find unless it is told otherwise."""

_CANDIDATES_AT_ONCE = 200_000
_CLASSES_AT_ONCE = 8
_SUPPORTS = [round(step * 10.0**power, 9) for power in range(-6, 0) for step in (1, 1.5, 2, 3, 4, 5, 7)] + [1]


class TooManyError(RecipeError):
    """A search was stopped because its result had outgrown the limit."""

    def __init__(self, message: str, support: float | None = None) -> None:
        super().__init__(message)
        self.support = support
        """A higher support that is known to work, if one was found."""


class Frequent(NamedTuple):
    sets: Array
    """An (m, k) int32 array with a set in each row, padded with -1. Smaller sets come first."""
    counts: Array
    """How many documents hold each."""


@dataclass(frozen=True, eq=False)
class Search:
    """What an itemset must meet besides its support. Each test that a set fails, its supersets fail too."""

    max_size: int = 0
    """0 for any size."""
    min_all_confidence: float = 0.0
    min_bond: float = 0.0
    least_together: int = 1
    """How many documents must hold a set of several items, however low the support."""
    apart: Array = field(default_factory=lambda: np.empty((0, 2), np.int32))
    """Pairs of items that no set may hold both of, such as a term and its ancestor."""
    limit: int = LIMIT

    def check(self, found: int, what: str = "itemsets") -> None:
        if found > self.limit:
            raise TooManyError(f"more than {self.limit:,} {what}")


def least_documents(support: float | Array, documents: int | Array) -> Array:
    """Return how many documents make up a support; never 0."""
    return np.maximum(np.ceil(np.multiply(support, documents) * (1 - 1e-12)), 1).astype(np.int64)


def apriori(
    transactions: Transactions,
    least: int | Array,
    search: Search | None = None,
    executor: Executor | None = None,
) -> Frequent:
    """Find the sets that at least `least` documents hold, one size after another.

    `least` may be given for each item; a set must then reach the largest of its items'. The search
    raises `TooManyError` as soon as it passes its limit.
    """
    search, executor = search or Search(), executor or Executor(1)
    frequencies = transactions.frequencies
    items = np.flatnonzero(frequencies >= least).astype(np.int32)
    search.check(len(items))
    if search.max_size == 1:
        return Frequent(items[:, None], frequencies[items])
    # With the rare items first, few sets share a prefix, and so few candidates are made.
    items = items[np.argsort(frequencies[items], kind="stable")]
    floors = np.maximum(np.broadcast_to(least, len(frequencies))[items], search.least_together)
    miner = _Miner(transactions.only(items), items, frequencies[items], floors.astype(np.int64), search)
    levels = [Frequent(np.arange(len(items), dtype=np.int32)[:, None], frequencies[items])]
    found = len(items)
    while len(levels[-1].sets) > 1 and len(levels) != search.max_size:
        parts = []
        for part in miner.grow(levels[-1].sets, executor):
            found += len(part.sets)
            search.check(found)
            parts.append(part)
        levels.append(_joined(parts))
    sets, counts = _joined(levels)
    return Frequent(np.append(items, np.int32(-1))[sets], counts)


def apriori_by_class(
    transactions: Transactions,
    members: Rows,
    least: Array,
    search: Search | None = None,
    executor: Executor | None = None,
) -> tuple[Frequent, Array]:
    """Mine each class's documents apart. Return the sets with their counts there, and each one's class.

    `members` is classes by documents, and `least` has a count for each class. The limit is on the total.
    """
    search, parts, found = search or Search(), [], 0
    blocks = spans(len(members), _CLASSES_AT_ONCE)
    shared = transactions, members, least, search
    for block in (executor or Executor(1)).map(_mine_classes, blocks, *shared, stage="Mining each rubric"):
        found += sum(len(part.sets) for part in block)
        search.check(found)
        parts += block
    return _joined(parts), np.repeat(np.arange(len(parts), dtype=np.int32), [len(p.sets) for p in parts])


def workable_support(attempt: Callable[[float], object], refused: float) -> float | None:
    """Return the lowest round support above `refused` at which `attempt` raises no `TooManyError`."""
    ladder = [support for support in _SUPPORTS if support > refused]
    low, high = 0, len(ladder)
    while low < high:
        # High supports are quick to try and low ones are slow to fail, so lean towards the high.
        middle = low + math.floor((high - low) * 0.6)
        try:
            attempt(ladder[middle])
            high = middle
        except TooManyError:
            low = middle + 1
    return ladder[low] if low < len(ladder) else None


def _joined(parts: Iterable[Frequent]) -> Frequent:
    parts = list(parts)
    counts = np.concatenate([np.empty(0, np.int64), *(part.counts for part in parts)])
    return Frequent(stack_sets([part.sets for part in parts]), counts)


def _mine_classes(
    transactions: Transactions, members: Rows, least: Array, search: Search, classes: slice
) -> list[Frequent]:
    parts, found = [], 0
    for number in range(classes.start, classes.stop):
        parts.append(apriori(transactions.take(members.row(number)[0]), least[number], search))
        found += len(parts[-1].sets)
        search.check(found)
    return parts


@dataclass(frozen=True, eq=False)
class _Miner:
    """Grows sets of the frequent items, which are numbered from the rarest. Sets are in dictionary order."""

    transactions: Transactions
    items: Array
    frequencies: Array
    least: Array
    search: Search

    def grow(self, sets: Array, executor: Executor) -> Iterator[Frequent]:
        stage = f"Mining sets of {sets.shape[1] + 1}" if len(self.transactions) * len(sets) > 1e7 else None
        if sets.shape[1] == 1:
            postings = self.transactions.distinct.transposed()
            rows = postings.transposed()
            reach = np.add.reduceat(rows.lengths[postings.columns], postings.starts[:-1])
            partners = np.minimum(reach // self.least, len(sets) - 1 - sets[:, 0])
            blocks = list(spans_of_cost(partners, _CANDIDATES_AT_ONCE))
            return executor.map(_Miner._pairs, blocks, self, rows, postings, partners, stage=stage)
        firsts = np.flatnonzero(np.append(True, (sets[1:, :-1] != sets[:-1, :-1]).any(1)))
        ends = np.append(firsts[1:], len(sets))
        partners = np.repeat(ends, ends - firsts) - 1 - np.arange(len(sets))
        blocks = list(spans_of_cost(partners, _CANDIDATES_AT_ONCE))
        return executor.map(
            _Miner._extend, blocks, self, sets, KeyIndex(set_keys(sets)), partners, stage=stage
        )

    def _pairs(self, rows: Rows, postings: Rows, partners: Array, block: slice) -> Frequent:
        """Pairs are counted from the documents, since most pairs of frequent items never meet."""
        out = np.empty((partners[block].sum(), 3), np.int32)
        arrays = rows.arrays[:2], postings.arrays[:2]
        out = out[: _transactions.count_pairs(*arrays, block.start, block.stop, self.least, out)]
        out = out[np.argsort(out[:, 0] * np.int64(len(self.items)) + out[:, 1])]
        if len(self.search.apart):
            out = out[~np.isin(set_keys(self.items[out[:, :2]]), set_keys(self.search.apart))]
        sets = out[:, :2]
        windowed = self.transactions.window.words
        return self._kept(sets, self.transactions.count(sets) if windowed else out[:, 2].astype(np.int64))

    def _extend(self, sets: Array, index: KeyIndex, partners: Array, block: slice) -> Frequent:
        """Join sets that differ in the last item alone, drop those with a rare subset, and count the rest."""
        repeats, own = partners[block], np.arange(block.start, block.stop)
        lefts = np.repeat(own, repeats)
        lasts = sets[np.arange(len(lefts)) + np.repeat(own + 1 - starts_of(repeats)[:-1], repeats), -1]
        hashes = hash_ids(np.arange(len(self.items)))
        keys = np.repeat(set_keys(sets[block]), repeats) + hashes[lasts]
        for dropped in range(sets.shape[1] - 1):
            kept = np.flatnonzero(index.find(keys - hashes[sets[lefts, dropped]]) >= 0)
            lefts, lasts, keys = lefts[kept], lasts[kept], keys[kept]
        candidates = np.column_stack([sets.take(lefts, 0), lasts])
        return self._kept(candidates, self.transactions.count(candidates))

    def _kept(self, sets: Array, counts: Array) -> Frequent:
        kept = counts >= self.least.min()
        sets, counts = sets[kept], counts[kept]
        kept = counts >= self.least[sets].max(1) if np.ptp(self.least) else np.ones(len(sets), bool)
        if self.search.min_all_confidence:
            kept &= counts / self.frequencies[sets[:, -1]] >= self.search.min_all_confidence
        if self.search.min_bond:
            kept &= counts / self.transactions.count_any(sets) >= self.search.min_bond
        return Frequent(sets[kept], counts[kept])
