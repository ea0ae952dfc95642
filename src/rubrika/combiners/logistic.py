"""A logistic regression over the experts' margins: SKAT's statistical model."""

from typing import Any

import numpy as np

from rubrika.combiners.combiner import Combined, Combiner
from rubrika.experts.evidence import Evidence, best_first
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.quality.calibration import fit_logistic, sigmoid
from rubrika.settings import Positive, Settings

_LARGEST_LOG_ODDS = 50
_LEAST_DOCUMENTS = 10
_LEAST_REPEATED, _LEAST_REPEATED_SHARE = 40, 0.25
_MOST_UNPROVEN = 5


class LogisticSettings(Settings, frozen=True):
    stiffness: Positive = 2.0
    """How strongly the weights are drawn to a plain average of the experts."""


class Logistic(Combiner):
    """One regression for all rubrics. With little data it stays near the experts' own thresholds."""

    settings_type = LogisticSettings
    weights_: Array | None

    def _fit(self, evidence: Evidence, truth: Array, training: TrainingSet) -> None:
        self.weights_ = self._regress(evidence, truth, training)

    def combine(self, evidence: Evidence) -> Combined:
        return Combined(_unproven(evidence) if self.weights_ is None else sigmoid(self._weigh(evidence)))

    def usual_weight(self, evidence: Evidence, name: str) -> float | None:
        if self.weights_ is None:
            return None
        return float(self.weights_[list(evidence.experts).index(name)]) * evidence.experts[name].slope

    def _regress(
        self, evidence: Evidence, truth: Array, training: TrainingSet, size_inputs: Array | None = None
    ) -> Array | None:
        """Return weights for the experts, any inputs of size and the intercept, if the data suffices."""
        # In a large scheme, the first few rubrics to be used twice say nothing of all the others.
        sizes = training.whole.sizes
        enough = min(_LEAST_REPEATED, _LEAST_REPEATED_SHARE * sizes.sum())
        if len(training) < _LEAST_DOCUMENTS or sizes[sizes > 1].sum() < enough:
            return None
        # Held out, a rubric's only example always looks like a miss. That says nothing about the experts.
        has_others = training.sizes[evidence.shortlist] - truth > 0
        is_answerable: Any = (truth & has_others).any(1) | ~truth.any(1)
        telling = has_others & is_answerable[:, None]
        if not (truth & telling).any():
            return None
        experts, inputs = len(evidence.experts), _log_odds(evidence)
        if size_inputs is not None:
            # These tell such a pair from the others, so every pair may teach.
            inputs, telling = np.dstack([inputs, size_inputs]), np.ones_like(telling)
        prior = np.append(np.full(experts, experts**-0.5), np.zeros(inputs.shape[2] - experts + 1))
        return fit_logistic(inputs[telling], truth[telling], prior, self.settings.stiffness)

    def _weigh(self, evidence: Evidence) -> Array:
        assert self.weights_ is not None
        return np.einsum("nke,e->nk", _log_odds(evidence), self.weights_[:-1]) + self.weights_[-1]


def _unproven(evidence: Evidence) -> Array:
    """With nothing to check the experts against, they may suggest a rubric, but never surely."""
    log_odds = _log_odds(evidence)
    learns = np.array([expert.needs_examples for expert in evidence.experts.values()])
    opinions = log_odds[..., ~learns]
    if learns.any():
        opinions = np.concatenate([opinions, log_odds[..., learns].mean(-1, keepdims=True)], -1)
    best = opinions.max(-1)
    probabilities = sigmoid(np.minimum(best, np.sqrt(np.abs(best))))
    # A long text names many things, and is about a few of them.
    ranks = np.argsort(best_first(probabilities), axis=1)
    ceilings = np.where(ranks < _MOST_UNPROVEN, (probabilities + 0.5) / 2, 0.5 * _MOST_UNPROVEN / (ranks + 1))
    return np.minimum(probabilities, ceilings).astype(np.float32)


def _log_odds(evidence: Evidence) -> Array:
    guesses = [evidence.margins(name) * np.float32(expert.slope) for name, expert in evidence.experts.items()]
    return np.stack(guesses, -1).clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
