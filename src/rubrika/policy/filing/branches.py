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
from rubrika.quality.calibration import fit_logistic
from rubrika.scheme.scheme import Scheme

_INDEPENDENT = np.array([1, 0, 0, 0], np.float32)
"""The weights by which a branch applies unless none of its headings does."""
_STIFFNESS = 5.0
_LEAST_SUM = 0.15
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
    """Each rubric, and then its ancestors."""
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
        starts, columns, table = self._gather(decisions, decisions.assigned, self.lines, NOTICEABLE)
        if not (telling := self.is_inner[columns] & (table[_branches.TOTAL] > _LEAST_SUM)).any():
            return self
        inputs, truth = (
            table[_branches.INPUTS :].T,
            reached(record.labels, self.lines).locate_cells(starts, columns) >= 0,
        )
        return replace(self, weights=fit_logistic(inputs[telling], truth[telling], _INDEPENDENT, _STIFFNESS))

    @cached_property
    def is_inner(self) -> Array:
        return self.lines.column_counts() > 1

    def lines_at(self, level: int) -> Rows:
        """Return what stands for each rubric at this level: its deepest ancestors that are no deeper."""
        depths = self.depths[self.lines.columns]
        depths = depths * (depths <= level)
        deepest = np.maximum.reduceat(depths, self.lines.starts[:-1])
        return self.lines.where(depths == np.repeat(deepest, self.lines.lengths))

    def chances(self, decisions: Decisions, marks: Array, lines: Rows | None = None) -> Chances:
        """With `lines`, even the faintest candidate counts. Without, only what could be filed does."""
        lines, least = (self.lines, NOTICEABLE) if lines is None else (lines, 0.0)
        starts, columns, table = self._gather(decisions, marks, lines, least)
        return Chances(
            Rows(starts, columns, table[_branches.CHANCE], lines.width), table[_branches.MARKED] > 0
        )

    def _gather(self, decisions: Decisions, marks: Array, lines: Rows, least: float) -> tuple[Array, ...]:
        cells = (
            np.ascontiguousarray(decisions.rubrics, np.int32),
            np.ascontiguousarray(decisions.probabilities, np.float32),
            np.ascontiguousarray(marks),
        )
        limits = least, NOTICEABLE, _LEAST_SUM
        return _branches.gather(cells, lines.arrays[:2], limits, self.weights, self.is_inner)
