"""What the experts made of rules share."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, starts_of
from rubrika.mining.transactions import Transactions


def strongest_by_rubric(fired: Rows, rubrics: Array, rubric_count: int) -> Rows:
    """Turn documents by rules into documents by rubrics, keeping each rubric's largest value."""
    cells = fired.row_of_each_cell() * np.int64(rubric_count) + rubrics[fired.columns]
    distinct, numbers = np.unique(cells, return_inverse=True)
    values = np.zeros(len(distinct), np.float32)
    np.maximum.at(values, numbers, fired.values)
    starts = starts_of(np.bincount(distinct // rubric_count, minlength=len(fired)))
    return Rows.of(starts, distinct % rubric_count, values, rubric_count)


def telling_terms(examples: Transactions, frequencies: Array, documents: int, count: int) -> Array:
    """Return the terms that best mark the examples out among all the documents, by their correlation."""
    terms = np.flatnonzero(examples.frequencies > 0)
    inside = examples.frequencies[terms]
    overall = frequencies[terms].astype(np.float64)
    merit = (inside * documents - overall * len(examples)) / np.sqrt(overall * (documents - overall + 1))
    # Among equals, a word met once is the least likely to come again.
    merit *= inside / (inside + 1)
    best = np.argsort(-merit, kind="stable")[:count]
    return terms[best[merit[best] >= 0]].astype(np.int32)
