"""SKAT's fixed rules: each expert votes by its own threshold, and the votes are counted."""

from abc import abstractmethod

from rubrika.combiners.combiner import Combined
from rubrika.combiners.logistic import Logistic
from rubrika.combiners.votes import votes_of
from rubrika.experts.evidence import Evidence


class FixedRule(Logistic):
    """The rule decides. A count of votes is too coarse to rank by, so the probability is the regression's."""

    def combine(self, evidence: Evidence) -> Combined:
        votes = votes_of(evidence).sum(-1)
        return Combined(super().combine(evidence).probabilities, votes >= self._needed(len(evidence.experts)))

    @abstractmethod
    def _needed(self, experts: int) -> int:
        """Return how many of so many votes it takes."""


class Majority(FixedRule):
    def _needed(self, experts: int) -> int:
        return experts // 2 + 1


class AnyExpert(FixedRule):
    def _needed(self, experts: int) -> int:
        return 1


class AllExperts(FixedRule):
    def _needed(self, experts: int) -> int:
        return experts
