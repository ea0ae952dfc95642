"""The mean of the experts' scores, each calibrated on its own."""

from dataclasses import replace
from typing import Any

import numpy as np

from rubrika.combiners.combiner import Combined, Combiner
from rubrika.combiners.logistic import Logistic, LogisticSettings
from rubrika.experts.evidence import Evidence
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array


class Mean(Combiner):
    settings_type = LogisticSettings
    calibrations_: dict[str, dict[str, Any]]

    def _fit(self, evidence: Evidence, truth: Array, training: TrainingSet) -> None:
        self.calibrations_ = {}
        for name in evidence.experts:
            calibration = Logistic(self.settings)
            calibration._fit(_only(evidence, name), truth, training)
            self.calibrations_[name] = calibration.state()

    def calibrated(self, evidence: Evidence) -> Array:
        """Return (n, k, experts) probabilities."""
        alone = [
            Logistic(self.settings).restore(self.calibrations_[name]).combine(_only(evidence, name))
            for name in evidence.experts
        ]
        return np.stack([each.probabilities for each in alone], -1)

    def combine(self, evidence: Evidence) -> Combined:
        return Combined(self.calibrated(evidence).mean(-1))


def _only(evidence: Evidence, name: str) -> Evidence:
    return replace(evidence, scores={name: evidence.scores[name]}, experts={name: evidence.experts[name]})
