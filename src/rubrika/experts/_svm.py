"""Kernels of `svm.py`: eight fits at once, by dual coordinate descent (Hsieh et al. 2008)."""

import numpy as np

from rubrika.kernels.jit import Array, between, kernel, subroutine
from rubrika.kernels.vectors import lane, largest, load, spread, store, where_positive

LANES = 8
FINAL = LANES - 1
BIAS = 0.3
"""The value of the constant feature, which is local feature 0."""
_SHRINKING_MARGIN = 0.05
_MOST_PASSES = 60


@subroutine
def _localise(documents: tuple, rows: Array, slots: Array, local: tuple) -> int:
    """Copy the rows with their features renumbered from 1, so that one rubric's weights stay in cache."""
    starts, columns, values = documents
    local_starts, local_columns, local_values, features = local
    count, at = np.uint32(1), np.uint64(0)
    for i in range(len(rows)):
        local_columns[at], local_values[at] = 0, BIAS
        at += np.uint64(1)
        for p in between(starts[rows[i]], starts[rows[i] + 1]):
            column = columns[p]
            slot = slots[column]
            is_new = slot == 0
            slot = count if is_new else slot
            slots[column], features[count] = slot, column
            count = np.uint32(count + np.uint32(is_new))
            local_columns[at], local_values[at] = slot, values[p]
            at += np.uint64(1)
        local_starts[i + 1] = at
    return np.int64(count)


@subroutine
def _emphasise(
    local: tuple,
    count: int,
    signs: Array,
    seen: Array,
    inverse_frequencies: Array,
    emphasis: float,
    scales: Array,
) -> None:
    """Scale each feature's steps by how well it alone marks the rubric, as each lane sees it."""
    starts, columns, _, features = local
    zero, one = spread(0, LANES), spread(1, LANES)
    for feature in range(count):
        store(scales, feature, zero)
    positives = zero
    for i in range(len(signs)):
        if signs[i] > 0:
            sees = load(seen, i, LANES)
            positives += sees
            for p in between(starts[i] + 1, starts[i + 1]):
                store(scales, columns[p], load(scales, columns[p], LANES) + sees)
    factor = spread(emphasis, LANES) / (positives + one)
    store(scales, 0, one)
    for feature in range(1, count):
        hits = load(scales, feature, LANES)
        agreement = hits * (hits - one) * spread(inverse_frequencies[features[feature]], LANES)
        store(scales, feature, one + factor * agreement)


@subroutine
def _solve(
    local: tuple, signs: Array, given: Array, seen: Array, scales: Array, settings: tuple, work: tuple
) -> None:
    starts, columns, values, _ = local
    cost, tolerance = settings[:2]
    weights, alphas, curvatures, margins, active = work
    n = len(signs)
    zero, one, ridge = spread(0, LANES), spread(1, LANES), spread(0.5 / cost, LANES)
    for i in range(n):
        store(alphas, i, zero)
        curvatures[i, 0] = 0
        active[i] = i
    size, random, full_passes = n, np.uint64(1), 0
    for _ in range(_MOST_PASSES):
        is_full, kept, worst = size == n, 0, np.float32(0)
        full_passes += is_full
        for position in range(size):
            random = random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            other = position + np.int64(
                ((random >> np.uint64(33)) * np.uint64(size - position)) >> np.uint64(31)
            )
            i = active[other]
            active[other] = active[position]
            first, stop = np.uint64(starts[i]), np.uint64(starts[i + 1])
            # Two sums, so that each addition need not wait for the last.
            margin, second, p = zero, spread(given[i], LANES), first
            while p + np.uint64(1) < stop:
                margin += load(weights, columns[p], LANES) * spread(values[p], LANES)
                second += load(weights, columns[p + np.uint64(1)], LANES) * spread(
                    values[p + np.uint64(1)], LANES
                )
                p += np.uint64(2)
            if p < stop:
                margin += load(weights, columns[p], LANES) * spread(values[p], LANES)
            margin += second
            store(margins, i, margin)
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
    """Fit each rubric of `problems` (rubrics by rows, +1 or -1) and score its `asked` rows held out.

    A problem's fourth array has the scores that an earlier fit gives its rows; the new weights add to it.
    """
    starts, columns, values = documents
    problem_starts, problem_rows, problem_signs, problem_scores = problems
    asked_starts, asked_rows = asked
    folds, inverse_frequencies = facts
    _, _, emphasis, prune, unlearnt = settings
    slots, places, local, seen, scales, work = space
    out_starts, out_columns, out_values, biases, held_out = out
    weights, margins, features = work[0], work[3], local[3]
    at = 0
    for rubric in range(len(problem_starts) - 1):
        rows = problem_rows[problem_starts[rubric] : problem_starts[rubric + 1]]
        signs = problem_signs[problem_starts[rubric] : problem_starts[rubric + 1]]
        count = _localise(documents, rows, slots, local)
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
        _emphasise(local, count, signs, seen, inverse_frequencies, emphasis, scales)
        _solve(local, signs, problem_scores[problem_starts[rubric] :], seen, scales, settings, work)
        bias = load(weights, 0, LANES) * spread(BIAS, LANES)
        biases[rubric] = lane(bias, FINAL) if len(rows) else unlearnt
        store(weights, 0, spread(0, LANES))  # from here on, slot 0 is every feature that the rubric never met
        for cell in range(asked_starts[rubric], asked_starts[rubric + 1]):
            row = asked_rows[cell]
            fold = folds[row] if folds[row] >= 0 else FINAL
            if lane(positives, fold) == 0:
                # As for a rubric with no example at all. Any other score would betray the held-out label.
                held_out[cell] = unlearnt
            elif places[row]:
                held_out[cell] = margins[places[row] - 1, fold]
            else:
                total = lane(bias, fold)
                for p in between(starts[row], starts[row + 1]):
                    total += values[p] * weights[slots[columns[p]], np.uint64(fold)]
                held_out[cell] = total
        for feature in between(1, count):
            slots[features[feature]] = 0
            out_columns[at], out_values[at] = features[feature], weights[feature, FINAL]
            at += abs(weights[feature, FINAL]) > prune
        out_starts[rubric + 1] = at
        for i in range(len(rows)):
            places[rows[i]] = 0
