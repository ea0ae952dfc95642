"""Learning from unfiled documents: each draws towards itself the rubrics that it is most like."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows

_PRIOR_DOCUMENTS = 3
"""A rubric goes half the way once it has drawn this many documents."""


def pulls_of(likeness: Rows) -> Rows:
    """Share each document out among rubrics, in proportion to the given positive values.

    Return rubrics by documents, with weights that sum to less than 1.
    """
    shares = likeness.normalised("l1").transposed()
    return shares.scaled(1 / (shares.sums() + np.float32(_PRIOR_DOCUMENTS)))


def highest(scores: Array, count: int) -> Rows:
    """Return each row's highest scores, as far as they are above 0."""
    count = min(count, scores.shape[1])
    columns = np.sort(np.argpartition(-scores, max(count - 1, 0), axis=1)[:, :count], axis=1)
    values = np.take_along_axis(scores, columns, 1)
    return Rows.from_cells(columns, values * (values > 1e-3), scores.shape[1])
