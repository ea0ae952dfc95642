"""Kernels of `training.py`. A tower is a batch's bags, unit vectors, their factors and their gradients."""

from typing import Any

import numpy as np

from rubrika.experts.neural.towers._space import CHUNK, dot, embed_one
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import next_random
from rubrika.kernels.jit import between, kernel, subroutine
from rubrika.kernels.products import LANES, multiply, pack
from rubrika.kernels.vectors import load, spread, store

AT_ONCE = 32
"""How many documents' scores are held at a time."""
_RIVALS = np.float32(16)
"""How many rivals are drawn, by their probability, to stand for all in a document's gradient."""
_DAMPING, _MEMORY = np.float32(0.1), np.float32(0.995)
_ONE, _USUAL_COSINE = np.float32(1), np.float32(0.3)
_SOME, _ALL = (np.float32(8), np.float32(0.8)), (np.float32(1e9), _ONE)
"""A visit reads few of a document's light pieces. That saves time, and keeps it from being memorised."""


@subroutine
def _chance(random: np.uint64) -> np.float32:
    return np.float32(random >> np.uint64(40)) * np.float32(2.0**-24)


@subroutine
def _forward(bags: tuple, chosen: Array, odds: tuple, random: Any, table: Array, tower: tuple) -> Any:
    """Embed the chosen bags, keeping each cell by a chance that grows with its weight, up to a limit."""
    per_weight, most = odds
    starts, rows, weights = bags
    kept_starts, kept_rows, kept_weights, vectors, factors, _ = tower
    at = np.uint64(0)
    for i in range(len(chosen)):
        for p in between(starts[chosen[i]], starts[chosen[i] + 1]):
            random = next_random(random)
            chance = min(weights[p] * per_weight, most)
            kept_rows[at], kept_weights[at] = rows[p], weights[p] * most / chance
            at += np.uint64(_chance(random) < chance)
        kept_starts[i + 1] = at
        factors[i] = embed_one((kept_starts, kept_rows, kept_weights), i, table, vectors, i)
    return random


@subroutine
def _backward(tower: tuple, count: int, rate: np.float32, table: Array, squares: Array) -> None:
    """Move the bags' rows by RMSprop, with one step size for each row, and clear the gradients."""
    starts, rows, weights, vectors, factors, gradients = tower
    chunks = table.shape[1] // CHUNK
    for i in range(count):
        along, own = spread(dot(vectors, i, gradients, i), CHUNK), range(i * chunks, (i + 1) * chunks)
        for c in own:
            across = load(gradients, c, CHUNK) - load(vectors, c, CHUNK) * along
            store(gradients, c, across * spread(factors[i], CHUNK))
        size = dot(gradients, i, gradients, i)
        cells = between(starts[i], starts[i + 1] if size > 0 else starts[i])
        for p in cells:
            squares[rows[p]] = squares[rows[p]] * _MEMORY + weights[p] * weights[p] * size
            weights[p] *= rate / np.sqrt(squares[rows[p]] + _DAMPING)
        for p in cells:
            for c in range(chunks):
                at, step = np.int64(rows[p]) * chunks + c, load(gradients, i * chunks + c, CHUNK)
                store(table, at, load(table, at, CHUNK) - step * spread(weights[p], CHUNK))
        for c in range(i * chunks, (i + 1) * chunks):
            store(gradients, c, spread(0, CHUNK))


@subroutine
def _blame(left: tuple, i: int, right: tuple, j: int, error: np.float32) -> None:
    """Add one pair's error to the gradients of its document and its rubric."""
    chunks, size = left[3].shape[1] // CHUNK, spread(error, CHUNK)
    for c in range(chunks):
        a, b = i * chunks + c, j * chunks + c
        store(left[5], a, load(left[5], a, CHUNK) + load(right[3], b, CHUNK) * size)
        store(right[5], b, load(right[5], b, CHUNK) + load(left[3], a, CHUNK) * size)


@subroutine
def _exponentiate(odds: Array, sharpness: np.float32) -> np.float32:
    """Turn cosines into odds, and return their sum."""
    mass = np.float32(0)
    for j in between(0, len(odds)):
        # (1 + x / 256) ** 256 is near enough to exp(x), and runs in vector registers.
        x = _ONE + sharpness * (odds[j] - _USUAL_COSINE) * np.float32(1 / 256)
        for _ in range(8):
            x *= x
        odds[j] = x
        mass += x
    return mass


@subroutine
def _blame_all(odds: Array, mass: np.float32, labels: tuple, chance: np.float32, towers: tuple) -> None:
    """Blame a document's errors under a softmax, given the places of its rubrics and its weight."""
    (right, trust), (documents, i, rubrics) = labels, towers
    count, wrong = np.float32(len(right)), mass
    weight = trust / np.sqrt(count)
    for j in right:
        _blame(documents, i, rubrics, np.int64(j), (count * odds[j] / mass - _ONE) * weight)
        wrong -= odds[j]
        odds[j] = 0
    quantum = max(wrong, np.float32(1e-4) * mass) / _RIVALS
    run = quantum * chance
    for j in between(0, len(odds)):
        run += odds[j]
        if run >= quantum:
            drawn = np.floor(run / quantum) * quantum
            run -= drawn
            _blame(documents, i, rubrics, np.int64(j), count * drawn / mass * weight)


@kernel
def step(batch: tuple, candidates: tuple, how: tuple, model: tuple, work: tuple) -> None:
    """Learn from a batch, whose labels are sparse rows of places among the candidates."""
    bags, rows, (label_starts, label_places, label_weights) = batch
    names, chosen = candidates
    seed, rate, sharpness = how
    table, squares = model
    documents, rubrics, panels, scores, numbers, score_starts = work
    random = _forward(bags, rows, _SOME, next_random(np.uint64(seed)), table, documents)
    random = _forward(names, chosen, _ALL, random, table, rubrics)
    count = len(chosen)
    pack(rubrics[3], count, panels)
    for first in range(0, len(rows), AT_ONCE):
        some = numbers[first : min(first + AT_ONCE, len(rows))]
        multiply(documents[3], some, panels, 0, (count + LANES - 1) // LANES, scores, score_starts)
        for i in range(first, first + len(some)):
            odds, random = scores[i - first, :count], next_random(random)
            mass = _exponentiate(odds, np.float32(sharpness))
            right = label_places[label_starts[i] : label_starts[i + 1]], label_weights[label_starts[i]]
            _blame_all(odds, mass, right, _chance(random), (documents, i, rubrics))
    _backward(documents, len(rows), np.float32(rate), table, squares)
    _backward(rubrics, count, np.float32(rate), table, squares)
