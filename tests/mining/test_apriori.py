"""Apriori and the rule measures against mlxtend, and against counting by hand."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mlxtend import frequent_patterns

from rubrika import Executor
from rubrika.kernels.rows import Rows, starts_of
from rubrika.mining import apriori as module
from rubrika.mining.apriori import (
    Search,
    TooManyError,
    apriori,
    apriori_by_class,
    least_documents,
    workable_support,
)
from rubrika.mining.association import all_confidence, bond, first_to_cover, negative_rules, positive_rules
from rubrika.mining.transactions import Transactions, Window, sizes_of

WIDTH = 6
sequences = st.lists(st.lists(st.integers(0, WIDTH - 1), max_size=14), max_size=12)
SUBSETS = [frozenset(one) for size in range(1, WIDTH + 1) for one in combinations(range(WIDTH), size)]


def transactions_of(documents, window=None, width=WIDTH):
    items = np.array([item for document in documents for item in document], np.int32)
    places = np.array([place for document in documents for place in range(len(document))], np.int32)
    return Transactions(starts_of([len(one) for one in documents]), items, places, width, window or Window())


def random_table(documents=400, width=14):
    rng = np.random.default_rng(0)
    kinds = rng.random((4, width)) ** 2
    table = rng.random((documents, width)) < kinds[rng.integers(4, size=documents)]
    return table, transactions_of([np.flatnonzero(row) for row in table], width=width)


def as_sets(sets):
    return [frozenset(row) - {-1} for row in sets.tolist()]


def as_dict(frequent):
    found = dict(zip(as_sets(frequent.sets), frequent.counts.tolist(), strict=True))
    assert len(found) == len(frequent.sets)
    return found


def holds(document, items, window):
    if len(items) == 1 or not window.words:
        return items <= set(document)
    matches = fresh = 0
    for end in range(len(document)):
        if items <= set(document[max(fresh, end + 1 - window.words) : end + 1]):
            matches, fresh = matches + 1, end + 1
    return matches >= window.occurrences


def by_hand(documents, least, window=None):
    counts = {one: sum(holds(document, one, window or Window()) for document in documents) for one in SUBSETS}
    return {items: count for items, count in counts.items() if count >= least}


@given(sequences, st.integers(1, 3), st.integers(0, 6), st.integers(1, 3))
def test_finds_what_counting_every_subset_finds(documents, least, words, occurrences):
    window = Window(words, occurrences)
    transactions = transactions_of(documents, window)
    frequent = apriori(transactions, least)
    assert as_dict(frequent) == by_hand(documents, least, window)
    holders = transactions.holders(frequent.sets)
    for row, items in enumerate(as_sets(frequent.sets)):
        expected = [number for number, document in enumerate(documents) if holds(document, items, window)]
        assert holders.row(row)[0].tolist() == expected


def test_a_window_as_wide_as_the_set_means_side_by_side_in_any_order():
    documents = [[0, 1], [1, 0], [0, 2, 1], [0, 2, 2, 2, 0, 1]]
    assert transactions_of(documents, Window(2)).holders(np.array([[0, 1]])).columns.tolist() == [0, 1, 3]


@pytest.mark.parametrize("window", [Window(), Window(4), Window(5, 2)])
def test_counts_more_documents_than_one_bit_table_holds(window):
    kinds = np.random.default_rng(0).integers(WIDTH, size=(23, 12)).tolist()
    expected = {items: count * 800 for items, count in by_hand(kinds, 2, window).items()}
    transactions = transactions_of(kinds * 800, window)
    frequent = apriori(transactions, 1600)
    assert as_dict(frequent) == expected
    assert (transactions.holders(frequent.sets).lengths == frequent.counts).all()
    unions = [800 * sum(bool(items & set(kind)) for kind in kinds) for items in as_sets(frequent.sets)]
    assert transactions.count_any(frequent.sets).tolist() == unions


@pytest.mark.parametrize(("support", "max_size"), [(0.02, 0), (0.1, 0), (0.03, 3)])
def test_itemsets_and_rules_equal_mlxtends(support, max_size, monkeypatch):
    monkeypatch.setattr(module, "_CANDIDATES_AT_ONCE", 50)
    table, transactions = random_table()
    theirs = frequent_patterns.apriori(pd.DataFrame(table), support, max_len=max_size or None)
    frequent = apriori(transactions, least_documents(support, len(table)), Search(max_size), Executor(2))
    counts = (theirs.support * len(table)).round()
    assert as_dict(frequent) == dict(zip(theirs.itemsets, counts, strict=True))

    # No confidence here is exactly this, where mlxtend's rounding would decide.
    rules = positive_rules(frequent, len(table), 0.5501)
    sides = as_sets(frequent.sets[rules.antecedents]), as_sets(frequent.sets[rules.consequents])
    ours = {sides: row for row, sides in enumerate(zip(*sides, strict=True))}
    expected = frequent_patterns.association_rules(theirs, min_threshold=0.5501)
    assert len(rules) == len(expected) > 20
    rows = [ours[sides] for sides in zip(expected.antecedents, expected.consequents, strict=True)]
    np.testing.assert_allclose(rules.counts[rows] / len(table), expected.support)
    for measure in ("confidence", "lift", "leverage"):
        np.testing.assert_allclose(getattr(rules, measure)[rows], expected[measure], atol=1e-12)


def test_bond_and_all_confidence_prune_as_a_filter_would():
    table, transactions = random_table()
    sets, counts = apriori(transactions, 8)
    columns = [table[:, sorted(items)] for items in as_sets(sets)]
    bonds = np.array([part.all(1).sum() / part.any(1).sum() for part in columns])
    confidences = np.array([part.all(1).sum() / part.sum(0).max() for part in columns])
    np.testing.assert_allclose(bond(transactions, sets, counts), bonds)
    np.testing.assert_allclose(all_confidence(transactions, sets, counts), confidences)
    for search, kept in (
        (Search(min_bond=0.1), bonds >= 0.1),
        (Search(min_all_confidence=0.2), confidences >= 0.2),
    ):
        assert sizes_of(sets[kept]).max() > 2
        assert as_dict(apriori(transactions, 8, search)).keys() == set(as_sets(sets[kept]))


@given(sequences, st.lists(st.integers(1, 4), min_size=WIDTH, max_size=WIDTH))
def test_items_have_their_own_supports_and_may_be_kept_apart(documents, least):
    found = apriori(transactions_of(documents), np.array(least), Search(apart=np.array([[3, 1]])))
    assert as_dict(found) == {
        items: count
        for items, count in by_hand(documents, 1).items()
        if count >= max(least[item] for item in items) and not {1, 3} <= items
    }


@given(sequences)
def test_mines_each_class_apart(documents):
    classes = [range(0, len(documents), 2), [], range(len(documents) // 2)]
    members = Rows.from_lists(classes, len(documents))
    frequent, owners = apriori_by_class(transactions_of(documents), members, np.array([1, 1, 2]))
    for number, least in enumerate([1, 1, 2]):
        own = frequent._make(part[owners == number] for part in frequent)
        assert as_dict(own) == by_hand([documents[row] for row in classes[number]], least)


def test_negative_rules_follow_their_definition():
    table, transactions = random_table()
    frequent = apriori(transactions, 30, Search(2))
    sets, singles = as_sets(frequent.sets), np.flatnonzero(sizes_of(frequent.sets) == 1)
    rules = negative_rules(transactions, frequent, (np.arange(len(sets)), singles), 30, 0.8)
    expected = {}
    for left, right in product(range(len(sets)), singles):
        a, b = table[:, sorted(sets[left])].all(1), table[:, sorted(sets[right])].all(1)
        without, lift = (a & ~b).sum(), (a & b).mean() / a.mean() / b.mean()
        if not sets[left] & sets[right] and without >= 30 and without / a.sum() >= 0.8 and lift < 1:
            expected[left, right] = pytest.approx((without, without / a.sum(), lift))
    sides = zip(rules.antecedents, rules.consequents, strict=True)
    assert (
        dict(zip(sides, zip(rules.counts, rules.confidence, rules.lift, strict=True), strict=True))
        == expected
    )
    assert len(expected) > 20


def test_a_rule_that_is_first_for_no_document_is_dropped():
    transactions, sets = transactions_of([[0, 1], [0], [2], []]), np.array([[0, -1], [0, 1], [2, -1]])
    assert first_to_cover(transactions, sets, transactions.count(sets)).tolist() == [0, 2]


def test_an_explosion_is_refused_and_the_lowest_round_support_that_works_is_found():
    transactions = transactions_of([range(60)] * 3 + [range(5)] * 97, width=60)

    def attempt(support):
        return apriori(transactions, least_documents(support, 100), Search(limit=10_000))

    with pytest.raises(TooManyError, match="more than 10,000 itemsets"):
        attempt(0.01)
    assert workable_support(attempt, 0.01) == 0.04
    assert len(attempt(0.04).sets) == 31


def test_a_support_is_not_raised_by_rounding():
    assert least_documents(np.array([0.07, 0.071, 1e-9]), 100).tolist() == [7, 8, 1]
