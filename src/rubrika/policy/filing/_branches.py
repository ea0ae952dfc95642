"""Kernels of `branches.py` and `broader.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine

TOTAL, CHANCE, MARKED, INPUTS = range(4)
"""The rows of the table that `gather` fills. The calibration has three inputs."""


@subroutine
def _calibrate(table: Array, at: int, whole: float, least_sum: float, weights: Array) -> float:
    """Turn a branch's sums into the calibration's inputs, and return its chance."""
    total, any_applies = table[TOTAL, at], min(max(-np.expm1(-table[INPUTS, at]), 1e-6), 1 - 1e-6)
    if total <= least_sum:
        return total
    table[INPUTS, at] = np.log(any_applies / (1 - any_applies))
    table[INPUTS + 1, at] = np.log(total)
    table[INPUTS + 2, at] = np.log(max(whole - total, 0) + 0.05)
    log_odds = weights[3]
    for i in range(3):
        log_odds += weights[i] * table[INPUTS + i, at]
    return 1 / (1 + np.exp(-log_odds))


@kernel
def gather(cells: tuple, lines: tuple, limits: tuple, weights: Array, is_inner: Array) -> tuple:
    """Pass each document's probabilities, which come best first, up to the rubrics in their `lines`.

    Unmarked ones up to `least` are ignored, and only those above `noticeable` are summed.
    """
    rubrics, probabilities, marks = cells
    line_starts, line_rubrics = lines
    least, noticeable, least_sum = limits
    room = 0
    for row in range(len(rubrics)):
        for place in range(rubrics.shape[1]):
            if probabilities[row, place] > least or marks[row, place]:
                room += line_starts[rubrics[row, place] + 1] - line_starts[rubrics[row, place]]
    starts, columns = np.zeros(len(rubrics) + 1, np.int64), np.empty(room, np.uint32)
    table, slots, end = np.zeros((INPUTS + 3, room), np.float32), np.zeros(len(is_inner), np.int32), 0
    for row in range(len(rubrics)):
        whole = 0.0
        for place in range(rubrics.shape[1]):
            probability, marked, rubric = probabilities[row, place], marks[row, place], rubrics[row, place]
            if probability <= least and not marked:
                continue
            counted = probability * (probability > noticeable)
            whole, surprise = whole + counted, -np.log1p(-min(counted, 0.999999))
            for p in between(line_starts[rubric], line_starts[rubric + 1]):
                above = line_rubrics[p]
                if slots[above] <= starts[row]:
                    columns[end], table[CHANCE, end] = above, probability
                    end += 1
                    slots[above] = end
                at = slots[above] - 1
                table[TOTAL, at] += counted
                table[INPUTS, at] += surprise
                table[MARKED, at] = max(table[MARKED, at], marked)
        for at in range(starts[row], end):
            if is_inner[columns[at]]:  # a branch is never less likely than its best heading
                table[CHANCE, at] = max(table[CHANCE, at], _calibrate(table, at, whole, least_sum, weights))
        starts[row + 1] = end
    return starts, columns[:end], table[:, :end]


@subroutine
def _drop_the_broadest(columns: Array, scores: Array, depths: Array, room: int) -> None:
    for _ in range(np.count_nonzero(scores) - max(room, 0)):
        worst, lowest = 0, np.inf
        for at in range(len(scores)):
            worth = depths[columns[at]] + scores[at] / 2
            if scores[at] > 0 and worth < lowest:
                worst, lowest = at, worth
        scores[worst] = 0


@kernel
def select(cells: tuple, documents: tuple, rubrics: tuple, lines: tuple, limits: tuple) -> tuple:
    """Return the scores of the candidates among the cells, 0 elsewhere, and the best score below each."""
    starts, columns, chances, implied = cells
    factors, rooms = documents
    useful, is_class, depths = rubrics
    line_starts, line_rubrics = lines
    sure, least = limits
    scores, below = np.zeros(len(columns), np.float32), np.zeros(len(columns), np.float32)
    for row in range(len(factors)):
        first, end, best, best_score = starts[row], starts[row + 1], -1, least
        for at in range(first, end):
            score = np.float32(chances[at] * factors[row]) * (useful[columns[at]] and not implied[at])
            scores[at] = score * (score >= sure)
            if is_class[columns[at]] and implied[at]:
                best, best_score = -1, np.inf
            elif is_class[columns[at]] and score > best_score:
                best, best_score = at, score
        if best >= 0:
            scores[best] = best_score
        _drop_the_broadest(columns[first:end], scores[first:end], depths, rooms[row])
        for at in range(first, end):
            if scores[at]:
                for p in range(line_starts[columns[at]] + 1, line_starts[columns[at] + 1]):
                    for other in range(first, end):
                        if columns[other] == line_rubrics[p]:
                            below[other] = max(below[other], scores[at])
    return scores, below
