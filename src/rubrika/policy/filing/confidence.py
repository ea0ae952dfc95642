"""A document's expected F1, which a doubtful assignment and a likely omission both lower."""

from bisect import bisect_left

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.policy.decisions import NOTICEABLE, Decisions
from rubrika.policy.validation_record import ValidationRecord

_WEIGHTS = np.linspace(0.25, 3, 56).tolist()
_LEAST_DOCUMENTS, _MOST_DOCUMENTS = 50, 2000


def expected_f1(shown: Decisions, applies: Array, omitted_weight: float | None) -> Array:
    """An assigned rubric adds 2 / (assigned + true) if it is right.

    The true rubrics are then itself and the others, whose number follows from their probabilities.
    `applies` is the chance that any rubric applies, which the scores already allow for.
    """
    rows, places = np.nonzero(shown.assigned)
    scores, counts = shown.probabilities[rows, places], np.bincount(rows, minlength=len(shown))[rows] + 1.0
    if omitted_weight is not None:
        found, likely = expected_counts(shown)
        counts += ((found + omitted_weight * (likely - found))[rows] - scores) / applies[rows]
    return np.bincount(rows, 2 * scores / counts, len(shown)).clip(max=1)


def fit_omitted_weight(record: ValidationRecord) -> float | None:
    """Return how many omitted rubrics a unit of unassigned probability stands for, by the mean F1.

    It is above 1 where many true rubrics are not even candidates, and None where a document has just one.
    """
    if len(record) and (record.labels.lengths == 1).all():
        return None
    if len(record) < _LEAST_DOCUMENTS:
        return 1.0
    record = record.sample(_MOST_DOCUMENTS)
    chances = np.maximum(record.count(record.assigned) + record.labels.lengths, 1)
    f1, decisions = (2 * record.count(record.assigned & record.right) / chances).sum(), record.decisions()

    def shortfall(weight: float) -> float:
        return f1 - expected_f1(decisions, np.ones(len(record)), weight).sum()

    return _WEIGHTS[bisect_left(_WEIGHTS, 0.0, hi=len(_WEIGHTS) - 1, key=shortfall)]


def expected_counts(decisions: Decisions) -> tuple[Array, Array]:
    """Return how many of each document's assigned rubrics should be right, and how many it should have."""
    scores, assigned = decisions.probabilities, decisions.assigned
    likely = scores * (assigned | (scores > NOTICEABLE))
    return np.einsum("nk->n", scores * assigned), np.einsum("nk->n", likely)
