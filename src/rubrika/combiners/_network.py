"""Kernels of `network.py`: one hidden layer of rectifiers.

A network is one array of rows of UNITS: a row for each input, then the hidden biases, the output
weights, and a row whose sum is the output's bias.
"""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine
from rubrika.kernels.products import LANES, multiply
from rubrika.kernels.vectors import load, root, spread, store, total, where_positive

UNITS = 64
EXTRA_ROWS = 3
BATCH = 128
PANELS = UNITS // LANES


@subroutine
def _forward(network: Array, inputs: Array, rows: Array, hidden: Array, places: Array, out: Array) -> None:
    """Fill the hidden layers and the log-odds of at most BATCH rows."""
    width = inputs.shape[1]
    multiply(inputs, rows, network, 0, PANELS, hidden, places)
    for i in range(len(rows)):
        units = load(hidden, i, UNITS) + load(network, width, UNITS)
        units = where_positive(units, units)
        store(hidden, i, units)
        out[i] = total(units * load(network, width + 1, UNITS) + load(network, width + 2, UNITS))


@kernel
def log_odds(network: Array, inputs: Array, work: tuple, out: Array) -> None:
    hidden, numbers, places = work
    for first in range(0, len(inputs), BATCH):
        some = inputs[first : first + BATCH]
        _forward(network, some, numbers[: len(some)], hidden, places, out[first:])


@kernel
def descend(
    network: Array, examples: tuple, order: Array, plan: tuple, moments: tuple, work: tuple, batch: tuple
) -> None:
    """Adam with decoupled weight decay, at a rate that warms up and then falls to zero."""
    inputs, guesses, truth, counts = examples
    rate, decay = plan
    gradient, mean, variance = moments
    hidden, numbers, places = work
    odds, transposed = batch
    width, steps = inputs.shape[1], len(order) // BATCH
    for step in range(steps):
        rows = order[step * BATCH : (step + 1) * BATCH]
        _forward(network, inputs, rows, hidden, places, odds)
        biases = outputs = errors = spread(0, UNITS)
        for i in range(BATCH):
            row, units = rows[i], load(hidden, i, UNITS)
            error = spread(counts[row] * (1 / (1 + np.exp(-odds[i] - guesses[row])) - truth[row]), UNITS)
            back = where_positive(units, load(network, width + 1, UNITS)) * error
            biases, outputs, errors = biases + back, outputs + units * error, errors + error
            store(hidden, i, back)
            for column in between(0, width):
                transposed[column, np.uint64(i)] = inputs[row, column]
        multiply(transposed, numbers[:width], hidden, 0, PANELS, gradient, places)
        store(gradient, width, biases)
        store(gradient, width + 1, outputs)
        store(gradient, width + 2, errors)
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
