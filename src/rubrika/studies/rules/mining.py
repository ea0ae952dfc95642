"""`mine_rules` and `mine_itemsets`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from rubrika.corpus.corpus import Corpus
from rubrika.errors import InputError, RecipeError
from rubrika.executor import Executor
from rubrika.kernels.jit import Array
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
from rubrika.mining.transactions import Window, sizes_of, stack_sets
from rubrika.model.labelling import label_corpus
from rubrika.progress import track, watching
from rubrika.scheme.scheme import Scheme
from rubrika.studies.rules.findings import MinedItemsets, MinedRules
from rubrika.studies.rules.items import Items, rubric_items, word_items
from rubrika.studies.rules.options import MiningOptions
from rubrika.text.analyser import Analyser
from rubrika.text.languages import detect_language, language_code
from rubrika.text.stems import AnalyserSettings

T = TypeVar("T")


def mine_rules(corpus: Corpus | Any, scheme: Scheme | None = None, **options: Any) -> MinedRules:
    """Find association rules among a corpus's terms, among its rubrics, or from terms to rubrics.

    Parameters
    ----------
    corpus : a Corpus, or anything that `read_corpus` takes. Only rules with rubrics need labels.
    scheme : gives rubrics their names, and their ancestors for `multi_level`.
    taxonomy : a scheme whose names and synonyms are words of the texts, which are lifted to its concepts.
    language, threads, executor : as for `train`.
    options : the fields of `MiningOptions`.

    A support so low that the result would pass the limit raises `TooManyError`, which has one that works.
    """
    miner = _Miner.prepare(corpus, scheme, **options)
    if miner.options.max_size == 1:
        raise RecipeError("max_size counts both sides of a rule, so it must be at least 2.")
    rules = miner.within_limit(miner.rules)
    measures = {"documents": rules.counts, "confidence": rules.confidence}
    measures |= {"lift": rules.lift, "leverage": rules.leverage}
    order, measures = miner.ranked(
        rules.wholes(), rules.together, measures, "leverage" if rules.negative else "bond"
    )
    sides = rules.table.sets, rules.antecedents[order], rules.consequents[order]
    return MinedRules(
        miner.items.items, measures, miner.options, miner.notes, *sides, miner.items.transactions
    )


def mine_itemsets(corpus: Corpus | Any, scheme: Scheme | None = None, **options: Any) -> MinedItemsets:
    """Find frequent itemsets. The parameters are those of `mine_rules`.

    From terms to rubrics, each set has one rubric, which comes last.
    """
    miner = _Miner.prepare(corpus, scheme, **options)
    if miner.options.negative or miner.options.sort in ("confidence", "lift", "leverage"):
        raise RecipeError("Only rules can be negative, or have a confidence and a lift. Ask for rules.")
    if miner.options.max_size == 1 and miner.options.among == "terms-to-rubrics":
        raise RecipeError("max_size counts the rubric too, so it must be at least 2.")
    sets, counts = miner.within_limit(miner.itemsets)
    order, measures = miner.ranked(sets, counts, {"documents": counts}, "support")
    return MinedItemsets(miner.items.items, measures, miner.options, miner.notes, sets[order])


@dataclass(frozen=True, eq=False)
class _Miner:
    options: MiningOptions
    items: Items
    conditions: Items
    """The items that may stand on the left. They are the first of `items`."""
    executor: Executor
    notes: list[str]

    @classmethod
    def prepare(
        cls,
        corpus: Corpus | Any,
        scheme: Scheme | None,
        *,
        taxonomy: Scheme | None = None,
        language: str | None = None,
        threads: int | None = None,
        executor: Executor | None = None,
        **values: Any,
    ) -> "_Miner":
        options = MiningOptions.parse(values)
        if taxonomy is not None and options.among == "rubrics":
            raise RecipeError(
                "A taxonomy lifts terms. To lift rubrics, give their scheme and ask for multi_level."
            )
        if not isinstance(corpus, Corpus):
            from rubrika.corpus.reading import read_corpus

            corpus = read_corpus(corpus)
        executor, language = executor or Executor(threads), language and language_code(language)
        notes: list[str] = []
        if options.among != "terms":
            corpus, rubrics = _rubrics(corpus, scheme, language, options.multi_level, notes)
            if options.among == "rubrics":
                return cls(options, rubrics, rubrics, executor, notes)
        samples = [document.full_text for document in corpus.documents[:: len(corpus) // 1000 + 1]]
        analyser = Analyser(AnalyserSettings(), language or detect_language(samples))
        documents = analyser.fit([document.full_text for document in corpus], executor)
        if not len(documents.terms):
            raise InputError("No document has any words. Name the column that holds the text.")
        if not language:
            notes.append(f"Language: {analyser.language} (detected).")
        window = Window(options.window, options.occurrences)
        words = word_items(
            documents, window, options.max_share, options.stop_words, options.numbers, taxonomy, notes
        )
        return cls(options, words if options.among == "terms" else words + rubrics, words, executor, notes)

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


def _rubrics(
    corpus: Corpus, scheme: Scheme | None, language: str | None, multi_level: bool, notes: list[str]
) -> tuple[Corpus, Items]:
    """Return the filed documents, and their rubrics."""
    if next(corpus.labels(), None) is None:
        raise InputError("No document has a label. Name the label column, or mine among terms.")
    scheme = scheme or corpus.scheme or Scheme.from_labels(corpus.labels())
    if multi_level and not any(rubric.parents for rubric in scheme):
        raise InputError("Multi-level rules need a scheme in which rubrics have parents. Give one.")
    filed, labels, remarks = label_corpus(corpus, scheme, language)
    notes += remarks
    return filed, rubric_items(labels, scheme, language, multi_level)
