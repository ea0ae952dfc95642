"""Kernels of `regression.py`: sixteen ridge regressions at once, by coordinate descent on the dual."""

from rubrika.experts.linear._rubric_blocks import LANES
from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel
from rubrika.kernels.vectors import largest, load, spread, store, where_positive


@kernel
def sweep(documents: tuple, order: Array, signs: Array, penalty: float, state: tuple, errors: Array) -> None:
    """Solve for each document's dual variable in turn. The last row of the weights is the intercept."""
    starts, columns, values = documents
    weights, duals, squared_lengths = state
    intercept, squares = load(weights, len(weights) - 1, LANES), spread(0, LANES)
    for row in order:
        sign = load(signs, row, LANES)
        if largest(sign * sign) == 0:
            continue
        cells, dual = between(starts[row], starts[row + 1]), load(duals, row, LANES)
        total = intercept + dual * spread(penalty, LANES)
        for p in cells:
            total += load(weights, columns[p], LANES) * spread(values[p], LANES)
        error = (where_positive(sign, sign) - total) * sign * sign
        step = error / spread(squared_lengths[row] + 1 + penalty, LANES)
        for p in cells:
            store(weights, columns[p], load(weights, columns[p], LANES) + step * spread(values[p], LANES))
        store(duals, row, dual + step)
        intercept += step
        squares += error * error
    store(weights, len(weights) - 1, intercept)
    store(errors, 0, squares)
