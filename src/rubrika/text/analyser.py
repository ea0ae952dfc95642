"""From texts to term ids."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import asdict
from typing import Any
from zlib import crc32

import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import hash_ids, number_keys
from rubrika.kernels.rows import starts_of, take_runs
from rubrika.kernels.spilling import Growing
from rubrika.text.analysed import Analysed
from rubrika.text.compounds import Compounds
from rubrika.text.concealing import LEAST_DOCUMENTS, OpenWords, conceal
from rubrika.text.features import Bigrams, Features, Frequencies, View, count_items, pair_keys
from rubrika.text.split import SplitTexts, text_blocks
from rubrika.text.stems import AnalyserSettings, Stems, name_word
from rubrika.text.vocabulary import LEFT_OUT, Vocabulary
from rubrika.text.words import Splitting, Words, hash_lines, split_words, take_lines

_BLOCK_WORDS = 20_000
_MOST_PAIRS, _KEYS_AT_ONCE = 3_000_000, 1 << 22


class Analyser:
    """Splits, folds and stems texts. It knows the terms of the training documents and their frequencies."""

    def __init__(self, settings: AnalyserSettings, language: str, keeps_texts: bool = False) -> None:
        self.settings, self.language, self._keeps_texts = settings, language, keeps_texts
        self.vocabulary = Vocabulary.empty()
        self._stems = Stems(settings, language)
        self._compounds = Compounds() if self._stems.splits_compounds else None
        self._term_frequencies = Frequencies(np.empty(0, np.int32), 0)
        self._pairs: Bigrams | None = None
        self._training: tuple[Analysed, Executor] | None = None
        self._shown: list[OpenWords] = []

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_training": None, "_shown": []}

    def fit(self, texts: Sequence[str], executor: Executor | None = None) -> Analysed:
        """Learn the texts' terms, commonest first, and return the texts analysed."""
        executor = executor or Executor()
        how = self.settings.splitting, self._keeps_texts
        blocks = executor.map(_split, list(text_blocks(texts)), how, stage="Analysing")
        return self.fit_split(list(blocks), executor)

    def split(self, texts: Sequence[str]) -> SplitTexts:
        """Do the part of `fit` that is the same in every language, wherever the texts are."""
        return SplitTexts.of(texts, self.settings.splitting, self._keeps_texts)

    def fit_split(self, blocks: Sequence[SplitTexts], executor: Executor) -> Analysed:
        """As `fit`, for texts that are already split. How they were cut into blocks does not matter."""
        documents = self._add_terms(blocks or [self.split([])], executor, LEAST_DOCUMENTS)
        counts = np.zeros(len(self.vocabulary), np.int32)
        for terms in executor.map(_distinct_terms, documents.blocks()):
            np.add.at(counts, terms, np.int32(1))
        self._term_frequencies = Frequencies(counts, len(documents))
        self._training = documents, executor
        return documents

    def add_terms(self, texts: Sequence[str]) -> Analysed:
        """Give ids to the texts' unknown stems, such as those of rubric names. They get no features.

        The texts count as public: the model file may spell their words.
        """
        return self._add_terms([self.split(block) for block in text_blocks(texts)], Executor(1), 1)

    def copy(self) -> "Analyser":
        """Return an analyser to which terms can be added without changing this one."""
        return copy(self)

    def analyse(self, texts: Sequence[str]) -> Analysed:
        words = split_words(texts, self.settings.splitting)
        runs = _runs(words.starts, words.first_lines, *self._terms_of(words))
        return Analysed(self, *runs, texts=np.array(texts, object) if self._keeps_texts else None)

    def places(self, text: str) -> tuple[Array, Array]:
        """Return a text's terms, as `analyse` does, and the span of each one's word in characters."""
        words = split_words([text], self.settings.splitting)
        terms, sizes = self._terms_of(words)
        places = np.stack([words.begins, words.stops], 1)
        if not text.isascii():
            places = starts_of((words.text & 0xC0) != 0x80)[places]
        return terms, places if sizes is None else np.repeat(places, sizes, 0)

    def text_of(self, document: Document) -> str:
        """Return the title, the text and then the metadata in use, in which a name counts as one word."""
        if not document.metadata:
            return document.full_text
        lines = []
        for field in self.settings.fields:
            value = document.metadata.get(field, "")
            if field != "keywords":
                value = " ".join(name_word(field, name, self.settings.private) for name in _names_in(value))
            lines.append(value)
        return "\n".join([document.full_text, *lines * self.settings.field_repeats])

    def training_text_of(self, document: Document) -> str:
        """As `text_of`, but a share of the documents lose their metadata, so the model can do without it.

        The text chooses them, so copies agree and order does not matter. One with no words keeps all it has.
        """
        text = document.full_text
        hidden = (
            document.metadata
            and crc32(text.encode(errors="replace")) < self.settings.fields_hidden * 2**32
            and any(map(str.isalpha, text))
        )
        return text if hidden else self.text_of(document)

    def names_of(self, document: Document) -> dict[str, str]:
        """Return how to show people each word that `text_of` makes of a name."""
        return {
            name_word(field, name, self.settings.private): f"[{field}: {name.strip()}]"
            for field in self.settings.fields
            if field != "keywords"
            for name in _names_in(document.metadata.get(field, ""))
        }

    @property
    def splits_compounds(self) -> bool:
        return self._compounds is not None

    def spell(self, terms: Sequence[int] | Array) -> list[str]:
        """Return the commonest word of each known term, for showing to people; "" for a concealed one."""
        return [self.vocabulary.spellings[term] for term in terms]

    @property
    def pairs(self) -> Bigrams:
        """Counted when first asked for, so a recipe without pairs pays nothing for them."""
        if self._pairs is None:
            if self._training is None:
                raise RuntimeError("This analyser was stored without pairs.")
            self._pairs = _count_pairs(*self._training)
        return self._pairs

    def frequencies(self, view: View = "stems") -> Frequencies:
        return self.pairs.frequencies if view == "pairs" else self._term_frequencies

    def width(self, features: Features) -> int:
        return sum(len(self.frequencies(view).counts) for view, _ in features.views)

    def terms_of(self, features: Features, columns: Array) -> list[tuple[int, ...]]:
        """Return the term or the pair of terms behind each feature column."""
        firsts, seconds, offset = np.zeros(len(columns), int), np.full(len(columns), -1), 0
        for view, _ in features.views:
            width = len(self.frequencies(view).counts)
            inside = (columns >= offset) & (columns < offset + width)
            if view == "pairs":
                firsts[inside], seconds[inside] = self.pairs.terms(columns[inside] - offset)
            else:
                firsts[inside] = columns[inside] - offset
            offset += width
        return [(a,) if b < 0 else (a, b) for a, b in zip(firsts.tolist(), seconds.tolist(), strict=True)]

    def end_training(self) -> None:
        """Let go of the training documents, and of the words that a model file must not give away."""
        if self.settings.private and self._shown:
            self.vocabulary, self._compounds = conceal(
                self.vocabulary, self._compounds, self._shown, self._term_frequencies.counts
            )
        self._training, self._shown = None, []

    def state(self) -> dict[str, Any]:
        state = {
            "vocabulary": asdict(self.vocabulary),
            "documents": self._term_frequencies.documents,
            "term_counts": self._term_frequencies.counts,
        }
        if self._compounds is not None:
            state["compounds"] = asdict(self._compounds)
        if self._pairs is not None:
            state |= {"pair_keys": self._pairs.keys, "pair_counts": self._pairs.frequencies.counts}
        return state

    def restore(self, state: dict[str, Any]) -> None:
        self.vocabulary = Vocabulary(**state["vocabulary"])
        self._term_frequencies = Frequencies(state["term_counts"], state["documents"])
        self._compounds = Compounds(**state["compounds"]) if "compounds" in state else None
        if "pair_keys" in state:
            self._pairs = Bigrams(state["pair_keys"], Frequencies(state["pair_counts"], state["documents"]))

    def _terms_of(self, words: Words) -> tuple[Array, Array | None]:
        terms, sizes = self.vocabulary.terms_of(words, self._stems), None
        if self._compounds is not None:
            terms, sizes = self._compounds.split_words(words, terms, self._stems.name_starts)
        return _without_left_out(terms, sizes)

    def _add_terms(self, blocks: Sequence[SplitTexts], executor: Executor, least: int) -> Analysed:
        edges = starts_of([len(block.keys) for block in blocks])
        word_terms = np.split(self._add_words(blocks, executor, least), edges[1:-1])
        lengths, first_lines, terms = [], [], Growing(np.int32)
        for runs in executor.map(_block_runs, zip(blocks, word_terms, strict=True), self._compounds):
            lengths.append(np.diff(runs[0]))
            terms.append(runs[1])
            first_lines.append(runs[2])
        runs = starts_of(np.concatenate(lengths)), terms.whole(), np.concatenate(first_lines)
        texts = [block.texts for block in blocks if block.texts is not None]
        return Analysed(self, *runs, texts=np.concatenate(texts) if texts else None)

    def _add_words(self, blocks: Sequence[SplitTexts], executor: Executor, least: int) -> Array:
        """Extend the vocabulary, and return the term of each block's distinct words, block after block.

        A word may be shown if `least` texts have it, and be part of a compound if it occurs that often.
        """
        keys = np.concatenate([block.keys for block in blocks])
        numbers, firsts = number_keys(keys)
        counts = np.bincount(numbers, np.concatenate([block.counts for block in blocks]))
        # In order of appearance, the rare words' numbers would tell which stood together in a document.
        order = np.lexsort((hash_ids(keys[firsts] ^ keys[firsts].sum()), -counts))
        text_counts = np.concatenate(list(executor.map(SplitTexts.text_counts, blocks)))
        is_shared = np.bincount(numbers, text_counts)[order] >= least
        lines = take_lines(np.concatenate([block.lines for block in blocks]), firsts[order])
        line_ends = np.flatnonzero(lines == ord("\n"))[_BLOCK_WORDS::_BLOCK_WORDS] + 1
        stem_keys = np.concatenate(list(executor.map(_stem_keys, np.split(lines, line_ends), self._stems)))
        self.vocabulary, terms = self.vocabulary.extended(keys[firsts[order]], lines, stem_keys)
        self._shown = [
            *self._shown,
            OpenWords.among(keys[firsts[order]], terms, lines, is_shared.nonzero()[0]),
        ]
        if self._compounds is not None:
            kept = np.flatnonzero(terms != LEFT_OUT)
            term_counts = np.bincount(terms[kept], counts[order[kept]])
            parts = kept[term_counts[terms[kept]] >= least]
            self._compounds = self._compounds.extended(
                take_lines(lines, parts), terms[parts], self.vocabulary.spellings, self._stems.name_starts
            )
        word_terms = np.empty_like(terms)
        word_terms[order] = terms
        return word_terms[numbers]


def _names_in(value: str) -> list[str]:
    return [name for name in re.split("[;|]", value) if name]


def _block_runs(compounds: Compounds | None, both: tuple[SplitTexts, Array]) -> tuple[Array, Array, Array]:
    """Put terms in the place of a block's words, given the term of each distinct one."""
    block, terms = both
    terms, sizes = _without_left_out(*((terms, None) if compounds is None else compounds.split(terms)))
    if sizes is None:
        return block.starts, terms[block.words], block.first_lines
    terms = take_runs(starts_of(sizes), block.words, terms)[1]
    return _runs(block.starts, block.first_lines, terms, sizes[block.words])


def _without_left_out(terms: Array, sizes: Array | None) -> tuple[Array, Array | None]:
    """Return the terms that count, and how many each word has. None says that each has one."""
    if terms.min(initial=0) != LEFT_OUT:
        return terms, sizes
    kept = terms != LEFT_OUT
    return terms[kept], kept if sizes is None else sizes * kept[starts_of(sizes)[:-1]]


def _runs(starts: Array, first_lines: Array, terms: Array, sizes: Array | None) -> tuple[Array, Array, Array]:
    """Count the texts' starts and first lines in terms instead of words."""
    if sizes is None:
        return starts, terms, first_lines
    before = starts_of(sizes)
    return before[starts], terms, (before[starts[:-1] + first_lines] - before[starts[:-1]]).astype(np.int32)


def _split(how: tuple[Splitting, bool], texts: Sequence[str]) -> SplitTexts:
    return SplitTexts.of(texts, *how)


def _stem_keys(stems: Stems, lines: Array) -> Array:
    return hash_lines(stems.of(lines))


def _distinct_terms(documents: Analysed) -> Array:
    return documents.counts().columns


def _distinct_pairs(documents: Analysed) -> Array:
    """Return the keys of each document's distinct pairs."""
    keys = pair_keys(documents.starts, documents.terms)
    numbers, firsts = number_keys(keys)
    return keys[firsts][count_items(documents.starts[:-1], documents.starts[1:], numbers).columns]


def _count_pairs(documents: Analysed, executor: Executor) -> Bigrams:
    found = Growing(np.uint64)
    for block in executor.map(_distinct_pairs, documents.blocks()):
        found.append(block)
    keys = found.whole()
    keys.sort()
    # Cut between different keys, so that no step needs as much memory again.
    edges = np.searchsorted(keys, keys[::_KEYS_AT_ONCE], "right")[1:]
    shared, counts = map(np.concatenate, zip(*map(_repeated, np.split(keys, edges)), strict=True))
    kept = counts > (np.partition(counts, -_MOST_PAIRS)[-_MOST_PAIRS] if len(counts) > _MOST_PAIRS else 0)
    return Bigrams(shared[kept], Frequencies(counts[kept].astype(np.int32), len(documents)))


def _repeated(keys: Array) -> tuple[Array, Array]:
    """Return the sorted keys that occur more than once, and how often. 0 is no pair's key."""
    repeats = keys[1:][keys[1:] == keys[:-1]]
    firsts = np.flatnonzero(repeats != np.append(np.uint64(0), repeats[:-1]))
    return repeats[firsts], np.diff(firsts, append=len(repeats)) + 1
