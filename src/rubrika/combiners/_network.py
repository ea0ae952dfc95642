"""Kernels of `network.py`: one hidden layer of rectifiers, held in vector registers.

A network is one array of rows of UNITS: a row for each input, then the hidden biases, the output
weights, and a row whose sum is the output's bias.
"""

import numpy as np

from rubrika.kernels.jit import Array, between, kernel, subroutine
from rubrika.kernels.vectors import load, root, spread, store, total, where_positive

UNITS = 64
EXTRA_ROWS = 3
_BATCH = 128


@subroutine
def _forward(network: Array, inputs: Array, row: int) -> tuple:
    width = inputs.shape[1]
    hidden = load(network, width, UNITS)
    for i in between(0, width):
        hidden += load(network, i, UNITS) * spread(inputs[np.uint64(row), i], UNITS)
    hidden = where_positive(hidden, hidden)
    return hidden, total(hidden * load(network, width + 1, UNITS) + load(network, width + 2, UNITS))


@kernel
def add_log_odds(network: Array, inputs: Array, out: Array) -> None:
    for row in range(len(inputs)):
        out[row] += _forward(network, inputs, row)[1]


@kernel
def descend(network: Array, examples: tuple, order: Array, rate: float, decay: float, moments: tuple) -> None:
    """Adam with decoupled weight decay, at a rate that warms up and then falls to zero."""
    inputs, truth, counts = examples
    gradient, mean, variance = moments
    width, steps = inputs.shape[1], (len(order) + _BATCH - 1) // _BATCH
    for step in range(steps):
        for row in order[step * _BATCH : (step + 1) * _BATCH]:
            hidden, log_odds = _forward(network, inputs, np.int64(row))
            error = spread(counts[row] * (1 / (1 + np.exp(-log_odds)) - truth[row]), UNITS)
            back = where_positive(hidden, load(network, width + 1, UNITS)) * error
            for i in between(0, width):
                store(gradient, i, load(gradient, i, UNITS) + back * spread(inputs[row, i], UNITS))
            store(gradient, width, load(gradient, width, UNITS) + back)
            store(gradient, width + 1, load(gradient, width + 1, UNITS) + hidden * error)
            store(gradient, width + 2, load(gradient, width + 2, UNITS) + error)
        now = rate * min((step + 1) / 50, 1 - step / steps)
        for i in range(width + EXTRA_ROWS):
            slope = load(gradient, i, UNITS)
            first = load(mean, i, UNITS) * spread(0.9, UNITS) + slope * spread(0.1, UNITS)
            second = load(variance, i, UNITS) * spread(0.99, UNITS) + slope * slope * spread(0.01, UNITS)
            # The small terms keep a dead unit's moments from sinking into slow denormal numbers.
            store(mean, i, first + spread(1e-20, UNITS))
            store(variance, i, second + spread(1e-12, UNITS))
            size = spread(now / UNITS if i == width + 2 else now, UNITS)
            kept = spread(1 if i == width + 2 else 1 - now * decay, UNITS)
            store(
                network,
                i,
                load(network, i, UNITS) * kept - size * first / (root(second) + spread(1e-4, UNITS)),
            )
            store(gradient, i, spread(0, UNITS))
