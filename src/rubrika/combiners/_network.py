"""Kernels of `network.py`: one hidden layer of rectifiers, held in vector registers.

A network is one array of rows of UNITS: a row for each input, then the hidden biases, the output
weights, and a row whose sum is the output's bias.
"""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine
from rubrika.kernels.vectors import load, root, spread, store, total, where_positive

UNITS = 64
EXTRA_ROWS = 3
_BATCH = 128


@subroutine
def _forward(network: Array, inputs: Array, a: np.uint64, b: np.uint64) -> tuple:
    """Return two rows' hidden layers and log-odds. Two at a time keep the processor's multipliers busy."""
    width = inputs.shape[1]
    first = second = load(network, width, UNITS)
    for i in between(0, width):
        weights = load(network, i, UNITS)
        first += weights * spread(inputs[a, i], UNITS)
        second += weights * spread(inputs[b, i], UNITS)
    first, second = where_positive(first, first), where_positive(second, second)
    weights, bias = load(network, width + 1, UNITS), load(network, width + 2, UNITS)
    return first, second, total(first * weights + bias), total(second * weights + bias)


@kernel
def log_odds(network: Array, inputs: Array, out: Array) -> None:
    for a in range(0, len(inputs), 2):
        b = min(a + 1, len(inputs) - 1)
        _, _, out[a], out[b] = _forward(network, inputs, np.uint64(a), np.uint64(b))


@kernel
def descend(network: Array, examples: tuple, order: Array, rate: float, decay: float, moments: tuple) -> None:
    """Adam with decoupled weight decay, at a rate that warms up and then falls to zero."""
    inputs, guesses, truth, counts = examples
    gradient, mean, variance = moments
    width, steps = inputs.shape[1], len(order) // _BATCH
    for step in range(steps):
        for at in range(step * _BATCH, (step + 1) * _BATCH, 2):
            a, b = np.uint64(order[at]), np.uint64(order[at + 1])
            hidden_a, hidden_b, odds_a, odds_b = _forward(network, inputs, a, b)
            error_a = spread(counts[a] * (1 / (1 + np.exp(-odds_a - guesses[a])) - truth[a]), UNITS)
            error_b = spread(counts[b] * (1 / (1 + np.exp(-odds_b - guesses[b])) - truth[b]), UNITS)
            back_a = where_positive(hidden_a, load(network, width + 1, UNITS)) * error_a
            back_b = where_positive(hidden_b, load(network, width + 1, UNITS)) * error_b
            for i in between(0, width):
                slope = load(gradient, i, UNITS) + back_a * spread(inputs[a, i], UNITS)
                store(gradient, i, slope + back_b * spread(inputs[b, i], UNITS))
            store(gradient, width, load(gradient, width, UNITS) + back_a + back_b)
            slope = hidden_a * error_a + hidden_b * error_b
            store(gradient, width + 1, load(gradient, width + 1, UNITS) + slope)
            store(gradient, width + 2, load(gradient, width + 2, UNITS) + error_a + error_b)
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
