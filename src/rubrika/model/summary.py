"""What training found, as `train` and `info` tell it."""

import msgspec
import numpy as np

from rubrika.model.held_out import HeldOut
from rubrika.quality import metrics
from rubrika.quality.intervals import f_intervals

LEAST_FOR_ESTIMATE = 20


class Estimate(msgspec.Struct, frozen=True):
    """Quality on held-out training documents, from 0 to 1."""

    micro_f1: float
    macro_f1: float
    precision: float
    recall: float
    interval: tuple[float, float]
    """A 95% interval for micro-F1."""
    documents: int


class Summary(msgspec.Struct, frozen=True):
    documents: int
    rubrics: int
    rubrics_with_examples: int
    language: str
    recipe: str
    single_label: bool
    estimate: Estimate | None
    notes: list[str]

    def lines(self) -> list[str]:
        lines = [
            f"Learnt from {self.documents:,} documents with the recipe {self.recipe!r}. Language: {self.language}.",
            f"Rubrics: {self.rubrics:,}, of which {self.rubrics_with_examples:,} have examples.",
        ]
        if self.single_label:
            lines.append("Every document has exactly one rubric, so exactly one is assigned.")
        lines += self.notes
        if (estimate := self.estimate) is None:
            return [*lines, f"Estimating the quality needs at least {LEAST_FOR_ESTIMATE} filed documents."]
        low, high = estimate.interval
        return [
            *lines,
            f"Held-out estimate: micro-F1 {estimate.micro_f1:.1%} ({low:.1%} to {high:.1%}), "
            f"macro-F1 {estimate.macro_f1:.1%}, precision {estimate.precision:.1%}, recall {estimate.recall:.1%}.",
        ]


def estimate_quality(held_out: HeldOut) -> Estimate | None:
    if len(held_out.rows) < LEAST_FOR_ESTIMATE:
        return None
    truth, assigned = held_out.labels.scipy(), held_out.decisions.assigned_rows(held_out.labels.width).scipy()
    micro, macro = metrics.micro(truth, assigned), metrics.macro(truth, assigned)
    low, high = f_intervals(truth, assigned, rounds=100).micro
    return Estimate(micro.f, macro.f, micro.precision, micro.recall, (low, high), len(held_out.rows))


def corpus_notes(held_out: HeldOut) -> list[str]:
    """Say what about the documents limits the model."""
    labels, notes = held_out.labels, []
    if empty := np.count_nonzero(labels.lengths == 0):
        notes.append(
            f"Documents with no rubric, which teach that none applies: {empty:,} of {len(labels):,}."
        )
    documents = held_out.training.documents
    first_seen: dict[bytes, int] = {}
    clashes = set()
    grouped = (
        np.flatnonzero(np.bincount(documents.groups)[documents.groups] > 1)
        if len(labels) and documents.groups is not None
        else np.arange(0)
    )
    for row in grouped.tolist():
        first = first_seen.setdefault(documents.sequence(row).tobytes(), row)
        if first != row and labels.row(first)[0].tobytes() != labels.row(row)[0].tobytes():
            clashes.add(first)
    if clashes:
        notes.append(
            f"Texts that occur more than once with different labels: {len(clashes):,}. `rubrika audit` lists them."
        )
    return notes
