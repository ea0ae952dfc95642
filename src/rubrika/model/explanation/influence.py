"""How much each expert's score counts in a probability."""

from dataclasses import replace

import numpy as np

from rubrika.combiners.combiner import Combiner
from rubrika.experts.evidence import Evidence, best_first, pick
from rubrika.kernels.arrays import Array

_WIDTH = 8
"""How many candidates the combiner is shown at once: enough for it to see a pair's rivals."""
_STEP = 2.0
"""How far a score is lowered, in the expert's nominal log-odds."""
_FLAT = 1e-3


def influences(
    combiner: Combiner, evidence: Evidence, names: list[str], rows: Array, rubrics: Array
) -> dict[str, Array]:
    """Return, for each named expert and (document, rubric) pair, the log-odds of one unit of its score.

    Where none has any influence, as in a clear vote, the experts count alike.
    """
    # A network's own slopes cost as much as classifying, and cite words that matter no more.
    usual = {name: combiner.usual_weight(evidence, name) for name in names}
    slopes = {name: np.full(len(rows), max(weight or 0, 0), np.float32) for name, weight in usual.items()}
    if unknown := [name for name, weight in usual.items() if weight is None]:
        slopes |= _probed(combiner, evidence, unknown, rows, rubrics)
    flat = sum(slopes.values(), np.zeros(len(rows))) < _FLAT
    for name, slope in slopes.items():
        slope[flat] = evidence.experts[name].slope / len(evidence.experts)
    return slopes


def _probed(
    combiner: Combiner, evidence: Evidence, names: list[str], rows: Array, rubrics: Array
) -> dict[str, Array]:
    """Move each expert's evidence towards that of the document's worst candidate, and ask the combiner."""
    slopes = {name: np.zeros(len(rows), np.float32) for name in names}
    pairs, documents, order, cells = _tables(evidence.shortlist, rows, rubrics)
    if len(pairs):
        near = evidence.take(documents).narrowed(order)
        lowered = [_lowered(near, name, cells, evidence.scores[name], rows[pairs]) for name in names]
        trials = Evidence.stack([near, *(trial for trial, _ in lowered)])
        before, *afters = _log_odds(combiner, trials).reshape(-1, *near.shortlist.shape)
        for name, after, (_, steps) in zip(names, afters, lowered, strict=True):
            slopes[name][pairs] = np.maximum((before - after)[cells] / steps, 0)
    return slopes


def _lowered(
    near: Evidence, name: str, cells: tuple[Array, Array], scores: Array, rows: Array
) -> tuple[Evidence, Array]:
    """Return the evidence with one expert's weakened in these cells, and how far each score fell."""
    step = _STEP / near.experts[name].slope
    worst = pick(scores, scores[..., 0].argmin(1)[:, None])[rows, 0]
    gaps = near.scores[name][cells] - worst
    gaps[gaps[:, 0] < step / 10] = [step] + [0] * (gaps.shape[1] - 1)
    gaps *= np.minimum(1, step / gaps[:, :1])
    weakened = near.scores[name].copy()
    weakened[cells] -= gaps
    return replace(near, scores=near.scores | {name: weakened}), gaps[:, 0]


def _tables(shortlist: Array, rows: Array, rubrics: Array) -> tuple[Array, Array, Array, tuple[Array, Array]]:
    """Lay the shortlisted pairs out in short rows of one document each, filled up with its other candidates.

    Return those pairs, each row's document and places in its shortlist, and the cell of each pair.
    """
    pairs, places = np.nonzero(shortlist[rows] == rubrics[:, None])
    in_order = np.argsort(rows[pairs] * shortlist.shape[1] + places)
    pairs, places = pairs[in_order], places[in_order]
    owners = rows[pairs]
    seats = (np.arange(len(pairs)) - np.searchsorted(owners, owners)) % _WIDTH
    documents, tables = owners[seats == 0], np.cumsum(seats == 0) - 1
    wanted = np.zeros((len(documents), shortlist.shape[1]), np.float32)
    wanted[tables, places] = 1
    order = best_first(wanted, _WIDTH)
    return pairs, documents, order, (tables, (order[tables] == places[:, None]).argmax(1))


def _log_odds(combiner: Combiner, evidence: Evidence) -> Array:
    probabilities = combiner.combine(evidence).probabilities.astype(np.float64)
    return np.log((probabilities + 1e-12) / (1 - probabilities + 1e-7))
