"""Noticing that a backlog as a whole differs from the corpus."""

from typing import NamedTuple

import numpy as np

from rubrika.policy.domain import UNUSUAL_SHARE

_LEAST_DOCUMENTS = 20
_STANDARD_ERRORS = 3.0
_MOST_OUTSIDE = 0.05
_MOST_UNUSUAL = 2.5 * UNUSUAL_SHARE
_MOST_FALL = 0.1


class DriftCounts(NamedTuple):
    """Sums over the documents of a backlog that have any words."""

    documents: int = 0
    outside: int = 0
    unusual: int = 0
    confidence: float = 0.0
    """The probability of each document's best rubric."""

    def plus(self, other: "DriftCounts") -> "DriftCounts":
        return DriftCounts._make(mine + theirs for mine, theirs in zip(self, other, strict=True))


def drift_warning(signs: DriftCounts, usual_confidence: float | None) -> list[str]:
    """Return a warning if a difference is both large and more than chance."""
    count = signs.documents
    if count < _LEAST_DOCUMENTS:
        return []

    def exceeds(share: float, usual: float, limit: float) -> bool:
        return share > max(limit, usual + _STANDARD_ERRORS * np.sqrt(usual * (1 - usual) / count))

    outside, unusual, confidence = (total / count for total in signs[1:])
    findings = []
    if exceeds(outside, _MOST_OUTSIDE / 2, _MOST_OUTSIDE):
        findings.append(f"{outside:.0%} of it is out of domain")
    if usual_confidence is not None:
        if exceeds(unusual, UNUSUAL_SHARE, _MOST_UNUSUAL):
            findings.append(f"{unusual:.0%} of it is unusual, against {UNUSUAL_SHARE:.0%} of the corpus")
        doubt = max(1 - usual_confidence, 0.01)
        if exceeds(1 - confidence, doubt, doubt + _MOST_FALL):
            findings.append(f"its best scores average {confidence:.2f}, against {usual_confidence:.2f}")
    if not findings:
        return []
    return [
        f"Warning: this backlog has drifted from the training corpus: {'; '.join(findings)}. The estimate "
        "and any promise may not hold for it. Check a sample, and train again with documents like these."
    ]
