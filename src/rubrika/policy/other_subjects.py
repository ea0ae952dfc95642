"""Allowing for documents on subjects that the scheme lacks, though the corpus has none of them.

The model meets such a document as it meets a held-out one whose rubrics it fails to recognise, and scores
both alike. So those stand in for them, and no further training is needed.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rubrika.experts.expert import Learner
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.decisions import Decisions
from rubrika.policy.held_out import HeldOut
from rubrika.policy.typicality import Typicality
from rubrika.policy.validation_record import ValidationRecord, is_blind
from rubrika.text.analysed import Analysed

USUAL_SHARE = 0.15
"""The share of a backlog that is taken to be on other subjects at worst."""
_LIKELY_PART = 0.1
"""Most backlogs have far fewer, so scores allow for this part of that share."""
_LEAST_DOCUMENTS, _LEAST_ERROR = 20, 0.02
_RECOGNISED = 0.3
_MOST_DOUBT, _STEEPNESS, _ODD_FROM = 0.03, 3.0, -1.3
_MOST_ODDS, _LONGEST_ODDS = 0.15, 9.0
_PRIOR_DOCUMENTS = 10
_SHORTEST, _SURE_THOUGH_SHORT = 0.75, 0.95


class Suspicion(NamedTuple):
    """How far each document may be on another subject."""

    odds: Array
    """The odds that no rubric of the scheme applies."""
    unlike: Array
    """Whether it is so unlike the corpus, if only by being short, that nothing held out can vouch for it."""

    @classmethod
    def none(cls, documents: int) -> "Suspicion":
        return cls(np.zeros(documents, np.float32), np.zeros(documents, bool))

    def chance_any_applies(self, share: float) -> Array:
        # Even of the oddest documents, some belong.
        return 1 / (1 + np.minimum(np.float32(share / USUAL_SHARE) * self.odds, _LONGEST_ODDS))


class OtherSubjects(Learner):
    doubt_weight_: float = 0.0
    typicality_: dict[str, Any] | None = None
    least_terms_: float = 0.0
    """Hardly any held-out document is near so short."""

    def fit(self, held_out: HeldOut) -> Suspicion:
        """Return what it makes of the held-out documents."""
        best = held_out.decisions.probabilities[:, 0]
        if len(best) < _LEAST_DOCUMENTS or not is_blind(held_out):
            return Suspicion.none(len(best))
        # By Bayes' rule, doubt about the best rubric tells the more, the rarer it is in the corpus.
        likely = _LIKELY_PART * _added_share(held_out.labels, USUAL_SHARE)
        self.doubt_weight_ = likely / max(1 - float(best.mean()), _LEAST_ERROR)
        typicality = Typicality()
        values, self.typicality_ = typicality.fit(held_out), typicality.state()
        documents = held_out.training.documents
        self.least_terms_ = _SHORTEST * float(np.quantile(documents.lengths, 0.01))
        return self._suspect(documents, best, values)

    def judge(self, documents: Analysed, decisions: Decisions, split: Array) -> Suspicion:
        """`split` marks the parts of split rubrics. Doubt between those is no doubt about the subject."""
        if self.typicality_ is None:
            return Suspicion.none(len(documents))
        values = self._typicality.judge(documents, decisions.rubrics[:, 0])
        best = decisions.probabilities[:, 0]
        if split.any():
            best = np.maximum(best, (decisions.probabilities * split[decisions.rubrics]).sum(1).clip(max=1))
        return self._suspect(documents, best, values)

    def _suspect(self, documents: Analysed, best: Array, typicality: Array) -> Suspicion:
        def unrelated(typicality: Array) -> Array:
            strangeness = np.exp(np.minimum(_STEEPNESS * (_ODD_FROM - typicality), 20))
            return np.minimum(1 - best, _MOST_DOUBT) * strangeness

        odds = self.doubt_weight_ * (1 - best) + unrelated(typicality + self._typicality.allowance(documents))
        too_short = (documents.lengths < self.least_terms_) & (best < _SURE_THOUGH_SHORT)
        unlike = too_short | (unrelated(typicality) > _MOST_ODDS)
        # Where no rubric is likely, as among thousands, the best one's words say little about the document.
        return Suspicion(odds.astype(np.float32), unlike & (best > 0.5))

    @cached_property
    def _typicality(self) -> Typicality:
        return Typicality().restore(self.typicality_ or {})


def _added_share(labels: Rows, share: float) -> float:
    """Return how many strangers to add for each document, so that they make up this share of a backlog."""
    if not len(labels.columns) or (len(np.unique(labels.columns)) == 2 and (labels.lengths == 1).all()):
        return 0.0  # of two exclusive rubrics, as spam and ham, one is "none of the other"
    lacking = max(share - float(np.mean(labels.lengths == 0)), 0)
    # Where documents have several rubrics, each is judged by itself, and a stranger draws fewer of them.
    return lacking / (1 - share) * float(np.sqrt(np.count_nonzero(labels.lengths) / len(labels.columns)))


class StandIns(NamedTuple):
    """The held-out documents that stand in for those on other subjects."""

    marks: Array
    added: float
    """How many documents on other subjects to add to the held-out ones."""

    @classmethod
    def among(cls, record: ValidationRecord, share: float) -> "StandIns":
        recognised = record.count(record.right & (record.candidates.values >= _RECOGNISED)) > 0
        if (record.labels.lengths > 1).any():
            # Half of these are taken to be strangers already, since their errors count in the precision.
            share -= float(np.mean(~recognised & (record.labels.lengths > 0))) / 2
        return cls(~recognised, len(record) * _added_share(record.labels, share))

    def errors(self, cuts: Array, theirs: Array, filed: Array) -> Array:
        """Return the errors that the added documents bring at each cut, from the stand-ins' own errors.

        A clean corpus has few stand-ins. A rule of thumb makes up for them: at a score of 0.9 a stranger
        is filed a third as often as other documents, and at 0.99 a tenth as often.
        """
        usual = np.sqrt(np.maximum(1 - cuts, 0)) * filed / max(len(self.marks), 1)
        return self.added * (theirs + _PRIOR_DOCUMENTS * usual) / (self.marks.sum() + _PRIOR_DOCUMENTS)
