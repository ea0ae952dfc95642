"""Kernels of `latent.py`. `slots` gives each feature column its row of `inputs`; row 0 stays zero."""

import numpy as np

from rubrika.kernels.hashing import next_random
from rubrika.kernels.jit import Array, between, kernel
from rubrika.kernels.vectors import load, spread, store, total, where_positive

UNITS = 32
_START = np.float32(0.01)
"""Adagrad's first sum of squares."""


@kernel
def descend(
    documents: tuple, slots: Array, targets: tuple, order: Array, rate: float, network: tuple, work: tuple
) -> None:
    """Adagrad on the logistic loss, with one step size for each row. Each visit drops half the features."""
    starts, columns, values = documents
    target_starts, rubrics, truth = targets
    inputs, outputs, biases = network
    input_squares, output_squares, kept = work
    random = np.uint64(1)
    for step in range(len(order)):
        document, now = order[step], np.float32(rate * (1 - step / len(order)))
        count = np.uint64(0)
        for p in between(starts[document], starts[document + 1]):
            random = next_random(random)
            kept[count] = p
            count += (random >> np.uint64(63)) & np.uint64(slots[columns[p]] != 0)
        hidden = spread(0, UNITS)
        for i in between(0, count):
            hidden += load(inputs, slots[columns[kept[i]]], UNITS) * spread(2 * values[kept[i]], UNITS)
        hidden = where_positive(hidden, hidden)
        back, activity = spread(0, UNITS), total(hidden * hidden) / np.float32(UNITS) + _START
        for q in between(target_starts[document], target_starts[document + 1]):
            rubric = rubrics[q]
            weights = load(outputs, rubric, UNITS)
            odds = np.exp(-total(weights * hidden) - biases[rubric])
            error = np.float32(1) / (np.float32(1) + odds) - np.float32(truth[q] > 0)
            back += weights * spread(error, UNITS)
            output_squares[rubric] += error * error * activity
            move = now * error / np.sqrt(output_squares[rubric] + _START)
            store(outputs, rubric, weights - hidden * spread(move, UNITS))
            biases[rubric] -= np.float32(0.3) * move
        back = where_positive(hidden, back)
        size = total(back * back) / np.float32(UNITS)
        for i in between(0, count):
            slot, value = slots[columns[kept[i]]], np.float32(2) * values[kept[i]]
            input_squares[slot] += value * value * size
            move = now * value / np.sqrt(input_squares[slot] + _START)
            store(inputs, slot, load(inputs, slot, UNITS) - back * spread(move, UNITS))


@kernel
def score(
    documents: tuple, slots: Array, network: tuple, shortlist: Array, hiddens: Array, out: Array
) -> None:
    starts, columns, values = documents
    inputs, outputs, biases = network
    for document in range(len(shortlist)):
        hidden = spread(0, UNITS)
        for p in between(starts[document], starts[document + 1]):
            hidden += load(inputs, slots[columns[p]], UNITS) * spread(values[p], UNITS)
        hidden = where_positive(hidden, hidden)
        store(hiddens, document, hidden)
        for j in range(shortlist.shape[1]):
            rubric = shortlist[document, j]
            out[document, j] = total(load(outputs, rubric, UNITS) * hidden) + biases[rubric]


@kernel
def attribute(documents: tuple, slots: Array, inputs: Array, gates: Array, out: Array) -> None:
    """`gates` has each row's output weights, zero where its hidden unit is silent."""
    starts, columns, values = documents
    for row in range(len(gates)):
        for p in between(starts[row], starts[row + 1]):
            out[p] = values[p] * total(load(inputs, slots[columns[p]], UNITS) * load(gates, row, UNITS))
