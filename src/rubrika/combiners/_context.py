"""Kernels of `context.py`. Each fills columns of an (n, k, columns) table, from column `at`.

`places` has a zero for each rubric. While a document is described, it holds each rubric's place plus one.
"""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine
from rubrika.kernels.products import LANES
from rubrika.kernels.vectors import largest, load, spread, store, total, where_positive

STANDING, RELATIVES, PRECEDENTS, RIVALS = 9, 4, 3, 5
_LIKELIEST = 12
_GUESSES, _ALIKE, _OTHERS, _INPUTS = range(4)
RIVAL_ROWS = _INPUTS
"""`contrast_rivals` works in this many rows of LANES, and one more for each column."""
_ZERO, _ONE = np.float32(0), np.float32(1)


@subroutine
def _mark(rubrics: Array, places: Array, step: int) -> None:
    for j in range(len(rubrics)):
        places[rubrics[j]] = (j + 1) * step


@subroutine
def _spread(links: tuple, rubrics: Array, sources: int, guesses: Array, sums: Array) -> None:
    """Set the sums of these rubrics to the guesses that the links lead there from the first few.

    The sums of other rubrics are spoilt, which costs less than asking where each link leads.
    """
    starts, columns, values = links
    for rubric in rubrics:
        sums[rubric] = 0
    for j in range(min(sources, len(rubrics))):
        guess = guesses[j]
        for p in between(starts[rubrics[j]], starts[rubrics[j] + 1]):
            sums[columns[p]] += guess * values[p]


@kernel
def describe(shortlist: Array, guesses: Array, sizes: Array, links: tuple, work: tuple, out: Array) -> None:
    """Fill the first STANDING + RELATIVES columns."""
    implies, implied_by, (starts, parents, _), related = links
    places, families, sums = work
    for row in range(len(shortlist)):
        rubrics, guess, mass = shortlist[row], guesses[row], _ZERO
        _mark(rubrics, places, 1)
        _spread(implies, rubrics, _LIKELIEST, guess, sums[0])
        _spread(implied_by, rubrics, _LIKELIEST, guess, sums[1])
        _spread(related, rubrics, len(rubrics), guess, sums[2])
        for j in range(len(rubrics)):
            mass += guess[j]
            for p in between(starts[rubrics[j]], starts[rubrics[j] + 1]):
                families[parents[p]] += guess[j]
        log_mass = np.log(mass + np.float32(0.01))
        for j in range(len(rubrics)):
            size = sizes[rubrics[j]]
            others, above, beside = mass - guess[j] + np.float32(0.1), _ZERO, _ZERO
            for p in between(starts[rubrics[j]], starts[rubrics[j] + 1]):
                beside += families[parents[p]] - guess[j]
                place = places[parents[p]]
                if place:
                    above += guess[place - 1]
            out[row, j, 0], out[row, j, 1] = np.log(_ONE + size), _ONE / (_ONE + size)
            out[row, j, 2], out[row, j, 3], out[row, j, 4] = guess[j], log_mass, guess[0]
            out[row, j, 5], out[row, j, 6] = (
                guess[j] / (guess[0] + np.float32(1e-9)),
                np.log(np.float32(j + 1)),
            )
            out[row, j, 7], out[row, j, 8] = (
                np.sqrt(sums[0, rubrics[j]] / others),
                np.sqrt(sums[1, rubrics[j]] / others),
            )
            out[row, j, 9], out[row, j, 10] = np.sqrt(families[rubrics[j]]), np.sqrt(above)
            out[row, j, 11], out[row, j, 12] = np.sqrt(max(beside, _ZERO)), np.sqrt(sums[2, rubrics[j]])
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
def name_leaders(
    shortlist: Array, guesses: Array, leaders: Array, places: Array, at: int, out: Array
) -> None:
    """Fill two columns for each leader: whether the pair's rubric is that one, and the guess at it."""
    first, count = np.uint64(at), np.uint64(2 * len(leaders))
    for row in range(len(shortlist)):
        _mark(shortlist[row], places, 1)
        for i in range(len(leaders)):
            place = places[leaders[i]]
            out[row, 0, at + 2 * i], out[row, 0, at + 2 * i + 1] = 0, guesses[row, place - 1] if place else 0
        for j in between(1, shortlist.shape[1]):
            for column in between(first, first + count):
                out[row, j, column] = out[row, 0, column]
        for i in range(len(leaders)):
            if places[leaders[i]]:
                out[row, places[leaders[i]] - 1, at + 2 * i] = 1
        _mark(shortlist[row], places, 0)


@kernel
def copy_scores(scores: Array, places: Array, at: int, out: Array) -> None:
    """Fill an expert's columns at the places, and then how far its score is below the best of those."""
    width, first = np.uint64(scores.shape[2]), np.uint64(at)
    for row in between(0, len(places)):
        best = scores[row, places[row, 0], 0]
        for j in between(0, places.shape[1]):
            best = max(best, scores[row, np.uint64(places[row, j]), 0])
        for j in between(0, places.shape[1]):
            place = np.uint64(places[row, j])
            for column in between(0, width):
                out[row, j, first + column] = scores[row, place, column]
            out[row, j, first + width] = scores[row, place, 0] - best


@kernel
def contrast_rivals(
    likenesses: Array, places: Array, guesses: Array, columns: Array, work: Array, at: int, out: Array
) -> None:
    """Fill RIVALS columns on the likely rubrics that are like the pair's, and then one for each of `columns`.

    That is how far their mean lies above the pair's own, if each weighs its guess times its squared likeness.
    """
    first, zero = np.uint64(at + RIVALS), spread(0, LANES)
    for row in between(0, len(places)):
        for i in range(len(work)):
            store(work, i, zero)
        for j in between(0, places.shape[1]):
            place = np.uint64(places[row, j])
            if place < LANES:
                work[_GUESSES, place] = guesses[row, j]
                for c in range(len(columns)):
                    work[_INPUTS + c, place] = out[row, j, columns[c]]
        for j in between(0, places.shape[1]):
            place = np.uint64(places[row, j])
            for i in between(0, LANES):
                work[_ALIKE, i] = np.float32(likenesses[row, place, i]) * np.float32(1 / 255)
                work[_OTHERS, i] = work[_GUESSES, i] * np.float32(i != place)
            alike, others = load(work, _ALIKE, LANES), load(work, _OTHERS, LANES)
            weights = alike * alike * others
            weight = total(weights)
            out[row, j, at] = total(alike * others) / (total(others) + np.float32(0.1))
            out[row, j, at + 1] = np.sqrt(total(weights * alike * alike))
            out[row, j, at + 2] = np.sqrt(weight)
            out[row, j, at + 3] = largest(where_positive(others - spread(guesses[row, j], LANES), alike))
            out[row, j, at + 4] = largest(alike * others)
            share = _ONE / (weight + np.float32(0.01))
            for c in between(0, len(columns)):
                theirs = total(weights * load(work, _INPUTS + np.int64(c), LANES))
                out[row, j, first + c] = (theirs - weight * out[row, j, columns[c]]) * share
