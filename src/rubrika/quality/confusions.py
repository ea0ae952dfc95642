"""Which rubrics are assigned in place of which."""

import numpy as np
from scipy.sparse import csr_array


def errors(truth: csr_array, assigned: csr_array) -> tuple[csr_array, csr_array]:
    """Return the labels that were missed, and the assignments that were untrue, as documents by rubrics."""
    truth, assigned = csr_array(truth, dtype=bool), csr_array(assigned, dtype=bool)
    return csr_array(truth > assigned), csr_array(assigned > truth)


def confusions(truth: csr_array, assigned: csr_array) -> csr_array:
    """Count the documents that missed the row's rubric and wrongly got the column's."""
    missed, untrue = errors(truth, assigned)
    return csr_array(missed.T.astype(np.int32) @ untrue.astype(np.int32))
