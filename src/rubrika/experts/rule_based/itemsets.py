"""The Itemsets classifier of Hynek and Ježek."""

from typing import Annotated, Literal

import msgspec
import numpy as np

from rubrika.executor import Executor
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Contribution, Explanation
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import number_keys
from rubrika.kernels.rows import Rows
from rubrika.mining.apriori import Search, TooManyError, apriori_by_class, least_documents, workable_support
from rubrika.mining.transactions import Transactions, Window, set_keys, sizes_of, spans_of_cost
from rubrika.progress import watching
from rubrika.settings import Count, Natural, Percent, Positive, Settings
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser

_MATCHES_AT_ONCE = 2_000_000
_PROPOSED = 256
_ROUNDING = 1e-5

Size = Annotated[int, msgspec.Meta(ge=1, le=16)]


class ItemsetSettings(Settings, frozen=True):
    min_percent: Percent = 10.0
    """MPD: an itemset is frequent when this percentage of some rubric's documents hold it."""
    min_documents: Count = 1
    """It also needs this many of them; a single term, all that a smaller rubric has. The paper has 1."""
    least_size: Count = 1
    """A smaller rubric is weighed as if it had this many documents. The paper has 1."""
    max_size: Size = 1
    selection: Literal["count", "percent"] = "count"
    """The two readings of PC1."""
    keep: Positive = 40.0
    """PC1: for each rubric and size, the number of itemsets, or the least percentage of the best weight."""
    size_factors: tuple[Positive, ...] = ()
    """wf: what an itemset of 1, 2, ... terms is multiplied by. By default, its size."""
    percent_of_best: Percent = 65.0
    """PAT: a rubric is accepted above this percentage of the best rubric's sum."""
    window: Natural = 0
    """The terms of an itemset must stand within this many words; 0 for anywhere."""
    occurrences: Count = 1
    """How many separate windows must hold the itemset."""
    limit: Count = 10_000_000
    """Training stops at this many frequent itemsets, and names a `min_percent` that works."""

    def __post_init__(self) -> None:
        if self.selection == "percent" and self.keep > 100:
            raise ValueError("keep is a percentage here, so it must be 100 at most")
        if self.selection == "count" and self.keep % 1:
            raise ValueError("keep is a number of itemsets here, so it must be whole")
        if self.size_factors and len(self.size_factors) < self.max_size:
            raise ValueError(f"size_factors must have {self.max_size} factors, one for each size")
        if 0 < self.window < self.max_size:
            raise ValueError(f"a window of {self.window} cannot hold {self.max_size} terms; widen it")
        if self.occurrences > 1 and not self.window:
            raise ValueError("occurrences counts windows, so set window too")


class Itemsets(Expert):
    """Sums the weights of a rubric's characteristic itemsets that the document holds.

    For an itemset I and a rubric T of n documents, a of which hold I, the weight is
    a / (n * (1 + df(I) - a)). The score is the sum over the best rubric's sum, so the paper's
    percent-of-best is a fixed threshold. A document with no itemset scores 0 throughout: the expert abstains.
    """

    settings_type = ItemsetSettings
    settings: ItemsetSettings
    columns = ("score", "sum")
    slope = 8.0

    sets_: Array
    weights_: Rows
    """Itemsets by rubrics, with the size factors applied."""

    def _fit(self, training: TrainingSet) -> None:
        transactions = self._transactions(training.documents)
        sets = self._frequent(transactions, training)
        counts = transactions.count(sets)
        shared = self.settings, transactions, training.labels, sets, counts
        blocks = list(spans_of_cost(counts, _MATCHES_AT_ONCE)) or [slice(0, 0)]
        parts = list(training.executor.map(_weigh, blocks, *shared, stage="Weighing itemsets"))
        chosen = _characteristic(self.settings, Rows.join(parts)).transposed()
        used = np.flatnonzero(chosen.lengths)
        chosen, self.sets_ = chosen.take(used), sets[used]
        rubrics, sizes = np.divmod(chosen.columns, self.settings.max_size)
        factors = np.array(self.settings.size_factors or range(1, self.settings.max_size + 1))
        self.weights_ = Rows.of(chosen.starts, rubrics, chosen.values * factors[sizes], training.rubric_count)

    def threshold(self, scores: Array, shortlist: Array) -> float:
        return min(self.settings.percent_of_best / 100, 1 - _ROUNDING)

    def propose(self, documents: Analysed) -> Rows:
        held, best = self._held(documents)
        return held.top_product(self.weights_, _PROPOSED).scaled(1 / best)

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        held, best = self._held(documents)
        sums = held.product_at(self.weights_, shortlist)
        return np.stack([sums / best[:, None], sums], -1)

    def explain(self, document: Analysed, rubric: int) -> Explanation:
        held, best = self._held(document)
        return self._explanation(held.columns, rubric, float(best[0]))

    def portray(self, analyser: Analyser, rubric: int) -> Explanation:
        return self._explanation(
            self.weights_.row_of_each_cell()[self.weights_.columns == rubric], rubric, 1.0
        )

    def _explanation(self, rows: Array, rubric: int, unit: float) -> Explanation:
        weights = self.weights_.take(rows).at(np.full((len(rows), 1), rubric, np.int32))[:, 0] / unit
        return explanation_of_sets(self.sets_[rows], weights)

    def _transactions(self, documents: Analysed) -> Transactions:
        return Transactions.of_terms(documents, Window(self.settings.window, self.settings.occurrences))

    def _held(self, documents: Analysed) -> tuple[Rows, Array]:
        """Return documents by the itemsets they hold, and each one's best sum, or 1 if it has none."""
        held = self._transactions(documents).holders(self.sets_).transposed()
        best = held.top_product(self.weights_, 1).sums()
        return held, np.where(best > 0, best, np.float32(1))

    def _frequent(self, transactions: Transactions, training: TrainingSet) -> Array:
        """Return the itemsets that are frequent in at least one rubric."""
        settings = self.settings
        search = Search(settings.max_size, least_together=settings.min_documents, limit=settings.limit)
        floors = np.minimum(training.sizes, settings.min_documents)

        def mine(support: float, executor: Executor = training.executor) -> Array:
            least = np.maximum(least_documents(support, training.sizes), floors)
            return apriori_by_class(transactions, training.positives, least, search, executor)[0].sets

        try:
            sets = mine(settings.min_percent / 100)
        except TooManyError as error:
            with watching(None):
                support = workable_support(mine, settings.min_percent / 100)
            remedy = "Raise min_documents" if support is None else f"Set min_percent = {100 * support:g}"
            raise TooManyError(
                f"The expert 'itemsets' would find {error} at min_percent = {settings.min_percent:g}. "
                f"{remedy}, lower max_size, or set a window.",
                support,
            ) from None
        return sets[number_keys(set_keys(sets))[1]]


def explanation_of_sets(sets: Array, weights: Array) -> Explanation:
    """Turn itemsets into cues, the heaviest first, leaving out those of no weight."""
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    return Explanation(
        [
            Contribution(tuple(term for term in terms if term >= 0), weight, "rule", adjacent=False)
            for terms, weight in zip(sets[order].tolist(), weights[order].tolist(), strict=True)
        ]
    )


def _weigh(
    settings: ItemsetSettings,
    transactions: Transactions,
    labels: Rows,
    sets: Array,
    counts: Array,
    block: slice,
) -> Rows:
    """Weigh a block of itemsets. Return the best of them in a row for each rubric and size."""
    inside = Rows.from_scipy(transactions.holders(sets[block], counts[block]).scipy() @ labels.scipy())
    outside = np.repeat(counts[block].astype(np.float32), inside.lengths) - inside.values
    documents = np.maximum(labels.column_counts(), settings.least_size).astype(np.float32)
    weights = inside.values / (documents[inside.columns] * (1 + outside))
    groups = inside.columns * settings.max_size + np.repeat(sizes_of(sets[block]) - 1, inside.lengths)
    weighed = Rows.of(inside.starts, groups, weights, labels.width * settings.max_size)
    return _characteristic(settings, weighed.transposed())


def _characteristic(settings: ItemsetSettings, weights: Rows) -> Rows:
    """Keep the best of each row, by either reading of PC1."""
    if settings.selection == "count":
        return weights.largest(int(settings.keep))
    least = weights.largest(1).sums() * (settings.keep / 100 * (1 - _ROUNDING))
    return weights.where(weights.values >= np.repeat(least, weights.lengths))
