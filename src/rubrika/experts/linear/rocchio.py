"""Rocchio: a rubric's prototype is its mean document, less a share of the others' mean."""

import numpy as np

from rubrika.experts.linear.base import LinearExpert
from rubrika.experts.linear.rubric_blocks import (
    RubricBlock,
    feature_totals,
    fit_blocks,
    lane_scores,
    no_rows,
    sums_of,
)
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import Natural, NonNegative, Positive, Settings, Share
from rubrika.text.features import Features


class RocchioSettings(Settings, frozen=True):
    features: Features = Features()
    positive_weight: Positive = 16.0
    negative_weight: NonNegative = 4.0
    terms: Natural = 0
    """How many of a prototype's heaviest features are kept; 0 for all."""
    threshold: Share | None = None
    """One cosine for all rubrics. By default each rubric's is tuned on the training documents."""

    def __post_init__(self) -> None:
        if self.features.norm == "none":
            raise ValueError('a cosine needs features.norm to be "l2" or "l1"')


class Rocchio(LinearExpert):
    """w = max(0, beta * mean of positives - gamma * mean of negatives); score = cosine - the rubric's cut."""

    settings_type = RocchioSettings
    slope = 20.0
    unlearnt_score = -1.0

    def _fit(self, training: TrainingSet) -> None:
        documents = training.features(self.features)
        shared = self.settings, documents, feature_totals(documents)
        blanks = no_rows(self.rubric_count_, documents.width), -self.unlearnt_score
        prototypes, cuts = fit_blocks(training, _fit_block, shared, blanks, "Training Rocchio")
        self._set_model(prototypes, -cuts)


def _fit_block(
    settings: RocchioSettings, documents: Rows, totals: Array, block: RubricBlock
) -> tuple[Rows, Array]:
    sums, sizes = sums_of(block.positives, documents), block.positives.lengths
    if (negatives := block.negatives()) is None:
        against, others = totals[sums.columns] - sums.values, len(documents) - sizes
    else:
        against, others = sums_of(negatives, documents).at_cells(sums.starts, sums.columns), negatives.lengths
    lane = sums.row_of_each_cell()
    pull, push = settings.positive_weight / sizes, settings.negative_weight / np.maximum(others, 1)
    weights = pull[lane] * sums.values - push[lane] * against
    prototypes = sums.with_values(weights).where(weights > 0).largest(settings.terms or documents.width)
    unit = prototypes.normalised().rounded()
    if settings.threshold is not None:
        return unit, np.full(len(unit), settings.threshold)
    scores = lane_scores(documents, unit)
    _leave_own_out(scores, block.positives, documents, pull / np.sqrt(prototypes.sums(squared=True) + 1e-20))
    return unit, block.best_cuts(scores)


def _leave_own_out(scores: Array, positives: Rows, documents: Rows, shares: Array) -> None:
    """Score each example x against w - share * x, or it would find itself in a small rubric's prototype."""
    rows, lane = positives.columns, positives.row_of_each_cell()
    cosines, share, own = scores[rows, lane], shares[lane], documents.take(rows).sums(squared=True)
    rest = np.sqrt(np.maximum(1 - 2 * share * cosines + share**2 * own, 1e-6))
    scores[rows, lane] = np.where(positives.lengths[lane] > 1, (cosines - share * own) / rest, 0)
