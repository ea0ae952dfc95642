"""Dividing training documents so that each can be scored by what never saw it."""

import numpy as np

from rubrika.kernels.arrays import Array

NEVER_HELD_OUT = -1
_MOST_UNDATED = 0.1


def assign_folds(groups: Array, folds: int, seed: int = 0) -> Array:
    """Deal whole groups to folds of about equal size, the large ones first and the rest at random."""
    _, group_of_row, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    order = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    lap, seat = np.divmod(np.arange(len(sizes)), folds)
    fold_of_group = np.empty(len(sizes), np.int32)
    fold_of_group[order] = np.where(lap % 2, folds - 1 - seat, seat)
    return fold_of_group[group_of_row]


def assign_hold_out(groups: Array, share: float, seed: int = 0) -> Array:
    """Put a random share of the groups in fold 0, and hold none of the others out."""
    names, group_of_row = np.unique(groups, return_inverse=True)
    held = np.random.default_rng(seed).permutation(len(names)) < max(1, round(share * len(names)))
    return np.where(held[group_of_row], 0, NEVER_HELD_OUT).astype(np.int32)


def assign_periods(groups: Array, dates: list[str], folds: int) -> Array | None:
    """Make each fold a period, since tomorrow's documents differ from today's more than today's do.

    A group goes with its first document. Return None if the ISO dates are too few or too alike.
    """
    days, day_of_row, counts = np.unique(
        np.array(dates, str)[groups], return_inverse=True, return_counts=True
    )
    undated = counts[days == ""].sum()
    if (
        undated > _MOST_UNDATED * len(dates)
        or counts.max(initial=0) * folds > 2 * len(dates)
        or not len(dates)
    ):
        return None
    middles = np.cumsum(counts) - counts / 2
    return (middles * folds // len(dates)).astype(np.int32)[day_of_row]


def sample_held_out(folds: Array, groups: Array, most: int) -> Array:
    """Return the rows that are held out, or about `most` of them in random whole groups."""
    rows = np.flatnonzero(folds != NEVER_HELD_OUT)
    if len(rows) <= most:
        return rows
    chances = np.random.default_rng(0).random(len(folds))[groups[rows]]
    return rows[chances <= np.partition(chances, most - 1)[most - 1]]
