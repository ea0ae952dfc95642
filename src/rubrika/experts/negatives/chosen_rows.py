"""Arithmetic on some rows of a sparse matrix, without copying them out."""

import numpy as np

from rubrika.experts.negatives import _chosen_rows
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows


def dots(matrix: Rows, rows: Array, dense: Array) -> Array:
    """Return `matrix[rows] @ dense`."""
    out = np.empty(len(rows), np.float32)
    _chosen_rows.dots(
        matrix.arrays, rows.astype(np.int64, copy=False), dense.astype(np.float32, copy=False), out
    )
    return out


def column_sums(matrix: Rows, rows: Array, *, counting: bool = False) -> Array:
    """Return `matrix[rows].sum(0)`, or else how many of the rows have each column."""
    out = np.zeros(matrix.width, np.float32)
    _chosen_rows.column_sums(matrix.arrays, rows.astype(np.int64, copy=False), counting, out)
    return out
