"""Kernels of `genetic.py`. A rule and a document are both 64 bits, one for each candidate term."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine

_ONE = np.uint64(1)


@subroutine
def _random(state: Array) -> np.uint64:
    """SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (state[0] ^ (state[0] >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@subroutine
def _below(state: Array, bound: int) -> int:
    return np.int64(((_random(state) >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32))  # type: ignore[return-value]


@subroutine
def _fitness(rule: np.uint64, required: np.uint64, documents: tuple, examples: int, penalty: float) -> float:
    patterns, positives, totals = documents
    wanted, banned = rule & required, rule & ~required
    right = made = size = 0
    for p in between(0, len(patterns)):
        covered = ((patterns[p] & wanted) != 0) & ((patterns[p] & banned) == 0)
        right += positives[p] if covered else 0
        made += totals[p] if covered else 0
    while rule:
        rule &= rule - _ONE
        size += 1
    return 2 * right / (made + examples) - penalty * size


@kernel
def evolve(
    documents: tuple, examples: int, required: int, length: int, plan: tuple, state: Array
) -> np.uint64:
    """Return the fittest rule. Its first `required` bits are terms that let a document in; the rest bar it.

    `documents` gives the distinct bit patterns, with how many examples and how many documents have each.
    """
    population, generations, tournament, elite, penalty = plan
    mask = (_ONE << np.uint64(required)) - _ONE
    rules, children = np.zeros(population, np.uint64), np.zeros(population, np.uint64)
    fitness, ranked = np.empty(population), np.empty(population, np.int64)
    for i in range(population):
        rules[i] = _ONE << np.uint64(i % required)
        for _ in range(2 if i >= required else 0):
            rules[i] |= _ONE << np.uint64(_below(state, length))
    for generation in range(generations + 1):
        for i in range(population):
            fitness[i] = _fitness(rules[i], mask, documents, examples, penalty)
            at = i
            while at and fitness[ranked[at - 1]] < fitness[i]:
                ranked[at] = ranked[at - 1]
                at -= 1
            ranked[at] = i
        if generation == generations:
            break
        for i in range(population):
            children[i] = rules[ranked[i]]
            if i < elite:
                continue
            mother = father = population
            for _ in range(tournament):
                mother, father = (
                    min(mother, _below(state, population)),
                    min(father, _below(state, population)),
                )
            crossing = _random(state)
            children[i] = (rules[ranked[mother]] & crossing) | (rules[ranked[father]] & ~crossing)
            for bit in range(length):
                if not _below(state, length):
                    children[i] ^= _ONE << np.uint64(bit)
        rules, children = children, rules
    return rules[ranked[0]]
