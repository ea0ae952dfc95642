"""Splitting compounds into words that the collection itself uses, after Koehn and Knight (2003)."""

from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex, number_keys
from rubrika.kernels.rows import starts_of
from rubrika.text.words import Words, gather_lines, hash_lines, pack_lines, small_words

_SHORTEST_PART = 4
_LINKING_LETTERS = np.isin(np.arange(256), list(b"sen"))
_WHOLE = -1


@dataclass(frozen=True)
class Compounds:
    """A term is split when two terms that are both commoner spell it, with at most one letter to link them.

    Terms are numbered commonest first, so a half has a lower number than its whole, and splitting ends.
    """

    part_keys: Array = field(default_factory=partial(np.empty, 0, np.uint64))
    part_terms: Array = field(default_factory=partial(np.empty, 0, np.int32))
    """The words that may be parts, hashed in small letters, and their terms."""
    halves: Array = field(default_factory=partial(np.empty, (0, 2), np.int32))
    """The two terms that each term is made of, or -1 twice."""

    def extended(
        self, parts: Array, terms: Array, spellings: list[str], names: tuple[str, ...]
    ) -> "Compounds":
        """Add words that may be parts, a line each, and then split the vocabulary's new terms.

        A word that starts with one of `names` is never split.
        """
        keys = np.append(self.part_keys, hash_lines(pack_lines(small_words(parts))))
        firsts = number_keys(keys)[1]
        wider = Compounds(keys[firsts], np.append(self.part_terms, terms)[firsts])
        known = len(self.halves)
        halves = wider._halve(spellings[known:], np.arange(known, len(spellings)), names)
        return Compounds(wider.part_keys, wider.part_terms, np.concatenate([self.halves, halves]))

    def only(self, parts: list[str], wholes: Array) -> "Compounds":
        """Forget other parts, and the halves of terms outside the mask, which would spell them."""
        while not wholes[needed := np.setdiff1d(self.halves[wholes], _WHOLE)].all():
            wholes = wholes | np.isin(np.arange(len(wholes)), needed)
        kept = np.isin(self.part_keys, hash_lines(pack_lines(parts)))
        halves = np.where(wholes[:, None], self.halves, np.int32(_WHOLE))
        return Compounds(self.part_keys[kept], self.part_terms[kept], halves)

    def split(self, terms: Array) -> tuple[Array, Array]:
        """Replace each known term by its parts. Return them, and how many stand for each term."""
        return self._expand(terms, self._halves_of(terms))

    def split_words(self, words: Words, terms: Array, names: tuple[str, ...]) -> tuple[Array, Array]:
        """As `split`, for the terms of these words, which need not be known."""
        halves, unknown = self._halves_of(terms), np.flatnonzero(terms >= len(self.halves))
        if len(unknown):
            numbers, firsts = number_keys(words.keys[unknown])
            new = unknown[firsts]
            halves[unknown] = self._halve(small_words(words.spell(new)), terms[new], names)[numbers]
        return self._expand(terms, halves)

    @cached_property
    def _lookup(self) -> tuple[KeyIndex, Array, Array]:
        """Both tables end with the answer for what they lack."""
        halves = np.concatenate([self.halves, np.full((1, 2), _WHOLE, np.int32)])
        return KeyIndex(self.part_keys), np.append(self.part_terms, np.iinfo(np.int32).max), halves

    def _halves_of(self, terms: Array) -> Array:
        return self._lookup[2].take(np.minimum(terms, len(self.halves)), 0)

    def _expand(self, terms: Array, halves: Array) -> tuple[Array, Array]:
        is_split, sizes = halves[:, 0] != _WHOLE, np.ones(len(terms), np.int64)
        if not is_split.any():
            return terms, sizes
        parts, part_sizes = self.split(halves[is_split].ravel())
        sizes[is_split] = part_sizes[::2] + part_sizes[1::2]
        expanded = np.repeat(terms, sizes)
        expanded[np.repeat(is_split, sizes)] = parts
        return expanded, sizes

    def _halve(self, words: list[str], terms: Array, names: tuple[str, ...]) -> Array:
        """Of all the ways to cut each word in two, choose that with the commonest halves."""
        words = [word if word.isalpha() and not word.startswith(names) else "" for word in words]
        text, lengths = pack_lines(words), np.fromiter(map(len, words), np.int64, len(words))
        offsets = np.flatnonzero((text & 0xC0) != 0x80)  # of each character, in bytes
        begins = starts_of(lengths + 1)[:-1]
        ways = np.maximum(lengths - 2 * _SHORTEST_PART + 1, 0)
        owners = np.repeat(np.arange(len(words)), ways)
        cuts = np.arange(len(owners)) + (begins + _SHORTEST_PART - starts_of(ways)[:-1])[owners]
        index, part_terms, _ = self._lookup

        def term_between(firsts: Array, lasts: Array) -> Array:
            return part_terms[index.find(hash_lines(gather_lines(text, offsets[firsts], offsets[lasts])))]

        tails = term_between(cuts, (begins + lengths)[owners])
        fit = np.flatnonzero(tails < terms[owners])
        linked = fit[_LINKING_LETTERS[text[offsets[cuts[fit] - 1]]]]
        linked = linked[cuts[linked] - begins[owners[linked]] > _SHORTEST_PART]
        tried = np.append(fit, linked)
        owners, tails = owners[tried], tails[tried]
        heads = term_between(begins[owners], np.append(cuts[fit], cuts[linked] - 1))
        fit = np.flatnonzero(heads < terms[owners])
        # By Zipf's law, the least product of ranks stands for the paper's greatest product of counts.
        fit = fit[np.argsort((heads[fit] + 1.0) * (tails[fit] + 1.0), kind="stable")]
        best = fit[number_keys(owners[fit].astype(np.uint64))[1]]
        halves = np.full((len(words), 2), _WHOLE, np.int32)
        halves[owners[best], 0], halves[owners[best], 1] = heads[best], tails[best]
        return halves
