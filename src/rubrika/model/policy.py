"""From decisions to a status: filed, review or out of domain."""

from typing import TYPE_CHECKING, get_args

import numpy as np

from rubrika.experts.expert import Learner
from rubrika.kernels.jit import Array
from rubrika.model.decisions import Decisions
from rubrika.model.results import Status
from rubrika.settings import Settings, Share
from rubrika.text.analysed import Analysed

if TYPE_CHECKING:
    from rubrika.model.held_out import HeldOut

STATUSES: tuple[Status, ...] = get_args(Status)
FILED, REVIEW, OUT_OF_DOMAIN = range(3)


class PolicySettings(Settings, frozen=True):
    doubt: Share = 0.2
    """A candidate is in doubt when the chance that its decision is wrong exceeds this."""


class Policy(Learner):
    settings_type = PolicySettings

    def fit(self, held_out: "HeldOut") -> None:
        pass

    def apply(self, decisions: Decisions, documents: Analysed) -> tuple[Decisions, Array]:
        """Return the final decisions, and each document's status as a position in STATUSES."""
        known = documents.known_terms() > 0
        decisions = Decisions(
            decisions.rubrics, decisions.probabilities * known[:, None], decisions.assigned & known[:, None]
        )
        risks = np.where(decisions.assigned, 1 - decisions.probabilities, decisions.probabilities)
        sure = decisions.assigned.any(1) & (risks.max(1) <= self.settings.doubt)
        return decisions, np.where(known, np.where(sure, FILED, REVIEW), OUT_OF_DOMAIN)
