"""Linear regression of each rubric's 0 or 1 on the features, with a ridge penalty."""

from typing import Annotated

import msgspec
import numpy as np

from rubrika.experts.linear import _regression
from rubrika.experts.linear.base import LinearExpert
from rubrika.experts.linear.rubric_blocks import RubricBlock, fit_blocks, lanes, no_rows, sparse_rows
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import Count, NonNegative, Positive, Settings
from rubrika.text.features import Features


class RegressionSettings(Settings, frozen=True):
    features: Features = Features()
    penalty: Positive = 0.5
    threshold: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.35
    """The penalty draws predictions towards 0, so the best cut lies below a half."""
    tolerance: Positive = 0.05
    """Solving ends when a pass's errors are this small beside the targets."""
    max_rounds: Count = 200
    prune: NonNegative = 0.01
    """Weights of no greater magnitude are dropped."""


class Regression(LinearExpert):
    """Minimises sum (y - w.x - b)^2 + penalty * (|w|^2 + b^2); score = w.x + b."""

    settings_type = RegressionSettings
    slope = 10.0

    def threshold(self, scores: Array, shortlist: Array) -> float:
        return self.settings.threshold

    def _fit(self, training: TrainingSet) -> None:
        documents = training.features(self.features)
        shared = self.settings, documents, documents.sums(squared=True)
        blanks = no_rows(self.rubric_count_, documents.width), 0.0
        self._set_model(*fit_blocks(training, _fit_block, shared, blanks, "Training the regression"))


def _fit_block(
    settings: RegressionSettings, documents: Rows, squared_lengths: Array, block: RubricBlock
) -> tuple[Rows, Array]:
    signs, count, random = block.signs(), len(block.rubrics), np.random.default_rng(0)
    weights, errors = lanes(documents.width + 1), lanes(1)
    state = weights, lanes(len(documents)), squared_lengths
    for _ in range(settings.max_rounds):
        order = random.permutation(len(documents))
        _regression.sweep(documents.arrays, order, signs, float(settings.penalty), state, errors)
        if (errors[0, :count] <= settings.tolerance**2 * block.positives.lengths).all():
            break
    kept = np.abs(weights[:-1]) > settings.prune
    return sparse_rows(weights[:-1], count, kept).rounded(), weights[-1].copy()
