"""Stepping back to a rubric that is sure, where no heading below it is."""

from typing import NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.filing.branches import LEAST_SUM, Branches
from rubrika.policy.filing.scope import Scope, View
from rubrika.policy.hierarchy import links_between, most_below

_LEAST_CHANCE = 0.5
_MOST_RISK = 3
"""A document's only class may be this many times as likely wrong as a sure rubric."""


class Candidates(NamedTuple):
    cells: Rows
    """Documents by rubrics, with their scores."""
    below: Array
    """For each cell, the best score among the candidates below it."""


class BroaderRubrics:
    def __init__(self, scope: Scope, branches: Branches, trunk: Array) -> None:
        self._scope, self._branches = scope, branches
        self._useful = scope.fileable & branches.is_inner & ~trunk
        self.is_class = branches.depths > branches.depths[trunk].max(initial=0) + 1
        """Which rubrics stand below the top level, of which a single root is no part."""

    def choose(self, view: View, filed: Array, sure: float, cut: float) -> Rows | None:
        """Return the deepest candidates that reach the cut, or None if there is plainly none."""
        unfiled = np.einsum("nk->n", view.headings.probabilities * ~filed)
        if not (view.vetted & (unfiled > LEAST_SUM)).any():
            return None
        cells, below = self.candidates(view, filed, sure)
        return cells.where((cells.values >= cut) & (below < cut))

    def candidates(self, view: View, filed: Array, sure: float) -> Candidates:
        """Return the rubrics that reach `sure`, unless a filed heading implies them.

        A document that would get nothing below the top level also has its likeliest class there.
        """
        cells, implied = self._branches.chances(view.headings, filed)
        cells = cells.scaled(view.applies * view.vetted)
        rows, scores = cells.row_of_each_cell(), cells.values
        open_ = self._useful[cells.columns] & ~implied
        is_class = self.is_class[cells.columns]
        best = np.zeros(len(cells), np.float32)
        np.maximum.at(best, rows, np.where(implied, 1, scores * open_) * is_class)
        least = max(1 - _MOST_RISK * (1 - sure), min(_LEAST_CHANCE, sure))
        cells = cells.where(
            open_ & ((scores >= sure) | is_class & (scores == best[rows]) & (scores >= least))
        )
        if most := self._scope.options.max_rubrics:
            # They count towards the limit, and the deepest go first.
            rows = cells.row_of_each_cell()
            order = np.lexsort((-cells.values, -self._branches.depths[cells.columns], rows))
            cells = cells.where(np.argsort(order) - cells.starts[rows] < most - filed.sum(1)[rows])
        if len(cells.columns) < 2:
            return Candidates(cells, np.zeros_like(cells.values))
        return Candidates(cells, most_below(cells.values, links_between(cells, self._branches.ancestors)))
