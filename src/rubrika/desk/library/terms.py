"""The terms by which texts are found: the analyser's stems, without accents."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import Stemmer

from rubrika._util.unicode import normalise
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import starts_of
from rubrika.text.analyser import Analyser
from rubrika.text.split import SplitTexts
from rubrika.text.stems import AnalyserSettings, Stems
from rubrika.text.words import pack_lines, small_words, split_words, unpack_lines

SPELT = "="
"""Joins a word typed without its accents to its stem."""

# Not a model's settings, so that retraining leaves the index as it is.
_SETTINGS = AnalyserSettings(compounds=True, truncate=7, private=False)
_VERSION = 1
_ACCENTS = re.compile("(?!(?<=и)\u0306)[\u0300-\u036f]")  # й is a letter of its own
_STRUCK = {"ł": "l", "ø": "o", "đ": "d", "ð": "d", "ħ": "h", "ŧ": "t", "ı": "i", "æ": "ae", "œ": "oe"}
_STRUCK_LETTER = re.compile(f"[{''.join(_STRUCK)}]")
_WORD_OF_ONE_SIGN = re.compile("[\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")


class Termed(NamedTuple):
    """Texts as numbered words."""

    starts: Array
    words: Array
    terms: Array
    """For each number, the word's term."""
    others: Array
    """For each number, what else finds the word, with spaces between."""

    def of(self, text: int) -> Array:
        return self.words[self.starts[text] : self.starts[text + 1]]


class Terms:
    """`splitter` is a model's analyser that splits compounds. Their parts then find them too."""

    def __init__(self, language: str, splitter: Analyser | None = None) -> None:
        self._stems = Stems(_SETTINGS, language)
        self._splitter = splitter
        self.analysis = f"{_VERSION} {language} {Stemmer.version()} {'parts' if splitter else 'whole'}"
        """An index that was made under another one must be made again."""

    def analyse(self, texts: Sequence[str]) -> Termed:
        split = SplitTexts.of(texts, _SETTINGS.splitting, False)
        words = small_words(split.lines)
        terms = self.stems(words)
        others = np.full(len(words), "", object)
        for number, other in (*self._spellings(words, terms), *self._parts(words)):
            others[number] += f" {other}"
        return Termed(split.starts, split.words, np.array(terms, object), others)

    def words(self, text: str) -> list[str]:
        return small_words(split_words([text], _SETTINGS.splitting).spell(slice(None)))

    def spans(self, text: str) -> Array:
        """Return where each word starts and ends, in characters."""
        words = split_words([text], _SETTINGS.splitting)
        return starts_of((words.text & 0xC0) != 0x80)[np.stack([words.begins, words.stops], 1)]

    def stems(self, words: Sequence[str]) -> list[str]:
        return without_accents(unpack_lines(self._stems.of(pack_lines(words))))

    def _spellings(self, words: list[str], terms: list[str]) -> list[tuple[int, str]]:
        """A stemmer knows the ending of `školách`, but not that of `skolach`, which a person may type."""
        numbers = [number for number, word in enumerate(words) if not word.isascii()]
        typed = without_accents([words[number] for number in numbers])
        changed = [
            (number, bare) for number, bare in zip(numbers, typed, strict=True) if bare != words[number]
        ]
        stems = self.stems([bare for _, bare in changed])
        return [
            (number, f"{bare}{SPELT}{terms[number]}")
            for (number, bare), stem in zip(changed, stems, strict=True)
            if stem != terms[number]
        ]

    def _parts(self, words: list[str]) -> list[tuple[int, str]]:
        """Chinese is read in pairs of characters, and one character may be a word."""
        parts = [
            (number, sign)
            for number, word in enumerate(words)
            if len(word) == 2
            for sign in _WORD_OF_ONE_SIGN.findall(word)
        ]
        if self._splitter and words:
            split = self._splitter.analyse(words)
            owners = np.repeat(np.arange(len(words)), split.lengths)
            is_part = (split.lengths[owners] > 1) & (split.terms < len(self._splitter.vocabulary))
            distinct, places = np.unique(split.terms[is_part], return_inverse=True)
            stems = self.stems(self._splitter.spell(distinct))
            parts += zip(owners[is_part].tolist(), map(stems.__getitem__, places.tolist()), strict=True)
        return parts


def without_accents(words: Sequence[str]) -> list[str]:
    text = "\n".join([*words, ""]).casefold()
    if not text.isascii():
        text = normalise("NFC", _ACCENTS.sub("", normalise("NFD", text)))
        text = _STRUCK_LETTER.sub(lambda letter: _STRUCK[letter[0]], text)
    return text.split("\n")[:-1]
