"""Finding the words in texts."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from rubrika._util.unicode import normalise
from rubrika.kernels.arrays import Array
from rubrika.text import _words
from rubrika.text.contacts import GLUES, join_contacts, without_glue

_LONGEST_WORD_BYTES = 240
_BLOCKS_WITH_MARKS = ((0x300, 0x1100), (0x1780, 0x17E0), (0x1AB0, 0x1E00), (0x3099, 0x309B), (0xFE00, 0xFE30))
# Thai and Lao, Myanmar, Khmer, kana, Han. The table's last entry stands for the Han planes above it.
_UNSPACED_BLOCKS = (
    (0xE00, 0xF00),
    (0x1000, 0x10A0),
    (0x1780, 0x1800),
    (0x3005, 0x3100),
    (0x3400, 0xA000),
    (0xF900, 0xFB00),
    (0xFF66, 0xFFA0),
    (0x20000, 0x20001),
)
# Korean syllables, and the letters that start and that continue a decomposed one.
_SYLLABLES, _FIRST_JAMO, _LATER_JAMO = slice(0xAC00, 0xD7A4), slice(0x1100, 0x1160), slice(0x1160, 0x1200)
_INVISIBLE = "\u00ad\u200c\u200d\u2060"
"""Soft hyphens and joiners: they stand inside words and are no part of them."""
_UNSEEN = re.compile(f"[{_INVISIBLE}\ufe00-\ufe0f]")


class Splitting(NamedTuple):
    double_colons: bool = False
    korean_pairs: bool = False
    contacts: bool = False


_PLAIN = Splitting()


@dataclass(frozen=True)
class Words:
    """The words of several texts, in order. A script without spaces gives overlapping character pairs."""

    text: Array
    """All the texts in UTF-8."""
    starts: Array
    """Where each text's words start in the arrays below."""
    first_lines: Array
    """How many words each text's first line has."""
    keys: Array
    """A 64-bit hash of each word, the same for capital and small ASCII letters."""
    begins: Array
    stops: Array

    def spell(self, words: Array | slice) -> Array:
        """Return the chosen words in UTF-8, a line each."""
        return gather_lines(self.text, self.begins[words], self.stops[words])


def split_words(texts: Sequence[str], splitting: Splitting = _PLAIN) -> Words:
    encoded = [text.encode("utf-8", "replace") for text in texts]
    text = np.frombuffer(bytearray(b"\n").join([*encoded, b""]), np.uint8)
    ends = np.cumsum([len(one) + 1 for one in encoded], dtype=np.int64)
    starts, first_lines = np.zeros(len(texts) + 1, np.int64), np.empty(len(texts), np.int32)
    most = 2 * len(text) // 3 + 1  # a::a::a
    found = np.empty(most, np.uint64), np.empty(most, np.int64), np.empty(most, np.int64)
    if splitting.contacts:
        join_contacts(text)
    tables = _character_tables(splitting.korean_pairs, splitting.contacts)
    _words.split(text, ends, *tables, splitting.double_colons, (starts, first_lines, *found))
    return Words(text, starts, first_lines, *(array[: starts[-1]] for array in found))


def gather_lines(text: Array, begins: Array, stops: Array) -> Array:
    lengths = np.minimum(stops - begins, _LONGEST_WORD_BYTES)
    lines = np.empty(int(lengths.sum()) + len(lengths), np.uint8)
    _words.gather(text, begins, lengths, lines)
    return lines


def take_lines(lines: Array, chosen: Array) -> Array:
    stops = np.flatnonzero(lines == _words.NEWLINE)
    return gather_lines(lines, np.append(0, stops + 1)[chosen], stops[chosen])


def pack_lines(words: Sequence[str]) -> Array:
    return np.frombuffer(bytearray("\n".join([*words, ""]), "utf-8"), np.uint8)


def unpack_lines(lines: Array) -> list[str]:
    return str(lines.data, "utf-8", "ignore").split("\n")[:-1]


def plain_words(lines: Array) -> str:
    """Return the lines with each character in one form, and without invisible ones."""
    text = without_glue(str(lines.data, "utf-8", "ignore"))
    # Few words need any work, and one of them would cost a pass over all the others.
    words = (word if word.isascii() else normalise("NFKC", word) for word in text.split("\n"))
    return text if text.isascii() else _UNSEEN.sub("", "\n".join(words))


def small_words(lines: Array) -> list[str]:
    return plain_words(lines).lower().split("\n")[:-1]


def hash_lines(lines: Array) -> Array:
    keys = np.empty(np.count_nonzero(lines == _words.NEWLINE), np.uint64)
    _words.hash_lines(lines, keys)
    return keys


@cache
def _character_tables(korean_pairs: bool, contacts: bool) -> tuple[Array, Array]:
    characters = np.arange(0x20001, dtype=np.uint32).view("U1")
    kinds = np.strings.isalnum(characters).astype(np.uint8)
    for first, last in _UNSPACED_BLOCKS:
        kinds[first:last] *= _words.UNSPACED
    codes = chain.from_iterable(range(*block) for block in _BLOCKS_WITH_MARKS)
    kinds[[code for code in codes if unicodedata.category(chr(code))[0] == "M"]] = _words.MARK
    kinds[[ord(character) for character in _INVISIBLE]] = _words.MARK
    if korean_pairs:
        kinds[_SYLLABLES] = kinds[_FIRST_JAMO] = _words.UNSPACED
        kinds[_LATER_JAMO] = _words.MARK
    folded = [ord(chr(code).lower()) if code < 128 and chr(code).isalnum() else 0 for code in range(256)]
    for glue in GLUES * contacts:
        folded[glue] = glue
    return kinds, np.array(folded, np.uint8)
