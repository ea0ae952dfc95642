"""SKAT's top level: making decisions agree with the scheme's hierarchy."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.decisions import Decisions
from rubrika.scheme.scheme import Scheme
from rubrika.settings import Natural, Settings

_LEAST = np.float32(1e-9)


class HierarchySettings(Settings, frozen=True):
    close_labels: bool = False
    """Learn as if each document were also filed under its rubrics' ancestors."""
    gate: bool = False
    """Decide from the top down: a rubric needs an assigned parent, and is never likelier than it."""
    correction: Literal["none", "add_ancestors", "require_parent"] = "none"
    parents: Literal["any", "all"] = "any"
    """Which of several parents the gate and `require_parent` ask for."""
    lowest_only: bool = False
    """Do not assign a rubric together with one below it."""
    heading_levels: Natural = 0
    """In so many top levels, a rubric with children only groups them, and is never suggested."""

    @property
    def needs_parent(self) -> bool:
        return self.gate or self.correction == "require_parent"


class _Links(NamedTuple):
    """Pairs of cells of one document: a rubric's, and that of a rubric above it, or -1 if that has none."""

    lower: Array
    upper: Array


class Hierarchy:
    def __init__(self, settings: HierarchySettings, scheme: Scheme) -> None:
        self.settings, self.scheme = settings, scheme

    def training_labels(self, labels: Rows) -> Rows:
        """Return the labels that experts, the combiner and the cuts learn from."""
        # A parent that nothing is filed under could never be assigned, and would bar all its children.
        if not (self.settings.close_labels or self.settings.needs_parent):
            return labels
        return reached(labels, self._lines)

    def apply(self, decisions: Decisions) -> Decisions:
        settings = self.settings
        adds = settings.correction == "add_ancestors"
        if not (settings.needs_parent or adds or settings.lowest_only or settings.heading_levels):
            return decisions
        cells = decisions.probability_rows(len(self.scheme))
        assigned = decisions.assigned[decisions.probabilities != 0]
        if settings.needs_parent:
            links = _links(cells, self._parents)
            assigned = self._from_the_top(assigned, links)
            if settings.gate:
                cells = cells.with_values(self._from_the_top(cells.values, links).clip(_LEAST))
        if adds:
            cells, assigned = self._add_ancestors(cells, assigned)
        if settings.lowest_only:
            links = _links(cells, self._ancestors)
            assigned = assigned & ~_most_below(assigned, links)
            # What is left is at most the chance that the rubric applies and none below it does.
            cells = cells.with_values((cells.values - _most_below(cells.values, links)).clip(_LEAST))
        shown = ~self._headings[cells.columns]
        return Decisions.from_rows(cells.where(shown), cells.where(shown & assigned))

    def _from_the_top(self, values: Array, links: _Links) -> Array:
        """Cap each cell at its best or worst parent, level by level. One off the shortlist counts as 0."""
        children, firsts = np.unique(links.lower, return_index=True)
        of_parents = np.maximum if self.settings.parents == "any" else np.minimum
        values = np.append(values, np.zeros(1, values.dtype))
        while (values[children] > (caps := of_parents.reduceat(values[links.upper], firsts))).any():
            values[children] = np.minimum(values[children], caps)
        return values[:-1]

    def _add_ancestors(self, cells: Rows, assigned: Array) -> tuple[Rows, Array]:
        closed = reached(cells, self._lines)
        sources, links = (
            cells.locate_cells(closed.starts, closed.columns),
            _links(closed, self._ancestors),
        )
        own = np.append(cells.values, np.float32(0))[sources], np.append(assigned, False)[sources]
        probabilities, assigned = (np.maximum(values, _most_below(values, links)) for values in own)
        return closed.with_values(probabilities), assigned

    @cached_property
    def _lines(self) -> Rows:
        count = len(self.scheme)
        own = Rows.of(np.arange(count + 1), np.arange(count), None, 0)
        return Rows.join([own, self._ancestors])

    @cached_property
    def _ancestors(self) -> Rows:
        return self._rows([self.scheme.ancestors(id_) for id_ in self.scheme.ids])

    @cached_property
    def _parents(self) -> Rows:
        """A retired parent is never assigned, so its own parents stand in for it."""
        lists = [list(rubric.parents) for rubric in self.scheme]
        for parents in lists:
            for parent in parents:
                if self.scheme[parent].retired:
                    parents += [above for above in self.scheme[parent].parents if above not in parents]
        return self._rows(lists)

    @cached_property
    def _headings(self) -> Array:
        scheme, depths = self.scheme, self.scheme.depths()
        levels = self.settings.heading_levels
        return np.array([depths[id_] <= levels and bool(scheme.children(id_)) for id_ in scheme.ids])

    def _rows(self, lists: list[list[str]]) -> Rows:
        scheme = self.scheme
        in_use = [
            [scheme.positions[id_] for id_ in dict.fromkeys(ids) if not scheme[id_].retired] for ids in lists
        ]
        return Rows.from_lists(in_use, len(scheme))


def reached(cells: Rows, relation: Rows) -> Rows:
    """Return ones at all that the cells' rubrics are related to, with sorted columns."""
    related, rows = relation.take(cells.columns), cells.row_of_each_cell().astype(np.int64) * relation.width
    keys = np.unique(rows[related.row_of_each_cell()] + related.columns)
    starts = np.searchsorted(keys, np.arange(len(cells) + 1) * relation.width)
    return Rows.of(starts, keys % relation.width, None, relation.width)


def count_reached(relation: Rows, marks: Array) -> Array:
    """Return how many of the marked rubrics are related to each rubric."""
    return relation.where(np.repeat(marks, relation.lengths)).column_counts()


def _links(cells: Rows, relation: Rows) -> _Links:
    above = relation.take(cells.columns)
    return _Links(above.row_of_each_cell(), cells.locate_cells(above.starts[cells.starts], above.columns))


def _most_below(values: Array, links: _Links) -> Array:
    most = np.zeros(len(values) + 1, values.dtype)
    np.maximum.at(most, links.upper, values[links.lower])
    return most[:-1]
