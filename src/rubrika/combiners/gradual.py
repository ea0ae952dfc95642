"""One smooth path from no labels to many: a first guess, from which the network takes over as they come."""

from copy import copy
from dataclasses import asdict
from math import log
from typing import Any

import numpy as np

from rubrika.combiners.combiner import Combined, parts_of
from rubrika.combiners.first_guess import FirstGuess, breadths_of
from rubrika.combiners.network import Network
from rubrika.combiners.network_fitting import NetworkSettings
from rubrika.experts.evidence import Evidence
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.quality.calibration import logit, sigmoid
from rubrika.scheme.scheme import Scheme
from rubrika.settings import NonNegative, Share

_HANDOVER = 5
"""The network has all the say at this many times the labels that it needs to start."""
_PARTS = 4
_HALF_STRANGE = 0.4
"""A document is half a stranger if its nearest filed ones are this share as near as is usual."""


class GradualSettings(NetworkSettings, frozen=True):
    first_weights: dict[str, NonNegative] = {}
    """How far an expert is believed before any label has tested it, where that is not the usual."""
    openness: Share = 0.6
    """What a rubric without examples keeps of the probability that the scheme alone would give it."""


class Gradual(Network):
    """The first few hundred filed documents often come from one corner of the scheme. They cannot show that
    the other rubrics are rare, so each keeps some of its first probability until examples of it come, and
    a document unlike them all is judged by the scheme alone.
    """

    settings_type = GradualSettings
    say_: float
    """The network's share in the log-odds."""
    doubt_: float
    """How far the filed documents may still be from one corner, from 1 to 0."""
    usual_nearness_: float
    first_: dict[str, Any] = {}
    """Empty once the network alone decides."""
    sizes_: Array

    def fit_held_out(self, evidence: Evidence, training: TrainingSet) -> Combined:
        combined = super().fit_held_out(evidence, training)
        truth, least = training.labels.locate(evidence.shortlist) >= 0, self.settings.least_labels
        self.say_ = _progress(truth.sum(), least) if self.networks_ else 0.0
        self.doubt_ = 1 - _progress(len(training.whole), least)
        self.usual_nearness_ = float(np.median(_nearness(evidence))) if len(evidence) else 0.0
        self.first_, self.sizes_ = {}, np.empty(0, np.float32)
        if self.say_ == 1 and not self.doubt_:
            return combined
        first = FirstGuess.before_labels(evidence, training.scheme, self.settings.first_weights)
        sizes, self.sizes_ = _held_out_sizes(evidence, training), _sizes(training.whole)
        first = first.used_to(evidence, (sizes > 0) & ~truth)
        inputs, parts = first.inputs(evidence, sizes), parts_of(training, _PARTS)
        self.first_, guesses = asdict(first.fitted(inputs, truth)), np.empty(truth.shape, np.float32)
        for judged in (parts == part for part in range(_PARTS)):
            guesses[judged] = first.fitted(inputs[~judged], truth[~judged]).log_odds(inputs[judged])
        return Combined(self._blend(evidence, sizes, guesses, combined), usual_cut=first.usual_cut)

    def combine(self, evidence: Evidence) -> Combined:
        if not self.first_:
            return super().combine(evidence)
        first, sizes = FirstGuess(**self.first_), self.sizes_[evidence.shortlist]
        guesses = first.log_odds(first.inputs(evidence, sizes))
        return Combined(
            self._blend(evidence, sizes, guesses, super().combine(evidence) if self.say_ else None)
        )

    def usual_weight(self, evidence: Evidence, name: str) -> float | None:
        if not self.first_ or self.say_ > 0.5:
            return super().usual_weight(evidence, name)
        weight = self.first_["weights"][list(evidence.experts).index(name)]
        return max(float(weight), 0) * evidence.experts[name].slope

    def with_scheme(self, scheme: Scheme) -> "Gradual":
        combiner: Any = copy(super().with_scheme(scheme))
        if self.first_:
            combiner.first_ = self.first_ | {"breadths": breadths_of(scheme)}
            combiner.sizes_ = np.pad(self.sizes_, (0, len(scheme) - len(self.sizes_)))
        return combiner

    def with_examples(self, counts: Array) -> "Gradual":
        combiner: Any = copy(super().with_examples(counts))
        if self.first_:
            combiner.sizes_ = self.sizes_ + counts.astype(np.float32)
        return combiner

    def _blend(self, evidence: Evidence, sizes: Array, guesses: Array, network: Combined | None) -> Array:
        if network is not None and self.say_:
            guesses = (1 - self.say_) * guesses + self.say_ * logit(network.probabilities)
        familiar = ((_nearness(evidence) + 1e-3) / (_HALF_STRANGE * self.usual_nearness_ + 1e-4)) ** 6
        strange = self.doubt_ / (1 + familiar[:, None])
        learnt = sigmoid(guesses)
        unexplained = 1 - learnt.max(1, keepdims=True) ** 2
        kept = np.maximum(self.doubt_ * self.settings.openness * unexplained / (1 + sizes), strange)
        unlearnt = sigmoid(FirstGuess(**self.first_).by_scheme_alone(evidence))
        return np.maximum((1 - strange) * learnt, kept * unlearnt).astype(np.float32)


def _progress(count: int, least: int) -> float:
    """Rise from 0 at `least` to 1 at the handover, by equal steps for each doubling."""
    return min(log(max(count / least, 1), _HANDOVER), 1.0)


def _nearness(evidence: Evidence) -> Array:
    """Return the summed cosines of each document's three nearest filed ones, if an expert found them."""
    if evidence.precedents is None:
        return np.zeros(len(evidence))
    return evidence.precedents.similar.largest(3).sums().astype(np.float64)


def _sizes(training: TrainingSet, fold: int | None = None) -> Array:
    labels = training.labels if fold is None else training.labels_without(fold)
    return np.bincount(labels.columns, labels.values, labels.width).astype(np.float32)


def _held_out_sizes(evidence: Evidence, training: TrainingSet) -> Array:
    """A rubric's size is counted outside the document's fold, or it would betray the label."""
    sizes = np.empty(evidence.shortlist.shape, np.float32)
    for fold in training.held_out_folds():
        rows = training.folds == fold
        sizes[rows] = _sizes(training.whole, fold)[evidence.shortlist[rows]]
    return sizes
