"""From decisions to a status: filed, review or out of domain."""

from copy import copy
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, get_args

import msgspec
import numpy as np

from rubrika._util.wording import some
from rubrika.corpus.corpus import Document
from rubrika.experts.evidence import Evidence
from rubrika.experts.expert import Learner
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.branches import Branches
from rubrika.policy.corrections import Corrections
from rubrika.policy.decisions import Decisions
from rubrika.policy.domain import Domain
from rubrika.policy.drift import DriftCounts
from rubrika.policy.options import RUBRIC_SETTINGS, RunOptions
from rubrika.policy.promise import NEVER, Promise, make_promise
from rubrika.policy.results import Status
from rubrika.policy.trade_off import DRAWN_PRECISIONS, Filing, TradeOff
from rubrika.policy.validation_record import ValidationRecord, confidences
from rubrika.scheme.labels import Finder
from rubrika.scheme.scheme import Scheme
from rubrika.settings import Share
from rubrika.text.analysed import Analysed

if TYPE_CHECKING:
    from rubrika.policy.held_out import HeldOut

STATUSES: tuple[Status, ...] = get_args(Status)
FILED, REVIEW, OUT_OF_DOMAIN = range(3)
_FORCED = 1 - 1e-5

Target = Annotated[float, msgspec.Meta(gt=0, le=1)]


class PolicySettings(RunOptions, frozen=True):
    doubt: Share = 0.2
    """Without a promised precision: a candidate is in doubt when its decision is likelier wrong than this."""
    precision: Target | None = None
    """Promise that this share of the assignments to filed documents is right."""
    recall: Target | None = None
    """Assign enough to find this share of all the documents' rubrics."""
    always_review: tuple[str, ...] = ()
    """Rubrics whose assignment sends a document to review."""
    out_of_domain: bool = True
    """Whether to check that a document resembles the corpus. One without words never does."""


class Outcome(NamedTuple):
    decisions: Decisions
    statuses: Array
    """Positions in STATUSES."""
    corrected: Array
    """Which documents stand as a person filed them."""
    signs: DriftCounts
    filed: Array
    confidences: Array
    broader: Rows | None


class Policy(Learner):
    settings_type = PolicySettings
    settings: PolicySettings

    domain_: dict[str, Any]
    record_: dict[str, Any]
    usual_confidence_: float | None
    """The mean probability of a held-out document's best rubric."""
    corrections_: dict[str, Any] | None = None
    # The rest follows from the record and the settings.
    rubrics_: dict[str, Array]
    """The positions of the rubrics that each of RUBRIC_SETTINGS names."""
    notes_: list[str]
    promise_: dict[str, Any] | None
    least_confidence_: float | None
    recall_cut_: float

    def fit(self, held_out: "HeldOut") -> None:
        domain = Domain()
        outside = domain.fit(held_out)
        self.domain_ = domain.state()
        record = ValidationRecord.of(held_out, outside if self.settings.out_of_domain else None)
        self.record_ = record.state()
        best = held_out.decisions.probabilities[:, 0]
        self.usual_confidence_ = float(best.mean()) if domain.sample_ and len(record) else None
        self._derive(held_out.training.scheme)

    @property
    def promise(self) -> Promise | None:
        return msgspec.convert(self.promise_, Promise | None)

    @property
    def record(self) -> ValidationRecord:
        return ValidationRecord(**self.record_)

    @property
    def corrections(self) -> Corrections | None:
        return None if self.corrections_ is None else Corrections(**self.corrections_)

    def revised(self, settings: PolicySettings, scheme: Scheme) -> "Policy":
        """Return the policy under other settings, or for a revised scheme."""
        policy = copy(self)
        policy.settings = settings
        if (corrections := self.corrections) is not None:
            policy.corrections_ = corrections.with_scheme(scheme).state()
        policy._derive(scheme)
        return policy

    def with_corrections(self, corrections: Corrections) -> "Policy":
        policy = copy(self)
        policy.corrections_ = corrections.state()
        return policy

    def apply(
        self,
        block: list[Document],
        documents: Analysed,
        evidence: Evidence,
        decisions: Decisions,
        scheme: Scheme,
    ) -> Outcome:
        worded = documents.lengths > 0
        outside, unusual, readable = ~worded, ~worded, worded
        if self.settings.out_of_domain:
            outside, unusual = Domain().restore(self.domain_).judge(block, documents, decisions)
            readable = documents.known_terms() > 0
        sums = outside[worded].sum(), unusual[worded].sum(), decisions.probabilities[readable, 0].sum()
        signs = DriftCounts(int(worded.sum()), *(total.item() for total in sums))

        if self.recall_cut_ < NEVER:
            assigned = decisions.assigned | (decisions.probabilities >= self.recall_cut_)
            decisions = Decisions(decisions.rubrics, decisions.probabilities, assigned)
        # A rule that forces a rubric is written for the very subjects that the corpus lacks.
        kept, forced = readable & ~outside, _has_forced(evidence)
        decisions = _keeping(decisions, kept[:, None] | forced[:, None] & (decisions.probabilities > _FORCED))
        sure, outside = self._is_sure(self._allowed(decisions)) & kept, outside & ~forced
        corrected = np.zeros(len(block), bool)
        if (corrections := self.corrections) is not None:
            texts = [documents.analyser.text_of(document) for document in block]
            decisions, corrected = corrections.apply(texts, decisions)
            sure &= self._is_sure(self._allowed(decisions))
        statuses = np.where(sure | corrected, FILED, np.where(outside, OUT_OF_DOMAIN, REVIEW))
        decisions, broader = self._allowed(decisions), None
        if self.settings.level:
            decisions = _branches(scheme).at_level(decisions, self.settings.level)
        cut = self._heading_cut(self.settings.precision)
        alone = (decisions.probabilities >= cut) & ~np.isin(decisions.rubrics, self.rubrics_["always_review"])
        filed = decisions.assigned & ((statuses == FILED)[:, None] | alone & bool(len(self.record)))
        if (
            not self.settings.level
            and len(self.record)
            and len(_branches(scheme).lines.columns) > len(scheme)
        ):
            broader = _branches(scheme).broader(decisions, filed, cut)
        return Outcome(decisions, statuses, corrected, signs, filed, confidences(decisions), broader)

    def _heading_cut(self, precision: float | None) -> float:
        return max(precision or 0.9, 0.5)

    def filing(self, precision: float | None) -> Filing:
        record = self.record.without(self.rubrics_["never_suggest"])
        filed = record.assigned & (record.candidates.values >= self._heading_cut(precision))
        promise, _, _ = make_promise(
            record, precision, None, self.settings.doubt, self.rubrics_["always_review"]
        )
        right = int((filed & record.right).sum())
        return Filing(
            right / max(len(record.labels.columns), 1),
            promise.share_filed,
            right / int(filed.sum()) if filed.any() else None,
        )

    def trade_off(self) -> TradeOff:
        promised = self.settings.precision
        precisions = sorted({*DRAWN_PRECISIONS, promised or 0.9}, reverse=True) if len(self.record) else []
        return TradeOff({precision: self.filing(precision) for precision in precisions}, promised)

    def _allowed(self, decisions: Decisions) -> Decisions:
        settings = self.settings
        if settings.never_suggest or settings.within:
            allowed = ~np.isin(decisions.rubrics, self.rubrics_["never_suggest"])
            if settings.within:
                allowed &= np.isin(decisions.rubrics, self.rubrics_["within"])
            kept = _keeping(decisions, allowed)
            decisions = Decisions.ordered(kept.rubrics, kept.probabilities, kept.assigned)
        if settings.threshold:
            decisions = _keeping(decisions, decisions.probabilities >= settings.threshold)
        if settings.limit:
            decisions = _keeping(decisions, np.arange(decisions.rubrics.shape[1]) < settings.limit)
        if settings.max_rubrics:
            assigned = decisions.assigned & (decisions.assigned.cumsum(1) <= settings.max_rubrics)
            decisions = Decisions(decisions.rubrics, decisions.probabilities, assigned)
        return decisions

    def _is_sure(self, decisions: Decisions) -> Array:
        assigned, probabilities = decisions.assigned, decisions.probabilities
        if self.least_confidence_ is None:
            sure = np.where(assigned, 1 - probabilities, probabilities).max(1) <= self.settings.doubt
        else:
            # The held-out documents say nothing of a rubric that came after them.
            untried = assigned & (decisions.rubrics >= self.record_["labels"].width)
            sure = (confidences(decisions) >= self.least_confidence_) & ~untried.any(1)
        if len(watched := self.rubrics_["always_review"]):
            sure &= ~(assigned & np.isin(decisions.rubrics, watched)).any(1)
        return sure & assigned.any(1)

    def _derive(self, scheme: Scheme) -> None:
        settings, finder = self.settings, Finder(scheme)
        self.rubrics_, self.notes_ = {}, []
        for key, words in RUBRIC_SETTINGS.items():
            found = {label: finder.find(label) for label in getattr(settings, key)}
            ids = {id_ for some_ids in found.values() for id_ in some_ids}
            ids |= {successor for id_ in ids for successor in scheme.successors(id_)}
            whole = ids | {below for id_ in ids for below in scheme.descendants(id_)}
            self.rubrics_[key] = np.array(sorted(scheme.positions[id_] for id_ in whole), np.int32)
            if ids:
                self.notes_.append(f"{words}: {some(sorted(ids), 20)}.")
            if unknown := [repr(label) for label, some_ids in found.items() if not some_ids]:
                self.notes_.append(f"Warning: policy.{key} names no rubric of the scheme: {some(unknown)}.")
        self.promise_, self.least_confidence_, self.recall_cut_ = None, None, NEVER
        if settings.precision is not None or settings.recall is not None:
            record = self.record.without(self.rubrics_["never_suggest"])
            promise, self.least_confidence_, self.recall_cut_ = make_promise(
                record, settings.precision, settings.recall, settings.doubt, self.rubrics_["always_review"]
            )
            self.promise_ = msgspec.to_builtins(promise)


_branches = lru_cache(4)(Branches)


def _has_forced(evidence: Evidence) -> Array:
    forced = np.zeros(len(evidence), bool)
    for name, expert in evidence.experts.items():
        if (orders := expert.constraints(evidence.scores[name])) is not None:
            forced |= (orders > 0).any(1)
    return forced


def _keeping(decisions: Decisions, kept: Array) -> Decisions:
    if kept.all():
        return decisions
    return Decisions(decisions.rubrics, decisions.probabilities * kept, decisions.assigned & kept)
