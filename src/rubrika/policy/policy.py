"""What a model has learnt of how far to trust itself, and the filing rule that follows from its settings."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from rubrika._util.wording import some
from rubrika.experts.expert import Learner
from rubrika.kernels.arrays import Array
from rubrika.policy.bounds import lower_bound
from rubrika.policy.corrections import Corrections
from rubrika.policy.domain import Domain
from rubrika.policy.filing.branches import Branches
from rubrika.policy.filing.broader import BroaderRubrics
from rubrika.policy.filing.confidence import fit_omitted_weight
from rubrika.policy.filing.coverage import Coverage
from rubrika.policy.filing.rule import FilingRule
from rubrika.policy.filing.scope import Scope
from rubrika.policy.filing.trial import Trial
from rubrika.policy.options import LIMITS, LISTING_OPTIONS, RUBRIC_SETTINGS, named_groups
from rubrika.policy.other_subjects import OtherSubjects
from rubrika.policy.promise import Promise, make_promise
from rubrika.policy.settings import PolicySettings
from rubrika.policy.trade_off import Filing, TradeOff
from rubrika.policy.twins import Twins
from rubrika.policy.validation_record import ValidationRecord
from rubrika.scheme.labels import Finder
from rubrika.scheme.scheme import Scheme

if TYPE_CHECKING:
    from rubrika.policy.held_out import HeldOut

_LEAST_UNCHECKED = 20
"""How many filed documents a recipe that holds none out needs before it files anything."""
_MOST_ERRORS = 1.5
"""Held-out documents support the fixed rule if its errors are surely under this many times the doubt."""


class Policy(Learner):
    settings_type = PolicySettings
    settings: PolicySettings

    domain_: dict[str, Any]
    other_subjects_: dict[str, Any]
    twins_: dict[str, Any] | None = None
    record_: dict[str, Any]
    documents_: int
    examples_: Array
    """How many documents people filed for training, and which rubrics they used."""
    exclusive_: bool
    omitted_weight_: float | None
    usual_confidence_: float | None
    """The mean probability of a held-out document's best rubric."""
    corrections_: dict[str, Any] | None = None
    documents_first_: bool = False
    """Models of formats 1 and 2 file whole documents by their own rule, and single headings after them."""
    # These follow from the scheme,
    branches_: dict[str, Any] | None = None
    coverage_: dict[str, Array]
    # and these from the settings too.
    rubrics_: dict[str, Array]
    """The positions of the rubrics that each of RUBRIC_SETTINGS covers."""
    notes_: list[str]
    supported_: bool
    """Whether people's labels support filing anything."""
    promise_: dict[str, Any] | None
    rule_: dict[str, Any]

    def fit(self, held_out: "HeldOut") -> None:
        labels, scheme = held_out.labels, held_out.training.scheme
        whole = held_out.training.whole.labels
        self.documents_, self.examples_ = len(labels), whole.where(whole.values >= 1).column_counts() > 0
        self.exclusive_ = bool(np.count_nonzero(self.examples_) > 1 and (labels.lengths == 1).all())
        other_subjects, domain, twins = OtherSubjects(), Domain(), Twins()
        decisions, followed = twins.fit(held_out)
        held_out, self.twins_ = replace(held_out, decisions=decisions), twins.state()
        suspicion = other_subjects.fit(held_out)
        outside = domain.fit(held_out, suspicion.odds, self.examples_)
        self.other_subjects_, self.domain_ = other_subjects.state(), domain.state()
        strangers = outside if self.settings.out_of_domain else None
        record = ValidationRecord.of(held_out, suspicion, strangers, followed)
        self.record_, self.omitted_weight_ = record.state(), fit_omitted_weight(record)
        best = held_out.decisions.probabilities[:, 0]
        self.usual_confidence_ = float(best.mean()) if domain.sample_ and len(record) else None
        self.take_scheme(scheme)
        self.take_settings(Finder(scheme))

    def __getstate__(self) -> dict[str, Any]:
        """A copy works out again what was kept for speed."""
        return {"settings": self.settings, **self.state()}

    @property
    def promise(self) -> Promise | None:
        return msgspec.convert(self.promise_, Promise | None)

    @property
    def record(self) -> ValidationRecord:
        return ValidationRecord(**self.record_)

    @property
    def corrections(self) -> Corrections | None:
        return None if self.corrections_ is None else Corrections(**self.corrections_)

    @cached_property
    def rule(self) -> FilingRule:
        return msgspec.convert(self.rule_, FilingRule)

    @cached_property
    def domain(self) -> Domain:
        return Domain().restore(self.domain_)

    @cached_property
    def other_subjects(self) -> OtherSubjects:
        return OtherSubjects().restore(self.other_subjects_)

    @cached_property
    def twins(self) -> Twins:
        return Twins().restore(self.twins_ or {})

    @cached_property
    def scope(self) -> Scope:
        return self._scope(self.settings.precision is not None)

    @cached_property
    def broader(self) -> BroaderRubrics | None:
        if self.scope.branches is None or self.settings.level:
            return None
        return BroaderRubrics(self.scope, self.scope.branches, self.coverage_["trunk"])

    def lines(self) -> list[str]:
        """Say what is set besides the promise, and what holds filing back."""
        lines = list(self.notes_)
        if self.settings.precision is None and not self.supported_:
            lines.append(
                "Everything goes to review, since too few of people's labels bear out the scores. "
                "Train again when more documents are filed."
            )
        if self.coverage_["split"].any():
            lines.append("The parts of a split rubric go to review until the model is trained on them.")
        return lines

    def filing(self) -> Filing:
        return self._trial(self.scope).filing(self.rule)

    def trade_off(self) -> TradeOff:
        return self._trial(self._scope(promised=True)).trade_off(self.settings.precision)

    def with_settings(self, settings: PolicySettings, finder: Finder) -> "Policy":
        policy = copy(self)
        policy.settings = settings
        listing = {key: getattr(settings, key) for key in LISTING_OPTIONS}
        if msgspec.structs.replace(self.settings, **listing) == settings:
            policy.notes_ = _describe(settings, finder)
        else:
            policy.take_settings(finder)
        return policy

    def with_scheme(self, scheme: Scheme) -> "Policy":
        policy = copy(self)
        if (corrections := self.corrections) is not None:
            policy.corrections_ = corrections.with_scheme(scheme).state()
        policy.take_scheme(scheme)
        policy.take_settings(Finder(scheme))
        return policy

    def with_corrections(self, corrections: Corrections) -> "Policy":
        policy = copy(self)
        policy.corrections_ = corrections.state()
        return policy

    def take_scheme(self, scheme: Scheme) -> None:
        if branches := Branches.of(scheme):
            branches = branches.calibrated(self.record)
        self.branches_ = branches.state() if branches else None
        self.coverage_ = Coverage.of(self.examples_, scheme, branches)._asdict()

    def take_settings(self, finder: Finder) -> None:
        self.rubrics_ = {key: _covered(getattr(self.settings, key), finder) for key in RUBRIC_SETTINGS}
        self.notes_ = _describe(self.settings, finder)
        self.choose_rule()

    def choose_rule(self, document: float | None = None) -> None:
        """`document` is a cut for whole documents that a promise of precision is to keep."""
        settings, promise = self.settings, None
        self.supported_, rule = self._is_supported(), FilingRule.fixed(settings.doubt)
        if settings.precision is not None or settings.recall is not None:
            promise, rule = make_promise(
                self.record, self.scope, settings, self._trial, self.broader, document
            )
        self.promise_, self.rule_ = msgspec.to_builtins(promise), msgspec.to_builtins(rule)

    def _trial(self, scope: Scope, recall_cut: float | None = None) -> Trial:
        return Trial(
            self.record,
            scope,
            "overlap" if self.documents_first_ else "weakest",
            self.settings.other_subjects,
            self.rule.recall_cut if recall_cut is None else recall_cut,
        )

    def _scope(self, promised: bool) -> Scope:
        coverage = Coverage(**self.coverage_)
        named = {key: np.zeros_like(coverage.tried) for key in self.rubrics_}
        for key, positions in self.rubrics_.items():
            named[key][positions] = True
        tried = coverage.tried & (promised or self.supported_)
        if self.documents_first_:
            tried = (np.arange(len(tried)) < len(self.examples_)) | (not promised)
        return Scope(
            self.settings,
            Branches(**self.branches_) if self.branches_ else None,
            allowed=(named["within"] | (not self.settings.within)) & ~named["never_suggest"],
            watched=named["always_review"],
            untried=~tried | coverage.split,
            exclusive=self.exclusive_,
        )

    def _is_supported(self) -> bool:
        record, doubt = self.record, self.settings.doubt
        if self.documents_first_ or not len(record):
            return self.documents_first_ or self.documents_ >= _LEAST_UNCHECKED
        right = record.right[record.assigned & (record.candidates.values >= 1 - doubt)]
        return bool(
            len(right) and lower_bound(right.mean(), np.array(len(right))) >= 1 - _MOST_ERRORS * doubt
        )


def _covered(labels: tuple[str, ...], finder: Finder) -> Array:
    """Return the positions in the named branches, with those of the retired rubrics that lead there."""
    scheme = finder.scheme
    ids = {below for id_ in named_groups(finder, labels) for below in scheme.branch(id_)}
    if ids:
        ids.update(old.id for old in scheme if old.retired and ids.intersection(scheme.successors(old.id)))
    return np.array(sorted(map(scheme.positions.__getitem__, ids)), np.int32)


def _describe(settings: PolicySettings, finder: Finder) -> list[str]:
    notes = []
    for key, words in RUBRIC_SETTINGS.items():
        labels = getattr(settings, key)
        if ids := named_groups(finder, labels):
            notes.append(f"{words}: {some(sorted(ids), 20)}.")
        if unknown := [repr(label) for label in labels if not finder.find_group(label)]:
            notes.append(f"Warning: policy.{key} names no rubric of the scheme: {some(unknown)}.")
    limits = [f"{key} {value:g}" for key, value in settings.given().items() if key in LIMITS]
    return [*notes, f"Limits: {', '.join(limits)}."] if limits else notes
