"""Ordered phrases with gaps, such as "interest ? ? rates" (Cohen and Singer 1999)."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex, hash_ids, number_keys
from rubrika.kernels.rows import Rows
from rubrika.text.analysed import Analysed
from rubrika.text.concealing import LEAST_DOCUMENTS
from rubrika.text.features import count_items

GAP = -1


@dataclass(frozen=True, eq=False)
class GappedPhrases:
    """The phrases that several training documents have. A gap stands for exactly one word."""

    terms: Array
    """Phrases by places. Each starts with a term, has at least one more, and is filled up with gaps."""

    @classmethod
    def of(cls, documents: Analysed, span: int) -> "GappedPhrases":
        keys = np.concatenate([_distinct_keys(block, span) for block in documents.blocks()])
        keys, counts = np.unique(keys, return_counts=True)
        shared = KeyIndex(keys[(counts >= LEAST_DOCUMENTS) & (keys != 0)])
        terms = np.empty((len(shared.keys), span), np.int32)
        for block in documents.blocks():
            phrases = _phrases(block, span)
            found = shared.find(_keys(phrases))
            terms[found[found >= 0]] = phrases[found >= 0]
        return cls(terms)

    def counts(self, documents: Analysed) -> Rows:
        """Return documents by phrases."""
        found = self._index.find(_keys(_phrases(documents, self.terms.shape[1])))
        return _count(documents, found).resized(len(documents), len(self.terms))

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(_keys(self.terms))


def _phrases(documents: Analysed, span: int) -> Array:
    """Return every shape of phrase that starts at each word. One that runs past its text is all gaps."""
    shapes = np.array([(True, *rest) for rest in product((False, True), repeat=span - 1) if any(rest)])
    places = np.arange(len(documents.terms))[:, None] + np.arange(span)
    outside = places >= np.repeat(documents.starts[1:], documents.lengths)[:, None]
    whole = ~(shapes & outside[:, None]).any(2, keepdims=True)
    return np.where(shapes & whole, documents.terms.take(places, mode="clip")[:, None], GAP).reshape(-1, span)


def _keys(phrases: Array) -> Array:
    """All gaps give 0."""
    span = phrases.shape[1]
    return hash_ids(np.where(phrases == GAP, -1, phrases * np.int64(span) + np.arange(span))).sum(1)


def _count(documents: Analysed, items: Array) -> Rows:
    starts = documents.starts * (len(items) // max(len(documents.terms), 1))
    return count_items(starts[:-1], starts[1:], items)


def _distinct_keys(documents: Analysed, span: int) -> Array:
    keys = _keys(_phrases(documents, span))
    numbers, firsts = number_keys(keys)
    return keys[firsts][_count(documents, numbers).columns]
