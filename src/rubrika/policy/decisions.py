"""A block of documents' rubrics on their way from the combiner to the results."""

from dataclasses import dataclass

import numpy as np

from rubrika.experts.evidence import best_first, pick
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows

NOTICEABLE = 0.02
"""A candidate of a lower probability has no bearing on a document's confidence, or on a branch's chance."""
CERTAIN = 1 - 1e-5
"""What a person's rule or correction gives is above this, also after it passed to a successor."""


@dataclass(frozen=True, eq=False)
class Decisions:
    """Three (n, k) arrays, best first in each row. A place with a probability of 0 is empty."""

    rubrics: Array
    probabilities: Array
    assigned: Array

    @classmethod
    def ordered(cls, rubrics: Array, probabilities: Array, assigned: Array) -> "Decisions":
        order = best_first(probabilities)
        return cls(pick(rubrics, order), pick(probabilities, order), pick(assigned, order))

    @classmethod
    def from_rows(cls, probabilities: Rows, assigned: Rows) -> "Decisions":
        """Take two matrices of documents by rubrics, the second within the first."""
        is_assigned = assigned.locate_cells(probabilities.starts, probabilities.columns) >= 0
        table = cls.from_cells(probabilities, is_assigned)
        return cls.ordered(table.rubrics, table.probabilities, table.assigned)

    @classmethod
    def from_cells(cls, probabilities: Rows, assigned: Array) -> "Decisions":
        """Take rows that are best first already, and which of their cells are assigned."""
        lengths = probabilities.lengths
        filled = np.arange(lengths.max(initial=1)) < lengths[:, None]
        rubrics, scores, chosen = (np.zeros(filled.shape, kind) for kind in (np.int32, np.float32, bool))
        rubrics[filled], scores[filled], chosen[filled] = (
            probabilities.columns,
            probabilities.values,
            assigned,
        )
        return cls(rubrics, scores, chosen)

    def __len__(self) -> int:
        return len(self.rubrics)

    def take(self, rows: Array | slice | tuple[slice, slice]) -> "Decisions":
        return Decisions(self.rubrics[rows], self.probabilities[rows], self.assigned[rows])

    def assigning(self, assigned: Array) -> "Decisions":
        return Decisions(self.rubrics, self.probabilities, assigned)

    def keeping(self, kept: Array) -> "Decisions":
        """Empty the other places."""
        return (
            self if kept.all() else Decisions(self.rubrics, self.probabilities * kept, self.assigned & kept)
        )

    def probability_rows(self, rubric_count: int) -> Rows:
        return Rows.from_cells(self.rubrics, self.probabilities, rubric_count)

    def assigned_rows(self, rubric_count: int) -> Rows:
        return Rows.from_cells(self.rubrics, self.assigned, rubric_count)

    def truth(self, labels: Rows) -> Array:
        """Return which places hold one of the document's labels."""
        return (labels.locate(self.rubrics) >= 0) & (self.probabilities > 0)
