"""Clusters that each grow from one frequent itemset. The Itemsets paper names this as future work.

Apriori finds the sets of up to three terms that are prominent in many documents. The documents that hold
a set have a centre. Sets are chosen one at a time for how much closer they bring the collection to some
centre. A document that holds the set of its nearest centre stays there; k-means places the others.
"""

import numpy as np

from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.mining.apriori import Frequent, Search, TooManyError, apriori
from rubrika.mining.centres import Centres, sample_rows
from rubrika.mining.kmeans import refine
from rubrika.mining.transactions import Transactions, sizes_of
from rubrika.progress import track

_PROMINENT_TERMS, _CENTRE_TERMS = 24, 200
_SUPPORT = 0.05
"""As a share of a cluster of the mean size."""
_SEARCH = Search(max_size=3, limit=200_000)
_DOCUMENTS, _DOCUMENTS_PER_CLUSTER = 4000, 3
_CANDIDATES, _CANDIDATES_PER_CLUSTER = 600, 2
_RECONSIDERED = 8
_SETS_PER_TERM, _TERMS_PER_CLUSTER = 4, 4


def itemset_clusters(vectors: Rows, count: int, seed: int, executor: Executor) -> tuple[Array, Array]:
    """Return each row's cluster, and each cluster's set of columns, padded with -1."""
    sample = vectors.take(sample_rows(len(vectors), max(_DOCUMENTS, _DOCUMENTS_PER_CLUSTER * count), seed))
    transactions = Transactions.of_rows(sample.largest(_PROMINENT_TERMS))
    found = _frequent(transactions, max(2, round(_SUPPORT * len(sample) / count)), count, executor)
    sets = _candidates(
        found, transactions.frequencies, count, max(_CANDIDATES, _CANDIDATES_PER_CLUSTER * count)
    )
    centres = transactions.holders(sets).top_product(sample, _CENTRE_TERMS).normalised()
    every = np.tile(np.arange(len(sample), dtype=np.int32), (len(sets), 1))
    cosines = centres.product_at(sample.transposed(), every)
    chosen = _reconsidered(cosines, _cover(cosines, count))
    table = Centres.sums(centres.take(chosen), np.arange(len(chosen), dtype=np.int32), len(chosen))
    labels, sets = table.nearest(vectors), sets[chosen]
    holders = Transactions.of_rows(vectors.largest(_PROMINENT_TERMS)).holders(sets)
    anchored = np.zeros(len(vectors), bool)
    anchored[holders.columns[labels[holders.columns] == holders.row_of_each_cell()]] = True
    return refine(vectors, labels, len(sets), "Clustering", np.flatnonzero(~anchored)), sets


def _frequent(transactions: Transactions, least: int, count: int, executor: Executor) -> Frequent:
    """The support is lowered until it leaves a term for each cluster, and raised if the sets explode."""
    frequencies = np.sort(transactions.frequencies)[::-1]
    least = max(1, min(least, int(frequencies[:count][-1])))
    while True:
        try:
            return apriori(transactions, least, _SEARCH, executor)
        except TooManyError:
            if 2 * least > frequencies[0]:
                return apriori(transactions, least, Search(max_size=1))
            least *= 2


def _candidates(found: Frequent, frequencies: Array, count: int, most: int) -> Array:
    """Prefer common sets whose terms belong together, and let no one term fill the list."""
    commonest = np.append(frequencies, 0)[found.sets].max(1)
    merits = found.counts * np.sqrt(found.counts / commonest) * sizes_of(found.sets)
    order = np.argsort(-merits, kind="stable")
    # A lone term says little about a cluster, so it serves only where larger sets are scarce.
    larger = order[sizes_of(found.sets[order]) > 1]
    if len(np.unique(found.sets[larger])) >= _TERMS_PER_CLUSTER * count:
        order = larger
    uses, kept = [0] * len(frequencies), []
    for place, padded in zip(order.tolist(), found.sets[order].tolist(), strict=True):
        terms = [term for term in padded if term >= 0]
        if len(terms) == 1 or all(uses[term] < _SETS_PER_TERM for term in terms):
            kept.append(place)
            for term in terms:
                uses[term] += 1
            if len(kept) == most:
                break
    return found.sets[kept]


def _cover(cosines: Array, count: int) -> Array:
    """Choose rows of candidates by documents greedily, for the total of each document's best cosine."""
    best, chosen = np.zeros(cosines.shape[1], np.float32), []
    gains = cosines.sum(1)
    for _ in track(range(count), "Choosing itemsets", count):
        # A gain only ever shrinks, so one that still leads when brought up to date is the largest.
        leader = -1
        while leader != (leader := int(gains.argmax())):
            gains[leader] = np.maximum(cosines[leader] - best, 0).sum()
        if gains[leader] > 0:
            chosen.append(leader)
            best = np.maximum(best, cosines[leader])
    return np.array(chosen)


def _reconsidered(cosines: Array, chosen: Array) -> Array:
    """The first choices are vague sets that suit every document a little, so make them again."""
    for place in range(min(_RECONSIDERED, len(chosen))):
        others = cosines[np.delete(chosen, place)].max(0, initial=0)
        chosen[place] = np.maximum(cosines - others, 0).sum(1).argmax()
    return chosen
