"""A logistic regression over the experts' margins: SKAT's statistical model."""

import numpy as np

from rubrika.combiners.combiner import Combiner, Verdict
from rubrika.experts.evidence import Evidence
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.jit import Array
from rubrika.quality.calibration import fit_logistic, sigmoid
from rubrika.settings import Positive, Settings

_LARGEST_LOG_ODDS = 50


class LogisticSettings(Settings, frozen=True):
    stiffness: Positive = 2.0
    """How strongly the weights are drawn to a plain average of the experts."""


class Logistic(Combiner):
    """One regression for all rubrics. With little or no data it stays near the experts' own thresholds."""

    settings_type = LogisticSettings
    weights_: Array

    def _fit(self, evidence: Evidence, truth: Array, training: TrainingSet) -> None:
        inputs = _log_odds(evidence)
        heeded = np.array(
            [len(training) > 0 or not expert.needs_examples for expert in evidence.experts.values()]
        )
        prior = np.append(heeded / np.sqrt(max(heeded.sum(), 1)), 0)
        # Held out, a rubric's only example always looks like a miss. That says nothing about the experts.
        telling = (training.sizes[evidence.shortlist] - truth > 0).ravel()
        self.weights_ = fit_logistic(
            inputs.reshape(-1, len(heeded))[telling], truth.ravel()[telling], prior, self.settings.stiffness
        )

    def combine(self, evidence: Evidence) -> Verdict:
        return Verdict(
            sigmoid(np.einsum("nke,e->nk", _log_odds(evidence), self.weights_[:-1]) + self.weights_[-1])
        )


def _log_odds(evidence: Evidence) -> Array:
    guesses = [evidence.margins(name) * np.float32(expert.slope) for name, expert in evidence.experts.items()]
    return np.stack(guesses, -1).clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)
