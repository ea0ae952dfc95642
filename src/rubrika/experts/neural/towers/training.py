"""Learning the table, so that a document's vector lies nearer to its own rubrics' than to the others'."""

from typing import NamedTuple

import numpy as np

from rubrika.experts.neural.towers import _training
from rubrika.experts.neural.towers._space import CHUNK
from rubrika.experts.neural.towers.settings import TowerSettings
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import number_keys
from rubrika.kernels.products import LANES
from rubrika.kernels.rows import Rows
from rubrika.kernels.vectors import aligned

_LAST_RATE = 0.05
_FIRST_LENGTH = 0.4
"""Of the random vectors that the pieces start with. They make a text near to a name with the same pieces."""
_BATCH = (32, 256)
_DRAWS = 3
"""How many rubrics a batch draws, as a multiple of the square root of their number."""
_SMALL_CORPUS, _MOST_PASSES = 24_000, 10
"""A smaller corpus gets wider vectors and more passes, which it needs and can afford."""


class Lesson(NamedTuple):
    settings: TowerSettings
    bags: Rows
    """Documents by pieces."""
    labels: Rows
    names: Rows
    """Rubrics by pieces."""

    @property
    def width(self) -> int:
        """Up to 1,024 rubrics need 64 numbers, and each four times as many need 64 more."""
        needed = int(np.ceil(np.log(len(self.names) / 256) / np.log(4)))
        return min(CHUNK * max(needed, self._spare, 1), self.settings.width)

    @property
    def passes(self) -> int:
        return max(self.settings.passes, min(self._spare, _MOST_PASSES))

    @property
    def _spare(self) -> int:
        return _SMALL_CORPUS // max(len(self.bags), 1)


def learn_table(lesson: Lesson, rows: Array) -> tuple[Array, Array]:
    """Learn from these documents, which all have labels. Return the pieces' vectors and the rubrics' own.

    Each batch's documents choose among the rubrics of them all and some more that are drawn at random.
    So a common rubric is a rival oftener than a rare one. That favours the rare, which other experts miss.
    """
    settings, bags, labels, names = lesson
    count, pieces, random = len(names), names.width, np.random.default_rng(0)
    table = _zeros(pieces + count, lesson.width)
    if not len(rows):
        return table[:pieces], table[pieces:]
    random.random(dtype=np.float32, out=table[:pieces])
    table[:pieces] -= np.float32(0.5)
    table[:pieces] *= np.float32(_FIRST_LENGTH * (12 / lesson.width) ** 0.5)

    # A rubric without examples gets no vector of its own, which could only learn to flee every document.
    sizes = labels.take(rows).column_counts()
    names = Rows.join([names, Rows.from_cells(np.arange(count)[:, None], (sizes > 0)[:, None], count)])
    size, draws = int(np.clip(len(rows) // 16, *_BATCH)), min(count, round(_DRAWS * count**0.5))
    room = min(count, draws + int(np.sort(labels.lengths[rows])[-size:].sum()))
    work = _workspace(bags, size, names, room, lesson.width)
    model = table, np.zeros(len(table), np.float32)
    batches = [
        batch
        for _ in range(lesson.passes)
        for batch in np.array_split(random.permutation(rows), -(-len(rows) // size))
    ]
    rates = np.linspace(settings.rate, _LAST_RATE * settings.rate, len(batches))
    for batch, rate in zip(batches, rates.tolist(), strict=True):
        right = labels.take(batch)
        rubrics = np.append(right.columns, random.choice(count, draws, replace=False, shuffle=False))
        places, firsts = number_keys(rubrics.astype(np.uint64))
        documents = bags.arrays, batch, (right.starts, places, right.values)
        candidates = names.arrays, rubrics[firsts]
        how = int(random.integers(2**62)), rate, float(settings.sharpness)
        _training.step(documents, candidates, how, model, work)
    return table[:pieces], table[pieces:]


def _workspace(bags: Rows, documents: int, names: Rows, candidates: int, width: int) -> tuple:
    panels = -(-candidates // LANES)
    return (
        _tower(bags, documents, width),
        _tower(names, candidates, width),
        _zeros(panels * width, LANES),
        _zeros(_training.AT_ONCE, panels * LANES),
        np.arange(documents, dtype=np.uint32),
        np.arange(_training.AT_ONCE) * panels,
    )


def _tower(bags: Rows, count: int, width: int) -> tuple:
    cells = count * int(bags.lengths.max()) + 1
    kept = np.zeros(count + 1, np.int64), np.empty(cells, np.uint32), np.empty(cells, np.float32)
    return *kept, _zeros(count, width), np.empty(count, np.float32), _zeros(count, width)


def _zeros(rows: int, width: int) -> Array:
    zeros = aligned(rows, width)
    zeros[:] = 0
    return zeros
