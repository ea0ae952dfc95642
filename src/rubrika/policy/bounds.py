"""Confidence bounds on a share of trials that come in groups, such as the assignments to near-copies."""

import numpy as np

from rubrika.kernels.arrays import Array

_ONE_SIDED, _TWO_SIDED = 1.6449, 1.96
LEAST_CORRECTION = 0.25
"""By the binomial distribution, the one-sided bound on a high share still errs once in twenty at most."""
_STRETCHES = 8
_MOST_CHANGE = 0.2
"""The most that the failure rate is taken to vary, as a share of itself. More comes of sorting by kind."""
_CHANCE_MISFIT = 12.02
"""The 90th percentile of chi-squared with 7 degrees of freedom."""


def lower_bound(shares: Array, sizes: Array, z: float = _ONE_SIDED, correction: float = 0.5) -> Array:
    """Wilson's bound on a proportion, with the continuity correction. By default it is one-sided, at 95%."""
    shares = np.clip(shares - correction / sizes, 0, 1)
    spread = z * np.sqrt(shares * (1 - shares) / sizes + (z / sizes) ** 2 / 4)
    return np.maximum((shares + z**2 / (2 * sizes) - spread) / (1 + z**2 / sizes), 0)


def ratio_interval(hits: Array, trials: Array) -> tuple[float, float]:
    """Return a 95% interval for the share of hits, given both counts for each independent group."""
    hits, trials = hits[trials > 0], trials[trials > 0]
    share = hits.sum() / trials.sum()
    size = effective_sizes(hits, trials, np.arange(len(hits)))[-1:]
    low, shortfall = lower_bound(np.array([share, 1 - share]), size, _TWO_SIDED).tolist()
    return low, 1 - shortfall


def effective_sizes(hits: Array, trials: Array, groups: Array) -> Array:
    """Return how many independent trials the first 1, 2, 3... documents are worth.

    The trials of one document, and of its near-copies, tend to fail together. The variance of a ratio
    over clusters measures that, and one more group that fails whole stands in where few have failed.
    """
    by_group = np.argsort(groups, kind="stable")
    is_first = np.diff(groups[by_group], prepend=-1) != 0
    firsts = np.maximum.accumulate(np.arange(len(groups)) * is_first)

    def earlier_in_group(counts: Array) -> Array:
        before, result = counts[by_group].cumsum() - counts[by_group], np.empty_like(counts)
        result[by_group] = before - before[firsts]
        return result

    def sum_of_products(a: Array, a_before: Array, b: Array, b_before: Array) -> Array:
        return (a * b + a * b_before + a_before * b).cumsum()

    hit, tried = (hits, earlier_in_group(hits)), (trials, earlier_in_group(trials))
    total = np.maximum(trials.cumsum(), 1)
    share, squares = hits.cumsum() / total, sum_of_products(*tried, *tried)
    scatter = sum_of_products(*hit, *hit) - 2 * share * sum_of_products(*hit, *tried) + share**2 * squares
    usual = total / (earlier_in_group(np.ones_like(trials)) == 0).cumsum()
    effect = (scatter + usual**2) / (total * share * (1 - share) + usual)
    return total / np.maximum(effect, 1)


def allowing_for_change(sizes: Array, hits: Array, trials: Array, places: Array, ends: Array) -> Array:
    """Shrink `effective_sizes` where the share differs between stretches of the corpus by more than chance.

    A corpus comes in order of date or source, and a backlog is one more stretch of it. `places` says where
    each document stands in the corpus, from 0 to below 1. The result is for the documents up to each of
    the `ends`.
    """
    cells = (places * _STRETCHES).astype(int) * (len(ends) + 1) + np.searchsorted(ends, np.arange(len(hits)))
    stretch_hits, stretch_trials = (
        np.bincount(cells, counts, _STRETCHES * (len(ends) + 1)).reshape(_STRETCHES, -1)[:, :-1].cumsum(1)
        for counts in (hits, trials)
    )
    sizes, total = sizes[ends], stretch_trials.sum(0)
    share = stretch_hits.sum(0) / total
    misfit = ((stretch_hits - share * stretch_trials) ** 2 / np.maximum(stretch_trials, 1)).sum(0) / total
    # The variance between stretches, in units of one trial's variance.
    between = misfit / np.maximum(share * (1 - share), 1e-9) - _CHANCE_MISFIT / sizes
    return 1 / (1 / sizes + np.clip(between, 0, _MOST_CHANGE**2 * (1 - share)))
