"""How precision falls as less and less confident documents are filed."""

from typing import NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.policy.bounds import allowing_for_change, effective_sizes, lower_bound
from rubrika.policy.validation_record import ValidationRecord

_LEAST_SHARE = 0.02
"""A rule that files less than this share of the documents saves no work, and rests on too few of them."""
_NEARLY_BEST = 1.1
_CURVE_POINTS = 200


class FilingCurve(NamedTuple):
    """What is filed as the least confidence falls, from strict to loose. The arrays have one length."""

    share_filed: Array
    precision: Array
    lower_bound: Array
    """The one-sided 95% bound on the precision."""
    recall: Array
    """Within the filed documents."""
    confidence: Array
    promisable: Array
    """The highest promise under which this much is filed."""


def filing_curve(record: ValidationRecord) -> FilingCurve:
    """Return precision against the share filed, in few enough points to draw."""
    curve = trace(record, record.count(record.assigned) > 0)
    points = np.unique(np.linspace(0, len(curve[0]) - 1, min(len(curve[0]), _CURVE_POINTS), dtype=int))
    return FilingCurve(*(column[points] for column in curve))


def trace(record: ValidationRecord, eligible: Array) -> FilingCurve:
    """File the eligible documents one by one, the most confident first."""
    confidences = record.confidences()
    order = np.flatnonzero(eligible)
    order = order[np.argsort(-confidences[order], kind="stable")]
    made, right = record.count(record.assigned)[order], record.count(record.assigned & record.right)[order]
    expected = record.count(record.candidates.values * record.assigned)[order]
    # No rule can part documents of equal confidence.
    ends = np.flatnonzero(np.diff(confidences[order], append=-1))
    ends = ends[ends + 1 >= _LEAST_SHARE * len(record)]
    precision = (right.cumsum() / made.cumsum())[ends]
    sizes = effective_sizes(right, made, record.groups[order])
    sizes = allowing_for_change(sizes, right, made, order / max(len(record), 1))[ends]
    bounds = lower_bound(precision, sizes)
    # Rules are tested in a fixed order and the first failure ends it, so many tries gain no luck. The
    # start is the loosest for which the probabilities, without the labels, foresee nearly the best bound.
    promisable = bounds.copy()
    if len(ends):
        firsts = np.sort(np.unique(record.groups[order], return_index=True)[1])
        distinct = np.searchsorted(firsts, ends, "right") / (ends + 1)
        foreseen = lower_bound((expected.cumsum() / made.cumsum())[ends], made.cumsum()[ends] * distinct)
        start = int(np.flatnonzero(1 - foreseen <= _NEARLY_BEST * (1 - foreseen.max()))[-1])
        promisable[start:] = np.minimum.accumulate(bounds[start:])
        promisable[:start] = promisable[start]
    recall = right.cumsum() / np.maximum(record.labels.lengths[order].cumsum(), 1)
    shares = (ends + 1) / max(len(record), 1)
    return FilingCurve(shares, precision, bounds, recall[ends], confidences[order][ends], promisable)
