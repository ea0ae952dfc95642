"""Kernels of `online.py`.

A block's weights are `table[slots[feature], part, lane]`. Part 0 is the weight; Balanced Winnow has a part 1,
which is subtracted. Slot 0 stands for all the features that no mistake has touched.
"""

import numpy as np

from rubrika.experts.linear._rubric_blocks import LANES
from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine
from rubrika.kernels.vectors import largest, load, spread, store

# Far enough from the ends of float32 that no product or sum overflows, or falls among the slow denormals.
LEAST, MOST = 2.0**-60, 2.0**60


@subroutine
def _bounded(weight: float) -> float:
    """A weight of 0 marks a discarded feature, and stays."""
    return min(max(weight, LEAST), MOST) if weight > 0 else 0.0


@subroutine
def _correct(
    documents: tuple, row: int, lane: int, sign: float, rule: tuple, slots: Array, table: Array
) -> None:
    starts, columns, values = documents
    promotion, demotion, by_strength, by_presence, revival = rule[3:]
    first, second = (promotion, demotion) if sign > 0 else (demotion, promotion)
    for p in between(starts[row], starts[row + 1]):
        slot = slots[columns[p]]
        if by_strength + by_presence > 0:
            table[slot, 0, lane] += sign * (by_strength * values[p] + by_presence)
            continue
        if sign > 0 and table[slot, 0, lane] == 0:
            for part in range(table.shape[1]):
                table[slot, part, lane] = revival
        table[slot, 0, lane] = _bounded(table[slot, 0, lane] * first)
        if table.shape[1] == 2:
            table[slot, 1, lane] = _bounded(table[slot, 1, lane] * second)


@kernel
def present(
    documents: tuple, order: Array, signs: Array, rule: tuple, weights: tuple, scores: Array, tally: Array
) -> int:
    """Present documents in order, until the table is full. Return how many were presented.

    `tally` counts the slots in use, the right and the wrong acceptances, and the corrections.
    """
    starts, columns, values = documents
    threshold, demote_from, promote_to = rule[:3]
    slots, table = weights
    parts = table.shape[1]
    for done in range(len(order)):
        row = order[done]
        sign = load(signs, row, LANES)
        if largest(sign * sign) == 0:
            continue
        cells, total = between(starts[row], starts[row + 1]), spread(0, LANES)
        if parts == 1:
            for p in cells:
                total += load(table, slots[columns[p]], LANES) * spread(values[p], LANES)
        else:
            for p in cells:
                at = 2 * slots[columns[p]]
                total += (load(table, at, LANES) - load(table, at + 1, LANES)) * spread(values[p], LANES)
        if largest(sign) <= 0 and largest(total) < demote_from:
            continue
        if tally[0] + starts[row + 1] - starts[row] > len(table):
            return done
        store(scores, 0, total)
        for lane in range(LANES):
            side, score = signs[row, lane], scores[0, lane]
            tally[1] += side > 0 and score > threshold
            tally[2] += side < 0 and score > threshold
            if (side > 0 and score <= promote_to) or (side < 0 and score >= demote_from):
                tally[3] += starts[row + 1] > starts[row]
                for p in cells:
                    if slots[columns[p]] == 0:
                        slots[columns[p]] = np.uint32(tally[0])
                        for part in range(parts):
                            store(table, tally[0] * parts + part, load(table, part, LANES))
                        tally[0] += 1
                _correct(documents, row, lane, side, rule, slots, table)
    return len(order)
