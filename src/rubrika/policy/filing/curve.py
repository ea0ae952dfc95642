"""How precision falls as less and less is asked of what is filed."""

from typing import NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.policy.bounds import LEAST_CORRECTION, allowing_for_change, effective_sizes, lower_bound
from rubrika.policy.other_subjects import StandIns

NEVER = 2.0
"""A score that nothing reaches."""
_NEARLY_BEST, _MOST_CUTS = 1.1, 2000
_CHANGE_SHORTFALL, _STRANGER_SHORTFALL = 0.02, 0.015
"""How far below the promise a backlog that differs may fall. The second is held against a mere estimate."""
_TWIN_SHORTFALL, _FEW_STEPS = 0.01, 50
_SHORTFALL_OF_ERRORS = 0.3


class Steps(NamedTuple):
    """What is filed as the cut falls. Each step is a heading or a document."""

    keys: Array
    """The cut from which the step is taken."""
    rows: Array
    """Its held-out document."""
    made: Array
    """How many rubrics it files. A broader rubric that gives way to a deeper one counts -1."""
    right: Array
    expected: Array
    """How many of them the scores expect to be right."""


class FilingCurve(NamedTuple):
    """From strict to loose."""

    cuts: Array
    promisable: Array
    """The highest promise under which each cut can be used."""

    def loosest(self, precision: float) -> float:
        passed = np.count_nonzero(self.promisable >= precision)
        # The slack keeps a document's copy on its side of the rule whatever the rounding.
        return float(self.cuts[passed - 1]) - 1e-6 if passed else NEVER

    @property
    def best_precision(self) -> float:
        return float(self.promisable.max(initial=0))


def trace(
    steps: Steps, groups: Array, stand_ins: StandIns | None, least_steps: float, followed: Array | None
) -> FilingCurve:
    """Take the steps, the surest first. `groups` has each held-out document's group of near-copies.

    A cut keeps a promise if a one-sided 95% bound on its precision does. It must also come near it on a
    backlog that differs: as stretches of the corpus differ, by having documents on other subjects, or by
    lacking those that `followed` a twin. Without `stand_ins`, the stretches must keep the promise in full.
    """
    order = np.argsort(-steps.keys, kind="stable")
    keys, rows, made, right, expected = (column[order] for column in steps)
    made, right, count = made.astype(np.float64), right.astype(np.float64), len(groups)
    # No rule can part steps of equal keys.
    ends = np.flatnonzero(np.diff(keys, append=-1))
    ends = ends[ends + 1 >= least_steps]
    if stand_ins is not None:
        ends = ends[:: -(len(ends) // _MOST_CUTS + 1)][::-1]
    if not len(ends):
        return FilingCurve(np.empty(0), np.empty(0))
    filed, hits = made.cumsum()[ends], right.cumsum()[ends]
    sizes = effective_sizes(right, made, groups[rows])
    bounds = lower_bound(hits / filed, allowing_for_change(sizes, right, made, rows / count, ends))
    added = np.zeros(len(ends))
    if stand_ins is not None:
        added = stand_ins.errors(keys[ends], ((made - right) * stand_ins.marks[rows]).cumsum()[ends], filed)
        worst = np.minimum(
            _forgiven(bounds, _CHANGE_SHORTFALL), _forgiven(hits / (filed + added), _STRANGER_SHORTFALL)
        )
        bounds = np.minimum(lower_bound(hits / filed, sizes[ends], correction=LEAST_CORRECTION), worst)
    # Cuts are tested in a fixed order and the first failure ends it, so many tries gain no luck. The
    # start is the loosest for which the probabilities, without the labels, foresee nearly the best bound.
    firsts = np.sort(np.unique(groups[rows], return_index=True)[1])
    distinct = np.searchsorted(firsts, ends, "right") / (ends + 1)
    foreseen = lower_bound(expected.cumsum()[ends] / filed, filed * distinct)
    start = int(np.flatnonzero(1 - foreseen <= _NEARLY_BEST * (1 - foreseen.max()))[-1])
    bounds[start:] = np.minimum.accumulate(bounds[start:])
    bounds[:start] = bounds[start]
    if followed is not None:
        rest = ((counts * ~followed[rows]).cumsum()[ends] for counts in (made, right, expected))
        bounds = np.minimum(bounds, _without_twins(added, *rest))
    return FilingCurve(keys[ends], bounds)


def _without_twins(added: Array, filed: Array, hits: Array, expected: Array) -> Array:
    # Where little but twins is filed, the scores of the rest say more than their few labels.
    hits, filed = hits + _FEW_STEPS * (expected + 1) / (filed + 1), filed + _FEW_STEPS
    worst = np.minimum(
        _forgiven(hits / filed, _TWIN_SHORTFALL), _forgiven(hits / (filed + added), _STRANGER_SHORTFALL)
    )
    return np.maximum.accumulate(worst[::-1])[::-1]


def _forgiven(precisions: Array, most: float) -> Array:
    """A strict promise forgives less."""
    return precisions + np.minimum(most, _SHORTFALL_OF_ERRORS * (1 - precisions))
