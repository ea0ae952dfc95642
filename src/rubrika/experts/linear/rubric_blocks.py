"""Training sixteen rubrics at once: each has a lane of a vector, so all share one pass over the documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rubrika.experts.linear import _rubric_blocks
from rubrika.experts.linear._rubric_blocks import LANES
from rubrika.experts.negatives.selection import Negatives
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, starts_of

_CACHE_LINE = 64
_CUT_STEPS = 500
_LEAST_PRECISION = 0.4
"""Accepting a band of scores raises micro-F1 while the band's precision is above about half that F1."""


@dataclass(frozen=True, eq=False)
class RubricBlock:
    rubrics: Array
    positives: Rows
    """These rubrics by documents."""
    chosen: Array | None = None
    """Packed bits, documents by lanes, that mark the negatives. None stands for all other documents."""

    def with_negatives(self, chosen: Array) -> "RubricBlock":
        """Take a mask of documents by lanes."""
        return replace(self, chosen=np.packbits(chosen, axis=1))

    def signs(self) -> Array:
        """Return documents by lanes: 1 for a positive, -1 for a negative, 0 for one that is passed over."""
        signs = lanes(self.positives.width)
        if self.chosen is None:
            signs[:] = -1.0 * (np.arange(LANES) < len(self.rubrics))
        else:
            signs -= np.unpackbits(self.chosen, axis=1)
        signs[self.positives.columns, self.positives.row_of_each_cell()] = 1
        return signs

    def negatives(self) -> Rows | None:
        """Return these rubrics by their chosen negatives, or None if all other documents are."""
        return (
            None
            if self.chosen is None
            else sparse_rows(np.unpackbits(self.chosen, axis=1), len(self.rubrics))
        )

    def best_cuts(self, scores: Array) -> Array:
        """Given documents by lanes of honest scores from 0 to 1, return the cut that suits each rubric."""
        steps = (scores.clip(0, 1) * (_CUT_STEPS - 1)).astype(np.int32) + _CUT_STEPS * np.arange(LANES)
        right = steps[self.positives.columns, self.positives.row_of_each_cell()]
        made, right = (np.bincount(cells.ravel(), minlength=LANES * _CUT_STEPS) for cells in (steps, right))
        gains = (right - _LEAST_PRECISION * made).reshape(LANES, -1)[: len(self.rubrics)]
        # What a cut above each step gains. Step 0 is never accepted: it holds the documents with no evidence.
        above = gains.sum(1, keepdims=True) - gains.cumsum(1)
        best = above >= above.max(1, keepdims=True) - 1e-6
        first = best.argmax(1)
        run = (np.cumsum(~best, 1) == first[:, None]).sum(1, where=best)
        return (first + 1 + (run - 1) / 2) / (_CUT_STEPS - 1)


def rubric_blocks(training: TrainingSet, rubrics: Array | None = None) -> list[RubricBlock]:
    """Group the rubrics (by default, all that have examples) by size, with the recipe's negatives."""
    rubrics = np.flatnonzero(training.sizes) if rubrics is None else rubrics
    rubrics = rubrics[np.argsort(-training.sizes[rubrics], kind="stable")]
    groups = (rubrics[first : first + LANES] for first in range(0, len(rubrics), LANES))
    blocks = [RubricBlock(group, training.positives.take(group)) for group in groups]
    if not training.negatives:
        return blocks
    return list(training.executor.map(_with_negatives, blocks, Negatives(training)))


def _with_negatives(negatives: Negatives, block: RubricBlock) -> RubricBlock:
    chosen = np.zeros((block.positives.width, LANES), bool)
    for lane, rubric in enumerate(block.rubrics.tolist()):
        chosen[negatives.of(rubric), lane] = True
    return block.with_negatives(chosen)


def fit_blocks(
    training: TrainingSet,
    fit: Callable[..., tuple],
    shared: tuple,
    blanks: tuple[Rows | float, ...],
    stage: str,
) -> list[Any]:
    """Call `fit(*shared, block)` on each block, and join each part of the results over all rubrics.

    `blanks` has, for each part, what rubrics without examples get: a row for every rubric, or one number.
    """
    blocks = rubric_blocks(training)
    fitted = list(training.executor.map(fit, blocks, *shared, stage=stage))
    joined: list[Any] = []
    for place, blank in enumerate(blanks):
        parts = [result[place] for result in fitted]
        if isinstance(blank, Rows):
            joined.append(gather_rows(blocks, parts, blank))
        else:
            joined.append(gather_values(blocks, parts, np.full(training.rubric_count, blank, np.float32)))
    return joined


def gather_rows(blocks: Sequence[RubricBlock], parts: Sequence[Rows], others: Rows) -> Rows:
    """Return `others`, which has a row for every rubric, with the blocks' rows put in."""
    firsts = len(others) + starts_of([len(part) for part in parts])[:-1]
    places = gather_values(blocks, [first + np.arange(LANES) for first in firsts], np.arange(len(others)))
    return Rows.stack([others, *parts]).take(places)


def gather_values(blocks: Sequence[RubricBlock], parts: Sequence[Array], others: Array) -> Array:
    """Return `others`, which has a value for every rubric, with those of the blocks' lanes put in."""
    values = others.copy()
    for block, part in zip(blocks, parts, strict=True):
        values[block.rubrics] = part[: len(block.rubrics)]
    return values


def no_rows(count: int, width: int) -> Rows:
    return Rows.of(np.zeros(count + 1), [], None, width)


def lanes(*shape: int) -> Array:
    """Return zeros with a last axis of lanes, each row within one cache line."""
    size = int(np.prod(shape)) * LANES
    room = np.zeros(size + LANES, np.float32)
    skip = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[skip : skip + size].reshape(*shape, LANES)


def sparse_rows(table: Array, count: int, kept: Array | None = None) -> Rows:
    """Turn a table's first `count` lanes into rows with sorted columns. By default zeros are left out."""
    kept = np.ascontiguousarray((table != 0 if kept is None else kept).T[:count])
    lane, columns = np.divmod(np.flatnonzero(kept), max(len(table), 1))
    return Rows.of(starts_of(np.bincount(lane, minlength=count)), columns, table[columns, lane], len(table))


def lane_scores(documents: Rows, weights: Rows) -> Array:
    """Return documents by lanes: the dot products with up to sixteen rows of weights."""
    table, scores = lanes(weights.width), lanes(len(documents))
    table[weights.columns, weights.row_of_each_cell()] = weights.values
    _rubric_blocks.score(documents.arrays, table, scores)
    return scores


def sums_of(members: Rows, documents: Rows) -> Rows:
    """Add up the documents that each row of `members` marks."""
    sums = members.top_product(documents, documents.width)
    return replace(sums, columns=sums.columns.copy(), values=sums.values.copy())


def feature_totals(documents: Rows) -> Array:
    return np.bincount(documents.columns, documents.values, documents.width)


def presentation_order(count: int, shuffle: bool = True) -> Array:
    """A corpus is often sorted by rubric, which would leave an online learner knowing only the last ones."""
    return np.random.default_rng(0).permutation(count) if shuffle else np.arange(count)
