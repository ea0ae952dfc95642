"""Lining a file's rows up with the stored documents, before any of them is imported.

A row without an id has only its place and its text to be known by. The same bytes hold the same records,
whichever columns are read. A file that shares most rows with an earlier one is a new version of it.
"""

import hashlib
import heapq
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from rubrika.corpus.corpus import Document
from rubrika.desk.store import documents
from rubrika.desk.store.database import as_json
from rubrika.desk.store.project import Project

_NEIGHBOURS = 5
_MOST_COMPARED = 50
_CHOOSING_RECORDS = ("sheet", "record_path", "split", "side")


@dataclass
class Source:
    """What is known of one file. Rows are numbered from 1; a file that is one document has only row 0."""

    checksum: int
    rows: int = 1
    twins: dict[int, int] = field(default_factory=dict)
    """For a row, the key of the stored document that has its text."""
    repeats: dict[int, int] = field(default_factory=dict)
    """For a row that only adds labels to a document, the row that has the document."""
    labels: dict[int, tuple[str, ...]] = field(default_factory=dict)
    """For a document that takes several rows, the labels of them all."""
    mended: list[int] = field(default_factory=list)
    """The unreadable entries of its earlier version that it no longer has."""
    anchors: list[tuple[int, int]] = field(default_factory=list)
    """The rows that it shares with its earlier version: each one's number here, and there."""
    left_over: list[tuple[int, int]] = field(default_factory=list)
    """The earlier version's other documents: each one's row there, and its key."""

    def neighbours(self, row: int) -> list[int]:
        """Return the left-over documents of which this row may be a new version, likeliest first."""
        if not self.anchors:
            return []
        here, there = self.anchors[max(bisect(self.anchors, (row,)) - 1, 0)]
        expected = there + row - here
        middle = bisect(self.left_over, (expected,))
        near = self.left_over[max(middle - _NEIGHBOURS, 0) : middle + _NEIGHBOURS]
        return [key for _, key in heapq.nsmallest(_NEIGHBOURS, near, lambda each: abs(each[0] - expected))]


def survey(project: Project, path: Path, rows: Iterable[Document], options: dict[str, Any]) -> Source:
    """Compare a file's documents with the stored ones. It changes nothing."""
    source, twins = Source(0), _Twins(project)
    firsts: dict[str, tuple[int, str, tuple[str, ...] | None]] = {}
    places: dict[int, tuple[int | None, int]] = {}
    for document in rows:
        assert document.origin is not None
        _, row, own_id = document.origin
        source.rows, digest = max(source.rows, row), documents.digest(document)
        if own_id and not document.error:
            first, first_digest, labels = firsts.setdefault(document.id, (row, digest, document.labels))
            if first != row and (digest == first_digest or document.is_blank):
                source.repeats[row] = first
                if document.labels:
                    source.labels[first] = (*source.labels.get(first, labels or ()), *document.labels)
                continue
        if twin := twins.take(document, digest):
            source.twins[row], places[row] = twin.key, (twin.source, twin.row)
    source.checksum = _checksum(path, source.rows, options)
    _find_earlier_version(project, source, places)
    return source


def _checksum(path: Path, rows: int, options: dict[str, Any]) -> int:
    """The number of rows counts too, since a header that is taken for a row shifts them all."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(as_json([rows, *map(options.get, _CHOOSING_RECORDS)]).encode())
    return int.from_bytes(digest.digest()[:8], signed=True)


def _find_earlier_version(
    project: Project, source: Source, places: dict[int, tuple[int | None, int]]
) -> None:
    shared = Counter(earlier for earlier, _ in places.values() if earlier not in (None, source.checksum))
    for earlier, count in shared.most_common(1):
        sql = "SELECT row, key, error IS NOT NULL FROM items WHERE collection = ? AND source = ? ORDER BY row"
        stored = project.database.rows(sql, project.collection, earlier)
        if source.rows > 1 and 2 * count >= min(source.rows, len(stored)) - 1:
            taken = set(source.twins.values())
            source.anchors = [(row, there) for row, (file, there) in places.items() if file == earlier]
            source.left_over = [(row, key) for row, key, error in stored if not (error or key in taken)]
            # A part of the earlier file says nothing about the rest of it.
            (first, first_there), (last, last_there) = source.anchors[0], source.anchors[-1]
            reach = range(first_there - first + 1, last_there + source.rows - last + 1)
            source.mended = [key for row, key, error in stored if error and key not in taken and row in reach]


class _Twin(msgspec.Struct):
    key: int
    id: str
    own_id: bool
    source: int | None
    row: int
    metadata: str


class _Twins:
    """Hands out each stored document once, so that equal rows of one file are all kept."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._free: dict[str, dict[str, dict[str, _Twin]]] = {}
        """By digest, metadata and id: thousands of documents may share one text, such as "Annual report"."""

    def take(self, document: Document, digest: str) -> _Twin | None:
        assert document.origin is not None
        if not (groups := self._free.get(digest) or self._look_up(digest)):
            return None
        own_id, metadata = document.origin.own_id, as_json(document.metadata)
        if document.is_blank and not (document.origin.row or document.error):
            return None  # two scans without text have nothing in common
        for stored in dict.fromkeys([metadata, *islice(groups, _MOST_COMPARED)]):
            if (group := groups.get(stored)) and (stored == metadata or _agree(stored, document.metadata)):
                if own_id and document.id in group:
                    return group.pop(document.id)
                for twin in islice(group.values(), _MOST_COMPARED):
                    if not (own_id and twin.own_id):
                        return group.pop(twin.id)
        return None

    def _look_up(self, digest: str) -> dict[str, dict[str, _Twin]]:
        sql = "SELECT key, id, own_id, source, row, metadata FROM items WHERE collection = ? AND digest = ?"
        groups: dict[str, dict[str, _Twin]] = defaultdict(dict)
        for row in self._project.database.rows(sql, self._project.collection, digest):
            groups[row["metadata"]][row["id"]] = _Twin(*row)
        return self._free.setdefault(digest, groups) if groups else groups


def _agree(stored: str, metadata: dict[str, str]) -> bool:
    """A column more or less makes no other document, but another year does."""
    return all(metadata.get(name, value) == value for name, value in msgspec.json.decode(stored).items())
