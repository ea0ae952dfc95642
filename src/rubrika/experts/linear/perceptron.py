"""The perceptron: Winnow's additive forerunner."""

from itertools import islice
from typing import Literal

from rubrika.experts.linear.online import MistakeDriven, Rule, just_above
from rubrika.experts.training_set import TrainingSet
from rubrika.progress import track
from rubrika.settings import Count, NonNegative, Positive, Settings
from rubrika.text.features import Features


class PerceptronSettings(Settings, frozen=True):
    features: Features = Features()
    rate: Positive = 0.5
    step: Literal["strength", "constant"] = "strength"
    """Whether a weight moves by `rate` times the feature's strength, or by `rate` alone."""
    threshold: NonNegative = 0.3
    margin: NonNegative = 0.25
    """Training also corrects a score this near the threshold. 0 is the plain perceptron."""
    max_rounds: Count = 10
    shuffle: bool = True
    """Present the documents in a fixed random order, not in the corpus's."""
    online_rounds: Count = 25


class Perceptron(MistakeDriven):
    """score = w.x, from w = 0. A mistake adds the document to w, or subtracts it."""

    settings_type = PerceptronSettings

    def _fit(self, training: TrainingSet) -> None:
        pupils, most = self._begin(training), self.settings.max_rounds
        for _ in track(islice(self._rounds(pupils, training), most), "Training the perceptron", most):
            pass
        self._keep(pupils, training.executor)

    def _start(self) -> tuple[float, ...]:
        return (0.0,)

    def _rule(self, online: bool = False) -> Rule:
        threshold, margin, rate = self.settings.threshold, self.settings.margin, self.settings.rate
        rule = Rule(threshold, threshold - margin if margin else just_above(threshold), threshold + margin)
        if self.settings.step == "constant":
            return rule._replace(step_by_presence=rate)
        return rule._replace(step_by_strength=rate)
