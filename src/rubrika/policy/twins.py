"""Filing a document as its twin was: a filed near-copy, such as another edition of the book.

The combiner learns from documents that are kept from their near-copies, so it trusts a twin too little.
The model has learnt from the twin, and nearly always assigns its rubrics. Only their scores are raised.
"""

from typing import NamedTuple

import numpy as np

from rubrika.experts.evidence import Evidence
from rubrika.experts.expert import Learner
from rubrika.experts.similarity.neighbours import Neighbours
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.decisions import Decisions
from rubrika.policy.held_out import HeldOut
from rubrika.policy.validation_record import is_blind
from rubrika.text.analysed import Analysed

MOST_RECURRING = 0.15
"""More copies than this share say that files were joined or texts multiplied, not that documents recur."""
_GRADES = np.array([0.7, 0.8, 0.9])
"""The likeness at which each grade of twin begins. An equal text has about 1."""
_LEAST_TWINS, _LEAST_TRUST = 30, 0.85


class _Found(NamedTuple):
    rows: Array
    """The documents that have twins, all of them filed alike by people."""
    grades: Array
    labels: Rows


class Twins(Learner):
    trust_: list[float] | None = None
    """For each grade, the share of a twin's labels that are right, or 0 if it is not followed."""

    def fit(self, held_out: HeldOut) -> tuple[Decisions, Array]:
        """Return the held-out decisions as they would be with the twins in sight, and which follow one."""
        decisions = held_out.decisions
        rows = np.flatnonzero(held_out.copies.lengths[held_out.rows])
        found = None
        if is_blind(held_out) and _LEAST_TWINS <= len(rows) <= MOST_RECURRING * len(decisions):
            found = _find(held_out.evidence, held_out.training.documents.take(rows), held_out.rows[rows])
        if found is not None:
            found = found._replace(rows=rows[found.rows])
            trust = [_trust(held_out, found, grade) for grade in range(len(_GRADES))]
            self.trust_ = trust if any(trust) else None
        return self._follow(decisions, found, held_out=True)

    def follow(self, documents: Analysed, evidence: Evidence, decisions: Decisions) -> Decisions:
        return self._follow(decisions, _find(evidence, documents))[0] if self.trust_ else decisions

    def _follow(
        self, decisions: Decisions, found: _Found | None, held_out: bool = False
    ) -> tuple[Decisions, Array]:
        followed = np.zeros(len(decisions), bool)
        if found is None or self.trust_ is None:
            return decisions, followed
        some, trust = decisions.take(found.rows), np.array(self.trust_, np.float32)[found.grades, None]
        theirs, scores = some.truth(found.labels), some.probabilities
        assigned = theirs if held_out else some.assigned
        kept = ((theirs & assigned).sum(1) == found.labels.lengths) & (trust[:, 0] > 0)
        scores = np.where(theirs, np.maximum(scores, trust), scores * (1 - trust * ~assigned))
        new, rows = Decisions.ordered(some.rubrics, scores, assigned).take(kept), found.rows[kept]
        result = decisions.take(np.arange(len(decisions)))
        result.rubrics[rows], result.probabilities[rows] = new.rubrics, new.probabilities
        result.assigned[rows], followed[rows] = new.assigned, True
        return result, followed


def _find(evidence: Evidence, documents: Analysed, own: Array | None = None) -> _Found | None:
    """`own` has the documents' places among the filed ones, if they are filed themselves."""
    expert = next((one for one in evidence.experts.values() if isinstance(one, Neighbours)), None)
    if expert is None:
        return None
    near, settings = expert.nearest(documents), expert.settings
    # The search sees only the heavy terms, so a cosine is measured against the one with an equal text.
    queries = documents.heaviest(settings.features, settings.indexed_terms).largest(settings.query_terms)
    likeness = near.values / np.repeat(queries.sums(squared=True), near.lengths)
    is_twin = likeness >= _GRADES[0]
    if own is not None:
        is_twin &= near.columns != np.repeat(own, near.lengths)
    if not is_twin.any():
        return None
    twins = near.with_values(likeness).where(is_twin)
    rows = np.flatnonzero(twins.lengths)
    twins = twins.take(rows)
    most = int(expert.labels_.take(twins.columns).lengths.max())
    votes = twins.normalised("l1").top_product(expert.labels_, most + 1)  # a model's label has half a vote
    agreed = np.flatnonzero((votes.lengths > 0) & (votes.where(votes.values < 0.999).lengths == 0))
    grades = np.searchsorted(_GRADES, twins.largest(1).values, "right") - 1
    return _Found(rows[agreed], grades[agreed], votes.take(agreed))


def _trust(held_out: HeldOut, found: _Found, grade: int) -> float:
    """Twins are followed only if they are seldom wrong, and beat the held-out decisions."""
    chosen = np.flatnonzero(found.grades == grade)
    rows, theirs = found.rows[chosen], found.labels.take(chosen)
    true, assigned = held_out.labels.take(rows), held_out.decisions.take(rows).assigned_rows(theirs.width)
    # Twins come in pairs, so this is Laplace's rule of succession.
    trust = (_hits(theirs, true) + 2) / (len(theirs.columns) + 4)
    pays = len(rows) >= _LEAST_TWINS and micro_f1(theirs, true) > micro_f1(assigned, true)
    return trust if pays and trust >= _LEAST_TRUST else 0.0


def micro_f1(assigned: Rows, true: Rows) -> float:
    return 2 * _hits(assigned, true) / max(len(assigned.columns) + len(true.columns), 1)


def _hits(assigned: Rows, true: Rows) -> int:
    return int(np.count_nonzero(true.locate_cells(assigned.starts, assigned.columns) >= 0))
