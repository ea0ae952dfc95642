"""Texts split into numbered words: the part of analysis that needs neither a language nor a vocabulary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import number_keys
from rubrika.kernels.rows import take_runs
from rubrika.text.features import count_items
from rubrika.text.words import Splitting, split_words, take_lines

_BLOCK_CHARACTERS = 1_000_000


@dataclass(frozen=True, eq=False)
class SplitTexts:
    """A block of texts, with its distinct words numbered as they first appear."""

    starts: Array
    first_lines: Array
    words: Array
    """The number of each word of each text."""
    keys: Array
    counts: Array
    lines: Array
    """For each number: the word's hash, how often it occurs, and its spelling."""
    texts: Array | None
    """The original strings, kept only for an expert that needs them."""

    @classmethod
    def of(cls, texts: Sequence[str], splitting: Splitting, keep_texts: bool) -> "SplitTexts":
        words = split_words(texts, splitting)
        numbers, firsts = number_keys(words.keys)
        kept = np.array(texts, object) if keep_texts else None
        keys, lines = words.keys[firsts], words.spell(firsts)
        return cls(words.starts, words.first_lines, numbers, keys, np.bincount(numbers), lines, kept)

    def text_counts(self) -> Array:
        """Return in how many of the texts each word occurs."""
        words = count_items(self.starts[:-1], self.starts[1:], self.words)
        return words.resized(len(self), len(self.keys)).column_counts()

    def __len__(self) -> int:
        return len(self.first_lines)

    def take(self, rows: Array) -> "SplitTexts":
        """Return what these texts alone would have given."""
        starts, words = take_runs(self.starts, rows, self.words)
        numbers, firsts = number_keys(self.keys[words])
        keys, lines = self.keys[words[firsts]], take_lines(self.lines, words[firsts])
        texts = None if self.texts is None else self.texts[rows]
        return SplitTexts(starts, self.first_lines[rows], numbers, keys, np.bincount(numbers), lines, texts)


def text_blocks(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    """Cut texts into blocks of a size worth splitting. There is always at least one."""
    first = size = 0
    for row, text in enumerate(texts):
        if size > _BLOCK_CHARACTERS:
            yield texts[first:row]
            first, size = row, 0
        size += len(text)
    yield texts[first:]
