"""A selection of documents, with the counts by which to narrow it."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rubrika.desk.errors import DeskError
from rubrika.desk.library import full_text
from rubrika.desk.library.facets import RUBRIC, STATUS, Facet, FacetIndex
from rubrika.desk.options import FILTERS
from rubrika.desk.store.documents import STATUSES

MOST_RANKED = 10_000
"""Words that more documents have say little about any of them; those come newest first."""
_BRANCHES, _VALUES, _FIELDS, _DEEPEST = 25, 8, 6, 30


@dataclass(frozen=True)
class Filter:
    text: str = ""
    rubrics: tuple[str, ...] = ()
    status: str = ""
    fields: tuple[Facet, ...] = ()

    @classmethod
    def parse(cls, text: str, rubrics: Sequence[str], status: str, fields: Sequence[str]) -> "Filter":
        """Read a query's parameters, in which a field is `name=value`."""
        if len(rubrics) + len(fields) > FILTERS:
            raise DeskError(f"At most {FILTERS} filters apply at once. Remove some.")
        if status and status not in STATUSES:
            raise DeskError(f"Unknown status {status[:100]!r}. Choose from: {', '.join(STATUSES)}.")
        pairs = ((name, value) for name, _, value in (field.partition("=") for field in fields))
        return cls(text.strip(), tuple(dict.fromkeys(rubrics)), status, tuple(dict.fromkeys(pairs)))

    @property
    def facets(self) -> list[Facet]:
        status = [(STATUS, self.status)] if self.status else []
        return [*((RUBRIC, id_) for id_ in self.rubrics), *status, *self.fields]


class Branch(NamedTuple):
    id: str
    documents: int
    has_children: bool
    below: "Level | None"
    """None unless it leads to a chosen rubric, or is one."""


class Level(NamedTuple):
    branches: list[Branch]
    more: int


class Selection:
    def __init__(self, index: FacetIndex, filter_: Filter) -> None:
        self.filter = filter_
        self.rubrics = index.project.current.rubrics
        self.query = full_text.Query(filter_.text, self.rubrics.language)
        self._facets = facets = index.fresh()
        self._mask = facets.having(filter_.facets)
        self.ranked = False
        if filter_.text:
            found = full_text.matching(index.project.database, self.query) if self.query else np.arange(0)
            self._mask = self._mask & facets.mask(found)
            self.ranked = 0 < len(found) <= MOST_RANKED
        self.keys = np.flatnonzero(self._mask)[::-1]
        if self.ranked:
            order = full_text.ranked(index.project.database, self.query)
            self.keys = order[np.isin(order, self.keys)]

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _counts(self) -> list[int]:
        return self._facets.counts(self._mask).tolist()

    def _counted(self, field: str, values: Iterable[str]) -> list[tuple[str, int]]:
        numbers, counts = self._facets.numbers.get(field, {}), self._counts
        return [(value, count) for value in values if value in numbers and (count := counts[numbers[value]])]

    def statuses(self) -> list[tuple[str, int]]:
        return self._counted(STATUS, STATUSES)

    def fields(self) -> dict[str, list[tuple[str, int]]]:
        """Return the commonest values of each metadata field in which values repeat."""
        fields = {}
        for name, values in self._facets.numbers.items():
            if (
                name not in (RUBRIC, STATUS)
                and 2 * len(values) <= self._facets.totals[[*values.values()]].sum()
            ):
                fields[name] = heapq.nlargest(_VALUES, self._counted(name, values), key=lambda pair: pair[1])
        return dict([(name, values) for name, values in fields.items() if values][:_FIELDS])

    def tree(self, most: int = _BRANCHES) -> Level:
        """Return the fullest rubrics at the top, opened on the way to each chosen one."""
        opened = {id_ for chosen in self.filter.rubrics for id_ in self.rubrics.way_down(chosen)[:_DEEPEST]}
        scheme = self.rubrics.scheme

        def level(ids: list[str], shown: set[str]) -> Level:
            counted = self._counted(RUBRIC, ids)
            best = heapq.nlargest(most, counted, key=lambda pair: (pair[0] in opened, pair[1]))
            branches = []
            for id_, count in sorted(best, key=lambda pair: self.rubrics.name(pair[0]).casefold()):
                children, is_open = scheme.children(id_), id_ in opened and id_ not in shown
                shown.add(id_)
                branches.append(
                    Branch(id_, count, bool(children), level(children, shown) if is_open else None)
                )
            return Level(branches, len(counted) - len(best))

        return level(self.rubrics.roots, set())
