"""Kernels of `polynomial_svm.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel


@kernel
def decide(rows: tuple, models: Array, machines: tuple, shape: tuple, dots: Array, out: Array) -> None:
    starts, columns, values = rows
    first_features, (index_starts, index_columns, index_values), first_vectors, coefficients = machines
    gamma, degree = shape
    for row in range(len(models)):
        model = models[row]
        for p in between(starts[row], starts[row + 1]):
            feature = first_features[model] + np.int64(columns[p])
            for q in between(index_starts[feature], index_starts[feature + 1]):
                dots[index_columns[q]] += values[p] * index_values[q]
        total = 0.0
        for vector in between(0, first_vectors[model + 1] - first_vectors[model]):
            base = power = gamma * dots[vector] + 1
            for _ in range(degree - 1):
                power *= base
            total += coefficients[np.uint64(first_vectors[model]) + vector] * power
            dots[vector] = 0
        out[row] = total
