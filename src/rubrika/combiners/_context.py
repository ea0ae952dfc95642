"""Kernels of `context.py`. Each fills columns of an (n, k, columns) table, from column `at`.

`places` has a zero for each rubric. While a document is described, it holds each rubric's place plus one.
"""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine

STANDING, RELATIVES, PRECEDENTS = 9, 4, 3
_LIKELIEST = 12
_ZERO, _ONE = np.float32(0), np.float32(1)


@subroutine
def _mark(rubrics: Array, places: Array, step: int) -> None:
    for j in range(len(rubrics)):
        places[rubrics[j]] = (j + 1) * step


@subroutine
def _spread(links: tuple, rubrics: Array, guesses: Array, places: Array, sums: Array) -> None:
    """Set `sums[place + 1]` to the guesses that the links lead there. `sums[0]` takes the rest."""
    starts, columns, values = links
    sums[:] = 0
    for j in range(len(rubrics)):
        for p in between(starts[rubrics[j]], starts[rubrics[j] + 1]):
            sums[np.uint32(places[columns[p]])] += guesses[j] * values[p]


@kernel
def describe(shortlist: Array, guesses: Array, sizes: Array, links: tuple, work: tuple, out: Array) -> None:
    """Fill the first STANDING + RELATIVES columns."""
    implies, implied_by, (starts, parents, _), related = links
    places, families, sums = work
    for row in range(len(shortlist)):
        rubrics, guess, mass = shortlist[row], guesses[row], _ZERO
        _mark(rubrics, places, 1)
        _spread(implies, rubrics[:_LIKELIEST], guess, places, sums[0])
        _spread(implied_by, rubrics[:_LIKELIEST], guess, places, sums[1])
        _spread(related, rubrics, guess, places, sums[2])
        for j in range(len(rubrics)):
            mass += guess[j]
            for p in between(starts[rubrics[j]], starts[rubrics[j] + 1]):
                families[parents[p]] += guess[j]
        log_mass = np.log(mass + np.float32(0.01))
        for j in range(len(rubrics)):
            cell, size = out[row, j], sizes[rubrics[j]]
            others, above, beside = mass - guess[j] + np.float32(0.1), _ZERO, _ZERO
            for p in between(starts[rubrics[j]], starts[rubrics[j] + 1]):
                beside += families[parents[p]] - guess[j]
                place = places[parents[p]]
                if place:
                    above += guess[place - 1]
            cell[0], cell[1] = np.log(_ONE + size), _ONE / (_ONE + size)
            cell[2], cell[3], cell[4] = guess[j], log_mass, guess[0]
            cell[5], cell[6] = guess[j] / (guess[0] + np.float32(1e-9)), np.log(np.float32(j + 1))
            cell[7], cell[8] = np.sqrt(sums[0, j + 1] / others), np.sqrt(sums[1, j + 1] / others)
            cell[9], cell[10] = np.sqrt(families[rubrics[j]]), np.sqrt(above)
            cell[11], cell[12] = np.sqrt(max(beside, _ZERO)), np.sqrt(sums[2, j + 1])
        for j in range(len(rubrics)):
            for p in between(starts[rubrics[j]], starts[rubrics[j] + 1]):
                families[parents[p]] = 0
        _mark(rubrics, places, 0)


@kernel
def weigh_precedents(
    shortlist: Array, guesses: Array, similar: tuple, labels: tuple, places: Array, at: int, out: Array
) -> None:
    """Fill PRECEDENTS columns: the neighbours' votes, and their mean agreement and cosine.

    A neighbour weighs its cosine times the squared Dice agreement of its rubrics with the guesses.
    """
    starts, neighbours, cosines = similar
    label_starts, rubrics, _ = labels
    for row in range(len(shortlist)):
        _mark(shortlist[row], places, 1)
        mass, weights, agreements, closeness = _ZERO, np.float32(1e-20), _ZERO, _ZERO
        for j in range(shortlist.shape[1]):
            mass += guesses[row, j]
            out[row, j, at] = 0
        for q in between(starts[row], starts[row + 1]):
            filed, shared = between(label_starts[neighbours[q]], label_starts[neighbours[q] + 1]), _ZERO
            count = np.float32(1e-9)
            for p in filed:
                count += _ONE
                place = places[rubrics[p]]
                if place:
                    shared += guesses[row, place - 1]
            agreement = (shared + shared) / (count + mass)
            weight = cosines[q] * agreement * agreement
            weights, agreements = weights + weight, agreements + weight * agreement
            closeness += weight * cosines[q]
            for p in filed:
                place = places[rubrics[p]]
                if place:
                    out[row, place - 1, at] += weight
        for j in range(shortlist.shape[1]):
            out[row, j, at] /= weights
            out[row, j, at + 1], out[row, j, at + 2] = agreements / weights, closeness / weights
        _mark(shortlist[row], places, 0)


@kernel
def name_leaders(shortlist: Array, guesses: Array, leaders: Array, at: int, out: Array) -> None:
    """Fill two columns for each leader: whether the pair's rubric is that one, and the guess at it."""
    for row in range(len(shortlist)):
        for i in range(len(leaders)):
            guess = _ZERO
            for j in range(shortlist.shape[1]):
                guess += guesses[row, j] * np.float32(shortlist[row, j] == leaders[i])
            for j in range(shortlist.shape[1]):
                out[row, j, at + 2 * i] = shortlist[row, j] == leaders[i]
                out[row, j, at + 2 * i + 1] = guess


@kernel
def copy_scores(scores: Array, places: Array, at: int, out: Array) -> None:
    """Fill an expert's columns at the places, and then how far its score is below the best of those."""
    width = scores.shape[2]
    for row in range(len(places)):
        best = scores[row, places[row, 0], 0]
        for place in places[row]:
            best = max(best, scores[row, place, 0])
        for j in range(places.shape[1]):
            source, cell = scores[row, places[row, j]], out[row, j, at:]
            for column in between(0, width):
                cell[column] = source[column]
            cell[width] = source[0] - best
