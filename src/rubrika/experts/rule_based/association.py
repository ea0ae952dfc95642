"""Classification by association rules whose consequent is a rubric."""

import numpy as np

from rubrika.executor import spans
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Explanation
from rubrika.experts.negatives.selection import Negatives
from rubrika.experts.rule_based.firing import strongest_by_rubric, telling_terms
from rubrika.experts.rule_based.itemsets import Size, explanation_of_sets
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.mining.apriori import Search, TooManyError, apriori, least_documents, workable_support
from rubrika.mining.association import first_holding, first_to_cover
from rubrika.mining.transactions import Transactions, Window, stack_sets
from rubrika.settings import Count, Natural, NonNegative, Settings, Share
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser

_RUBRICS_AT_ONCE = 16
_MOST_RANKED = 5_000
_EVEN = 0.5


class AssociationSettings(Settings, frozen=True):
    terms: Count = 16
    """Rules are made of this many of a rubric's most telling terms."""
    max_size: Size = 3
    min_support: Share = 0.02
    """The share of the rubric's documents that a rule must cover."""
    min_confidence: Share = 0.1
    """Weaker rules are dropped. Those between this and the threshold only rank."""
    caution: NonNegative = 4.0
    """Imagined exceptions added to each rule, so that one seen twice is not taken for certain."""
    threshold: Share | None = None
    """By default, each rubric accepts its rules down to the one that gives the best F1 in training."""
    window: Natural = 0
    """A rule's terms must stand within this many words; 0 for anywhere."""


class AssociationRules(Expert):
    """Scores a rubric by the confidence of its best rule that fires.

    Rules are ranked by confidence, and one stays only if it is the best for some document of the rubric.
    """

    settings_type = AssociationSettings
    settings: AssociationSettings
    slope = 7.0

    sets_: Array
    rubrics_: Array
    confidences_: Array
    thresholds_: Array
    """For each rubric, and at the end for those added later."""

    def _fit(self, training: TrainingSet) -> None:
        shared = self.settings, self._transactions(training.documents), training.positives
        negatives = Negatives(training) if training.negatives else None
        blocks = spans(training.rubric_count, _RUBRICS_AT_ONCE)
        parts = training.executor.map(_mine_rubrics, blocks, *shared, negatives, stage="Mining rules")
        sets, confidences, thresholds = zip(*(rules for part in parts for rules in part), strict=True)
        self.sets_, self.confidences_ = stack_sets(sets), np.concatenate(confidences).astype(np.float32)
        self.rubrics_ = np.repeat(np.arange(len(sets), dtype=np.int32), [len(own) for own in sets])
        self.thresholds_ = np.array([*thresholds, _EVEN], np.float32)

    def threshold(self, scores: Array, shortlist: Array) -> Array | float:
        fixed = self.settings.threshold
        return self.thresholds_.take(shortlist, mode="clip") if fixed is None else fixed

    def propose(self, documents: Analysed) -> Rows:
        return strongest_by_rubric(self._fired(documents), self.rubrics_, self.rubric_count_)

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        return self.propose(documents).at(shortlist)

    def explain(self, document: Analysed, rubric: int) -> Explanation:
        fired = self._fired(document).columns
        best = fired[self.rubrics_[fired] == rubric][:1]
        return explanation_of_sets(self.sets_[best], self.confidences_[best])

    def portray(self, analyser: Analyser, rubric: int) -> Explanation:
        own = self.rubrics_ == rubric
        return explanation_of_sets(self.sets_[own], self.confidences_[own])

    def _transactions(self, documents: Analysed) -> Transactions:
        return Transactions.of_terms(documents, Window(self.settings.window))

    def _fired(self, documents: Analysed) -> Rows:
        """Return documents by rules. A rubric's rules come best first."""
        return self._transactions(documents).holders(self.sets_).scaled(self.confidences_).transposed()


def _mine_rubrics(
    settings: AssociationSettings,
    transactions: Transactions,
    positives: Rows,
    negatives: Negatives | None,
    rubrics: slice,
) -> list[tuple[Array, Array, float]]:
    rules = []
    for rubric in range(rubrics.start, rubrics.stop):
        rows = positives.row(rubric)[0]
        seen = transactions if negatives is None else transactions.take(np.append(rows, negatives.of(rubric)))
        rules.append(_mine_rubric(settings, transactions.take(rows), seen))
    return rules


def _mine_rubric(
    settings: AssociationSettings, examples: Transactions, seen: Transactions
) -> tuple[Array, Array, float]:
    terms = telling_terms(examples, seen.frequencies, len(seen), settings.terms)
    narrowed, search = examples.only(terms), Search(settings.max_size, least_together=2)
    try:
        sets, inside = apriori(narrowed, least_documents(settings.min_support, len(examples)), search)
    except TooManyError as error:
        support = workable_support(
            lambda share: apriori(narrowed, least_documents(share, len(examples)), search),
            settings.min_support,
        )
        remedy = (
            "Lower" if support is None else f"For that rubric, min_support = {support:g} would work; or lower"
        )
        raise TooManyError(
            f"The expert 'association' would find {error} for one rubric. {remedy} max_size or terms.",
            support,
        ) from None
    named = np.append(terms, np.int32(-1))[sets]
    confidences = inside / (seen.count(named) + settings.caution)
    # The sort is stable and smaller sets come first, so the simpler of two equal rules wins.
    ranked = np.lexsort((-inside, -confidences))[:_MOST_RANKED]
    ranked = ranked[confidences[ranked] >= settings.min_confidence]
    kept = ranked[first_to_cover(narrowed, sets[ranked], inside[ranked])]
    named, confidences = named[kept], confidences[kept]
    return named, confidences, _best_threshold(named, confidences, examples, seen)


def _best_threshold(sets: Array, confidences: Array, examples: Transactions, seen: Transactions) -> float:
    """Cut the ranked rules where F1 is best, halfway between two confidences."""
    if not len(sets):
        return _EVEN
    right, made = (
        np.bincount(first_holding(documents, sets, documents.count(sets)), minlength=len(sets) + 1)[
            :-1
        ].cumsum()
        for documents in (examples, seen)
    )
    following = np.append(confidences[1:], 0)
    last = np.argmax(right / (made + len(examples)) * (confidences > following))
    return float(confidences[last] + following[last]) / 2
