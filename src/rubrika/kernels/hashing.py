"""Numbering 64-bit keys, and finding their numbers again."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class KeyIndex:
    """The positions of distinct uint64 keys in an array."""

    def __init__(self, keys: Array) -> None:
        self.keys = keys
        self._slots = empty_slots(len(keys))
        _number(keys, self._slots, np.empty_like(keys))

    def find(self, keys: Array) -> Array:
        """Return each key's position as int32, or -1."""
        positions = np.empty(len(keys), np.int32)
        _find(keys, self._slots, self.keys, positions)
        return positions


def number_keys(keys: Array) -> tuple[Array, Array]:
    """Number the distinct keys as they appear. Return each key's number, and where each first stands."""
    numbers = _number(keys, empty_slots(len(keys)), np.empty_like(keys))
    firsts = np.empty(numbers.max(initial=-1) + 1, np.int64)
    _first_places(numbers, firsts)
    return numbers, firsts


def hash_ids(ids: Array) -> Array:
    """Hash ids to 64 bits (SplitMix64), and -1 to 0. The sum of a set's hashes is its key in any order."""
    mixed = (ids + 1).astype(np.uint64) * _GOLDEN
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


def empty_slots(keys: int) -> Array:
    """A table for open addressing, at most half full. A slot holds a position plus one."""
    return np.zeros(1 << (2 * keys + 1).bit_length(), np.uint32)


@subroutine
def home_slot(key: int, mask: np.uint64) -> np.uint64:
    return ((np.uint64(key) * _GOLDEN) >> np.uint64(32)) & mask


@subroutine
def next_random(state: np.uint64) -> np.uint64:
    """One step of a linear congruential generator. Use the high bits."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@kernel
def _number(keys: Array, slots: Array, distinct: Array) -> Array:
    numbers = np.empty(len(keys), np.int32)
    mask, count = np.uint64(len(slots) - 1), 0
    for i in between(0, len(keys)):
        slot = home_slot(keys[i], mask)
        while slots[slot] and distinct[slots[slot] - np.uint64(1)] != keys[i]:
            slot = (slot + np.uint64(1)) & mask
        if not slots[slot]:
            distinct[count] = keys[i]
            count += 1
            slots[slot] = count
        numbers[i] = slots[slot] - 1
    return numbers


@kernel
def _find(keys: Array, slots: Array, distinct: Array, positions: Array) -> None:
    mask = np.uint64(len(slots) - 1)
    for i in between(0, len(keys)):
        slot = home_slot(keys[i], mask)
        while slots[slot] and distinct[slots[slot] - np.uint64(1)] != keys[i]:
            slot = (slot + np.uint64(1)) & mask
        positions[i] = np.int64(slots[slot]) - 1


@kernel
def _first_places(numbers: Array, firsts: Array) -> None:
    for i in range(len(numbers) - 1, -1, -1):
        firsts[numbers[i]] = i
