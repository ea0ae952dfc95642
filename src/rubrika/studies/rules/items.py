"""What rules are mined among: a corpus's words, a taxonomy's concepts, and rubrics."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rubrika._util.wording import counted, some
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.mining.transactions import NOWHERE, Transactions, Window
from rubrika.scheme.scheme import Rubric, Scheme, base_language
from rubrika.text.analysed import Analysed

_FEWEST_FOR_COMMON_WORDS = 50


class Item(NamedTuple):
    id: str
    """A word, a concept's name in square brackets, or a rubric's id."""
    name: str
    wordings: tuple[str, ...] = ()
    """The words and phrases that stand for it in a text."""
    level: int = 0
    """How far it is above the leaves of its hierarchy."""


@dataclass(frozen=True, eq=False)
class Items:
    transactions: Transactions
    items: list[Item]
    apart: Array
    """Pairs of an item and one above it."""

    def __add__(self, rubrics: "Items") -> "Items":
        """Add items that belong to whole documents."""
        rows, first = rubrics.transactions.distinct, len(self.items)
        places = np.full(len(rows.columns), NOWHERE, np.int32)
        joint = self.transactions.extended(
            rows.row_of_each_cell(), rows.columns + first, places, first + rows.width
        )
        return Items(joint, self.items + rubrics.items, np.concatenate([self.apart, rubrics.apart + first]))

    @property
    def levels(self) -> Array:
        return np.array([item.level for item in self.items], np.int64)


def word_items(
    documents: Analysed,
    window: Window,
    max_share: float,
    stop_words: Sequence[str],
    numbers: bool,
    taxonomy: Scheme | None,
    notes: list[str],
) -> Items:
    """Words that are left out keep their places, so a window means the same in a saved rule."""
    analyser = documents.analyser
    frequencies, words = analyser.frequencies().counts, analyser.vocabulary.spellings
    kept = np.array([numbers or not word.isdecimal() for word in words], bool)
    stopped = analyser.analyse(list(stop_words)).terms
    kept[stopped[stopped < len(kept)]] = False
    common = np.flatnonzero(kept & (frequencies > max_share * len(documents)))
    if len(common) and len(documents) >= _FEWEST_FOR_COMMON_WORDS:
        kept[common] = False
        notes.append(
            f"Left out {counted(len(common), 'word')} that over {100 * max_share:g}% of the documents have: "
            f"{some(analyser.spell(common), 20)}. A max-share of 1 keeps them."
        )
    transactions = Transactions.of_terms(documents, window)
    items = Items(transactions.where(kept[transactions.items]), [Item(w, w, (w,)) for w in words], _pairs([]))
    return items if taxonomy is None else _with_concepts(items, documents, taxonomy, notes)


def rubric_items(labels: Rows, scheme: Scheme, language: str | None, multi_level: bool) -> Items:
    """With `multi_level`, a document also holds every rubric above its own."""
    levels, apart = _levels(scheme) if multi_level else {}, []
    if multi_level:
        lines = [[scheme.positions[up] for up in (id_, *scheme.ancestors(id_))] for id_ in scheme.ids]
        labels = Rows.from_scipy(labels.scipy() @ Rows.from_lists(lines, len(scheme)).scipy())
        apart = [(line[0], up) for line in lines for up in line[1:]]
    items = [Item(rubric.id, rubric.name(language), level=levels.get(rubric.id, 0)) for rubric in scheme]
    return Items(Transactions.of_rows(labels), items, _pairs(apart))


def _with_concepts(words: Items, documents: Analysed, taxonomy: Scheme, notes: list[str]) -> Items:
    """A concept stands wherever a name or synonym of it, or of a concept below it, does."""
    wordings = [
        (rubric.id, text) for rubric in taxonomy for text in _wordings(rubric, documents.analyser.language)
    ]
    phrases = documents.analyser.analyse([text for _, text in wordings])
    owners = np.repeat(np.arange(len(documents)), documents.lengths)
    tokens = np.arange(len(documents.terms) + 1)
    places_of = Rows.of(tokens, documents.terms, None, len(words.items)).transposed()
    found: dict[str, list[tuple[str, Array, Array]]] = {}
    for row, (id_, text) in enumerate(wordings):
        phrase = phrases.sequence(row)
        if len(phrase):
            match = text, phrase[phrase < len(words.items)], _find(phrase, documents, owners, places_of)
            for concept in (id_, *taxonomy.ancestors(id_)):
                found.setdefault(concept, []).append(match)
    # A leaf that is one word would only repeat that word.
    concepts = [
        id_
        for id_, matches in found.items()
        if any(len(places) for *_, places in matches)
        and (len(matches) > 1 or len(matches[0][1]) > 1 or taxonomy.children(id_))
    ]
    if not concepts:
        notes.append("No document has a word that the taxonomy lifts. Check its language and its parents.")
        return words
    numbers = {id_: number for number, id_ in enumerate(concepts, len(words.items))}
    levels, items, apart, spots = _levels(taxonomy), list(words.items), [], []
    for id_, number in numbers.items():
        texts, terms, places = zip(*found[id_], strict=True)
        name = f"[{taxonomy[id_].name(documents.analyser.language)}]"
        items.append(Item(name, name, tuple(dict.fromkeys(texts)), levels[id_]))
        apart += [(term, number) for term in np.concatenate(terms).tolist()]
        apart += [(number, numbers[up]) for up in taxonomy.ancestors(id_)]
        spots.append(np.unique(np.concatenate(places)))
    at, added = np.concatenate(spots), np.repeat(list(numbers.values()), [len(spot) for spot in spots])
    lifted = words.transactions.extended(owners[at], added, at - documents.starts[owners[at]], len(items))
    return Items(lifted, items, _pairs(apart))


def _find(phrase: Array, documents: Analysed, owners: Array, places_of: Rows) -> Array:
    """Return where the phrase starts, among all the documents' terms."""
    if phrase.max() >= len(places_of):
        return np.empty(0, np.int64)
    places = places_of.row(phrase[0])[0].astype(np.int64)
    places = places[places + len(phrase) <= documents.starts[owners[places] + 1]]
    for offset in range(1, len(phrase)):
        places = places[documents.terms[places + offset] == phrase[offset]]
    return places


def _wordings(rubric: Rubric, language: str) -> list[str]:
    own = (words for tag, words in rubric.synonyms.items() if base_language(tag) in (language, ""))
    return [rubric.name(language), *(synonym for synonyms in own for synonym in synonyms)]


def _levels(scheme: Scheme) -> dict[str, int]:
    levels = dict.fromkeys(scheme.ids, 0)
    # A rubric has more ancestors than any of its parents, so children come first.
    for id_ in sorted(scheme.ids, key=lambda id_: -len(scheme.ancestors(id_))):
        for parent in scheme[id_].parents:
            levels[parent] = max(levels[parent], levels[id_] + 1)
    return levels


def _pairs(pairs: Iterable[tuple[int, int]]) -> Array:
    return np.array(list(pairs), np.int32).reshape(-1, 2)
