"""Passing the scores of retired rubrics to those that replace them."""

import numpy as np

from rubrika.kernels.rows import Rows
from rubrika.policy.decisions import Decisions
from rubrika.scheme.scheme import Scheme

_MOST = np.float32(1 - 1e-6)


def successors_of(scheme: Scheme) -> Rows | None:
    """Return what stands for each rubric, or None if none is retired."""
    if not any(rubric.retired for rubric in scheme):
        return None
    lists = [[scheme.positions[id_] for id_ in scheme.successors(old)] for old in scheme.ids]
    return Rows.from_lists(lists, len(scheme))


def pass_to_successors(decisions: Decisions, successors: Rows | None) -> Decisions:
    """A merged rubric applies unless none of those merged into it does. The parts of a split one share."""
    if successors is None:
        return decisions
    count, parts = successors.width, successors.lengths
    rows, room = decisions.probability_rows(count), decisions.rubrics.shape[1] + 2 * int(parts.max())
    shares = np.minimum(rows.values, _MOST) / np.maximum(parts[rows.columns], 1)
    room = max(room, 2 * decisions.rubrics.shape[1])
    surprise = rows.with_values(-np.log1p(-shares)).top_product(successors, room)
    assigned = decisions.assigned_rows(count).top_product(successors, room)
    return Decisions.from_rows(surprise.with_values(-np.expm1(-surprise.values)), assigned)
