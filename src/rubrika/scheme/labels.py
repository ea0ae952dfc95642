"""From the labels that people typed to the rubrics of a scheme."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from rubrika.scheme.scheme import Scheme


class Resolution(NamedTuple):
    rubrics: dict[str, list[str]]
    """For each distinct label, the ids of the rubrics in use that it stands for; none if it is unknown."""
    unknown: Counter[str]
    notes: list[str]
    """What was done with unknown and retired labels, in sentences for the user."""


def resolve_labels(scheme: Scheme, labels: Iterable[str]) -> Resolution:
    """Resolve every occurrence of a label against the scheme."""
    counts = Counter(labels)
    rubrics = {label: scheme.successors(label) if label in scheme else [] for label in counts}
    return Resolution(rubrics, Counter({k: n for k, n in counts.items() if k not in scheme}), [])
