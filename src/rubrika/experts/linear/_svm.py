"""Kernels of `svm.py`: eight fits at once, by dual coordinate descent (Hsieh et al. 2008)."""

from typing import Any

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import next_random
from rubrika.kernels.jit import between, kernel, subroutine
from rubrika.kernels.vectors import lane, largest, load, spread, store, where_positive

LANES = 8
FINAL = LANES - 1
BIAS = 0.3
"""The value of the constant feature, which is local feature 0."""
START = -1.0
"""The score before anything is learnt. It stands in for the many far negatives that a rubric never sees."""
COMMON, IN_POSITIVES = 1, 2
_SHRINKING_MARGIN = 0.05
_MOST_PASSES = 100
_ONE = np.uint64(1)


@subroutine
def _localise(documents: tuple, rows: Array, signs: Array, flags: Array, slots: Array, local: tuple) -> Any:
    """Copy the rows' flagged features, renumbered from 1, so that one rubric's weights stay in cache.

    The positives come first, and flag their features for the negatives.
    """
    starts, columns, values = documents
    local_starts, local_columns, local_values, features = local
    count, at = np.uint32(1), np.uint64(0)
    for i in range(len(rows)):
        local_columns[at], local_values[at] = 0, BIAS
        at += _ONE
        first = at
        if signs[i] > 0:
            for p in between(starts[rows[i]], starts[rows[i] + 1]):
                flags[columns[p]] |= IN_POSITIVES
        for p in between(starts[rows[i]], starts[rows[i] + 1]):
            column = columns[p]
            local_columns[at], local_values[at] = column, values[p]
            at += np.uint64(flags[column] != 0)
        for p in between(first, at):
            column = local_columns[p]
            if slots[column] == 0:
                slots[column], features[count] = count, column
                count = np.uint32(count + np.uint32(1))
            local_columns[p] = slots[column]
        local_starts[i + 1] = at
    return np.int64(count)


@subroutine
def _scale_features(
    local: tuple, count: int, signs: Array, seen: Array, traits: tuple, scales: Array
) -> None:
    """Set how freely each weight moves in each lane, by that lane's positives alone.

    A rare feature that they lack stays at 0. One that by itself predicts the rubric moves most freely.
    """
    starts, columns, _, features = local
    flags, emphases = traits
    zero, one = spread(0, LANES), spread(1, LANES)
    for feature in range(count):
        store(scales, feature, zero)
    positives = one
    for i in range(len(signs)):
        if signs[i] > 0:
            sees = load(seen, i, LANES)
            positives += sees
            for p in between(starts[i] + 1, starts[i + 1]):
                store(scales, columns[p], load(scales, columns[p], LANES) + sees)
    share = one / positives
    store(scales, 0, one)
    for feature in between(1, count):
        hits, column = load(scales, feature, LANES), features[feature]
        agreement = hits * (hits - one) * share * spread(emphases[column], LANES)
        store(scales, feature, where_positive(hits + spread(flags[column] & COMMON, LANES), one + agreement))


@subroutine
def _dot(weights: Array, columns: Array, values: Array, first: np.uint64, stop: np.uint64) -> Any:
    # Two sums, so that each addition need not wait for the last.
    even, odd, p = spread(0, LANES), spread(0, LANES), first
    while p + _ONE < stop:
        even += load(weights, columns[p], LANES) * spread(values[p], LANES)
        odd += load(weights, columns[p + _ONE], LANES) * spread(values[p + _ONE], LANES)
        p += _ONE + _ONE
    if p < stop:
        even += load(weights, columns[p], LANES) * spread(values[p], LANES)
    return even + odd


@subroutine
def _solve(local: tuple, problem: tuple, seen: Array, scales: Array, settings: tuple, work: tuple) -> None:
    starts, columns, values, _ = local
    signs, given = problem
    cost, tolerance = settings[:2]
    weights, alphas, curvatures, active = work
    n = len(signs)
    zero, one, ridge = spread(0, LANES), spread(1, LANES), spread(0.5 / cost, LANES)
    for i in range(n):
        store(alphas, i, zero)
        curvatures[i, 0] = 0
        active[i] = i
    size, random = n, _ONE
    for _ in range(_MOST_PASSES):
        is_full, kept, worst = size == n, 0, np.float32(0)
        for position in range(size):
            random = next_random(random)
            other = position + np.int64(
                ((random >> np.uint64(33)) * np.uint64(size - position)) >> np.uint64(31)
            )
            i = active[other]
            active[other] = active[position]
            first, stop = np.uint64(starts[i]), np.uint64(starts[i + 1])
            margin = _dot(weights, columns, values, first, stop) + spread(given[i], LANES)
            sign, alpha, sees = spread(signs[i], LANES), load(alphas, i, LANES), load(seen, i, LANES)
            descent = one - sign * margin - ridge * alpha
            pull = largest(descent * sees + sees - one)
            is_support = largest(alpha) > 0
            if is_support or pull > -_SHRINKING_MARGIN:
                active[kept] = i
                kept += 1
            if not is_support and pull <= 0:
                continue
            if curvatures[i, 0] == 0:
                curvature = ridge
                for p in between(first, stop):
                    curvature += load(scales, columns[p], LANES) * spread(values[p] * values[p], LANES)
                store(curvatures, i, curvature)
            curvature = load(curvatures, i, LANES)
            moved = alpha + descent / curvature
            change = where_positive(moved, moved) * sees - alpha
            store(alphas, i, alpha + change)
            worst = max(worst, largest(change * change * curvature * curvature))
            step = change * sign
            for p in between(first, stop):
                scaled = load(scales, columns[p], LANES) * spread(values[p], LANES)
                store(weights, columns[p], load(weights, columns[p], LANES) + step * scaled)
        size = kept
        if worst < tolerance * tolerance:
            if is_full:
                return
            size = n
            for i in range(n):
                active[i] = i


@kernel
def fit_rubrics(
    documents: tuple, problems: tuple, asked: tuple, facts: tuple, settings: tuple, space: tuple, out: tuple
) -> None:
    """Fit each rubric of `problems` (rubrics by rows, +1 and then -1), and score its `asked` rows held out.

    A problem's fourth array has the score that each row starts from. A rubric's first goes into its bias.
    The weights and biases have, for each rubric, a row for each of the last `biases.shape[1]` lanes.
    """
    starts, columns, values = documents
    problem_starts, problem_rows, problem_signs, problem_scores = problems
    asked_starts, asked_rows = asked
    folds, emphases = facts
    prune = settings[2]
    flags, slots, places, local, seen, scales, work = space
    out_starts, out_columns, out_values, biases, held_out = out
    local_starts, local_columns, local_values, features = local
    weights, kept_lanes = work[0], biases.shape[1]
    at = 0
    for rubric in range(len(problem_starts) - 1):
        first, stop = problem_starts[rubric], problem_starts[rubric + 1]
        rows, signs = problem_rows[first:stop], problem_signs[first:stop]
        count = _localise(documents, rows, signs, flags, slots, local)
        positives = spread(0, LANES)
        for i in range(len(rows)):
            places[rows[i]] = i + 1
            store(seen, i, spread(1, LANES))
            if folds[rows[i]] >= 0:
                seen[i, folds[rows[i]]] = 0
            if signs[i] > 0:
                positives += load(seen, i, LANES)
        for feature in range(count):
            store(weights, feature, spread(0, LANES))
        _scale_features(local, count, signs, seen, (flags, emphases), scales)
        _solve(local, (signs, problem_scores[first:stop]), seen, scales, settings, work)
        bias = load(weights, 0, LANES) * spread(BIAS, LANES) + spread(
            problem_scores[first] if len(rows) else START, LANES
        )
        store(weights, 0, spread(0, LANES))  # from here on, slot 0 is every feature that the rubric lacks
        for cell in range(asked_starts[rubric], asked_starts[rubric + 1]):
            row = asked_rows[cell]
            fold, place = folds[row] if folds[row] >= 0 else FINAL, places[row]
            total = lane(bias, fold)
            if lane(positives, fold) == 0:
                # As for a rubric with no example at all. Any other score would betray the held-out label.
                total = np.float32(START)
            elif place:
                span = np.uint64(local_starts[place - 1]), np.uint64(local_starts[place])
                total += lane(_dot(weights, local_columns, local_values, *span), fold)
            else:
                for p in between(starts[row], starts[row + 1]):
                    total += values[p] * weights[slots[columns[p]], np.uint64(fold)]
            held_out[cell] = total
        for feature in between(1, count):
            column = features[feature]
            slots[column], flags[column] = 0, flags[column] & COMMON
        for number in range(kept_lanes):
            kept = LANES - kept_lanes + number
            is_taught = kept == FINAL or lane(positives, kept) > 0
            biases[rubric, number] = lane(bias, kept) if is_taught else START
            for feature in between(1, count if is_taught else 1):
                out_columns[at], out_values[at] = features[feature], weights[feature, kept]
                at += abs(weights[feature, kept]) > prune
            out_starts[rubric * kept_lanes + number + 1] = at
        for i in range(len(rows)):
            places[rows[i]] = 0
