"""The terms that a model knows, and the words that lead to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex, number_keys
from rubrika.text._words import EMPTY_KEY
from rubrika.text.stems import Stems
from rubrika.text.words import Words, hash_lines, pack_lines, small_words, take_lines, unpack_lines

LEFT_OUT = -1


@dataclass(frozen=True)
class Vocabulary:
    """A term is a stem's number. Terms are only ever added at the end."""

    stem_keys: Array
    spelling_lines: Array
    """For each term, its commonest word in small letters."""
    word_keys: Array
    word_terms: Array
    """The term of each word met in training, which spares stemming it again."""

    @classmethod
    def empty(cls) -> "Vocabulary":
        return cls(
            np.empty(0, np.uint64), np.empty(0, np.uint8), np.empty(0, np.uint64), np.empty(0, np.int32)
        )

    def __len__(self) -> int:
        return len(self.stem_keys)

    @cached_property
    def spellings(self) -> list[str]:
        return unpack_lines(self.spelling_lines)

    @cached_property
    def _stem_index(self) -> KeyIndex:
        return KeyIndex(self.stem_keys)

    @cached_property
    def _word_index(self) -> tuple[KeyIndex, Array]:
        return KeyIndex(self.word_keys), np.append(self.word_terms, np.int32(LEFT_OUT))

    def terms_of(self, words: Words, stems: Stems) -> Array:
        """Return each word's term. Unknown stems are numbered from `len(self)`, for this call alone."""
        index, word_terms = self._word_index
        found = index.find(words.keys)
        terms = word_terms[found]
        unseen = np.flatnonzero(found < 0)
        if len(unseen):
            numbers, firsts = number_keys(words.keys[unseen])
            terms[unseen] = self._number_stems(hash_lines(stems.of(words.spell(unseen[firsts]))))[0][numbers]
        return terms

    def extended(self, keys: Array, lines: Array, stem_keys: Array) -> tuple["Vocabulary", Array]:
        """Add distinct words, given commonest first. Return the larger vocabulary and the words' terms."""
        terms, firsts = self._number_stems(stem_keys)
        spellings = pack_lines(small_words(take_lines(lines, firsts)))
        fresh = self._word_index[0].find(keys) < 0
        parts = (
            (self.stem_keys, stem_keys[firsts]),
            (self.spelling_lines, spellings),
            (self.word_keys, keys[fresh]),
            (self.word_terms, terms[fresh]),
        )
        return Vocabulary(*map(np.concatenate, parts)), terms

    def _number_stems(self, keys: Array) -> tuple[Array, Array]:
        """Return each stem's term, and where each of the new ones first stands."""
        terms = self._stem_index.find(keys)
        new = np.flatnonzero((terms < 0) & (keys != EMPTY_KEY))
        numbers, firsts = number_keys(keys[new])
        terms[new] = len(self) + numbers
        return terms, new[firsts]
