"""How much each expert's score counts in a probability, measured on the combiner itself."""

from dataclasses import replace

import numpy as np

from rubrika.combiners.combiner import Combiner
from rubrika.experts.evidence import Evidence, best_first, pick
from rubrika.kernels.jit import Array

_CONTEXT = 8
"""How many of a shortlist's places go with the pairs, so that the combiner still sees their rivals."""
_STEP = 2.0
"""How far a score is lowered, in the expert's nominal log-odds."""
_FLAT = 1e-3


def influences(
    combiner: Combiner, evidence: Evidence, names: list[str], rows: Array, rubrics: Array
) -> dict[str, Array]:
    """Return, for each named expert and (document, rubric) pair, the log-odds of one unit of its score.

    The expert's evidence is moved towards that of the document's worst candidate, and the combiner is
    asked again. Where that changes nothing, as in a clear vote, the experts count alike.
    """
    is_pair = evidence.shortlist[rows] == rubrics[:, None]
    pairs, places = np.nonzero(is_pair)
    wanted = np.zeros(evidence.shortlist.shape, np.float32)
    wanted[rows[pairs], places] = 1
    order = best_first(wanted, max(_CONTEXT, int(wanted.sum(1).max(initial=0))))
    near = evidence.narrowed(order)
    cells = rows[pairs], (order[rows[pairs]] == places[:, None]).argmax(1)
    before = _log_odds(combiner, near)[cells]

    slopes = {}
    for name in names:
        scores, step = evidence.scores[name], _STEP / evidence.experts[name].slope
        worst = pick(scores, scores[..., 0].argmin(1)[:, None])[:, 0]
        gaps = near.scores[name][cells] - worst[cells[0]]
        gaps[gaps[:, 0] < step / 10] = [step] + [0] * (gaps.shape[1] - 1)
        gaps *= np.minimum(1, step / gaps[:, :1])
        lowered = near.scores[name].copy()
        lowered[cells] -= gaps
        after = _log_odds(combiner, replace(near, scores=near.scores | {name: lowered}))[cells]
        slopes[name] = np.zeros(len(rows), np.float32)
        slopes[name][pairs] = np.maximum((before - after) / gaps[:, 0], 0)

    flat = sum(slopes.values(), np.zeros(len(rows))) < _FLAT
    for name, slope in slopes.items():
        slope[flat] = evidence.experts[name].slope / len(evidence.experts)
    return slopes


def _log_odds(combiner: Combiner, evidence: Evidence) -> Array:
    probabilities = combiner.combine(evidence).probabilities.astype(np.float64)
    return np.log((probabilities + 1e-12) / (1 - probabilities + 1e-7))
