"""The table of scores that training documents got without themselves or their near-copies."""

from dataclasses import dataclass
from functools import cached_property

from rubrika.experts.evidence import Evidence
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.decisions import Decisions


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The one table from which the cuts, the estimate, the promise and the audit all come."""

    rows: Array
    """Which of the training documents were scored: all, unless a hold-out or a sample stands for them."""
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
