"""The contract that every combiner keeps."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from rubrika.experts.evidence import Evidence
from rubrika.experts.expert import Learner
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.scheme.scheme import Scheme


@dataclass(frozen=True, eq=False)
class Combined:
    """A probability for each pair of the evidence's shortlist, in the same order."""

    probabilities: Array
    accepted: Array | None = None
    """The pairs to assign, from a combiner with a rule of its own. Otherwise the cuts decide."""
    usual_cut: float | None = None
    """Where the cut lies until enough labels say otherwise."""


class Combiner(Learner, ABC):
    def fit_held_out(self, evidence: Evidence, training: TrainingSet) -> Combined:
        """Fit on the experts' held-out scores for `training`, and return their cross-fitted combination.

        Each half of the groups is judged by a combiner fitted on the other half, so that cuts and
        estimates read from it do not flatter.
        """
        truth = training.labels.locate(evidence.shortlist) >= 0
        probabilities, accepted = np.zeros(truth.shape, np.float32), np.zeros(truth.shape, bool)
        half = parts_of(training, 2)
        for side in range(2):
            seen, judged = np.flatnonzero(half != side), np.flatnonzero(half == side)
            other = type(self)(self.settings)
            other._fit(evidence.take(seen), truth[seen], training.take(seen))
            combined = other.combine(evidence.take(judged))
            probabilities[judged] = combined.probabilities
            if combined.accepted is not None:
                accepted[judged] = combined.accepted
        self._fit(evidence, truth, training)
        return Combined(probabilities, None if combined.accepted is None else accepted)

    @abstractmethod
    def combine(self, evidence: Evidence) -> Combined:
        """Judge each pair. The shortlist may hold rubrics that were added to the scheme after fitting."""

    def usual_weight(self, evidence: Evidence, name: str) -> float | None:
        """Return the log-odds that one unit of an expert's score is usually worth, if it can say."""
        return None

    def with_scheme(self, scheme: Scheme) -> "Combiner":
        """Return the combiner for a revised scheme, whose old rubrics keep their positions."""
        return self

    def with_examples(self, counts: Array) -> "Combiner":
        """Return the combiner for experts that have since learnt so many more examples of each rubric."""
        return self

    @abstractmethod
    def _fit(self, evidence: Evidence, truth: Array, training: TrainingSet) -> None:
        """Learn from held-out evidence, which may have no rows, and the (n, k) truth about its pairs."""


def parts_of(training: TrainingSet, parts: int) -> Array:
    """Deal the documents to parts, whole groups at a time."""
    groups = training.documents.groups
    return np.unique(np.arange(len(training)) if groups is None else groups, return_inverse=True)[1] % parts
