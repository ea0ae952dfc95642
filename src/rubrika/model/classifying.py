"""From documents to results, a block at a time."""

from collections.abc import Iterable
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.model.further import continued, longer_size
from rubrika.model.pipeline import Pipeline
from rubrika.policy.decisions import Decisions
from rubrika.policy.drift import DriftCounts
from rubrika.policy.filing.applying import STATUSES, apply_policy
from rubrika.policy.policy import Policy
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
    view, filed, broader, statuses, confidences, corrected, signs = apply_policy(
        policy, block, documents, evidence, pipeline.decide(evidence)
    )
    decisions, count = view.shown, len(pipeline.scheme)
    if size := longer_size(policy.settings.limit or request.top, evidence.shortlist.shape[1], count):
        evidence = pipeline.gather(documents, size)
        view = apply_policy(policy, block, documents, evidence, pipeline.decide(evidence)).view
        decisions, filed = continued(decisions, filed, view.shown, count)
    lists_all = policy.settings.limit is not None or policy.settings.threshold is not None
    places = np.arange(decisions.rubrics.shape[1])
    among_best = places < (policy.settings.limit or (len(places) if lists_all else request.top))
    listed = decisions.assigned | (among_best & (decisions.probabilities > 0))
    suggestions = _suggestions(pipeline.scheme, request.language, decisions, listed, filed)
    if request.explain:
        from rubrika.experts.explanation import Pairs
        from rubrika.model.explanation.reasons import CORRECTED, explain

        rows = np.nonzero(listed)[0]
        pairs = Pairs(rows, policy.scope.sources(view, rows, decisions.rubrics[listed]))
        reasons = explain(pipeline, block, documents, evidence, pairs)
        for suggestion, reason in zip(suggestions, reasons, strict=True):
            suggestion.reason = reason
        for pair in np.flatnonzero(corrected[rows] & filed[listed]).tolist():
            reasons[pair].rules.insert(0, Cue(CORRECTED, 0.0))
    columns = (
        statuses.tolist(),
        _runs(suggestions, listed.sum(1)),
        _rounded(confidences),
        [[] for _ in block] if broader is None else _broader(pipeline.scheme, request.language, broader),
    )
    results = [
        Result(document.id, STATUSES[status], rubrics, None, confidence, above)
        if document.error is None
        else Result(document.id, "unreadable", [], document.error)
        for document, status, rubrics, confidence, above in zip(block, *columns, strict=True)
    ]
    return results, signs


def _suggestions(
    scheme: Scheme, language: str, decisions: Decisions, listed: Array, filed: Array
) -> list[Suggestion]:
    rubrics = _described(scheme, language, decisions.rubrics[listed], decisions.probabilities[listed])
    assigned = decisions.assigned[listed].tolist()
    return list(map(Suggestion, *rubrics, assigned, repeat(None), filed[listed].tolist()))


def _broader(scheme: Scheme, language: str, cells: Rows) -> list[list[Broader]]:
    order = np.lexsort((-cells.values, cells.row_of_each_cell()))
    rubrics = _described(scheme, language, cells.columns[order], cells.values[order])
    return _runs(list(map(Broader, *rubrics)), cells.lengths)


def _described(scheme: Scheme, language: str, rubrics: Array, scores: Array) -> tuple[Iterable[Any], ...]:
    """Return the ids, the names and the scores."""
    positions = rubrics.tolist()
    names = {position: scheme.rubrics[position].name(language) for position in set(positions)}
    return map(scheme.ids.__getitem__, positions), map(names.__getitem__, positions), _rounded(scores)


def _rounded(scores: Array) -> list[float]:
    return scores.astype(np.float64).round(6).tolist()


def _runs(items: list[Any], lengths: Array) -> list[list[Any]]:
    return [items[start:end] for start, end in pairwise([0, *lengths.cumsum().tolist()])]
