"""Naive Bayes over counts of terms."""

from typing import Literal

import numpy as np

from rubrika.experts.explanation import Explanation, Pairs, by_terms
from rubrika.experts.linear.base import PORTRAYED, LinearExpert
from rubrika.experts.linear.rubric_blocks import RubricBlock, feature_totals, fit_blocks, no_rows, sums_of
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import Positive, Settings
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features


class NaiveBayesSettings(Settings, frozen=True):
    features: Features = Features(strength="count", idf=0, norm="none")
    smoothing: Positive = 0.1
    """What is added to every count."""
    against: Literal["negatives", "corpus"] = "negatives"
    """With "corpus" the score is ln P(c) + sum ln(P(f|c) / P(f)), and negatives play no part."""
    threshold: float = 0.0


class NaiveBayes(LinearExpert):
    """score = ln(P(c) / P(not c)) + sum of count * ln(P(f|c) / P(f|not c)): the log-odds of the rubric.

    For a term that a rubric's examples lack, P(f|not c) depends on the corpus's count alone. That part of the
    weight is kept once for all rubrics, so the model is as sparse as the examples.
    """

    settings_type = NaiveBayesSettings
    slope = 0.1
    unlearnt_score = -1000.0

    shared_: Array

    def threshold(self, scores: Array, shortlist: Array) -> float:
        return self.settings.threshold

    def _fit(self, training: TrainingSet) -> None:
        documents = training.features(self.features)
        totals = feature_totals(documents)
        has_own_negatives = bool(training.negatives) and self.settings.against == "negatives"
        everywhere = totals * (not has_own_negatives)
        self.shared_ = -np.log1p(everywhere / self.settings.smoothing).astype(np.float32)
        shared = self.settings, documents, totals
        blanks = no_rows(self.rubric_count_, documents.width), self.unlearnt_score, 0.0
        self._set_model(*fit_blocks(training, _fit_block, shared, blanks, "Training naive Bayes"))

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        rows = documents.features(self.features)
        shared = rows.with_values(rows.values * self.shared_[rows.columns]).sums()
        return super()._score(documents, shortlist) + shared[:, None] * self._has_examples(shortlist)

    def portray(self, analyser: Analyser, rubric: int) -> Explanation:
        own = self.deviations_.take(slice(rubric, rubric + 1))
        weights = self._weights_at(Pairs(np.zeros(1, int), np.array([rubric])), own)
        strongest = own.with_values(weights).largest(PORTRAYED)
        return by_terms(analyser, self.features, strongest.columns, strongest.values)

    def _has_examples(self, rubrics: Array) -> Array:
        return self.biases_[rubrics] != self.unlearnt_score

    def _weights_at(self, pairs: Pairs, asked: Rows) -> Array:
        has_examples = np.repeat(self._has_examples(pairs.rubrics), asked.lengths)
        return super()._weights_at(pairs, asked) + self.shared_[asked.columns] * has_examples


def _fit_block(
    settings: NaiveBayesSettings, documents: Rows, totals: Array, block: RubricBlock
) -> tuple[Rows, Array, Array]:
    """Return the deviations, biases and default weights. A count c enters as ln(1 + c / smoothing)."""

    def logs(counts: Array) -> Array:
        return np.log1p(np.maximum(counts, 0, dtype=np.float64) / settings.smoothing)

    sums, sizes = sums_of(block.positives, documents), block.positives.lengths
    deviations, mass = sums.with_values(logs(sums.values)), sums.sums()
    if settings.against == "corpus":
        others, other_mass = np.full(len(sizes), len(documents)), totals.sum()
    elif (negatives := block.negatives()) is None:
        everywhere = totals[sums.columns]
        deviations = sums.with_values(deviations.values + logs(everywhere) - logs(everywhere - sums.values))
        others, other_mass = len(documents) - sizes, totals.sum() - mass
    else:
        against = sums_of(negatives, documents)
        deviations = Rows.from_scipy(deviations.scipy() - against.with_values(logs(against.values)).scipy())
        others, other_mass = negatives.lengths, against.sums()
    width = max(documents.width, 1)
    return deviations, np.log(sizes / np.maximum(others, 0.5)), logs(other_mass / width) - logs(mass / width)
