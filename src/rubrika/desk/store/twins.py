"""Finding a document that an earlier import stored under another id.

A document without an id is named by its place, and how that is spelt depends on what is read with it:
one row is `7`, `rows.csv:7` or `2026/rows.csv:7`.
"""

import os
import re
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from rubrika.corpus.corpus import Document
from rubrika.desk.store.database import as_json
from rubrika.desk.store.project import Project

_ROW = re.compile(r"(?s)(.*):(\d+)")
_LONGER_ID = re.compile(r"~[0-9a-f]{8}$")
_TEXTS_REMEMBERED = 1000
_DEEPEST = 50


class _Ids(NamedTuple):
    """The ids of the documents that share a text and metadata."""

    by_place: dict[str, str]
    by_ending: dict[str, str]


class Twins:
    """Only documents that were there before count, so equal rows of one import are all kept."""

    def __init__(self, project: Project, sources: Sequence[Path]) -> None:
        self._lone_source = sources[0] if len(sources) == 1 else None
        self._reads_files = bool(sources)
        last_key = project.database.value("SELECT ifnull(max(key), 0) FROM items")
        # Thousands of documents may share one text, such as "Annual report".
        self._stored = lru_cache(_TEXTS_REMEMBERED)(partial(_look_up, project, last_key))

    def anywhere(self, document: Document, digest: str) -> str | None:
        """Return the id of a document with the same text and metadata."""
        ids = self._stored(digest).get(as_json(document.metadata))
        return next(iter(ids.by_place.values())) if ids else None

    def in_same_place(self, document: Document, digest: str) -> str | None:
        """As `anywhere`, but only one whose id spells the same file and row."""
        ids = self._reads_files and self._stored(digest).get(as_json(document.metadata))
        if not ids:
            return None
        place = self._place(document.id)
        in_file = _ROW.fullmatch(place)
        if not (os.path.isfile(place) or (in_file and os.path.isfile(in_file[1]))):  # noqa: PTH113 (long ids)
            return None
        spellings = _endings(str(Path.cwd() / place)) + ([in_file[2]] if in_file else [])
        shorter = (ids.by_place[each] for each in spellings if each in ids.by_place)
        return next(shorter, None) or ids.by_ending.get(_endings(place)[0])

    def _place(self, id_: str) -> str:
        """Add what an id leaves out when its file or folder is read alone."""
        source = self._lone_source
        if source and source.is_dir():
            return f"{source}/{id_}"
        return f"{source}:{id_}" if source and id_.isdigit() else id_


def _look_up(project: Project, last_key: int, digest: str) -> dict[str, _Ids]:
    sql = "SELECT id, metadata FROM items WHERE collection = ? AND digest = ? AND key <= ?"
    by_metadata: dict[str, _Ids] = {}
    for id_, metadata in project.database.rows(sql, project.collection, digest, last_key):
        ids = by_metadata.setdefault(metadata, _Ids({}, {}))
        endings = _endings(_LONGER_ID.sub("", id_))
        ids.by_place[endings[0]] = id_
        ids.by_ending.update(dict.fromkeys(endings, id_))
    return by_metadata


def _endings(place: str) -> list[str]:
    """Return a path without its root or leading dots, and then without each further folder."""
    parts = os.path.normpath(place).replace("\\", "/").split("/")
    parts = [part for part in parts if part not in ("", "..")] or [place]
    return ["/".join(parts[start:]) for start in range(len(parts))[-_DEEPEST:]]
