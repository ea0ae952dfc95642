"""Deciding which of the training documents' words a model may show."""

from typing import NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex, number_keys
from rubrika.text.compounds import Compounds
from rubrika.text.contacts import is_contact
from rubrika.text.vocabulary import LEFT_OUT, Vocabulary
from rubrika.text.words import small_words, take_lines

LEAST_DOCUMENTS = 2


class OpenWords(NamedTuple):
    """Words that several documents have, or that the user gave in a scheme or a rule; commonest first."""

    keys: Array
    terms: Array
    lines: Array

    @classmethod
    def among(cls, keys: Array, terms: Array, lines: Array, chosen: Array) -> "OpenWords":
        return cls(keys[chosen], terms[chosen], take_lines(lines, chosen))


def conceal(
    vocabulary: Vocabulary, compounds: Compounds | None, shown: list[OpenWords], term_counts: Array
) -> tuple[Vocabulary, Compounds | None]:
    """Take every other word out of the vocabulary. `term_counts` are the terms' numbers of documents."""
    keys, terms, lines = map(np.concatenate, zip(*shown, strict=True))
    words = small_words(lines)
    harmless = np.flatnonzero(~np.fromiter(map(is_contact, words), bool, len(words)))
    spelt = harmless[terms[harmless] != LEFT_OUT]
    spelt = spelt[number_keys(terms[spelt].astype(np.uint64))[1]]
    spellings = [""] * len(vocabulary)
    for term, word in zip(terms[spelt].tolist(), spelt.tolist(), strict=True):
        spellings[term] = words[word]
    open_terms = np.zeros(len(vocabulary), bool)
    open_terms[terms[spelt]] = True
    used = np.ones(len(vocabulary), bool)
    used[: len(term_counts)] = term_counts > 0
    used[terms[terms != LEFT_OUT]] = True
    if compounds is not None:
        compounds = compounds.only([words[word] for word in harmless.tolist()], open_terms)
    open_words = KeyIndex(np.unique(keys[harmless])).find(vocabulary.word_keys) >= 0
    return vocabulary.concealed(spellings, open_words, open_terms, used), compounds
