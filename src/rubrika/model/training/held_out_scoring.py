"""Scoring each training document without it or its near-copies."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from rubrika.experts.evidence import Evidence
from rubrika.experts.expert import Expert, SimilarDocuments
from rubrika.experts.shortlist import Shortlist
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.kernels.spilling import spilled
from rubrika.progress import track, watching
from rubrika.text.analysed import Analysed

T = TypeVar("T")

_BLOCK_DOCUMENTS = 1024


def fit_experts(
    experts: dict[str, Expert], shortlist: Shortlist, training: TrainingSet, rows: Array, resubstitute: bool
) -> Evidence:
    """Fit the experts, and return their held-out evidence on the given rows.

    Those that make the shortlist go first. The others then know which pairs they will be asked about.
    """
    first = {name: experts[name] for name in shortlist.proposers(experts)}
    for expert in first.values():
        expert.fit(training)
    shortlists, evidence = _shortlist_held_out(
        first, shortlist, training, rows, resubstitute, len(first) < len(experts)
    )
    scores = evidence.scores
    training = replace(training, shortlist=shortlists, scored=rows)
    training.documents.forget(
        keeping={getattr(e.settings, "features", None) for n, e in experts.items() if n not in first}
    )
    for name, expert in experts.items():
        if name not in first and resubstitute:
            scores[name] = expert.fit(training).score(training.documents.take(rows), shortlists[rows])
        elif name not in first:
            scores[name] = expert.fit_held_out(training)[rows]
    return replace(evidence, scores={name: scores[name] for name in experts}, experts=experts)


def _shortlist_held_out(
    experts: dict[str, Expert],
    shortlist: Shortlist,
    training: TrainingSet,
    rows: Array,
    resubstitute: bool,
    for_all: bool,
) -> tuple[Array, Evidence]:
    """Return the documents' shortlists, all of them if `for_all`, and the experts' evidence on the rows."""
    size = len(shortlist.fillers_)
    shortlists = spilled.empty((len(training), size), np.int32)
    scores: dict[str, Array] = {
        name: spilled.empty((len(rows), size, len(expert.columns)), expert.held_out_type)
        for name, expert in experts.items()
    }
    cited: list[tuple[Array, Rows]] = []
    likenesses = None
    is_scored = np.isin(np.arange(len(training)), rows)
    folds = np.unique(training.folds[is_scored | for_all]).tolist()
    for fold in track(folds, "Scoring held-out documents", len(folds)):
        blind = experts
        if fold >= 0 and not resubstitute:
            with watching(None):
                blind = {name: expert.without_fold(training, fold) for name, expert in experts.items()}
        in_fold, shared = training.folds == fold, (shortlist, blind, training.rubric_count)
        for block, found in _in_blocks(_gather, training, in_fold & is_scored, *shared):
            shortlists[block], tables, similar, alike = found
            places = np.searchsorted(rows, block)
            for name, table in tables.items():
                scores[name][places] = table
            if alike is not None:
                if likenesses is None:
                    likenesses = spilled.empty((len(rows), *alike.shape[1:]), alike.dtype)
                likenesses[places] = alike
            if similar is not None:
                cited.append((block, similar))
        for block, rubrics in _in_blocks(_propose, training, in_fold & ~is_scored & for_all, *shared):
            shortlists[block] = rubrics
    precedents, lengths = None, training.documents.lengths[rows]
    if cited:
        order = np.argsort(np.concatenate([block for block, _ in cited]))
        precedents = SimilarDocuments(Rows.stack(part for _, part in cited).take(order), training.labels)
    return shortlists, Evidence(shortlists[rows], scores, experts, lengths, precedents, likenesses)


def _in_blocks(
    function: Callable[..., T], training: TrainingSet, chosen: Array, *shared: Any
) -> Iterator[tuple[Array, T]]:
    rows = np.flatnonzero(chosen)
    # An even number of equal blocks keeps two cores busy to the end of a fold.
    blocks = (
        np.array_split(rows, min(2 * (len(rows) // (2 * _BLOCK_DOCUMENTS) + 1), len(rows)))
        if len(rows)
        else []
    )
    return zip(
        blocks,
        training.executor.map(function, map(training.documents.take_with_features, blocks), *shared),
        strict=True,
    )


def _gather(
    shortlist: Shortlist, experts: dict[str, Expert], rubric_count: int, documents: Analysed
) -> tuple[Array, dict[str, Array], Rows | None, Array | None]:
    evidence = shortlist.gather(documents, experts, rubric_count)
    similar = evidence.precedents and evidence.precedents.similar
    return evidence.shortlist, evidence.scores, similar, evidence.likenesses


def _propose(
    shortlist: Shortlist, experts: dict[str, Expert], rubric_count: int, documents: Analysed
) -> Array:
    return shortlist.propose(documents, experts, rubric_count)
