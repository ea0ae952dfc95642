"""What a policy's settings make of the decisions: which rubrics, at which level, and how many."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.decisions import Decisions
from rubrika.policy.filing.branches import Branches
from rubrika.policy.hierarchy import reached
from rubrika.policy.options import RunOptions


class View(NamedTuple):
    """A block of documents as the settings show them."""

    headings: Decisions
    """The allowed rubrics, with their probabilities if any rubric of the scheme applies."""
    applies: Array
    """The chance that one does."""
    vetted: Array
    """Which documents are enough like the held-out ones for a rule to file anything of them."""
    shown: Decisions
    """What the results have: at the level asked for, and with scores that allow for `applies`."""
    is_full: Array
    """Which documents have room for no further rubric."""


@dataclass(frozen=True, eq=False)
class Scope:
    """The masks have a place for each rubric of the scheme."""

    options: RunOptions
    branches: Branches | None
    allowed: Array
    watched: Array
    """The rubrics that always go to review."""
    untried: Array
    """Those that people's labels say nothing of, so that they cannot be filed."""
    exclusive: bool
    """Whether a document has exactly one rubric."""

    def view(
        self, decisions: Decisions, applies: Array, vetted: Array, corrected: Array | None = None
    ) -> View:
        """`corrected` marks the documents whose assignments are a person's, and complete."""
        shown = headings = self._only_allowed(decisions)
        if self._lines is not None and self.branches:
            cells, marked = self.branches.chances(headings, headings.assigned, self._lines)
            is_open = np.repeat(np.ones(len(cells), bool) if corrected is None else ~corrected, cells.lengths)
            shown = Decisions.from_rows(cells, cells.where(marked | is_open & (cells.values > 0.5)))
            if self.exclusive:
                best = (np.arange(shown.assigned.shape[1]) == 0) & shown.assigned.any(1, keepdims=True)
                as_is = False if corrected is None else corrected[:, None]
                shown = shown.assigning(np.where(as_is, shown.assigned, best))
            shown = self._only_allowed(shown)
        if most := self.options.max_rubrics:
            shown = shown.assigning(shown.assigned & (shown.assigned.cumsum(1) <= most))
        room = 1 if self.exclusive else most or shown.assigned.shape[1] + 1
        scored = Decisions(shown.rubrics, shown.probabilities * applies[:, None], shown.assigned)
        return View(headings, applies, vetted, scored, np.count_nonzero(shown.assigned, 1) >= room)

    def listed(self, shown: Decisions) -> Decisions:
        """Leave out what `threshold` and `limit` do."""
        if threshold := self.options.threshold:
            shown = shown.keeping(shown.probabilities >= threshold)
        if limit := self.options.limit:
            shown = shown.keeping(np.arange(shown.rubrics.shape[1]) < limit)
        return shown

    def sources(self, view: View, rows: Array, rubrics: Array) -> Array:
        """Return the heading that speaks for each shown rubric: the best one below it, or itself."""
        if self._lines is None:
            return rubrics
        headings = view.headings.rubrics[rows]
        is_below = self._lines.transposed().take(rubrics).locate(headings.astype(np.int32)) >= 0
        return np.where(is_below.any(1), headings[np.arange(len(rows)), is_below.argmax(1)], rubrics)

    def labels(self, labels: Rows) -> Rows:
        """Return the true labels that results in this scope should have."""
        labels = labels.resized(len(labels), len(self.allowed))
        labels = labels.where(self.allowed[labels.columns])
        if self._lines is not None:
            labels = reached(labels, self._lines)
            labels = labels.where(self.allowed[labels.columns])
        return labels

    @cached_property
    def fileable(self) -> Array:
        return self.allowed & ~self.watched & ~self.untried

    @cached_property
    def _lines(self) -> Rows | None:
        level = self.options.level
        return self.branches.lines_at(level) if level and self.branches else None

    def _only_allowed(self, decisions: Decisions) -> Decisions:
        if self._allows_all:
            return decisions
        kept = decisions.keeping(self.allowed[decisions.rubrics])
        return Decisions.ordered(kept.rubrics, kept.probabilities, kept.assigned)

    @cached_property
    def _allows_all(self) -> bool:
        return bool(self.allowed.all())
