"""The part of the held-out table that a model keeps, so that its promise can be changed later."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, starts_of
from rubrika.policy.decisions import NOTICEABLE, Decisions

if TYPE_CHECKING:
    from rubrika.policy.held_out import HeldOut

_MOST_DOCUMENTS = 40_000
_CANDIDATES_FOR_A_LABEL = 6


@dataclass(frozen=True, eq=False)
class ValidationRecord:
    """How held-out documents were scored and how they were filed. It has neither their words nor ids."""

    candidates: Rows
    """Documents by rubrics: the probabilities of the likelier candidates."""
    assigned: Array
    """Which cells of `candidates` were assigned."""
    labels: Rows
    groups: Array
    """Each document's group of near-copies."""
    odds: Array
    unlike: Array
    """Its `Suspicion`, which the probabilities do not yet allow for."""
    followed: Array | None = None
    """Which documents were scored by a twin's labels, if any were. A backlog may have none such."""

    @classmethod
    def of(
        cls, held_out: "HeldOut", suspicion: tuple[Array, Array], strangers: Array | None, followed: Array
    ) -> "ValidationRecord":
        """`strangers` marks the documents that are out of domain, to which nothing is assigned."""
        rows = np.arange(len(held_out.rows) if is_blind(held_out) else 0)
        rows = rows[:: len(rows) // _MOST_DOCUMENTS + 1]
        decisions, labels = held_out.decisions, held_out.labels
        if len(rows) < len(labels):
            decisions, labels = decisions.take(rows), labels.take(rows)
        # A sample of the rows finds the floor as well as all of them.
        sample = np.sort(decisions.probabilities[:: len(rows) // 2000 + 1], axis=None)
        room = _CANDIDATES_FOR_A_LABEL * (len(labels.columns) + 1) / max(decisions.rubrics.size, 1)
        floor = min(float(sample[int((1 - room) * (len(sample) - 1))]), NOTICEABLE) if room < 1 else 0.0
        kept = decisions.assigned | (decisions.probabilities > floor)
        if strangers is not None:
            kept[strangers[rows]] = False
        cells = np.flatnonzero(kept)
        candidates = Rows.of(
            starts_of(np.bincount(cells // kept.shape[1], minlength=len(rows))),
            decisions.rubrics.take(cells),
            decisions.probabilities.take(cells),
            labels.width,
        )
        groups = held_out.training.documents.groups
        return cls(
            candidates,
            decisions.assigned.take(cells),
            labels,
            rows if groups is None else groups[rows],
            suspicion[0][rows],
            suspicion[1][rows],
            followed[rows] if followed.any() else None,
        )

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def right(self) -> Array:
        """Which cells of `candidates` are among the document's labels."""
        return self.labels.locate_cells(self.candidates.starts, self.candidates.columns) >= 0

    def count(self, cells: Array) -> Array:
        """Sum something about the cells of `candidates` for each document."""
        return self.candidates.with_values(cells).sums().astype(np.float64)

    def sample(self, most: int) -> "ValidationRecord":
        rows = np.arange(0, len(self), len(self) // most + 1)
        assigned = self.candidates.with_values(self.assigned).take(rows).values > 0
        tables = self.candidates.take(rows), assigned, self.labels.take(rows)
        return ValidationRecord(*tables, self.groups[rows], self.odds[rows], self.unlike[rows])

    def decisions(self) -> Decisions:
        """Return the candidates that have a bearing on what is filed."""
        kept = self.assigned | (self.candidates.values > NOTICEABLE)
        return Decisions.from_cells(self.candidates.where(kept), self.assigned[kept])

    def within(self, allowed: Array, most: int | None) -> "ValidationRecord":
        """Return the record as if only the marked rubrics were in the scheme, and the `most` best listed."""
        cells = np.flatnonzero(allowed[self.candidates.columns])
        rows = self.candidates.row_of_each_cell()[cells]
        kept = np.zeros(len(self.assigned), bool)
        kept[cells] = np.arange(len(rows)) - np.searchsorted(rows, rows) < (most or len(rows))
        labels = self.labels.where(allowed[self.labels.columns])
        return replace(
            self, candidates=self.candidates.where(kept), assigned=self.assigned[kept], labels=labels
        )

    def assigning_from(self, cut: float) -> "ValidationRecord":
        return replace(self, assigned=self.assigned | (self.candidates.values >= cut))


def is_blind(held_out: "HeldOut") -> bool:
    """Whether the scores were really held out. A recipe that resubstitutes has one fold, and no more."""
    training = held_out.training
    return training.parent is not None or len(training.held_out_folds()) > 1
