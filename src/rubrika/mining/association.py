"""Association rules and their measures."""

from dataclasses import dataclass

import numpy as np

from rubrika.executor import spans
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex, hash_ids
from rubrika.mining.apriori import Frequent, Search
from rubrika.mining.transactions import Transactions, set_keys, sizes_of, spans_of_cost, stack_sets

_SETS_AT_ONCE = 20_000
_CANDIDATES_AT_ONCE = 200_000
_MATCHES_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Associations:
    """Rules "if the antecedent, then the consequent", or "then not". Both are rows of a table of sets."""

    table: Frequent
    documents: int
    antecedents: Array
    consequents: Array
    together: Array
    """How many documents hold both sides."""
    negative: bool = False

    def __len__(self) -> int:
        return len(self.together)

    def take(self, rules: Array) -> "Associations":
        parts = self.antecedents[rules], self.consequents[rules], self.together[rules]
        return Associations(self.table, self.documents, *parts, self.negative)

    @property
    def counts(self) -> Array:
        """How many documents bear each rule out."""
        return self.table.counts[self.antecedents] - self.together if self.negative else self.together

    @property
    def confidence(self) -> Array:
        return self.counts / self.table.counts[self.antecedents]

    @property
    def lift(self) -> Array:
        """How much more often than by chance the two sides meet. It is below 1 for a negative rule."""
        counts = self.table.counts
        return self.together * self.documents / (counts[self.antecedents] * counts[self.consequents])

    @property
    def leverage(self) -> Array:
        """The share of documents in which the two sides meet, less the share that chance would give."""
        shares = self.table.counts / self.documents
        return self.together / self.documents - shares[self.antecedents] * shares[self.consequents]

    def wholes(self) -> Array:
        """Return the table of both sides' items."""
        return _united(self.table.sets[self.antecedents], self.table.sets[self.consequents])


def all_confidence(transactions: Transactions, sets: Array, counts: Array) -> Array:
    """A set's documents over those of its commonest item: the least confidence of any rule within it."""
    return counts / np.append(transactions.frequencies, 0)[sets].max(1)


def bond(transactions: Transactions, sets: Array, counts: Array) -> Array:
    """A set's documents over those that hold any of its items."""
    return counts / transactions.count_any(sets)


def positive_rules(
    frequent: Frequent,
    documents: int,
    min_confidence: float,
    min_lift: float = 0,
    search: Search | None = None,
) -> Associations:
    """Split every frequent set in every way that reaches the confidence and the lift.

    Moving an item to the consequent cannot raise the confidence, so only confident rules are grown.
    """
    search, (sets, counts) = search or Search(), frequent
    keys = set_keys(sets)
    index, parts, found = KeyIndex(keys), [], 0
    for block in spans(len(sets), _SETS_AT_ONCE):
        hashes, wholes = hash_ids(sets[block]), np.arange(block.start, block.stop)
        # Each entry is a set, the key of what is left of it, and the last of its places that was moved.
        growing = wholes, keys[block], np.full(len(wholes), -1)
        while len(growing[0]):
            grown = []
            for place in range(sets.shape[1]):
                chosen = (growing[2] < place) & (sets[growing[0], place] >= 0)
                whole = growing[0][chosen]
                rest = growing[1][chosen] - hashes[whole - block.start, place]
                left = index.find(rest)
                kept = (left >= 0) & (counts[whole] / counts[left] >= min_confidence)
                whole, rest = whole[kept], rest[kept]
                grown.append((whole, rest, np.full(len(whole), place)))
                parts.append((left[kept], index.find(keys[whole] - rest), counts[whole]))
                found += len(whole)
                search.check(found, "rules")
            wholes, rests, places = map(np.concatenate, zip(*grown, strict=True))
            growing = wholes, rests, places
    rules = _gathered(frequent, documents, parts, negative=False)
    return rules.take(rules.lift >= min_lift) if min_lift else rules


def negative_rules(
    transactions: Transactions,
    frequent: Frequent,
    sides: tuple[Array, Array],
    least: int,
    min_confidence: float,
    max_lift: float = 1,
    search: Search | None = None,
) -> Associations:
    """Find "if A, then not b" for frequent sets A and frequent items b that meet less often than by chance.

    `sides` are the rows of `frequent` that may stand as A and as b. At least `least` documents must
    hold A without b.
    """
    search, parts, found = search or Search(), [], 0
    (firsts, seconds), sets = sides, frequent.sets
    for block in spans(len(firsts), _CANDIDATES_AT_ONCE // max(len(seconds), 1) + 1):
        lefts, rights = np.repeat(firsts[block], len(seconds)), np.tile(seconds, len(firsts[block]))
        disjoint = (sets[lefts] != sets[rights, :1]).all(1)
        lefts, rights = lefts[disjoint], rights[disjoint]
        together = transactions.count(_united(sets[lefts], sets[rights, :1]))
        rules = Associations(frequent, len(transactions), lefts, rights, together, negative=True)
        lift = rules.lift
        kept = (
            (lift < 1) & (lift <= max_lift) & (rules.counts >= least) & (rules.confidence >= min_confidence)
        )
        parts.append((lefts[kept], rights[kept], together[kept]))
        found += len(parts[-1][0])
        search.check(found, "rules")
    return _gathered(frequent, len(transactions), parts, negative=True)


def class_rules(transactions: Transactions, within: Frequent, classes: Array) -> Associations:
    """Make "if the set, then its class" from the sets mined in each class. `classes` are items too."""
    items, numbers = np.unique(classes, return_inverse=True)
    sets = stack_sets([within.sets, items[:, None]])
    rows = np.arange(len(classes))
    table = Frequent(sets, transactions.count(sets))
    return Associations(table, len(transactions), rows, len(classes) + numbers, within.counts)


def first_holding(transactions: Transactions, sets: Array, counts: Array) -> Array:
    """Given sets and their counts, return the row of the first that each document holds, or `len(sets)`."""
    firsts = np.full(len(transactions), len(sets))
    for block in spans_of_cost(counts, _MATCHES_AT_ONCE):
        holders = transactions.holders(sets[block], counts[block])
        np.minimum.at(firsts, holders.columns, holders.row_of_each_cell() + np.int64(block.start))
    return firsts


def first_to_cover(transactions: Transactions, sets: Array, counts: Array) -> Array:
    """Given sets in order of merit, and their counts, return the rows that come first for some document."""
    firsts = first_holding(transactions, sets, counts)
    return np.unique(firsts[firsts < len(sets)])


def _gathered(table: Frequent, documents: int, parts: list, negative: bool) -> Associations:
    lefts, rights, together = map(np.concatenate, zip([np.empty(0, np.int64)] * 3, *parts, strict=True))
    return Associations(table, documents, lefts, rights, together, negative)


def _united(lefts: Array, rights: Array) -> Array:
    """Join disjoint sets row by row."""
    sizes, rows = sizes_of(lefts), np.arange(len(lefts))
    sets = np.pad(lefts, ((0, 0), (0, rights.shape[1])), constant_values=-1)
    for place in range(rights.shape[1]):
        sets[rows, sizes + place] = rights[:, place]
    return sets[:, : sizes_of(sets).max(initial=1)]
