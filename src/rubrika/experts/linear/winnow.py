"""Winnow, Positive and Balanced (Sychra 2008), with the extensions of Dagan, Karov and Roth (1997)."""

from typing import Annotated

import msgspec
import numpy as np

from rubrika.experts.linear.online import MistakeDriven, Pupil, Rule, just_above
from rubrika.experts.training_set import TrainingSet
from rubrika.progress import track
from rubrika.settings import Count, Percent, Settings
from rubrika.text.features import Features

Promotion = Annotated[float, msgspec.Meta(gt=1, le=100)]
Demotion = Annotated[float, msgspec.Meta(gt=0, lt=1)]
Threshold = Annotated[float, msgspec.Meta(ge=1e-6, le=1e6)]

_ROUNDING = 1e-4


class WinnowSettings(Settings, frozen=True):
    features: Features = Features(strength="sqrt", idf=0, norm="none")
    """`strength` is "binary", "count" or "sqrt"; `norm = "l1"` is length normalisation."""
    balanced: bool = True
    promotion: Promotion = 1.1
    demotion: Demotion = 0.9
    threshold: Threshold = 1.0
    threshold_range: tuple[float, ...] = ()
    """[low, high]: training also demotes a negative from low up, and promotes a positive up to high."""
    max_rounds: Count = 50
    min_precision: Percent = 90.0
    """Training ends after a round whose precision, pooled over all rubrics, reaches this."""
    discard: bool = False
    """Drop the features whose weight is within one promotion or demotion of its start, and train on."""
    discard_at: Percent = 90.0
    """The precision at which that happens, if half the rounds do not pass first."""
    shuffle: bool = True
    """Present the documents in a fixed random order, not in the corpus's."""
    online_rounds: Count = 25
    """How often corrections are presented at most, if they are still filed wrongly."""

    def __post_init__(self) -> None:
        ends = self.threshold_range
        if ends and not (len(ends) == 2 and ends[0] <= self.threshold <= ends[1]):
            raise ValueError(
                f"threshold_range must be [low, high] around the threshold of {self.threshold:g}"
            )


class Winnow(MistakeDriven):
    """score = sum of strength * w for Positive, and of strength * (w+ - w-) for Balanced.

    A missed positive multiplies its features' w+ by `promotion` and w- by `demotion`; an accepted negative
    does the reverse. The thesis prints only half of these updates, and that half could never lower a score.
    """

    settings_type = WinnowSettings

    start_: float
    """threshold / d, where d is the mean number of active features."""
    precisions_: list[float]
    """Each round's precision, in percent."""

    def _fit(self, training: TrainingSet) -> None:
        settings = self.settings
        self.start_, self.precisions_ = settings.threshold / self._usual_size(training), []
        pupils = self._begin(training)
        must_discard = settings.discard and settings.max_rounds > 1
        rounds = self._rounds(pupils, training)
        for precision in track(rounds, "Training Winnow", settings.max_rounds):
            self.precisions_.append(precision)
            done, is_precise = len(self.precisions_), precision >= settings.min_precision
            if must_discard and (
                is_precise or precision >= settings.discard_at or 2 * done >= settings.max_rounds
            ):
                must_discard = False
                for pupil in pupils:
                    self._discard(pupil)
            elif is_precise or done == settings.max_rounds:
                rounds.close()
        self._keep(pupils, training.executor)

    def _usual_size(self, training: TrainingSet) -> float:
        if self.features.norm == "l1":
            # An untouched document scores exactly the threshold, and rounding must not tip it over.
            return 1.000002
        documents = training.features(self.features)
        active = len(documents.columns) if self.features.norm == "none" else float(documents.values.sum())
        return active / len(documents) if active else 1.0

    def _start(self) -> tuple[float, ...]:
        return (2 * self.start_, self.start_) if self.settings.balanced else (self.start_,)

    def _rule(self, online: bool = False) -> Rule:
        settings = self.settings
        low, high = settings.threshold_range or (just_above(settings.threshold), settings.threshold)
        # A feature comes back with a net weight of 0 in Balanced, and of half its start in Positive.
        revival = online * self.start_ * (1.5 if settings.balanced else 0.5)
        return Rule(settings.threshold, low, high, settings.promotion, settings.demotion, revival=revival)

    def _discard(self, pupil: Pupil) -> None:
        up, down, start = self.settings.promotion, self.settings.demotion, self._start()
        low, high = np.array([down, up]) * start[0] - np.array([up, down]) * sum(start[1:])
        weights, slack = pupil.net_weights(), _ROUNDING * self.start_
        pupil.table[: pupil.used] *= ((weights < low - slack) | (weights > high + slack))[:, None]
        pupil.settled = False
