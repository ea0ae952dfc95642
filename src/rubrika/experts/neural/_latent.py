"""Kernels of `latent.py`. `slots` gives each feature column its row of `inputs`; row 0 stays zero."""

from typing import Any

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import next_random
from rubrika.kernels.jit import between, kernel, subroutine
from rubrika.kernels.vectors import load, spread, store, total, where_positive

UNITS = 64
_START = np.float32(0.2)
"""Adagrad's first sum of squares."""
_NONE = np.float32(0.5)
"""The share of the target that goes to "none of these", whose score is 0. It anchors the others."""
_NEGLIGIBLE = np.float32(0.003)


@subroutine
def _gather_rivals(
    targets: tuple, document: int, pool: Array, draws: int, random: Any, rubrics: Array
) -> Any:
    """List the document's rubrics and then its rivals, the given and the drawn. Return both counts."""
    starts, columns, signs = targets
    right = count = 0
    for q in between(starts[document], starts[document + 1]):
        rubrics[count] = columns[q]
        right, count = right + (signs[q] > 0), count + 1
    for _ in range(draws):
        random = next_random(random)
        rubrics[count], is_new = (
            pool[((random >> np.uint64(32)) * np.uint64(len(pool))) >> np.uint64(32)],
            True,
        )
        for j in between(0, right):
            is_new &= rubrics[j] != rubrics[count]
        count += is_new
    return right, count


@subroutine
def _output(outputs: Array, lineage: Array, rubric: int) -> Any:
    own, parent, grandparent = lineage[rubric, 0], lineage[rubric, 1], lineage[rubric, 2]
    return load(outputs, own, UNITS) + load(outputs, parent, UNITS) + load(outputs, grandparent, UNITS)


@kernel
def descend(
    documents: tuple, slots: Array, targets: tuple, rivals: tuple, plan: tuple, network: tuple, work: tuple
) -> None:
    """Adagrad on a softmax loss, with one step size for each row. Each visit drops half the features.

    A rubric's output weights are the sum of the three rows that `lineage` names. Row 0 stays zero.
    """
    starts, columns, values = documents
    order, rate = plan
    inputs, outputs, biases, lineage = network
    input_squares, output_squares, kept, rubrics, odds = work
    random = np.uint64(1)
    for step in range(len(order)):
        document, now = order[step], np.float32(rate * (1 - step / len(order)))
        right, listed = _gather_rivals(targets, document, rivals[0], rivals[1], ~random, rubrics)
        count = np.uint64(0)
        for p in between(starts[document], starts[document + 1]):
            random = next_random(random)
            kept[count] = p
            count += (random >> np.uint64(63)) & np.uint64(slots[columns[p]] != 0)
        hidden = spread(0, UNITS)
        for i in between(0, count):
            hidden += load(inputs, slots[columns[kept[i]]], UNITS) * spread(2 * values[kept[i]], UNITS)
        hidden = where_positive(hidden, hidden)
        for j in between(0, listed):
            odds[j] = total(_output(outputs, lineage, rubrics[j]) * hidden) + biases[rubrics[j]]
        mass = np.float32(1)
        for j in between(0, listed):
            odds[j] = np.exp(min(odds[j], np.float32(30)))
            mass += odds[j]
        wanted = np.float32(right) + _NONE
        share, weight = wanted / mass, np.float32(1) / np.sqrt(wanted)
        back, activity = spread(0, UNITS), total(hidden * hidden) / np.float32(UNITS) + np.float32(0.01)
        for j in range(listed):
            error, rubric = (odds[j] * share - np.float32(j < right)) * weight, rubrics[j]
            if abs(error) < _NEGLIGIBLE:
                continue
            back += _output(outputs, lineage, rubric) * spread(error, UNITS)
            for level in range(3):
                row = lineage[rubric, level]
                if row:
                    output_squares[row] += error * error * activity
                    move = np.float32(0.5) * now * error / np.sqrt(output_squares[row] + _START)
                    store(outputs, row, load(outputs, row, UNITS) - hidden * spread(move, UNITS))
                    biases[rubric] -= np.float32(0.3) * move * np.float32(level == 0)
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
