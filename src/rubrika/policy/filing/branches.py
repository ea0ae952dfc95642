"""From the scores of headings to the chance that a document belongs anywhere in a branch."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.decisions import NOTICEABLE, Decisions
from rubrika.policy.filing import _branches
from rubrika.policy.hierarchy import reached
from rubrika.policy.validation_record import ValidationRecord
from rubrika.quality.calibration import fit_logistic, logit, sigmoid
from rubrika.scheme.scheme import Scheme

_INDEPENDENT = np.array([1, 0, 0, 0], np.float32)
"""The weights by which a branch applies unless none of its headings does."""
_STIFFNESS = 5.0
LEAST_SUM = 0.15
"""A branch whose headings add up to less has just that chance, and is never filed."""
_MOST_DOCUMENTS = 4000


class Chances(NamedTuple):
    cells: Rows
    """Documents by rubrics, with the chance that the rubric or one below it applies."""
    marked: Array
    """Which cells are, or stand above, a marked heading."""


@dataclass(frozen=True, eq=False)
class Branches:
    lines: Rows
    """Each rubric with its ancestors."""
    depths: Array
    weights: Array

    @classmethod
    def of(cls, scheme: Scheme) -> "Branches | None":
        """Return None for a flat scheme."""
        if not any(rubric.parents for rubric in scheme):
            return None
        lines = [[scheme.positions[up] for up in (id_, *scheme.ancestors(id_))] for id_ in scheme.ids]
        depths = np.array(list(map(scheme.depths().__getitem__, scheme.ids)), np.int32)
        return cls(Rows.from_lists(lines, len(scheme)), depths, _INDEPENDENT)

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def calibrated(self, record: ValidationRecord) -> "Branches":
        """Learn from held-out documents how far a branch's headings exclude each other, and its rivals."""
        record = record.sample(_MOST_DOCUMENTS)
        decisions = record.decisions()
        (cells, _), inputs, totals = self._gather(decisions, decisions.assigned, self.lines, NOTICEABLE)
        telling = self.is_inner[cells.columns] & (totals > LEAST_SUM)
        if not telling.any():
            return self
        truth = reached(record.labels, self.lines).locate_cells(cells.starts, cells.columns) >= 0
        return replace(self, weights=fit_logistic(inputs[telling], truth[telling], _INDEPENDENT, _STIFFNESS))

    @cached_property
    def is_inner(self) -> Array:
        return self.lines.column_counts() > 1

    @cached_property
    def ancestors(self) -> Rows:
        return self.lines.where(self.lines.columns != self.lines.row_of_each_cell())

    def lines_at(self, level: int) -> Rows:
        """Return what stands for each rubric at this level: its deepest ancestors that are no deeper."""
        depths = self.depths[self.lines.columns]
        depths = depths * (depths <= level)
        deepest = np.maximum.reduceat(depths, self.lines.starts[:-1])
        return self.lines.where(depths == np.repeat(deepest, self.lines.lengths))

    def chances(self, decisions: Decisions, marks: Array, lines: Rows | None = None) -> Chances:
        """With `lines`, even the faintest candidate counts. Without, only what could be filed does."""
        lines, least = (self.lines, NOTICEABLE) if lines is None else (lines, 0.0)
        (cells, marked), inputs, totals = self._gather(decisions, marks, lines, least)
        calibrated = sigmoid(np.einsum("ni,i->n", inputs, self.weights[:-1]) + self.weights[-1])
        # A branch is never less likely than a heading in it.
        chances = np.maximum(
            cells.values, np.where(totals > LEAST_SUM, calibrated, totals) * self.is_inner[cells.columns]
        )
        return Chances(cells.with_values(chances), marked)

    def _gather(
        self, decisions: Decisions, marks: Array, lines: Rows, least: float
    ) -> tuple[Chances, Array, Array]:
        """Return each branch's best heading, the calibration's inputs, and the sum of its headings."""
        rubrics = np.ascontiguousarray(decisions.rubrics, np.int32)
        probabilities = np.ascontiguousarray(decisions.probabilities, np.float32)
        marks = np.ascontiguousarray(marks)
        used = rubrics[(probabilities > np.float32(least)) | marks]
        room = int((lines.starts[1:][used] - lines.starts[used]).sum())
        starts, columns = np.zeros(len(rubrics) + 1, np.int64), np.empty(room, np.uint32)
        sums = np.zeros((4, room), np.float32)
        limits, slots = (np.float32(least), np.float32(NOTICEABLE)), np.zeros(lines.width, np.int64)
        out = starts, columns, sums
        _branches.gather((rubrics, probabilities, marks), lines.arrays[:2], limits, slots, out)
        total, surprise, best, marked = sums[:, : starts[-1]]
        cells = Rows(starts, columns[: starts[-1]], best, lines.width)
        whole = np.repeat((probabilities * (probabilities > NOTICEABLE)).sum(1), cells.lengths)
        rivals = np.maximum(whole - total, 0)
        inputs = (
            logit(-np.expm1(-surprise)),
            np.log(total + np.float32(1e-6)),
            np.log(rivals + np.float32(0.05)),
        )
        return Chances(cells, marked > 0), np.stack(inputs, 1), total
