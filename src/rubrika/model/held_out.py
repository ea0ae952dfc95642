"""Scoring each training document without it or its near-copies."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rubrika.executor import spans
from rubrika.experts.evidence import Evidence
from rubrika.experts.expert import Expert
from rubrika.experts.shortlist import Shortlist
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.jit import Array
from rubrika.kernels.rows import Rows
from rubrika.model.decisions import Decisions
from rubrika.progress import track, watching
from rubrika.text.analysed import Analysed

_BLOCK_DOCUMENTS = 1024
_FEWEST_BLOCKS = 4


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The one table from which the cuts, the estimate, the promise and the audit all come."""

    rows: Array
    """Which of the training documents were scored: all of them, unless the recipe uses a hold-out."""
    training: TrainingSet
    """Those documents."""
    evidence: Evidence
    decisions: Decisions
    labels: Rows
    """Their labels as filed, which the hierarchy may have added to in `training`."""
    copies: Rows
    """The near-copies among all the training documents, with their cosines."""

    @cached_property
    def truth(self) -> Array:
        """Which places of `decisions` are right."""
        return self.decisions.truth(self.labels)


def fit_experts(
    experts: dict[str, Expert], shortlist: Shortlist, training: TrainingSet, resubstitute: bool
) -> Evidence:
    """Fit the experts, and return their held-out evidence on every training document.

    Those that make the shortlist go first. The others then know which pairs they will be asked about.
    """
    first = {name: experts[name] for name in shortlist.proposers(experts)}
    for expert in first.values():
        expert.fit(training)
    evidence = _shortlist_held_out(first, shortlist, training, resubstitute)
    training = replace(training, shortlist=evidence.shortlist)
    scores = dict(evidence.scores)
    for name, expert in experts.items():
        if name not in first and resubstitute:
            scores[name] = expert.fit(training).score(training.documents, evidence.shortlist)
        elif name not in first:
            scores[name] = expert.fit_held_out(training)
    return Evidence(evidence.shortlist, {name: scores[name] for name in experts}, experts, evidence.lengths)


def _shortlist_held_out(
    experts: dict[str, Expert], shortlist: Shortlist, training: TrainingSet, resubstitute: bool
) -> Evidence:
    shape = len(training), len(shortlist.fillers_)
    scores = {name: np.empty((*shape, len(expert.columns)), np.float32) for name, expert in experts.items()}
    evidence = Evidence(np.empty(shape, np.int32), scores, experts, training.documents.lengths)
    folds = np.unique(training.folds).tolist()
    for fold in track(folds, "Scoring held-out documents", len(folds)):
        rows = np.flatnonzero(training.folds == fold)
        if fold < 0 and not shortlist.settings.proposers:
            # Never held out, and no later expert needs their shortlists.
            evidence.shortlist[rows] = shortlist.fillers_
            continue
        with watching(None):
            blind = (
                experts
                if resubstitute or fold < 0
                else {name: e.without(training, fold) for name, e in experts.items()}
            )
        size = min(_BLOCK_DOCUMENTS, max(64, -(-len(rows) // _FEWEST_BLOCKS)))
        blocks = [rows[span] for span in spans(len(rows), size)]
        parts = training.executor.map(
            _gather, map(training.documents.take, blocks), shortlist, blind, training.rubric_count
        )
        for block, (rubrics, block_scores) in zip(blocks, parts, strict=True):
            evidence.shortlist[block] = rubrics
            for name, table in block_scores.items():
                scores[name][block] = table
    return evidence


def _gather(
    shortlist: Shortlist, experts: dict[str, Expert], rubric_count: int, documents: Analysed
) -> tuple[Array, dict[str, Array]]:
    evidence = shortlist.gather(documents, experts, rubric_count)
    return evidence.shortlist, evidence.scores
