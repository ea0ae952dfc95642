"""Kernels of `trees.py`."""

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel


@kernel
def sum_leaves(rows: tuple, models: Array, forest: tuple, dense: Array, out: Array) -> None:
    starts, columns, values = rows
    model_starts, roots, features, thresholds, rights, worths = forest
    for row in range(len(models)):
        for p in between(starts[row], starts[row + 1]):
            dense[columns[p]] = values[p]
        total = 0.0
        for tree in range(model_starts[models[row]], model_starts[models[row] + 1]):
            node = roots[tree]
            while rights[node] > 0:
                node += rights[node] if dense[features[node]] > thresholds[node] else 1
            total += worths[node]
        out[row] = total
        for p in between(starts[row], starts[row + 1]):
            dense[columns[p]] = 0
