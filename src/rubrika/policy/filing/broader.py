"""Stepping back to a rubric that is sure, where no heading below it is."""

from typing import NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.filing import _branches
from rubrika.policy.filing.branches import Branches
from rubrika.policy.filing.scope import Scope, View

_LEAST_CHANCE = 0.5
_MOST_RISK = 3
"""A document's only class may be this many times as likely wrong as a sure rubric."""


class Candidates(NamedTuple):
    cells: Rows
    """Documents by rubrics, with the candidates' scores. The other cells have 0."""
    below: Array
    """For each cell, the best score among the candidates below it."""

    def at(self, cut: float) -> Rows:
        """Return the deepest that reach the cut."""
        return self.cells.where((self.cells.values >= cut) & (self.below < cut))


class BroaderRubrics:
    def __init__(self, scope: Scope, branches: Branches, trunk: Array) -> None:
        self._branches, self._most = branches, scope.options.max_rubrics
        useful = scope.fileable & branches.is_inner & ~trunk
        is_class = branches.depths > branches.depths[trunk].max(initial=0) + 1
        self._rubrics = useful, is_class, branches.depths

    def candidates(self, view: View, filed: Array, sure: float) -> Candidates:
        """Return the rubrics that reach `sure`, unless a filed heading implies them.

        A document that would get no class, which is a rubric below the top level, also has its likeliest.
        A single root is not the top level. The candidates count towards `max_rubrics`, the deepest first.
        """
        cells, implied = self._branches.chances(view.headings, filed)
        rooms = self._most - filed.sum(1) if self._most else np.full(len(filed), cells.width)
        scores, below = _branches.select(
            (*cells.arrays, implied),
            (view.applies * view.vetted, rooms),
            self._rubrics,
            self._branches.lines.arrays[:2],
            (float(sure), float(max(1 - _MOST_RISK * (1 - sure), min(_LEAST_CHANCE, sure)))),
        )
        return Candidates(cells.with_values(scores), below)
