"""From a corpus, in memory or in files, to what training learns from: term ids, labels, ids and dates."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import msgspec
import numpy as np

from rubrika.corpus.corpus import Corpus, Document, blocks_of
from rubrika.corpus.sample import Sample
from rubrika.errors import InputError, RecipeError
from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.model.recipes.recipe import Recipe
from rubrika.model.training.labelling import label_rows, no_labels, scheme_for, worth_learning
from rubrika.scheme.scheme import Scheme
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.languages import SAMPLE_CHARACTERS, SAMPLE_TEXTS, detect_languages, language_code
from rubrika.text.split import SplitTexts

_OPENINGS = SAMPLE_TEXTS - 1
"""The most texts that detection reads without thinning them."""
_UNFILED_TEXTS = 4000


class Examples(NamedTuple):
    """The documents that can be learnt from."""

    scheme: Scheme
    rows: Array
    """Their places among the corpus's filed documents."""
    documents: Analysed
    labels: Rows
    ids: Array
    dates: list[str]
    notes: list[str]
    model_labelled: Array
    """For each document, whether a model gave its labels."""
    unfiled_documents: Analysed
    """A sample of those that nobody has filed. The analyser has learnt from these too."""


def examples_of(
    corpus: Corpus, scheme: Scheme | None, recipe: Recipe, language: str | None, executor: Executor
) -> Examples:
    """Analyse and label a corpus that is in memory."""
    gathering = _Gathering(recipe, language)
    for block in executor.map(gathering.split, list(blocks_of(corpus)), stage="Analysing"):
        gathering.add(block)
    filed = np.arange(sum(document.labels is not None for document in corpus))
    return gathering.examples(corpus, filed, scheme, executor)


def read_examples(
    sources: Sequence[Any],
    options: dict[str, Any],
    scheme: Scheme | None,
    recipe: Recipe,
    language: str | None,
    executor: Executor,
    tell: Callable[..., None] | None = None,
) -> Examples:
    """Return what `examples_of` does for `read_corpus(*sources, **options)`, letting each text go once split.

    `tell` is given the reader's notes before the labels are resolved, since they may explain a failure.
    """
    from rubrika.model.training.streaming import digest_corpus

    gathering = _Gathering(recipe, language)
    corpus, places = digest_corpus(
        sources, {"scheme": scheme} | options, executor, gathering.split, gathering.add
    )
    if tell:
        tell(*corpus.notes)
    return gathering.examples(corpus, places, scheme, executor)


class _Block(NamedTuple):
    texts: SplitTexts
    openings: Sample
    """The starts of some of these texts, for telling the language."""
    unfiled: Sample


class _Gathering:
    """The split texts of a corpus's filed documents, as their blocks come in."""

    def __init__(self, recipe: Recipe, language: str | None) -> None:
        self.recipe, self.language = recipe, language and language_code(language)
        # Words are split alike in every language.
        self.split = partial(_split, recipe.new_analyser("en"), 0 if language else _OPENINGS)
        self.blocks: list[SplitTexts] = []
        self.openings, self.unfiled = Sample(_OPENINGS), Sample(_UNFILED_TEXTS)

    def add(self, block: _Block) -> None:
        self.blocks.append(block.texts)
        self.openings.extend(block.openings)
        self.unfiled.extend(block.unfiled)

    def examples(self, corpus: Corpus, places: Array, given: Scheme | None, executor: Executor) -> Examples:
        """`places` tell where each of the corpus's filed documents stands among the texts that were split."""
        scheme, filed = scheme_for(corpus, given), corpus.filed()
        if not len(scheme):
            raise no_labels(corpus)
        candidates, remarks = worth_learning(filed)
        kept, labels, notes = label_rows(filed.take(candidates), scheme, self.language)
        rows, notes = candidates[kept], [*remarks, *(scheme.notes if given is None else ()), *notes]
        if not len(labels.columns) and all(one.needs_examples for one in self.recipe.new_experts().values()):
            raise RecipeError(
                f"Recipe {self.recipe.name} needs at least 1 filed document. "
                "The default recipe can start from names alone."
            )
        usable = np.zeros(sum(map(len, self.blocks)), bool)
        usable[places[rows]] = True
        language, *others = [self.language] if self.language else self._detect_languages(usable, scheme)
        recipe = self.recipe
        if others and not recipe.analyser.other_languages:
            settings = msgspec.structs.replace(recipe.analyser, other_languages=tuple(others))
            recipe = replace(recipe, analyser=settings)
            notes.append(f"Besides {language}, many documents are in: {', '.join(others)}.")
        analyser = recipe.new_analyser(language)
        texts = list(self.unfiled.texts().values())
        both = analyser.fit_split(
            [*self._blocks_of(usable), *([analyser.split(texts)] if texts else [])], executor
        )
        documents = both.take(slice(0, len(rows))) if texts else both
        if len(rows) and not len(documents.terms):
            raise InputError("No document has any words. Name the column that holds the text.")
        learnt = filed.take(rows)
        ids = np.array([document.id for document in learnt], dtype=object)
        dates = [document.metadata.get("date", "") for document in learnt]
        by_model = np.array([document.model_labelled for document in learnt], bool)
        unfiled = both.take(slice(len(rows), None))
        return Examples(scheme, rows, documents, labels, ids, dates, notes, by_model, unfiled)

    def _detect_languages(self, usable: Array, scheme: Scheme) -> list[str]:
        openings = self.openings.texts()
        learnt = [text for row, text in openings.items() if usable[row]]
        others = [*openings.values(), *self.unfiled.texts().values()]
        return detect_languages(learnt or others or [rubric.name() for rubric in scheme])

    def _blocks_of(self, usable: Array) -> list[SplitTexts]:
        masks = np.split(usable, np.cumsum([len(block) for block in self.blocks], dtype=int))
        return [
            block if mask.all() else block.take(np.flatnonzero(mask))
            for block, mask in zip(self.blocks, masks, strict=False)
        ]


def _split(analyser: Analyser, openings: int, documents: list[Document]) -> _Block:
    filed = [document for document in documents if document.labels is not None]
    unfiled = [document for document in documents if document.labels is None]
    return _Block(
        analyser.split([analyser.training_text_of(document) for document in filed]),
        Sample.of(filed, openings, lambda document: document.full_text[:SAMPLE_CHARACTERS]),
        Sample.of(unfiled, _UNFILED_TEXTS, analyser.text_of),
    )
