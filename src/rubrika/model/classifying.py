"""From documents to results, a block at a time."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.errors import InputError
from rubrika.kernels.jit import Array
from rubrika.model.decisions import Decisions
from rubrika.model.pipeline import Pipeline
from rubrika.model.policy import STATUSES, Policy
from rubrika.model.results import Result, Suggestion

_BLOCK_DOCUMENTS = 1536
_BLOCK_CHARACTERS = 2_000_000


class Request(NamedTuple):
    top: int
    explain: bool
    language: str


def blocks_of(documents: Iterable[Document | str]) -> Iterator[list[Document]]:
    """Gather documents into blocks. A bare text's id is its position, counted from 1."""
    block: list[Document] = []
    size = 0
    for number, document in enumerate(documents, 1):
        if not isinstance(document, Document):
            if not isinstance(document, str):
                raise InputError(
                    f"Document {number} is of type {type(document).__name__}. Give texts or Documents."
                )
            document = Document(str(number), document)
        block.append(document)
        size += len(document.text)
        if len(block) == _BLOCK_DOCUMENTS or size > _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block


def classify_block(
    pipeline: Pipeline, policy: Policy, request: Request, block: list[Document]
) -> list[Result]:
    analyser = pipeline.analyser
    documents = analyser.analyse([analyser.text_of(document) for document in block])
    decisions, statuses = policy.apply(pipeline.decide(pipeline.gather(documents)), documents)
    return _results(pipeline, request, block, decisions, statuses)


def _results(
    pipeline: Pipeline, request: Request, block: list[Document], decisions: Decisions, statuses: Array
) -> list[Result]:
    among_best = np.arange(decisions.rubrics.shape[1]) < request.top
    listed = decisions.assigned | (among_best & (decisions.probabilities > 0))
    positions, rubrics = decisions.rubrics[listed].tolist(), pipeline.scheme.rubrics
    names = {position: rubrics[position].name(request.language) for position in set(positions)}
    scores = decisions.probabilities[listed].astype(np.float64).round(6).tolist()
    ids = [pipeline.scheme.ids[position] for position in positions]
    suggestions = list(
        map(Suggestion, ids, map(names.__getitem__, positions), scores, decisions.assigned[listed].tolist())
    )
    ends = listed.sum(1).cumsum().tolist()
    return [
        Result(document.id, STATUSES[status], suggestions[start:end])
        if document.error is None
        else Result(document.id, "unreadable", [], document.error)
        for document, status, start, end in zip(block, statuses.tolist(), [0, *ends], ends, strict=False)
    ]
