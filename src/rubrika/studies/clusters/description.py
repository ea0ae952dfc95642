"""Saying what a cluster is about."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.kernels.arrays import Array
from rubrika.mining.centres import Centres
from rubrika.text.analyser import Analyser
from rubrika.text.function_words import function_terms

_QUOTED_DOCUMENTS, _QUOTED_CHARACTERS = 25, 2000
_COMPARED_CHARACTERS = 200


def keyword_columns(
    analyser: Analyser,
    terms: Array,
    sums: Centres,
    sizes: Array,
    background: tuple[Array, int],
    most: int,
    weights: Array | None,
) -> list[Array]:
    """Return each cluster's terms that are heavy in it and light outside, best first.

    `background` is the sum and the number of further documents that are outside. A method that has its
    own `weights` for the terms orders them by those.
    """
    everywhere, total, keywords = sums.columns.sum(1) + background[0], sizes.sum() + background[1], []
    is_word = np.array([len(word) > 1 or not word.isascii() for word in analyser.spell(terms.tolist())])
    is_word &= ~np.isin(terms, function_terms(analyser))
    for cluster, size in enumerate(sizes.tolist()):
        present = np.flatnonzero(sums.columns[:, cluster])
        own = sums.columns[present, cluster]
        inside, outside = own / size, (everywhere[present] - own) / max(total - size, 1)
        contrast = (inside - outside) / (inside + outside)
        # Weights are nearly even, so it is their excess over the least that tells terms apart.
        heft = inside if weights is None else weights[present, cluster] - weights[:, cluster].min()
        merits = heft * contrast * np.abs(contrast) * is_word[present]
        best = np.lexsort((-merits, ~is_word[present]))[:most]
        keywords.append(present[best[: max(1, np.count_nonzero(merits[best] > 0))]])
    return keywords


def spell_as_in(analyser: Analyser, terms: Array, documents: Iterable[Document]) -> list[str]:
    """Return each term's commonest word in the first documents, with capitals if it always has them."""
    text = "\n".join(_start_of(document.full_text) for document in islice(documents, _QUOTED_DOCUMENTS))
    text = "\n".join(line for line in text.split("\n") if not line.isupper())
    found, places = analyser.places(text)
    words = []
    for term, fallback in zip(terms.tolist(), analyser.spell(terms), strict=True):
        forms = Counter(text[start:end] for start, end in places[found == term].tolist())
        word = Counter(form.lower() for form in forms.elements()).most_common(1)[0][0] if forms else fallback
        cased = next((form for form, _ in forms.most_common() if form.lower() == word), word)
        words.append(word if word in forms or forms[cased] < 2 else cased)
    return words


def distinct(documents: Sequence[Document], rows: Array, most: int) -> list[int]:
    """Return the first rows whose documents begin differently."""
    kept: dict[str, int] = {}
    for row in rows.tolist():
        kept.setdefault(documents[row].full_text[:_COMPARED_CHARACTERS], row)
        if len(kept) == most:
            break
    return list(kept.values())


def _start_of(text: str) -> str:
    return text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS].rsplit(" ", 1)[0]
