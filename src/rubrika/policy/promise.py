"""The promise of precision and recall: choosing, on held-out documents, the rule that keeps it."""

from bisect import bisect_left
from collections.abc import Callable

import msgspec
import numpy as np
from msgspec.structs import replace

from rubrika.kernels.arrays import Array
from rubrika.policy.bounds import effective_sizes, lower_bound
from rubrika.policy.filing.broader import BroaderRubrics
from rubrika.policy.filing.curve import NEVER
from rubrika.policy.filing.rule import FilingRule
from rubrika.policy.filing.scope import Scope
from rubrika.policy.filing.trial import Trial
from rubrika.policy.settings import PolicySettings
from rubrika.policy.validation_record import ValidationRecord


class Promise(msgspec.Struct, frozen=True):
    """What was asked for, and what the held-out documents say that it yields."""

    precision: float | None
    """The promised precision over the filed headings, and within the filed documents."""
    share_filed: float
    """The share of the documents in which nothing is left to review."""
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
    headings_filed: float = 0.0
    """The share of all the true labels that are filed."""
    heading_precision: float = 0.0
    files_broader: bool = False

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
        if self.precision is not None and self.headings_filed > 0:
            whole = f"Whole documents filed: {self.share_filed:.1%}"
            whole = (
                whole if self.share_filed else "Every document still goes to review, for its other rubrics"
            )
            lines.append(
                f"Promise: precision of at least {_percent(self.precision)} over the filed headings. "
                f"Held out, {self.headings_filed:.1%} of the labels are filed, with precision "
                f"{self.heading_precision:.1%}. {whole}."
            )
        elif self.precision is not None and self._recall_in_reach:
            lines.append(self._refusal("precision", self.precision, self.best_precision))
        return lines

    def _refusal(self, measure: str, asked: float, best: float) -> str:
        best = np.floor(best * 1000) / 1000
        support = f"support {_percent(best)} at most" if best > 0 else "are too little evidence"
        filed = "Only broader rubrics are filed" if self.files_broader else "Nothing is filed"
        remedy = "Promise less, or train on more filed documents." if best > 0 else "Train on more of them."
        return (
            f"A {measure} of {_percent(asked)} is out of reach: {self.documents:,} held-out documents "
            f"{support}. {filed}, and everything goes to review. {remedy}"
        )


def make_promise(
    record: ValidationRecord,
    scope: Scope,
    settings: PolicySettings,
    new_trial: Callable[[Scope, float], Trial],
    broader: BroaderRubrics | None,
    document: float | None = None,
) -> tuple[Promise, FilingRule]:
    """Return the promise and the rule that keeps it. With no precision promised, the fixed rule files."""
    precision, recall = settings.precision, settings.recall
    cut, best_recall = (
        (NEVER, 0.0)
        if recall is None
        else recall_cut(record.within(scope.allowed, settings.max_rubrics), recall)
    )
    trial, rule = new_trial(scope, cut), FilingRule.fixed(settings.doubt, cut)
    if recall is not None and best_recall < recall:
        rule = replace(rule, document=NEVER, heading=NEVER, broader=NEVER)
    elif precision is not None:
        rule = trial.rule(precision, document)
        if broader is not None:
            rule = replace(rule, broader=trial.broader_cut(rule, precision, broader))
    filing, within_filed, overall = trial.filing(rule), trial.quality(rule), trial.quality(None)
    promise = Promise(
        precision=precision,
        share_filed=filing.documents,
        recall=within_filed[1],
        filed_precision=within_filed[0],
        best_precision=0.0 if precision is None else trial.best_precision,
        promised_recall=recall,
        best_recall=best_recall,
        overall_precision=overall[0],
        overall_recall=overall[1],
        documents=len(record),
        headings_filed=filing.headings,
        heading_precision=filing.precision or 0.0,
        files_broader=broader is not None and rule.broader < NEVER,
    )
    return promise, rule


def recall_cut(record: ValidationRecord, recall: float) -> tuple[float, float]:
    """Return the probability from which to assign as well, and the highest recall that can be promised."""
    probabilities, true = record.candidates.values, record.labels.lengths.astype(np.float64)
    # The promise is to hold on a backlog with twins, and on one without.
    backlogs = [true > 0] if record.followed is None else [true > 0, (true > 0) & ~record.followed]

    def bound_within(found: Array, rows: Array) -> float:
        if not rows.any():
            return 0.0
        size = effective_sizes(found[rows], true[rows], record.groups[rows])[-1:]
        return float(lower_bound(np.array([found[rows].sum() / true[rows].sum()]), size)[0])

    def bound(cut: float) -> float:
        found = record.count(record.right & (record.assigned | (probabilities >= cut)))
        return min(bound_within(found, rows) for rows in backlogs)

    cuts = [NEVER, *np.unique(probabilities[record.right & ~record.assigned])[::-1].tolist()]
    best = bound(cuts[-1])
    if best < recall:
        return NEVER, best
    return cuts[bisect_left(cuts, recall, hi=len(cuts) - 1, key=bound)], best


def _percent(share: float) -> str:
    return f"{share * 100:.6g}%"
