"""Kernels of `sleeping_experts.py`."""

from rubrika.experts.linear._rubric_blocks import LANES
from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel
from rubrika.kernels.vectors import largest, load, spread, store, where_positive

_LEAST = 1e-20
"""Keeps a weight that is always wrong away from the slow denormal numbers."""


@kernel
def present(
    documents: tuple, order: Array, signs: Array, demotion: float, weights: Array, scores: Array
) -> None:
    """`weights` is features by (yes, no) by lanes. `scores` gets each vote, taken before its update."""
    starts, columns, values = documents
    one, loss, least = spread(1, LANES), spread(1 - demotion, LANES), spread(_LEAST, LANES)
    for row in order:
        sign, cells = load(signs, row, LANES), between(starts[row], starts[row + 1])
        yes, no = least, least
        for p in cells:
            yes += load(weights, 2 * columns[p], LANES) * spread(values[p], LANES)
            no += load(weights, 2 * columns[p] + 1, LANES) * spread(values[p], LANES)
        store(scores, row, (yes - least) / (yes + no))
        if largest(sign * sign) == 0:
            continue
        yes_factor = one - where_positive(spread(0, LANES) - sign, loss)
        no_factor = one - where_positive(sign, loss)
        rescaling = (yes + no) / (yes * yes_factor + no * no_factor)
        yes_factor, no_factor = yes_factor * rescaling, no_factor * rescaling
        for p in cells:
            at = 2 * columns[p]
            store(weights, at, load(weights, at, LANES) * yes_factor + least)
            store(weights, at + 1, load(weights, at + 1, LANES) * no_factor + least)
