"""Which documents have which rubrics, status and metadata, in arrays that count a whole library at once."""

import re
import threading
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import msgspec
import numpy as np

from rubrika.desk.library import indexing
from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store.project import Project
from rubrika.kernels.arrays import Array

Facet = tuple[str, str]
"""A field and one of its values. The fields below cannot be a file's."""
RUBRIC, STATUS = "\0rubric", "\0status"
_ITSELF = "\0itself"
"""A rubric that has others below it, for the documents that stand under itself."""

MOST_VALUES = 1000
"""A metadata field with more values, such as an address, is no facet."""
_MOST_DISTINCT = 0.9
"""Nor is one in which nearly every document has a value of its own."""
_MOST_FIELDS = 50
_LONGEST_VALUE = 80
_DATE = re.compile(r"(\d{4})-\d\d-\d\d")


@dataclass(frozen=True, eq=False)
class Facets:
    """One entry for each facet of each document. A document has the rubrics above its own as well."""

    documents: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    facets: Array = field(default_factory=lambda: np.zeros(0, np.int32))
    numbers: dict[str, dict[str, int]] = field(default_factory=dict)
    """For each field, the number of each value."""
    width: int = 0
    revision: int = -1
    given_up: frozenset[str] = frozenset()
    """The fields with too many values."""

    @cached_property
    def everything(self) -> Array:
        """A mask over documents' keys."""
        mask = np.zeros(self.documents.max(initial=0) + 1, bool)
        mask[self.documents] = True
        return mask

    @cached_property
    def totals(self) -> Array:
        return np.bincount(self.facets, minlength=self.width)

    def number(self, facet: Facet) -> int | None:
        return self.numbers.get(facet[0], {}).get(facet[1])

    def in_branch(self, rubric: str) -> int:
        """Return how many documents stand under a rubric or under any below it."""
        return self._total((RUBRIC, rubric))

    def under(self, rubric: str, has_children: bool) -> int:
        """Return how many documents stand under the rubric itself."""
        return self._total((_ITSELF if has_children else RUBRIC, rubric))

    def metadata(self) -> dict[str, dict[str, int]]:
        """Return the fields in which values repeat, with the number of each value."""
        return {
            name: values
            for name, values in self.numbers.items()
            if name not in (RUBRIC, STATUS, _ITSELF)
            and len(values) <= _MOST_DISTINCT * self.totals[[*values.values()]].sum()
        }

    def _total(self, facet: Facet) -> int:
        return 0 if (number := self.number(facet)) is None else int(self.totals[number])

    def mask(self, keys: Array) -> Array:
        mask = np.zeros_like(self.everything)
        mask[keys[keys < len(mask)]] = True
        return mask & self.everything

    def narrowed(self, mask: Array, wanted: Iterable[Facet]) -> Array:
        """Return the mask of those masked documents that have all the facets."""
        for number in map(self.number, wanted):
            mask = mask & self.mask(self.documents[self.facets == (-1 if number is None else number)])
        return mask

    def counts(self, mask: Array) -> Array:
        """Return how many of the masked documents have each facet."""
        if mask is self.everything:
            return self.totals
        return np.bincount(self.facets[mask[self.documents]], minlength=self.width)


class FacetIndex:
    """Follows the database by reading only the documents that have changed, whoever changed them."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._lock = threading.Lock()
        self._rubrics: Rubrics | None = None
        self._facets = Facets()

    def fresh(self) -> Facets:
        with self._lock:
            if (rubrics := self.project.current.rubrics) is not self._rubrics:
                self._rubrics, self._facets = rubrics, Facets()
            latest = self.project.database.value(
                "SELECT revision FROM projects WHERE key = ?", self.project.key
            )
            if latest != self._facets.revision:
                indexing.catch_up(self.project)
                self._facets = self._caught_up(self._facets, rubrics, latest)
            return self._facets

    def _caught_up(self, old: Facets, rubrics: Rubrics, revision: int) -> Facets:
        rows = self.project.database.run(
            "SELECT key, status, rubrics, metadata FROM documents WHERE project = ? AND revision > ?",
            *(self.project.key, old.revision),
        )
        numbers, width = {name: dict(values) for name, values in old.numbers.items()}, old.width
        given_up = set(old.given_up)

        def number(name: str, value: str) -> int:
            nonlocal width
            values = numbers.setdefault(name, {})
            if value not in values:
                values[value], width = width, width + 1
            return values[value]

        @lru_cache(None)
        def lineage(stored: str) -> list[int]:
            (id_,) = rubrics.current([stored])
            above = rubrics.scheme.ancestors(id_) if id_ in rubrics.scheme else []
            itself = [number(_ITSELF, id_)] if rubrics.scheme.children(id_) else []
            return [*itself, *(number(RUBRIC, each) for each in (id_, *above))]

        keys, lengths, facets = array("i"), array("i"), array("i")
        for key, status, assigned, metadata in rows:
            found = set() if status == "removed" else {number(STATUS, status)}
            for id_ in msgspec.json.decode(assigned):
                found.update(lineage(id_))
            for name, cell in msgspec.json.decode(metadata).items():
                if name in given_up or (name not in numbers and len(numbers) > _MOST_FIELDS):
                    continue
                found.update(number(name, value) for value in _values(cell))
                if len(numbers.get(name, ())) > MOST_VALUES:
                    given_up.add(name)
                    del numbers[name]
            keys.append(key)
            lengths.append(len(found))
            facets.extend(found)
        if not keys:
            return replace(old, revision=revision)
        changed = np.asarray(keys)
        stale = old.mask(changed)
        kept = ~stale[old.documents] if stale.any() else slice(None)
        documents = np.concatenate([old.documents[kept], np.repeat(changed, lengths)])
        all_facets = np.concatenate([old.facets[kept], np.asarray(facets)])
        return Facets(documents, all_facets, numbers, width, revision, frozenset(given_up))


def _values(cell: str) -> list[str]:
    """Return a cell's values. A date counts as its year."""
    if date := _DATE.match(cell):
        return [date[1]]
    parts = (part.strip() for part in re.split("[;|]", cell))
    return [part for part in parts if 0 < len(part) <= _LONGEST_VALUE]
