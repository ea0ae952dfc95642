"""Searching prepared items for itemsets and rules, within the limit, and ranking what is found."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.mining import association
from rubrika.mining.apriori import (
    Frequent,
    Search,
    TooManyError,
    apriori,
    apriori_by_class,
    least_documents,
    workable_support,
)
from rubrika.mining.association import Associations
from rubrika.mining.transactions import sizes_of, stack_sets
from rubrika.progress import track, watching
from rubrika.studies.rules.items import Items
from rubrika.studies.rules.options import MiningOptions

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Miner:
    options: MiningOptions
    items: Items
    conditions: Items
    """The items that may stand on the left. They are the first of `items`."""
    executor: Executor
    notes: list[str]

    def within_limit(self, mine: Callable[[float], T]) -> T:
        """Mine at the support asked for. Only the default one may be raised unasked."""
        support = self.options.support
        try:
            found = mine(support)
        except TooManyError as error:
            refusal = f"A support of {support:g} would give {error}."
            for _ in track([0], "Looking for a support that works"):
                with watching(None):
                    workable = workable_support(mine, support)
            if workable is None:
                raise TooManyError(
                    f"{refusal} No support helps. Lower the max-size, or give a window."
                ) from None
            if self.options.min_support:
                remedy = (
                    f"A min-support of {workable:g} works; so may a smaller max-size, a min-bond or a window."
                )
                raise TooManyError(f"{refusal} {remedy}", workable) from None
            support, found = workable, mine(workable)
            self.notes.append(f"{refusal} It was raised.")
        documents, fewest = len(self.items.transactions), self.options.fewest_documents
        if self.options.per_rubric:
            self.notes.append(f"Least support: {support:g} of a rubric's documents, and at least {fewest:,}.")
        else:
            least = max(least_documents(support, documents), fewest)
            self.notes.append(f"Least support: {least:,} of {documents:,} documents.")
        return found

    def itemsets(self, support: float) -> Frequent:
        if self.options.among != "terms-to-rubrics":
            return self._frequent(support, self._search(0))
        rules = self._class_rules(support)
        return Frequent(rules.wholes(), rules.together)

    def rules(self, support: float) -> Associations:
        options = self.options
        if options.negative:
            return self._negative_rules(support)
        if options.among == "terms-to-rubrics":
            rules = self._class_rules(support)
            return rules.take((rules.confidence >= options.min_confidence) & (rules.lift >= options.min_lift))
        search, documents = self._search(0), len(self.items.transactions)
        frequent = self._frequent(support, search)
        return association.positive_rules(
            frequent, documents, options.min_confidence, options.min_lift, search
        )

    def ranked(
        self, sets: Array, together: Array, measures: dict[str, Array], usual_sort: str
    ) -> tuple[Array, dict[str, Array]]:
        """Add the measures of whole sets. Return the rows that pass, best first, and their measures."""
        options, transactions = self.options, self.items.transactions
        measures["support"] = measures["documents"] / len(transactions)
        measures["all_confidence"] = association.all_confidence(transactions, sets, together)
        measures["bond"] = association.bond(transactions, sets, together)
        sort = usual_sort if options.sort == "default" else options.sort.replace("-", "_")
        # The less the two sides meet, the stronger a negative rule is.
        sign = 1 if options.negative and sort not in ("support", "confidence") else -1
        order = np.lexsort((-measures["documents"], sign * measures[sort]))
        passed = sizes_of(sets) >= options.min_size
        if not options.negative:
            passed &= measures["bond"] >= options.min_bond
            passed &= measures["all_confidence"] >= options.min_all_confidence
        order = order[passed[order]]
        return order, {name: values[order] for name, values in measures.items()}

    def _search(self, reserved: int) -> Search:
        """`reserved` is how many of a rule's items are added after the search."""
        options = self.options
        size = options.max_size and options.max_size - reserved
        bounds = options.min_all_confidence, options.min_bond
        return Search(size, *bounds, apart=self.conditions.apart, limit=options.limit)

    def _least(self, support: float, levels: Array, documents: Array | int | None = None) -> Array:
        shares = np.minimum(support * self.options.level_factor ** np.minimum(levels, 100), 1)
        least = least_documents(shares, len(self.items.transactions) if documents is None else documents)
        return np.maximum(least, self.options.fewest_documents)

    def _frequent(self, support: float, search: Search) -> Frequent:
        least = self._least(support, self.conditions.levels)
        return apriori(self.conditions.transactions, least, search, self.executor)

    def _class_rules(self, support: float) -> Associations:
        transactions, first, levels = self.items.transactions, len(self.conditions.items), self.items.levels
        rubrics = np.arange(first, transactions.width, dtype=np.int32)
        members = transactions.holders(rubrics[:, None])
        bases = members.lengths if self.options.per_rubric else np.full(len(members), len(transactions))
        # Within one rubric the bond and all-confidence are no bound on those of the whole rule.
        search = replace(self._search(1), min_all_confidence=0, min_bond=0)
        least = self._least(support, levels[first:], bases)
        within, classes = apriori_by_class(
            self.conditions.transactions, members, least, search, self.executor
        )
        rules = association.class_rules(transactions, within, rubrics[classes])
        return rules.take(rules.together >= self._least(support, self._levels_of(rules), bases[classes]))

    def _negative_rules(self, support: float) -> Associations:
        options, transactions, search = self.options, self.items.transactions, self._search(1)
        frequent = self._frequent(support, search)
        lefts, rights = np.arange(len(frequent.sets)), np.flatnonzero(sizes_of(frequent.sets) == 1)
        if options.among == "terms-to-rubrics":
            rubrics = np.flatnonzero(transactions.frequencies >= self._least(support, self.items.levels))
            rubrics = rubrics[rubrics >= len(self.conditions.items)]
            rights = len(lefts) + np.arange(len(rubrics))
            counts = np.append(frequent.counts, transactions.frequencies[rubrics])
            frequent = Frequent(stack_sets([frequent.sets, rubrics[:, None]]), counts)
        least, max_lift = int(self._least(support, np.zeros(1))[0]), 1 / max(options.min_lift, 1)
        rules = association.negative_rules(
            transactions, frequent, (lefts, rights), least, options.min_confidence, max_lift, search
        )
        return rules.take(rules.counts >= self._least(support, self._levels_of(rules)))

    def _levels_of(self, rules: Associations) -> Array:
        levels = np.append(self.items.levels, 0)[rules.table.sets].max(1)
        return np.maximum(levels[rules.antecedents], levels[rules.consequents])
