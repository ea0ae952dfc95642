"""From texts to term ids."""

import re
from collections.abc import Sequence
from copy import copy
from dataclasses import asdict
from typing import Any

import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.executor import Executor
from rubrika.kernels.hashing import number_keys
from rubrika.kernels.jit import Array
from rubrika.kernels.rows import starts_of
from rubrika.text.analysed import Analysed
from rubrika.text.features import Features, Frequencies, Pairs, View, count_items, pair_keys
from rubrika.text.split import SplitTexts, text_blocks
from rubrika.text.stems import AnalyserSettings, Stems
from rubrika.text.vocabulary import LEFT_OUT, Vocabulary
from rubrika.text.words import hash_lines, split_words, take_lines

_BLOCK_WORDS = 20_000
_MOST_PAIRS = 3_000_000


class Analyser:
    """Splits, folds and stems texts. It knows the terms of the training documents and their frequencies."""

    def __init__(self, settings: AnalyserSettings, language: str, keeps_texts: bool = False) -> None:
        self.settings, self.language, self._keeps_texts = settings, language, keeps_texts
        self.vocabulary = Vocabulary.empty()
        self._stems = Stems(settings, language)
        self._term_frequencies = Frequencies(np.empty(0, np.int32), 0)
        self._pairs: Pairs | None = None
        self._training: tuple[Analysed, Executor] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_training": None}

    def fit(self, texts: Sequence[str], executor: Executor | None = None) -> Analysed:
        """Learn the texts' terms, commonest first, and return the texts analysed."""
        executor = executor or Executor()
        blocks = executor.map(_split, list(text_blocks(texts)), self._keeps_texts, stage="Analysing")
        return self.fit_split(list(blocks), executor)

    def split(self, texts: Sequence[str]) -> SplitTexts:
        """Do the part of `fit` that is the same in every language, wherever the texts are."""
        return SplitTexts.of(texts, self._keeps_texts)

    def fit_split(self, blocks: Sequence[SplitTexts], executor: Executor) -> Analysed:
        """As `fit`, for texts that are already split. How they were cut into blocks does not matter."""
        documents = self._add_terms(blocks or [self.split([])], executor)
        counts = np.zeros(len(self.vocabulary), np.int32)
        for terms in executor.map(_distinct_terms, documents.blocks()):
            np.add.at(counts, terms, np.int32(1))
        self._term_frequencies = Frequencies(counts, len(documents))
        self._training = documents, executor
        return documents

    def add_terms(self, texts: Sequence[str]) -> Analysed:
        """Give ids to the texts' unknown stems, such as those of rubric names. They get no features."""
        return self._add_terms([self.split(block) for block in text_blocks(texts)], Executor(1))

    def copy(self) -> "Analyser":
        """Return an analyser to which terms can be added without changing this one."""
        return copy(self)

    def analyse(self, texts: Sequence[str]) -> Analysed:
        words = split_words(texts)
        terms = self.vocabulary.terms_of(words, self._stems)
        kept = np.array(texts, object) if self._keeps_texts else None
        return self._analysed(words.starts, terms, words.first_lines, kept)

    def places(self, text: str) -> tuple[Array, Array]:
        """Return a text's terms, as `analyse` does, and the start and end of each in characters."""
        words = split_words([text])
        terms = self.vocabulary.terms_of(words, self._stems)
        places = np.stack([words.begins, words.stops], 1)
        if not text.isascii():
            places = starts_of((words.text & 0xC0) != 0x80)[places]
        return terms[terms != LEFT_OUT], places[terms != LEFT_OUT]

    def text_of(self, document: Document) -> str:
        """Return the title, the text and then the metadata in use, in which a name counts as one word."""
        if not document.metadata:
            return document.full_text
        lines = [document.full_text]
        for field in self.settings.fields:
            value = document.metadata.get(field, "")
            if field != "keywords":
                value = " ".join(re.sub(r"[\W_]", "", field + one) for one in re.split("[;|]", value) if one)
            lines.append(value)
        return "\n".join(lines)

    def spell(self, terms: Sequence[int] | Array) -> list[str]:
        """Return the commonest word of each known term, for showing to people."""
        return [self.vocabulary.spellings[term] for term in terms]

    @property
    def pairs(self) -> Pairs:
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
        """Let go of the training documents."""
        self._training = None

    def state(self) -> dict[str, Any]:
        state = {
            "vocabulary": asdict(self.vocabulary),
            "documents": self._term_frequencies.documents,
            "term_counts": self._term_frequencies.counts,
        }
        if self._pairs is not None:
            state |= {"pair_keys": self._pairs.keys, "pair_counts": self._pairs.frequencies.counts}
        return state

    def restore(self, state: dict[str, Any]) -> None:
        self.vocabulary = Vocabulary(**state["vocabulary"])
        self._term_frequencies = Frequencies(state["term_counts"], state["documents"])
        if "pair_keys" in state:
            self._pairs = Pairs(state["pair_keys"], Frequencies(state["pair_counts"], state["documents"]))

    def _add_terms(self, blocks: Sequence[SplitTexts], executor: Executor) -> Analysed:
        keys = np.concatenate([block.keys for block in blocks])
        numbers, firsts = number_keys(keys)
        order = np.argsort(-np.bincount(numbers, np.concatenate([b.counts for b in blocks])), kind="stable")
        lines = take_lines(np.concatenate([block.lines for block in blocks]), firsts[order])
        line_ends = np.flatnonzero(lines == ord("\n"))[_BLOCK_WORDS::_BLOCK_WORDS] + 1
        stem_keys = np.concatenate(list(executor.map(_stem_keys, np.split(lines, line_ends), self._stems)))
        word_terms = np.empty(len(order), np.int32)
        self.vocabulary, word_terms[order] = self.vocabulary.extended(keys[firsts[order]], lines, stem_keys)
        block_terms = np.split(
            word_terms[numbers], np.cumsum([len(block.keys) for block in blocks[:-1]], dtype=int)
        )
        ends = np.cumsum([len(block.words) for block in blocks])
        terms = np.empty(ends[-1], np.int32)
        for block, its_terms, end in zip(blocks, block_terms, ends, strict=True):
            terms[end - len(block.words) : end] = its_terms[block.words]
        texts = [block.texts for block in blocks if block.texts is not None]
        return self._analysed(
            starts_of(np.concatenate([np.diff(block.starts) for block in blocks])),
            terms,
            np.concatenate([block.first_lines for block in blocks]),
            np.concatenate(texts) if texts else None,
        )

    def _analysed(self, starts: Array, terms: Array, first_lines: Array, texts: Array | None) -> Analysed:
        if terms.min(initial=0) == LEFT_OUT:
            kept = terms != LEFT_OUT
            before = starts_of(kept)
            first_lines = (before[starts[:-1] + first_lines] - before[starts[:-1]]).astype(np.int32)
            starts, terms = before[starts], terms[kept]
        return Analysed(self, starts, terms, first_lines, texts=texts)


def _split(keep_texts: bool, texts: Sequence[str]) -> SplitTexts:
    return SplitTexts.of(texts, keep_texts)


def _stem_keys(stems: Stems, lines: Array) -> Array:
    return hash_lines(stems.of(lines))


def _distinct_terms(documents: Analysed) -> Array:
    return documents.counts().columns


def _distinct_pairs(documents: Analysed) -> Array:
    """Return the keys of each document's distinct pairs."""
    keys = pair_keys(documents.starts, documents.terms)
    numbers, firsts = number_keys(keys)
    return keys[firsts][count_items(documents.starts[:-1], documents.starts[1:], numbers).columns]


def _count_pairs(documents: Analysed, executor: Executor) -> Pairs:
    keys = np.concatenate([np.zeros(1, np.uint64), *executor.map(_distinct_pairs, documents.blocks())])
    keys.sort()
    repeats = keys[1:][keys[1:] == keys[:-1]]
    del keys
    firsts = np.flatnonzero(repeats != np.append(np.uint64(0), repeats[:-1]))
    counts = np.diff(firsts, append=len(repeats)) + 1
    kept = counts > (np.partition(counts, -_MOST_PAIRS)[-_MOST_PAIRS] if len(counts) > _MOST_PAIRS else 0)
    return Pairs(repeats[firsts[kept]], Frequencies(counts[kept].astype(np.int32), len(documents)))
