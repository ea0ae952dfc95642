"""The promise of precision and recall: choosing, on held-out documents, the rule that keeps it."""

from bisect import bisect_left

import msgspec
import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.policy.bounds import effective_sizes, lower_bound
from rubrika.policy.filing_curve import FilingCurve, trace
from rubrika.policy.validation_record import ValidationRecord

NEVER = 2.0
"""A confidence or probability that nothing reaches."""


class Promise(msgspec.Struct, frozen=True):
    """What was asked for, and what the held-out documents say that it yields."""

    precision: float | None
    """The promised precision over the filed documents."""
    share_filed: float
    recall: float
    """The recall within the filed documents."""
    filed_precision: float = 0.0
    best_precision: float = 0.0
    """The highest precision that could be promised."""
    promised_recall: float | None = None
    """The promised recall over all documents."""
    best_recall: float = 0.0
    overall_precision: float = 0.0
    overall_recall: float = 0.0
    documents: int = 0
    """How many held-out documents it rests on."""

    @property
    def _recall_in_reach(self) -> bool:
        return self.promised_recall is None or self.promised_recall <= self.best_recall

    def lines(self) -> list[str]:
        lines = []
        if self.promised_recall is not None and self._recall_in_reach:
            lines.append(
                f"Promise: recall of at least {_percent(self.promised_recall)} over all documents. Held out, "
                f"recall is {self.overall_recall:.1%} and precision {self.overall_precision:.1%}."
            )
        elif self.promised_recall is not None:
            lines.append(self._refusal("recall", self.promised_recall, self.best_recall))
        if self.precision is not None and self.share_filed > 0:
            lines.append(
                f"Promise: precision of at least {_percent(self.precision)} over the filed documents. "
                f"Held out, {self.share_filed:.1%} are filed, with precision {self.filed_precision:.1%} "
                f"and recall {self.recall:.1%}."
            )
        elif self.precision is not None and self._recall_in_reach:
            lines.append(self._refusal("precision", self.precision, self.best_precision))
        return lines

    def _refusal(self, measure: str, asked: float, best: float) -> str:
        best = np.floor(best * 1000) / 1000
        support = f"support {_percent(best)} at most" if best > 0 else "are too little evidence"
        return (
            f"A {measure} of {_percent(asked)} is out of reach: {self.documents:,} held-out documents "
            f"{support}. Nothing is filed, and everything goes to review."
        )


def make_promise(
    record: ValidationRecord, precision: float | None, recall: float | None, doubt: float, watched: Array
) -> tuple[Promise, float | None, float]:
    """Return the promise, the least confidence at which to file, and the probability from which to assign.

    With no precision promised there is no least confidence, and `doubt` decides. A document that is
    assigned one of the `watched` rubrics is never filed.
    """
    cut, best_recall = (NEVER, 0.0) if recall is None else recall_cut(record, recall)
    record = record.assigning_from(cut)
    assigned, probabilities = record.assigned, record.candidates.values
    made, right, true = record.count(assigned), record.count(assigned & record.right), record.labels.lengths
    filed = (made > 0) & (record.count(assigned & np.isin(record.candidates.columns, watched)) == 0)
    least, best_precision = None, 0.0
    if precision is not None:
        curve = trace(record, filed)
        least, best_precision = least_confidence(curve, precision), float(curve.promisable.max(initial=0))
    if recall is not None and best_recall < recall:
        least = NEVER
    if least is None:
        filed &= record.count(np.where(assigned, 1 - probabilities, probabilities) > doubt) == 0
    else:
        filed &= record.confidences() >= least

    def share(part: Array, whole: Array) -> float:
        return float(part.sum() / max(whole.sum(), 1))

    promise = Promise(
        precision=precision,
        share_filed=share(filed, np.ones(len(record))),
        recall=share(right[filed], true[filed]),
        filed_precision=share(right[filed], made[filed]),
        best_precision=best_precision,
        promised_recall=recall,
        best_recall=best_recall,
        overall_precision=share(right, made),
        overall_recall=share(right, true),
        documents=len(record),
    )
    return promise, least, cut


def least_confidence(curve: FilingCurve, precision: float) -> float:
    """Return the loosest rule that keeps the promise."""
    passed = np.count_nonzero(curve.promisable >= precision)
    # The slack keeps a document's copy on its side of the rule whatever the rounding.
    return float(curve.confidence[passed - 1]) - 1e-6 if passed else NEVER


def recall_cut(record: ValidationRecord, recall: float) -> tuple[float, float]:
    """Return the probability from which to assign as well, and the highest recall that can be promised."""
    probabilities, true = record.candidates.values, record.labels.lengths.astype(np.float64)

    def bound(cut: float) -> float:
        found = record.count(record.right & (record.assigned | (probabilities >= cut)))[true > 0]
        if not len(found):
            return 0.0
        size = effective_sizes(found, true[true > 0], record.groups[true > 0])[-1:]
        return float(lower_bound(np.array([found.sum() / true.sum()]), size)[0])

    cuts = [NEVER, *np.unique(probabilities[record.right & ~record.assigned])[::-1].tolist()]
    best = bound(cuts[-1])
    if best < recall:
        return NEVER, best
    return cuts[bisect_left(cuts, recall, hi=len(cuts) - 1, key=bound)], best


def _percent(share: float) -> str:
    return f"{share * 100:.6g}%"
