"""The terms that a model knows, and the words that lead to them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex, hash_ids, number_keys
from rubrika.text._words import EMPTY_KEY
from rubrika.text.stems import Stems
from rubrika.text.words import Words, hash_lines, pack_lines, small_words, take_lines, unpack_lines

LEFT_OUT = -1
_SPARE_BITS, _LEAST_BITS = 4, 14


@dataclass(frozen=True)
class Vocabulary:
    """A term is a stem's number. Terms are only ever added at the end."""

    stem_keys: Array
    spelling_lines: Array
    """For each term, its commonest word in small letters."""
    word_keys: Array
    word_terms: Array
    """The term of each word met in training, which spares stemming it again."""
    fingerprint_bits: int = 0
    """A concealed term has no spelling, and its key has only this many bits, which countless words share."""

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

    def concealed(
        self, spellings: list[str], open_words: Array, open_terms: Array, used: Array
    ) -> "Vocabulary":
        """Keep only these spellings, words and terms' keys. Other terms that are `used` get a fingerprint."""
        hidden = np.flatnonzero(used & ~open_terms)
        bits = max(len(hidden).bit_length() + _SPARE_BITS, _LEAST_BITS)
        # Keys must differ, so a term that is to be found no more gets one that no stem has.
        keys = np.where(
            open_terms, self.stem_keys, np.arange(len(self), dtype=np.uint64) + np.uint64(1 << bits)
        )
        fingerprints = _fingerprints(self.stem_keys[hidden], bits)
        firsts = number_keys(fingerprints)[1]
        keys[hidden[firsts]] = fingerprints[firsts]
        return Vocabulary(
            keys, pack_lines(spellings), self.word_keys[open_words], self.word_terms[open_words], bits
        )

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
        stems, lines, words, word_terms = map(np.concatenate, parts)
        return Vocabulary(stems, lines, words, word_terms, self.fingerprint_bits), terms

    def _number_stems(self, keys: Array) -> tuple[Array, Array]:
        """Return each stem's term, and where each of the new ones first stands."""
        terms = self._stem_index.find(keys)
        new = np.flatnonzero((terms < 0) & (keys != EMPTY_KEY))
        if self.fingerprint_bits:
            terms[new] = self._stem_index.find(_fingerprints(keys[new], self.fingerprint_bits))
            new = new[terms[new] < 0]
        numbers, firsts = number_keys(keys[new])
        terms[new] = len(self) + numbers
        return terms, new[firsts]


def _fingerprints(keys: Array, bits: int) -> Array:
    return hash_ids(keys) >> np.uint64(64 - bits)
