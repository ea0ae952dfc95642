"""Searching the stored texts. What a person types is only ever words and phrases, never FTS5's syntax."""

import re
import unicodedata
from itertools import takewhile

import numpy as np
import Stemmer

from rubrika.desk.errors import DeskError
from rubrika.desk.options import QUERY_WORDS
from rubrika.desk.store.database import Database
from rubrika.kernels.arrays import Array
from rubrika.text.languages import STEMMERS

_SHORTEST_STEM = 4
_PART = re.compile(r'["“„]([^"“”]*)["“”]|(\S+)')


class Query:
    """All of its words must occur, in any form that starts with the same stem; quoted ones as they are."""

    def __init__(self, typed: str, language: str) -> None:
        stemmer = Stemmer.Stemmer(STEMMERS[language]) if language in STEMMERS else None
        self._phrases: list[tuple[list[str], bool]] = []
        for quoted, bare in _PART.findall(unicodedata.normalize("NFC", typed).lower()):
            words = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in quoted or bare).split()
            stem = _shared_start(words[0], stemmer.stemWord(words[0])) if stemmer and len(words) == 1 else ""
            if bare and len(stem) >= _SHORTEST_STEM:
                self._phrases.append(([stem], True))
            elif words:
                self._phrases.append((words, False))
        if sum(len(words) for words, _ in self._phrases) > QUERY_WORDS:
            raise DeskError(f"A search takes at most {QUERY_WORDS} words. Leave some out.")

    def __bool__(self) -> bool:
        return bool(self._phrases)

    @property
    def expression(self) -> str:
        return " ".join(f'"{" ".join(words)}"{"*" * is_stem}' for words, is_stem in self._phrases)

    def places(self, text: str) -> list[tuple[int, int]]:
        """Return where a text has the words, for highlighting."""
        patterns = (r"\W+".join(map(re.escape, words)) + r"\w*" * is_stem for words, is_stem in self._phrases)
        return (
            [found.span() for found in re.finditer(rf"(?i)\b(?:{'|'.join(patterns)})\b", text)]
            if self
            else []
        )


def _shared_start(word: str, stem: str) -> str:
    """A stem need not be the start of its word: that of `library` is `librari`."""
    pairs = takewhile(lambda pair: pair[0] == pair[1], zip(word, stem, strict=False))
    return "".join(letter for letter, _ in pairs)


def matching(database: Database, query: Query) -> Array:
    """Return the keys of the documents that match, in every project."""
    keys = database.value("SELECT group_concat(rowid) FROM search WHERE search MATCH ?", query.expression)
    return np.fromstring(keys or "", np.int64, sep=",")


def ranked(database: Database, query: Query) -> Array:
    """As `matching`, best first. It takes far longer for each document."""
    sql = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY bm25(search, 3, 1)"
    return np.array([key for (key,) in database.run(sql, query.expression)], np.int64)
