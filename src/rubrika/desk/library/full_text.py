"""Searching the stored documents. What a person types is only ever words and phrases, never FTS5's syntax."""

import re
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from rubrika.desk.errors import DeskError
from rubrika.desk.library import indexing
from rubrika.desk.library.terms import SPELT, Termed, without_accents
from rubrika.desk.options import QUERY_WORDS
from rubrika.desk.store.database import Database
from rubrika.desk.store.project import Project
from rubrika.kernels.arrays import Array

_PART = re.compile(r'["“„«»]([^"“”«»]*)["“”«»]|(\S+)')
_MOST_READINGS = 16
_SHORTEST_START = 3
_LONGEST_QUERY = 2000


class _Phrase(NamedTuple):
    words: list[list[str]]
    """The terms that each word may stand for."""
    start: str = ""
    """What was typed before a `*`."""

    @property
    def expression(self) -> str:
        readings = [" ".join(each) for each in islice(product(*self.words), _MOST_READINGS)]
        if not self.start:
            return f"({' OR '.join(map(quoted, readings))})"
        others = [quoted(each) for each in readings if not each.startswith(self.start)]
        return f"({' OR '.join([f'{quoted(self.start)}*', *others])})"

    def fitting(self, place: int, termed: Termed) -> Array:
        """Return whether each distinct word can stand at this place. A lone word may be a compound's part."""
        wanted, is_lone = set(self.words[place]), len(self.words) == 1
        fits = (
            term in wanted
            or (is_lone and not wanted.isdisjoint(others.split()))
            or bool(self.start and term.startswith(self.start))
            for term, others in zip(termed.terms, termed.others, strict=True)
        )
        return np.fromiter(fits, bool)


class Query:
    """All of its words must occur, in any form with the same stem; quoted ones side by side."""

    def __init__(self, typed: str, project: Project) -> None:
        self._database, self._terms = project.database, indexing.terms_of(project)
        parts = [
            (self._terms.words(phrase or bare), bare)
            for phrase, bare in _PART.findall(typed[:_LONGEST_QUERY])
        ]
        # Chinese gives a pair of characters for each character, so it counts by what stands between spaces.
        if len(typed) > _LONGEST_QUERY or len(typed.split()) > QUERY_WORDS or len(parts) > QUERY_WORDS:
            raise DeskError(f"A search takes at most {QUERY_WORDS} words. Leave some out.")
        self._phrases = [self._phrase(words, bare.endswith("*")) for words, bare in parts if words]

    def __bool__(self) -> bool:
        return bool(self._phrases)

    @property
    def expression(self) -> str:
        return " AND ".join(phrase.expression for phrase in self._phrases)

    def places(self, texts: list[str]) -> list[list[tuple[int, int]]]:
        """Return where each text has the words, in order, for highlighting."""
        places: list[list[tuple[int, int]]] = [[] for _ in texts]
        if not self:
            return places
        termed = self._terms.analyse(texts)
        spans = np.concatenate([np.empty((0, 2), int), *map(self._terms.spans, texts)])
        owners = np.repeat(np.arange(len(texts)), np.diff(termed.starts))
        for phrase in self._phrases:
            last = len(phrase.words) - 1
            firsts = np.arange(len(owners) - last)
            firsts = firsts[owners[firsts] == owners[firsts + last]]
            for offset in range(last + 1):
                if len(firsts):
                    firsts = firsts[phrase.fitting(offset, termed)[termed.words[firsts + offset]]]
            for first in firsts.tolist():
                places[owners[first]].append((int(spans[first, 0]), int(spans[first + last, 1])))
        return [sorted(found) for found in places]

    def _phrase(self, words: list[str], truncated: bool) -> _Phrase:
        bare = without_accents(words)
        stems = zip(self._terms.stems(words), self._terms.stems(bare), bare, strict=True)
        terms = [list(dict.fromkeys([own, *self._spelt_so(word), plain])) for own, plain, word in stems]
        is_start = truncated and len(words) == 1 and len(bare[0]) >= _SHORTEST_START
        return _Phrase(terms, bare[0] if is_start else "")

    def _spelt_so(self, bare: str) -> list[str]:
        """Return the stems of the stored words that are this one with accents."""
        sql = "SELECT term FROM search_terms WHERE term > ?1 AND term < ?1 || char(1114111)"
        return [term.partition(SPELT)[2] for (term,) in self._database.rows(sql, bare + SPELT)]


def quoted(terms: str) -> str:
    return '"' + terms.replace('"', " ") + '"'


def matching(database: Database, expression: str) -> Array:
    """Return the keys of the documents that match, in every collection."""
    keys = database.value("SELECT group_concat(rowid) FROM search WHERE search MATCH ?", expression)
    return np.fromstring(keys or "", np.int64, sep=",")


def ranked(database: Database, expression: str) -> Array:
    """As `matching`, best first. It takes far longer for each document."""
    sql = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY bm25(search, 3, 1, 2, 0.5)"
    return np.array([key for (key,) in database.run(sql, expression)], np.int64)
