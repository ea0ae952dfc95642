"""One row of a comparison."""

from typing import NamedTuple

from rubrika.quality.intervals import Intervals
from rubrika.studies.evaluation import Evaluation


class Cost(NamedTuple):
    """Over folds, the time and size are those of one training."""

    training_seconds: float
    documents_per_second: float
    megabytes: float


class Entry(NamedTuple):
    name: str
    evaluation: Evaluation
    cost: Cost | None
    """None for a file of results."""
    difference: Intervals | None = None
    """95% intervals for its F1 minus the best entry's, on the same resampled documents. None for the best."""
