"""From documents to results, a block at a time."""

from itertools import repeat
from typing import NamedTuple

import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.kernels.arrays import Array
from rubrika.model.pipeline import Pipeline
from rubrika.policy.decisions import Decisions
from rubrika.policy.drift import DriftCounts
from rubrika.policy.policy import STATUSES, Policy
from rubrika.policy.results import Broader, Cue, Result, Suggestion
from rubrika.scheme.scheme import Scheme


class Request(NamedTuple):
    top: int
    explain: bool
    language: str


def classify_block(
    pipeline: Pipeline, policy: Policy, request: Request, block: list[Document]
) -> tuple[list[Result], DriftCounts]:
    analyser = pipeline.analyser
    documents = analyser.analyse([analyser.text_of(document) for document in block])
    evidence = pipeline.gather(documents)
    outcome = policy.apply(block, documents, evidence, pipeline.decide(evidence), pipeline.scheme)
    decisions, statuses, corrected, signs, filed, confidences, broader = outcome
    lists_all = policy.settings.limit is not None or policy.settings.threshold is not None
    among_best = lists_all | (np.arange(decisions.rubrics.shape[1]) < request.top)
    listed = decisions.assigned | (among_best & (decisions.probabilities > 0))
    suggestions = _suggestions(pipeline.scheme, request.language, decisions, listed, filed)
    if request.explain:
        from rubrika.experts.explanation import Pairs
        from rubrika.model.explanation.reasons import CORRECTED, explain

        pairs = Pairs(np.nonzero(listed)[0], decisions.rubrics[listed])
        reasons = explain(pipeline, block, documents, evidence, pairs)
        for suggestion, reason in zip(suggestions, reasons, strict=True):
            suggestion.reason = reason
        for pair in np.flatnonzero(corrected[pairs.rows] & decisions.assigned[listed]).tolist():
            reasons[pair].rules.insert(0, Cue(CORRECTED, 0.0))
    ends = listed.sum(1).cumsum().tolist()
    results = [
        Result(document.id, STATUSES[status], suggestions[start:end])
        if document.error is None
        else Result(document.id, "unreadable", [], document.error)
        for document, status, start, end in zip(block, statuses.tolist(), [0, *ends], ends, strict=False)
    ]
    for result, confidence in zip(results, confidences.astype(np.float64).round(6).tolist(), strict=True):
        result.confidence = confidence
    if broader is not None:
        cells = broader.row_of_each_cell(), broader.columns, broader.values.astype(np.float64).round(6)
        for row, position, score in zip(*(column.tolist() for column in cells), strict=True):
            rubric = pipeline.scheme.rubrics[position]
            results[row].broader.append(Broader(rubric.id, rubric.name(request.language), score))
    return results, signs


def _suggestions(
    scheme: Scheme, language: str, decisions: Decisions, listed: Array, filed: Array
) -> list[Suggestion]:
    positions = decisions.rubrics[listed].tolist()
    names = {position: scheme.rubrics[position].name(language) for position in set(positions)}
    scores = decisions.probabilities[listed].astype(np.float64).round(6).tolist()
    ids = map(scheme.ids.__getitem__, positions)
    return list(
        map(
            Suggestion,
            ids,
            map(names.__getitem__, positions),
            scores,
            decisions.assigned[listed].tolist(),
            repeat(None),
            filed[listed].tolist(),
        )
    )
