"""Extractive annotations: the few sentences that stand best for each document.

A document is a set of weighted items: its terms and, with a model, the cues for its rubrics. Sentences
are chosen one at a time for the weight they cover, and what is covered counts for less from then on.
"""

from bisect import bisect_right
from collections.abc import Generator, Iterable
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import numpy as np

from rubrika.corpus.arguments import as_documents
from rubrika.corpus.corpus import Document, blocks_of
from rubrika.errors import InputError
from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import starts_of
from rubrika.policy.results import Result
from rubrika.studies.arguments import language_of
from rubrika.studies.summaries.sentences import sentence_places
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features
from rubrika.text.languages import language_code
from rubrika.text.stems import AnalyserSettings

if TYPE_CHECKING:
    from rubrika.model.model import Model

_FULL_SENTENCE_WORDS = 10
_LEFT_ONCE_COVERED = 0.3
_LEAD_BONUS = 2.0
_CUE_WEIGHT = 2.0


class Annotation(msgspec.Struct, omit_defaults=True, gc=False):
    """The fields are those of `summarise --format jsonl`."""

    id: str
    summary: str
    places: list[tuple[int, int]]
    """Start and end of each sentence, in characters of the document's `full_text`."""
    rubrics: list[str]
    """The ids of the rubrics that the sentences were chosen to support."""
    error: str | None = None


class _Cells(NamedTuple):
    """Which sentences hold which items, and what each is worth there."""

    sentences: Array
    items: Array
    values: Array


def summarise(
    documents: Iterable[Document | str] | Document | str | Any,
    model: "Model | None" = None,
    sentences: int = 2,
    *,
    language: str | None = None,
    executor: Executor | None = None,
    **read_options: Any,
) -> list[str]:
    """Return a summary of each document: at most `sentences` of its own, in their order.

    With a model they are those that best support the rubrics it assigns. Without one they are the most
    central, and all the documents given tell which words are common.
    """
    documents = as_documents(documents, **read_options)
    return [
        one.summary for one in annotate(documents, model, sentences, language=language, executor=executor)
    ]


def annotate(
    documents: Iterable[Document | str] | Document | str,
    model: "Model | None" = None,
    sentences: int = 2,
    *,
    language: str | None = None,
    executor: Executor | None = None,
) -> Generator[Annotation, None, None]:
    """As `summarise`, with the sentences' places. With a model it runs in constant memory."""
    if sentences < 1:
        raise InputError(f"A summary needs at least 1 sentence, not {sentences}.")
    if model is not None and language and language_code(language) != model.language:
        raise InputError(f"The model reads {model.language!r}, not {language!r}. Leave out the language.")
    executor = executor or Executor()
    blocks: Iterable[list[Document]]
    blocks = blocks_of([documents] if isinstance(documents, str | Document) else documents)
    if model is None:
        blocks = list(blocks)
        every = list(chain.from_iterable(blocks))
        analyser = Analyser(AnalyserSettings(), language_of(every, language))
        analyser.fit([document.full_text for document in every], executor)
        analyser.end_training()
    else:
        analyser = model.pipeline.analyser
    for done in executor.map(_annotate_block, blocks, analyser, model, sentences, stage="Summarising"):
        yield from done


def _annotate_block(
    analyser: Analyser, model: "Model | None", count: int, block: list[Document]
) -> list[Annotation]:
    texts = [document.full_text for document in block]
    places = [_places(document) for document in block]
    starts = starts_of([len(some) for some in places])
    owners = np.repeat(np.arange(len(block)), np.diff(starts))
    sentences = [text[start:end] for text, some in zip(texts, places, strict=True) for start, end in some]
    # One call, so that a word the analyser does not know has the same id in a sentence and its document.
    analysed = analyser.analyse(texts + sentences)
    cells = _term_cells(analysed, len(block), starts)
    rubrics: list[list[str]] = [[] for _ in block]
    if model is not None:
        results = model.classify(block, explain=True, executor=Executor(1))
        rubrics = [result.assigned for result in results]
        cues = _cue_cells(results, places, starts, int(cells.items.max(initial=0)) + 1)
        cells = _Cells(*map(np.concatenate, zip(cells, cues, strict=True)))
    lengths = analysed.lengths[len(block) :]
    positions = np.arange(len(owners)) - starts[owners]
    priors = np.minimum(lengths / _FULL_SENTENCE_WORDS, 1) ** 2 * (1 + _LEAD_BONUS / (1 + positions))
    wordings = np.array([hash(sentence) for sentence in sentences], np.int64)
    chosen = _choose(cells, owners, priors, wordings, count)
    ends = np.searchsorted(chosen, starts).tolist()
    annotations = []
    for row, document in enumerate(block):
        kept = [places[row][at] for at in positions[chosen[ends[row] : ends[row + 1]]].tolist()]
        summary = " ".join(chain.from_iterable(texts[row][start:end].split() for start, end in kept))
        annotations.append(Annotation(document.id, summary, kept, rubrics[row], document.error))
    return annotations


def _places(document: Document) -> list[tuple[int, int]]:
    """A title is shown beside the summary, so it is used only where there is no text."""
    offset = len(document.title) + 1 if document.title else 0
    places = [(start + offset, end + offset) for start, end in sentence_places(document.text)]
    return places or sentence_places(document.title)


def _term_cells(analysed: Analysed, documents: int, starts: Array) -> _Cells:
    """A sentence's cells add up to its tf-idf cosine with the document."""
    counts = analysed.counts()
    rarities = analysed.analyser.frequencies().rarities(Features().idf)
    weights = (1 + np.log(counts.values)) * rarities[np.minimum(counts.columns, len(rarities) - 1)]
    vectors = replace(counts, values=weights, width=int(counts.columns.max(initial=0)) + 1).normalised()
    wholes, parts = vectors.take(slice(documents)), vectors.take(slice(documents, None))
    items = wholes.locate_cells(parts.starts[starts], parts.columns)
    found = items >= 0
    return _Cells(
        parts.row_of_each_cell()[found], items[found], parts.values[found] * wholes.values[items[found]]
    )


def _cue_cells(
    results: list[Result], places: list[list[tuple[int, int]]], starts: Array, item: int
) -> _Cells:
    """Each rubric has an equal say, divided among its cues by their weights."""
    sentences, items, values = [], [], []
    for result, spans, first in zip(results, places, starts.tolist(), strict=False):
        begins = [start for start, _ in spans]
        reasons = [rubric.reason for rubric in result.rubrics if rubric.assigned and rubric.reason]
        for reason in reasons:
            cues = [cue for cue in reason.supporting + reason.names + reason.rules if cue.places]
            weights = [max(cue.weight, 1e-3) for cue in cues]
            for cue, weight in zip(cues, weights, strict=True):
                holders = {bisect_right(begins, start) - 1 for start, _ in cue.places} - {-1}
                sentences += [first + holder for holder in holders]
                items += [item] * len(holders)
                values += [_CUE_WEIGHT * weight / sum(weights) / len(reasons)] * len(holders)
                item += 1
    return _Cells(np.array(sentences, np.int64), np.array(items, np.int64), np.array(values))


def _choose(cells: _Cells, owners: Array, priors: Array, wordings: Array, count: int) -> Array:
    """Return the chosen sentences of all documents, in order. A repeated one is chosen only once."""
    left = np.ones(cells.items.max(initial=0) + 1)
    chosen, open_ = np.zeros(len(owners), bool), priors > 0
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    sizes = np.diff(firsts, append=len(owners))
    for _ in range(count):
        if not open_.any():
            break
        gains = np.bincount(cells.sentences, cells.values * left[cells.items], len(owners)) * priors
        gains = np.where(open_, gains, -1)
        tops = np.flatnonzero(gains == np.repeat(np.maximum.reduceat(gains, firsts), sizes))
        best = tops[np.searchsorted(tops, firsts)]
        fresh = np.zeros(len(owners), bool)
        fresh[best] = open_[best]
        chosen |= fresh
        open_ &= wordings != np.repeat(wordings[best], sizes)
        left[cells.items[fresh[cells.sentences]]] *= _LEFT_ONCE_COVERED
    return np.flatnonzero(chosen)
