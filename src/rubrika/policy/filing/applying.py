"""From a block's decisions to what is filed, what goes to review and what is out of domain."""

from typing import NamedTuple, get_args

import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.experts.evidence import Evidence
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.decisions import CERTAIN, Decisions
from rubrika.policy.domain import DomainCheck
from rubrika.policy.drift import DriftCounts
from rubrika.policy.filing.confidence import expected_f1
from rubrika.policy.filing.curve import NEVER
from rubrika.policy.filing.rule import measure_sureness
from rubrika.policy.filing.scope import View
from rubrika.policy.other_subjects import Suspicion
from rubrika.policy.policy import Policy
from rubrika.policy.results import Status
from rubrika.text.analysed import Analysed

STATUSES: tuple[Status, ...] = get_args(Status)
FILED, REVIEW, OUT_OF_DOMAIN = range(3)
_STRANGER_ODDS = 100


class Outcome(NamedTuple):
    view: View
    filed: Array
    """Which places of the shown decisions need no person."""
    broader: Rows | None
    statuses: Array
    """Positions in STATUSES."""
    confidences: Array
    corrected: Array
    """Which documents stand as a person filed them."""
    signs: DriftCounts


def apply_policy(
    policy: Policy, block: list[Document], documents: Analysed, evidence: Evidence, decisions: Decisions
) -> Outcome:
    settings, scope, rule = policy.settings, policy.scope, policy.rule
    decisions = policy.twins.follow(documents, evidence, decisions)
    suspicion, worded = Suspicion.none(len(block)), documents.lengths > 0
    if settings.other_subjects:
        suspicion = policy.other_subjects.judge(documents, decisions, policy.coverage_["split"])
    check = DomainCheck(worded, ~worded, ~worded)
    if settings.out_of_domain:
        check = policy.domain.judge(block, documents, decisions, suspicion.odds)
    sums = check.outside[worded], check.unusual[worded], decisions.probabilities[check.readable, 0]
    signs = DriftCounts(int(worded.sum()), *(column.sum().item() for column in sums))

    if scope.exclusive and settings.recall is None and (is_stranger := suspicion.odds > _STRANGER_ODDS).any():
        # The best rubric had to pass no cut. Here it is a mere suggestion, unless it wins outright.
        decisions = decisions.assigning(
            decisions.assigned & ~(is_stranger[:, None] & (decisions.probabilities < 0.5))
        )
    if rule.recall_cut < NEVER:
        decisions = decisions.assigning(decisions.assigned | (decisions.probabilities >= rule.recall_cut))
    # A rule that forces a rubric is written for the very subjects that the corpus lacks.
    kept, forced = check.readable & ~check.outside, _has_forced(evidence)
    decisions = decisions.keeping(kept[:, None] | forced[:, None] & (decisions.probabilities > CERTAIN))
    applies, vetted = suspicion.chance_any_applies(settings.other_subjects), kept & ~suspicion.unlike
    view = scope.view(decisions, applies, vetted)
    filed, whole = rule.file(measure_sureness(view, scope, rule.measure, forced & kept))
    corrected = np.zeros(len(block), bool)
    if (corrections := policy.corrections) is not None:
        texts = [documents.analyser.text_of(document) for document in block]
        decisions, corrected = corrections.apply(texts, decisions)
        view = scope.view(
            decisions, np.where(corrected, np.float32(1), applies), vetted & ~corrected, corrected
        )
        sureness = measure_sureness(view, scope, rule.measure, forced & kept)
        # Rejecting one rubric does not make the rest of a doubtful document sure.
        filed, whole = rule.file(sureness._replace(documents=np.where(whole, sureness.documents, -1)))
        by_hand = view.shown.assigned & (view.shown.probabilities > CERTAIN)
        filed = np.where(corrected[:, None], by_hand, filed)
        whole = np.where(corrected, (filed == view.shown.assigned).all(1), whole)

    broader = None
    if policy.broader and rule.broader < NEVER:
        sure = settings.precision or rule.broader
        broader = policy.broader.candidates(view, filed, sure).at(max(rule.broader, settings.threshold or 0))
    shown = scope.listed(view.shown)
    whole &= shown.assigned.any(1) | ~view.shown.assigned.any(1)
    statuses = np.where(whole, FILED, np.where(check.outside & ~forced & ~corrected, OUT_OF_DOMAIN, REVIEW))
    confidences = expected_f1(view.shown.assigning(shown.assigned), view.applies, policy.omitted_weight_)
    confidences[corrected & whole] = 1
    view = view._replace(shown=shown)
    return Outcome(view, filed & shown.assigned, broader, statuses, confidences, corrected, signs)


def _has_forced(evidence: Evidence) -> Array:
    forced = np.zeros(len(evidence), bool)
    for name, expert in evidence.experts.items():
        if (orders := expert.constraints(evidence.scores[name])) is not None:
            forced |= (orders > 0).any(1)
    return forced
