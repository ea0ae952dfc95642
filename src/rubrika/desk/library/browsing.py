"""A selection of documents, with the counts by which to narrow it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np

from rubrika.desk.errors import DeskError
from rubrika.desk.library import full_text
from rubrika.desk.library.facets import MOST_VALUES, RUBRIC, STATUS, Facet, FacetIndex
from rubrika.desk.options import FILTERS
from rubrika.desk.rubrics import Rubrics, plain
from rubrika.desk.store.documents import STATUSES, key_of
from rubrika.desk.store.project import Project
from rubrika.kernels.arrays import Array

MOST_RANKED = 10_000
"""Words that more documents have say little about any of them; those come newest first."""
_BRANCHES, _VALUES, _DEEPEST = 25, 8, 30
_NUMBER = re.compile(r"\[?(\d{1,9})\b")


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

    def with_rubric(self, id_: str, rubrics: Rubrics) -> "Filter":
        """Add a rubric in place of those above and below it."""

        def way_up(each: str) -> list[str]:
            return [each, *rubrics.scheme.ancestors(each)] if each in rubrics.scheme else [each]

        others = (other for other in self.rubrics if other not in way_up(id_) and id_ not in way_up(other))
        return replace(self, rubrics=(*others, id_))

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


class Values(NamedTuple):
    counted: list[tuple[str, int]]
    more: int


class Selection:
    def __init__(self, index: FacetIndex, filter_: Filter) -> None:
        project = index.project
        self.rubrics = project.current.rubrics
        self.filter = filter_ = replace(filter_, rubrics=tuple(self.rubrics.current(filter_.rubrics)))
        self._facets = facets = index.fresh()
        if name := next((name for name, _ in filter_.fields if name in facets.given_up), None):
            raise DeskError(
                f"{name!r} has over {MOST_VALUES:,} values, so it is no filter. Search for the value."
            )
        self.query = full_text.Query(filter_.text, project)
        found, order = self._search(project) if filter_.text else (None, None)
        # The rubrics come last, since the tree also counts under others.
        matching = facets.everything if found is None else facets.mask(found)
        self._without_rubrics = facets.narrowed(matching, replace(filter_, rubrics=()).facets)
        self._mask = self._under(filter_)
        self.keys = np.flatnonzero(self._mask)[::-1]
        self.ranked = order is not None
        if order is not None:
            self.keys = order[np.isin(order, self.keys)]

    def _search(self, project: Project) -> tuple[Array, Array | None]:
        """Return the keys that match, and the same best first if they are few. An id comes before all."""
        database, expression = project.database, self.query.expression
        found = full_text.matching(database, expression) if self.query else np.arange(0)
        order = full_text.ranked(database, expression) if 0 < len(found) <= MOST_RANKED else None
        if (key := key_of(project, self.filter.text)) is not None:
            rest = found[::-1] if order is None else order
            found = order = np.append(key, rest[rest != key])
        return found, order

    def _under(self, filter_: Filter) -> Array:
        return self._facets.narrowed(self._without_rubrics, ((RUBRIC, id_) for id_ in filter_.rubrics))

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _counts(self) -> Array:
        """The last is that of a facet which no document has."""
        return np.append(self._facets.counts(self._mask), 0)

    def _counts_of(self, field: str, values: Collection[str]) -> Array:
        numbers = map(self._facets.numbers.get(field, {}).get, values, repeat(-1))
        return self._counts[np.fromiter(numbers, np.int64, len(values))]

    def _counted(self, field: str, values: Collection[str]) -> list[tuple[str, int]]:
        return [pair for pair in zip(values, self._counts_of(field, values).tolist(), strict=True) if pair[1]]

    def statuses(self) -> list[tuple[str, int]]:
        return self._counted(STATUS, STATUSES)

    def fields(self, in_full: str = "") -> dict[str, Values]:
        """Return each metadata field's first values, and all of one field's.

        Years come latest first. Other values come commonest first, or by the alphabet when all are listed.
        """
        fields = {}
        for name, values in self._facets.metadata().items():
            counted = self._counted(name, values)
            if 2 * sum(bool(_NUMBER.match(value)) for value, _ in counted) > len(counted):
                counted.sort(key=lambda pair: -int(found[1]) if (found := _NUMBER.match(pair[0])) else 1)
            else:
                counted.sort(key=lambda pair: plain(pair[0]) if name == in_full else -pair[1])
            shown = [
                pair
                for place, pair in enumerate(counted)
                if place < _VALUES or name == in_full or (name, pair[0]) in self.filter.fields
            ]
            if shown:
                fields[name] = Values(shown, len(counted) - len(shown))
        return fields

    def tree(self, most: int = _BRANCHES) -> Level:
        """Return the fullest rubrics at the top, opened on the way to each chosen one.

        Each has the number of documents that choosing it would give.
        """
        opened = {id_ for chosen in self.filter.rubrics for id_ in self.rubrics.way_down(chosen)[:_DEEPEST]}
        scheme = self.rubrics.scheme

        def level(ids: list[str], shown: set[str]) -> Level:
            counts = self._counts_of(RUBRIC, ids)
            best = {
                ids[place]: int(counts[place])
                for place in np.argsort(-counts, kind="stable")[:most]
                if counts[place]
            }
            more = np.count_nonzero(counts) - len(best)
            for id_ in opened.intersection(ids):
                more -= id_ not in best and bool(counts[ids.index(id_)])
                best[id_] = int(self._under(self.filter.with_rubric(id_, self.rubrics)).sum())
            branches = []
            for id_, count in sorted(best.items(), key=lambda pair: self.rubrics.name(pair[0]).casefold()):
                children, is_open = scheme.children(id_), id_ in opened and id_ not in shown
                shown.add(id_)
                branches.append(
                    Branch(id_, count, bool(children), level(children, shown) if is_open else None)
                )
            return Level(branches, int(more))

        return level(self.rubrics.roots, set())
