"""Active learning: choosing the documents that are most worth labelling next."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import tee
from math import prod, sqrt
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rubrika.corpus.arguments import as_documents
from rubrika.corpus.corpus import Document, blocks_of
from rubrika.errors import InputError
from rubrika.executor import Executor
from rubrika.policy.results import Result
from rubrika.progress import track
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features

if TYPE_CHECKING:
    from rubrika.model.model import Model

_BEST_RUBRICS = 10
_CANDIDATES_FOR_A_CHOICE = 10
_COMPARED = Features(limit=64)
_PASSED_OVER = {"out_of_domain": "out of domain", "unreadable": "unreadable"}


class Choice(NamedTuple):
    document: Document
    result: Result
    score: float
    """Its doubt, lowered by its likeness to the choices before it. It only orders the choices."""


def usefulness(result: Result) -> float:
    """Return, from 0 to 1, the chance that a person would overrule the model's likeliest filing.

    It orders a review queue. The result should list a few rubrics besides the assigned ones.
    """
    if result.status in _PASSED_OVER:
        return 0.0
    best, *others = [rubric.score for rubric in result.rubrics] or [0.0]
    return 1 - best * prod(max(score, 1 - score) for score in others)


def select(
    model: "Model",
    documents: Iterable[Document | str] | Any,
    count: int,
    executor: Executor | None = None,
    notes: list[str] | None = None,
    **read_options: Any,
) -> list[Choice]:
    """Return up to `count` documents that the model is unsure of and that differ from each other, best first.

    The backlog is read once, and its labels are ignored. What was passed over is told in `notes`.
    """
    if count < 1:
        raise InputError(f"The number of documents to select must be at least 1, not {count}.")
    executor, passed_over = executor or Executor(), Counter[str]()
    backlog = track(blocks_of(as_documents(documents, notes, **read_options)), "Scoring the backlog")
    scored = _scored(model, (document for block in backlog for document in block), executor, passed_over)
    candidates = _most_doubtful(scored, _CANDIDATES_FOR_A_CHOICE * count)
    choices = _diverse(model, candidates, count, executor) if candidates else []
    if notes is not None:
        notes += [f"Passed over as {_PASSED_OVER[status]}: {size:,}." for status, size in passed_over.items()]
        if len(choices) < count:
            notes.append(f"Distinct documents to choose from: only {len(choices):,}.")
    return choices


def _scored(
    model: "Model", documents: Iterable[Document], executor: Executor, passed_over: Counter[str]
) -> Iterator[Choice]:
    """A rubric's doubt is the standard deviation of its label, and counts less the more examples it has."""
    sizes = model.rubric_sizes
    documents, copies = tee(documents)
    for result, document in zip(
        model.stream(documents, _BEST_RUBRICS, executor=executor), copies, strict=True
    ):
        if result.status in _PASSED_OVER:
            passed_over[result.status] += 1
            continue
        doubts = (sqrt(one.score * (1 - one.score) / (1 + sizes.get(one.id, 0))) for one in result.rubrics)
        yield Choice(document, result, sum(doubts))


def _most_doubtful(scored: Iterable[Choice], count: int) -> list[Choice]:
    """Equal texts count once, or many copies of one could crowd out all else."""
    heap: list[tuple[float, int, Choice]] = []
    texts: set[str] = set()
    for place, choice in enumerate(scored):
        if (len(heap) < count or choice.score > heap[0][0]) and choice.document.full_text not in texts:
            texts.add(choice.document.full_text)
            heapq.heappush(heap, (choice.score, -place, choice))
            if len(heap) > count:
                texts.remove(heapq.heappop(heap)[2].document.full_text)
    return [choice for _, _, choice in sorted(heap, reverse=True)]


def _diverse(model: "Model", candidates: list[Choice], count: int, executor: Executor) -> list[Choice]:
    """Choose greedily by doubt × (1 - cosine with the nearest choice so far)²."""
    # An analyser of their own, since the words that the model lacks are what sets new subjects apart.
    analyser = Analyser(model.recipe.analyser, model.language)
    texts = [analyser.text_of(candidate.document) for candidate in candidates]
    vectors = analyser.fit(texts, executor).features(_COMPARED, executor)
    index = vectors.transposed()
    doubts = np.array([candidate.score for candidate in candidates])
    scores, choices = doubts.copy(), []
    count = min(count, len(candidates))
    for _ in track(range(count), "Choosing", count):
        best = int(scores.argmax())
        choices.append(candidates[best]._replace(score=round(float(scores[best]), 6)))
        terms, weights = vectors.row(best)
        shared = index.take(terms).scaled(weights)
        cosines = np.bincount(shared.columns, shared.values, len(candidates))
        scores = np.minimum(scores, doubts * (1 - cosines) ** 2)
        scores[best] = -1
    return choices
