"""What training found, as `train` and `info` tell it."""

import msgspec
import numpy as np

from rubrika._util.wording import counted
from rubrika.kernels.hashing import number_keys
from rubrika.model.recurring import expected_assignments, recurrence_notes
from rubrika.policy.bounds import ratio_interval
from rubrika.policy.held_out import HeldOut
from rubrika.policy.promise import Promise
from rubrika.policy.validation_record import is_blind

LEAST_FOR_ESTIMATE = 20
_MOST_CORRECTED = 0.05
"""The share of the training documents up to which corrections leave the estimate and the promise standing."""


class Estimate(msgspec.Struct, frozen=True):
    """Quality on held-out training documents, from 0 to 1."""

    micro_f1: float
    macro_f1: float
    precision: float
    recall: float
    interval: tuple[float, float]
    """A 95% interval for micro-F1."""
    documents: int
    held_out: bool = True
    """False for a recipe that scores the very documents it learnt from."""

    def line(self) -> str:
        low, high = self.interval
        kind = (
            "Held-out estimate" if self.held_out else "On the training documents themselves, which flatters"
        )
        return (
            f"{kind}: micro-F1 {self.micro_f1:.1%} ({low:.1%} to {high:.1%}), macro-F1 {self.macro_f1:.1%}, "
            f"precision {self.precision:.1%}, recall {self.recall:.1%}."
        )


class Summary(msgspec.Struct, frozen=True):
    documents: int
    rubrics: int
    rubrics_with_examples: int
    language: str
    recipe: str
    single_label: bool
    estimate: Estimate | None
    notes: list[str]
    promise: Promise | None = None
    policy: list[str] = []
    """What is set for single rubrics."""
    corrections: int = 0
    """How many corrected documents were learnt since training."""
    new_rubrics: int = 0

    @property
    def needs_retraining(self) -> bool:
        """Whether the model has changed too much since training for its estimate and promise to stand."""
        return self.new_rubrics > 0 or self.corrections > _MOST_CORRECTED * self.documents

    def lines(self) -> list[str]:
        lines = [
            f"Learnt from {counted(self.documents, 'document')} with the recipe {self.recipe!r}. "
            f"Language: {self.language}.",
            f"Rubrics: {self.rubrics:,}, of which {self.rubrics_with_examples:,} have examples.",
        ]
        if self.single_label:
            lines.append("Every document has exactly one rubric, so exactly one is assigned.")
        unknown = f"Estimating the quality needs at least {LEAST_FOR_ESTIMATE} filed documents."
        estimate = unknown if self.estimate is None else self.estimate.line()
        return [*lines, *self.notes, estimate, *self.policy_lines(), *self.change_lines()]

    def policy_lines(self) -> list[str]:
        return [*(self.promise.lines() if self.promise else []), *self.policy]

    def change_lines(self) -> list[str]:
        """Say what was learnt since training, and whether the promise still stands."""
        counts = {"corrected document": self.corrections, "new rubric": self.new_rubrics}
        if not (changes := [counted(count, noun) for noun, count in counts.items() if count]):
            return []
        lines = [f"Since training: {' and '.join(changes)}."]
        if not self.needs_retraining:
            return lines
        if self.promise is None:
            return [*lines, "The estimate dates from before that. Train again to renew it."]
        lines.append("The promise dates from before that, and needs retraining to hold.")
        if self.new_rubrics:
            lines.append("Until then, a new rubric goes to review, unless it merges earlier ones.")
        return lines


def estimate_quality(held_out: HeldOut) -> Estimate | None:
    labels = held_out.labels
    if len(labels) < LEAST_FOR_ESTIMATE or not len(labels.columns):
        return None
    assigned = expected_assignments(held_out)[0]
    right = assigned.where(labels.locate_cells(assigned.starts, assigned.columns) >= 0)
    hits, made, true = (rows.column_counts() for rows in (right, assigned, labels))
    groups = held_out.training.documents.groups
    groups = np.arange(len(labels)) if groups is None else groups
    hits_by_group = np.bincount(groups, 2 * right.lengths)
    chances_by_group = np.bincount(groups, assigned.lengths + labels.lengths)
    return Estimate(
        micro_f1=float(hits_by_group.sum() / chances_by_group.sum()),
        macro_f1=float((2 * hits[true > 0] / (made + true)[true > 0]).mean()),
        precision=float(hits.sum() / max(made.sum(), 1)),
        recall=float(hits.sum() / true.sum()),
        interval=ratio_interval(hits_by_group, chances_by_group),
        documents=len(labels),
        held_out=is_blind(held_out),
    )


def corpus_notes(held_out: HeldOut) -> list[str]:
    """Say what about the documents limits the model."""
    labels, notes = held_out.labels, []
    if empty := np.count_nonzero(labels.lengths == 0):
        notes.append(
            f"Documents with no rubric, which teach that none applies: {empty:,} of {len(labels):,}."
        )
    if clashes := _count_clashes(held_out):
        notes.append(
            f"Texts that occur more than once with different labels: {clashes:,}. `rubrika audit` lists them."
        )
    return notes + (recurrence_notes(held_out) if len(labels) >= LEAST_FOR_ESTIMATE else [])


def _count_clashes(held_out: HeldOut) -> int:
    documents, labels = held_out.training.documents, held_out.labels
    if documents.groups is None or not len(labels):
        return 0
    # Equal texts share a group and a length, which rules most documents out at once.
    kinds = number_keys(
        documents.groups.astype(np.uint64) << np.uint64(32) | documents.lengths.view(np.uint64)
    )[0]
    filings: dict[bytes, set[bytes]] = {}
    for row in np.flatnonzero(np.bincount(kinds)[kinds] > 1).tolist():
        filings.setdefault(documents.sequence(row).tobytes(), set()).add(labels.row(row)[0].tobytes())
    return sum(len(different) > 1 for different in filings.values())
