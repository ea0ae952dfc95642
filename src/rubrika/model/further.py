"""Ranking past the shortlist, for those who ask for more rubrics than it holds.

The documents are judged again on a longer shortlist. That only adds rubrics at the end, so what is assigned
and filed, and the order of the first rubrics, never depend on how many are asked for.
"""

import numpy as np

from rubrika.experts.evidence import best_first, pick
from rubrika.kernels.arrays import Array
from rubrika.policy.decisions import Decisions

MOST_RANKED = 250
_SPARE = 1.5
"""The longer shortlist has this many places for each rubric that is asked for."""


def longer_size(top: int, size: int, rubric_count: int) -> int | None:
    """Return the size of shortlist that the `top` best need, or None if the usual `size` will do."""
    top = min(top, rubric_count, MOST_RANKED)
    return min(round(_SPARE * top), rubric_count, MOST_RANKED) if top > size else None


def continued(
    first: Decisions, filed: Array, longer: Decisions, rubric_count: int
) -> tuple[Decisions, Array]:
    """Put the rubrics that only `longer` has after the first ones. `filed` marks places, and follows them."""
    is_new = first.probability_rows(rubric_count).locate(longer.rubrics) < 0
    last = np.where(first.probabilities > 0, first.probabilities, 1).min(1, keepdims=True)
    probabilities = np.hstack([first.probabilities, np.minimum(longer.probabilities, last) * is_new])
    order, never = best_first(probabilities), np.zeros_like(is_new)
    rubrics, assigned, filed = (
        pick(np.hstack(both), order)
        for both in ((first.rubrics, longer.rubrics), (first.assigned, never), (filed, never))
    )
    return Decisions(rubrics, pick(probabilities, order), assigned), filed
