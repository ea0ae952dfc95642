"""The words that hold a sentence together and say nothing of its subject."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from weakref import WeakKeyDictionary

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.languages import language_code

_TERMS: WeakKeyDictionary[Analyser, Array] = WeakKeyDictionary()


def function_words(analyser: Analyser) -> frozenset[str]:
    """Return those of the analyser's languages. A language without a list has none."""
    return _words_of(analyser.language, *analyser.settings.other_languages)


def function_terms(analyser: Analyser) -> Array:
    """Return the known terms that stand for function words. Of words with one stem, the commonest decides."""
    if (terms := _TERMS.get(analyser)) is None:
        words = function_words(analyser)
        terms = np.unique(analyser.analyse([" ".join(words)]).terms)
        terms = terms[terms < len(analyser.vocabulary)]
        terms = _TERMS[analyser] = terms[[not word or word in words for word in analyser.spell(terms)]]
    return terms


def count_content_terms(documents: Analysed, left_out: Array | None) -> Array:
    """Return how many of each document's distinct terms are known, and not among those left out."""
    counts, is_content = documents.counts(), np.ones(len(documents.analyser.vocabulary) + 1, bool)
    is_content[[] if left_out is None else left_out] = is_content[-1] = False
    return counts.with_values(is_content.take(counts.columns, mode="clip")).sums()


def has_content_word(text: str, analyser: Analyser) -> bool:
    words = function_words(analyser)
    return any(word[0].lower() not in words for word in re.finditer(r"\w+", text))


@cache
def _words_of(*languages: str) -> frozenset[str]:
    lists = tomllib.loads((files(__package__) / "function_words.toml").read_text("utf-8"))
    lists["nb"] = lists["nn"] = lists["no"]
    return frozenset(word for name in languages for word in lists.get(language_code(name), "").split())
