"""Trying filing rules on the held-out documents, to find the loosest that keeps a promise."""

from functools import cached_property

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.policy.filing.broader import BroaderRubrics
from rubrika.policy.filing.curve import NEVER, FilingCurve, Steps, trace
from rubrika.policy.filing.rule import FilingRule, Measure, Sureness, measure_sureness
from rubrika.policy.filing.scope import Scope
from rubrika.policy.hierarchy import reached
from rubrika.policy.other_subjects import StandIns, Suspicion
from rubrika.policy.trade_off import DRAWN_PRECISIONS, Filing, TradeOff
from rubrika.policy.validation_record import ValidationRecord

_EVEN_ODDS = 0.5
"""However easy the promise, nothing is filed that is likelier wrong than right."""
_WITH_ITS_DOCUMENT = 1.5
_LEAST_SHARE = 0.02
"""A rule that files less than this share of the documents saves no work, and rests on too few of them."""


class Trial:
    def __init__(
        self,
        record: ValidationRecord,
        scope: Scope,
        measure: Measure,
        other_subjects: float,
        recall_cut: float,
    ) -> None:
        self._scope, self._measure, self._recall_cut = scope, measure, recall_cut
        self._record, self._labels = record, scope.labels(record.labels)
        self._stand_ins = None if measure == "overlap" else StandIns.among(record, other_subjects)
        applies = Suspicion(record.odds, record.unlike).chance_any_applies(other_subjects)
        self._view = scope.view(
            record.assigning_from(recall_cut).decisions(), applies, ~record.unlike | (not other_subjects)
        )
        # Assigned rubrics come early in their rows, and the rest has no bearing on what is counted.
        shown = self._view.shown
        self._width = int(np.flatnonzero(shown.assigned.any(0)).max(initial=0)) + 1
        front = shown.take(np.s_[:, : self._width])
        self._assigned, self._right = front.assigned, front.truth(self._labels) & front.assigned
        self._sureness: dict[Measure, Sureness] = {}

    def rule(self, precision: float, document: float | None = None) -> FilingRule:
        """Return the rule for headings and documents. `document` is a cut for those that is already set."""
        if self._measure == "overlap":
            # These models file whole documents as they always did, and single headings with what is left.
            document = self._documents.loosest(precision) if document is None else document
            heading = self._headings_with(document).loosest(precision)
        else:
            heading = self._headings.loosest(precision)
            document = max(self._documents.loosest(precision), heading)
        return FilingRule(self._measure, document, heading, NEVER, self._recall_cut)

    def broader_cut(self, rule: FilingRule, precision: float, rubrics: BroaderRubrics) -> float:
        assert self._scope.branches
        filed = np.zeros(self._view.shown.assigned.shape, bool)
        filed[:, : self._width] = self._file(rule)[0]
        cells, below = rubrics.candidates(self._view, filed, precision)
        branches = reached(self._record.labels, self._scope.branches.lines)
        truth = branches.locate_cells(cells.starts, cells.columns) >= 0
        # A rubric is listed from its own score on, until one below it is.
        listed = np.flatnonzero(cells.values > below)
        replaced = listed[below[listed] > 0]
        both, signs = np.append(listed, replaced), np.repeat([1, -1], [len(listed), len(replaced)])
        keys, rows = np.append(cells.values[listed], below[replaced]), cells.row_of_each_cell()[both]
        steps = Steps(keys, rows, signs, signs * truth[both], signs * cells.values[both])
        return self._trace(steps).loosest(precision)

    @property
    def best_precision(self) -> float:
        return max(
            self._headings.best_precision, self._documents.best_precision * (self._measure == "overlap")
        )

    def filing(self, rule: FilingRule) -> Filing:
        filed, whole = self._file(rule)
        right, made, true = int((filed & self._right).sum()), int(filed.sum()), len(self._labels.columns)
        documents = int(whole.sum()) / max(len(whole), 1)
        return Filing(right / max(true, 1), documents, right / made if made else None)

    def quality(self, rule: FilingRule | None) -> tuple[float, float]:
        """Return the precision and recall within the documents that the rule files, or else within all."""
        rows = slice(None) if rule is None else self._file(rule)[1]
        right, made, true = (
            int(table[rows].sum()) for table in (self._right, self._assigned, self._labels.lengths)
        )
        return right / max(made, 1), right / max(true, 1)

    def trade_off(self, promised: float | None) -> TradeOff:
        precisions = sorted({*DRAWN_PRECISIONS, *filter(None, [promised])}, reverse=True)
        return TradeOff({p: self.filing(self.rule(p)) for p in precisions if len(self._record)}, promised)

    def _trace(self, steps: Steps) -> FilingCurve:
        # A branch is judged by its own documents, however few of all they are.
        narrowed = np.count_nonzero(self._labels.lengths) if self._scope.options.within else len(self._record)
        record = self._record
        return trace(steps, record.groups, self._stand_ins, _LEAST_SHARE * narrowed, record.followed)

    def _file(self, rule: FilingRule) -> tuple[Array, Array]:
        return rule.file(self._measured(rule.measure))

    def _measured(self, measure: Measure) -> Sureness:
        if measure not in self._sureness:
            headings, documents = measure_sureness(self._view, self._scope, measure)
            self._sureness[measure] = Sureness(headings[:, : self._width].copy(), documents)
        return self._sureness[measure]

    @cached_property
    def _headings(self) -> FilingCurve:
        return self._headings_with(NEVER)

    def _headings_with(self, document_cut: float) -> FilingCurve:
        scores, documents = self._measured(self._measure)
        keys = np.where((documents >= document_cut)[:, None] & (scores >= 0), _WITH_ITS_DOCUMENT, scores)
        cells = np.nonzero(keys > _EVEN_ODDS)
        steps = Steps(keys[cells], cells[0], np.ones(len(cells[0])), self._right[cells], scores[cells])
        return self._trace(steps)

    @cached_property
    def _documents(self) -> FilingCurve:
        scores, keys = self._measured(self._measure)
        rows = np.flatnonzero(keys >= (0 if self._measure == "overlap" else _EVEN_ODDS))
        counts = (table[rows].sum(1) for table in (self._assigned, self._right, scores.clip(0)))
        return self._trace(Steps(keys[rows], rows, *counts))
