"""Kernels of `mixture.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel


@kernel
def log_densities(rows: tuple, models: Array, firsts: Array, state: tuple, dots: Array, out: Array) -> None:
    """For each row and component: offset + curvature |x|^2 + w_0.x + the sum over j > 0 of (w_j.x)^2."""
    starts, columns, values = rows
    weights, offsets, curvatures = state
    directions = weights.shape[1] // offsets.shape[1]
    for row in range(len(models)):
        model, squares = models[row], 0.0
        for j in range(len(dots)):
            dots[j] = 0
        for p in between(starts[row], starts[row + 1]):
            feature = firsts[model] + np.int64(columns[p])
            squares += values[p] ** 2
            for j in range(len(dots)):
                dots[j] += values[p] * weights[feature, j]
        for k in range(offsets.shape[1]):
            total = offsets[model, k] + curvatures[model, k] * squares + dots[k * directions]
            for j in range(1, directions):
                total += dots[k * directions + j] ** 2
            out[k, row] = total
