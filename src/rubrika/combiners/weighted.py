"""A vote in which each expert counts as much as its estimated quality for the rubric."""

from rubrika.combiners.combiner import Combined
from rubrika.combiners.logistic import Logistic
from rubrika.combiners.votes import QualitySettings, qualities_of, votes_of
from rubrika.experts.evidence import Evidence
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.settings import Share


class WeightedSettings(QualitySettings, frozen=True):
    share: Share = 0.5
    """The experts that accept must hold more than this share of the summed F1."""


class Weighted(Logistic):
    """The vote decides, and the probability is the regression's."""

    settings_type = WeightedSettings
    qualities_: Array

    def _fit(self, evidence: Evidence, truth: Array, training: TrainingSet) -> None:
        super()._fit(evidence, truth, training)
        self.qualities_ = qualities_of(evidence, truth, training, self.settings.smoothing)

    def combine(self, evidence: Evidence) -> Combined:
        weights = self.qualities_.take(evidence.shortlist, axis=0, mode="clip")
        accepted = (weights * votes_of(evidence)).sum(-1) > self.settings.share * weights.sum(-1)
        return Combined(super().combine(evidence).probabilities, accepted)
