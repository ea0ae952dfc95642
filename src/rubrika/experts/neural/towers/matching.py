"""Comparing a rubric's name with a document word by word, which a sum over all its words would blur."""

from collections.abc import Sequence

import numpy as np

from rubrika.experts.neural.towers import _matching
from rubrika.experts.neural.towers.space import embed
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import number_keys
from rubrika.kernels.products import LANES
from rubrika.kernels.rows import Rows
from rubrika.kernels.vectors import aligned

_KEY_WORDS = 4


def key_words(wordings: Rows) -> Rows:
    """Return each rubric's heaviest terms, with shares that sum to 1."""
    heaviest = wordings.largest(_KEY_WORDS)
    return heaviest.with_values(heaviest.values**2).normalised("l1").rounded()


def match_words(
    views: Sequence[Rows], words: Rows, shortlist: Array, pieces: Rows, table: Array
) -> list[Array]:
    """For each view of the documents, return how near the shortlisted rubrics' key words come to its terms.

    That is the mean, over a rubric's `words`, of the highest cosine with one of the view's heaviest terms.
    """
    views, names = [view.largest(LANES) for view in views], words.take(shortlist.ravel())
    terms = np.concatenate([one.columns for one in (names, *views)])
    numbers, firsts = number_keys(terms.astype(np.uint64))
    vectors = embed(pieces.take(terms[firsts]), table)[0]
    in_names, *in_views = np.split(numbers, np.cumsum([len(one.columns) for one in (names, *views[:-1])]))
    room = shortlist.shape[1] * _KEY_WORDS
    work = aligned(table.shape[1], LANES), aligned(room, LANES), np.arange(room)
    matches = [np.zeros(shortlist.shape, np.float32) for _ in views]
    for view, in_view, out in zip(views, in_views, matches, strict=True):
        _matching.match(vectors, (view.starts, in_view), (names.starts, in_names, names.values), work, out)
    return matches
