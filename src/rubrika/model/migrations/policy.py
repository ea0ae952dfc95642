"""The policy of earlier formats, which filed whole documents or nothing."""

from typing import Any

import numpy as np

from rubrika.policy.filing.confidence import fit_omitted_weight
from rubrika.policy.other_subjects import Suspicion
from rubrika.policy.policy import Policy
from rubrika.policy.settings import PolicySettings
from rubrika.scheme.scheme import Scheme


def restore_policy(settings: PolicySettings, state: dict[str, Any], scheme: Scheme) -> Policy:
    """Return the stored policy. An earlier one keeps its scores and statuses, and gains the other rules."""
    if "rule_" in state:
        return Policy(settings).restore(state)
    least_confidence, _ = state.pop("least_confidence_"), state.pop("recall_cut_")
    labels = state["record_"]["labels"]
    state["record_"] |= Suspicion.none(len(labels))._asdict()
    state["rubrics_"]["within"] = np.empty(0, np.int32)
    examples = labels.column_counts() > 0
    policy = Policy(settings).restore(state)
    policy.documents_first_, policy.other_subjects_ = True, {}
    policy.documents_, policy.examples_ = len(labels), examples
    policy.exclusive_ = bool(examples.sum() > 1 and (labels.lengths == 1).all())
    policy.omitted_weight_ = fit_omitted_weight(policy.record)
    policy.take_scheme(scheme)
    policy.choose_rule(least_confidence)
    return policy
