"""From the scores of headings to those of the rubrics above them."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.decisions import Decisions
from rubrika.scheme.scheme import Scheme


class Branches:
    def __init__(self, scheme: Scheme) -> None:
        lines = [[scheme.positions[up] for up in (id_, *scheme.ancestors(id_))] for id_ in scheme.ids]
        self.lines = Rows.from_lists(lines, len(scheme))
        depths = scheme.depths()
        self.depths = np.array([depths[id_] for id_ in scheme.ids])

    def chances(self, decisions: Decisions) -> Rows:
        """A branch applies unless none of its headings does."""
        rows = decisions.probability_rows(self.lines.width)
        surprise = rows.with_values(-np.log1p(-rows.values.clip(max=1 - 1e-6))).top_product(self.lines, 64)
        return surprise.with_values(-np.expm1(-surprise.values))

    def at_level(self, decisions: Decisions, level: int) -> Decisions:
        chances = self.chances(decisions)
        chances = chances.where(self.depths[chances.columns] == level)
        return Decisions.from_rows(chances, chances.where(chances.values > 0.5))

    def broader(self, decisions: Decisions, filed: Array, cut: float) -> Rows:
        """Return the deepest sure rubrics that no filed heading implies."""
        chances = self.chances(decisions)
        sure = chances.where(chances.values >= cut)
        below = sure.with_values(np.ones(len(sure.columns))).top_product(self.lines, 64)
        implied = Rows.from_cells(decisions.rubrics, filed, self.lines.width).top_product(self.lines, 64)
        cells = sure.starts, sure.columns
        own = decisions.assigned_rows(self.lines.width).locate_cells(*cells) >= 0
        return sure.where((below.at_cells(*cells) == 1) & (implied.locate_cells(*cells) < 0) & ~own)
