"""A block of documents' rubrics on their way from the combiner to the results."""

from dataclasses import dataclass

import numpy as np

from rubrika.experts.evidence import best_first, pick
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows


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
        lengths = probabilities.lengths
        filled = np.arange(lengths.max(initial=1)) < lengths[:, None]
        rubrics, scores, chosen = (np.zeros(filled.shape, kind) for kind in (np.int32, np.float32, bool))
        rubrics[filled], scores[filled] = probabilities.columns, probabilities.values
        chosen[filled] = assigned.locate_cells(probabilities.starts, probabilities.columns) >= 0
        return cls.ordered(rubrics, scores, chosen)

    def __len__(self) -> int:
        return len(self.rubrics)

    def take(self, rows: Array | slice) -> "Decisions":
        return Decisions(self.rubrics[rows], self.probabilities[rows], self.assigned[rows])

    def probability_rows(self, rubric_count: int) -> Rows:
        return Rows.from_cells(self.rubrics, self.probabilities, rubric_count)

    def assigned_rows(self, rubric_count: int) -> Rows:
        return Rows.from_cells(self.rubrics, self.assigned, rubric_count)

    def truth(self, labels: Rows) -> Array:
        """Return which places hold one of the document's labels."""
        return (labels.locate(self.rubrics) >= 0) & (self.probabilities > 0)
