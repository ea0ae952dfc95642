"""Rubrics that duplicate each other, are confused with each other, or have too few examples."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import msgspec
import numpy as np
from scipy.sparse import csr_array, triu

from rubrika.model.training.fitting import Trained
from rubrika.quality.confusions import confusions
from rubrika.scheme.labels import fold

ENOUGH_EXAMPLES = 5
_LEAST_TOGETHER = 0.9
_LEAST_CONFUSED, _LEAST_CONFUSED_SHARE = 4, 0.1
_LEAST_ALIKE, _LEAST_FOR_ALIKE = 0.75, 10
_NOTICEABLE, _LEAST_CROSSED_SCORE = 0.02, 0.15


class RubricPair(msgspec.Struct, frozen=True):
    first: str
    second: str
    kind: Literal["duplicate", "confused"]
    score: float
    reason: str


class ThinRubric(msgspec.Struct, frozen=True):
    id: str
    name: str
    examples: int


def find_thin_rubrics(trained: Trained) -> list[ThinRubric]:
    """Return the rubrics with too few examples. An unused rubric with children only groups them."""
    scheme, sizes = trained.model.scheme, trained.model.rubric_sizes
    thin = [
        ThinRubric(rubric.id, rubric.name(trained.model.language), size)
        for rubric, size in zip(scheme, sizes.values(), strict=True)
        if size < ENOUGH_EXAMPLES and not rubric.retired and (size or not scheme.children(rubric.id))
    ]
    return sorted(thin, key=lambda rubric: (not rubric.examples, rubric.examples))


def find_pairs(trained: Trained, scored: bool) -> list[RubricPair]:
    """Return duplicates and then confusions, the plainest first. Confusions need `scored` documents."""
    truth = trained.held_out.labels.scipy()
    found = [*_named_alike(trained), *_together(trained, truth)]
    if scored:
        found += [*_interchangeable(trained, truth), *_confused(trained, truth)]
    pairs: dict[tuple[str, str], RubricPair] = {}
    for pair in found:
        pairs.setdefault((pair.first, pair.second), pair)
    return sorted(pairs.values(), key=lambda pair: (pair.kind != "duplicate", -pair.score))


def _named_alike(trained: Trained) -> Iterator[RubricPair]:
    """One name under different parents, such as "General", is usual and no fault."""
    model, namesakes = trained.model, defaultdict(list)
    for rubric in model.scheme:
        if rubric.names and not rubric.retired:
            namesakes[fold(rubric.name(model.language)), frozenset(rubric.parents)].append(rubric.id)
    for ids in namesakes.values():
        for first, second in pairwise(ids):
            yield RubricPair(first, second, "duplicate", 1.0, "They have the same name.")


def _together(trained: Trained, truth: csr_array) -> Iterator[RubricPair]:
    scheme, sizes = trained.model.scheme, trained.held_out.labels.column_counts()
    common = np.flatnonzero(sizes >= ENOUGH_EXAMPLES)
    shared = triu(truth[:, common].T @ truth[:, common], 1).tocoo()
    firsts, seconds = common[shared.row], common[shared.col]
    either = sizes[firsts] + sizes[seconds] - shared.data
    for cell in np.flatnonzero(shared.data >= _LEAST_TOGETHER * either):
        first, second = scheme.ids[firsts[cell]], scheme.ids[seconds[cell]]
        if first not in scheme.ancestors(second) and second not in scheme.ancestors(first):
            reason = (
                f"Of the {either[cell]:,.0f} documents that have either, {shared.data[cell]:,.0f} have both."
            )
            yield RubricPair(
                first, second, "duplicate", round(shared.data[cell] / either[cell], 3).item(), reason
            )


def _interchangeable(trained: Trained, truth: csr_array) -> Iterator[RubricPair]:
    """Find pairs in which each scores about as high on the other's documents as on its own."""
    ids, sizes = trained.model.scheme.ids, trained.held_out.labels.column_counts()
    scores = trained.held_out.decisions.probability_rows(len(ids))
    scores = scores.where(scores.values > _NOTICEABLE).scipy()
    on_own = scores.multiply(truth)
    own, crossed = on_own.sum(0), truth.T @ (scores - on_own)
    # Products, unlike sums, stay equal when one of the two has most of the documents.
    both_ways = triu(crossed.multiply(crossed.T), 1).tocoo()
    firsts, seconds = both_ways.row, both_ways.col
    own_ways, cross_ways = np.sqrt(own[firsts] * own[seconds]), np.sqrt(both_ways.data)
    telling = cross_ways >= _LEAST_CROSSED_SCORE * np.sqrt(sizes[firsts] * sizes[seconds])
    large = np.minimum(sizes[firsts], sizes[seconds]) >= _LEAST_FOR_ALIKE
    for cell in np.flatnonzero(large & telling & (cross_ways >= _LEAST_ALIKE * own_ways)):
        first, second = firsts[cell], seconds[cell]
        reason = f"Their {sizes[first]:,} and {sizes[second]:,} documents can hardly be told apart."
        score = float(cross_ways[cell] / max(own_ways[cell], cross_ways[cell]))
        yield RubricPair(ids[first], ids[second], "duplicate", round(score, 3), reason)


def _confused(trained: Trained, truth: csr_array) -> Iterator[RubricPair]:
    ids, sizes = trained.model.scheme.ids, trained.held_out.labels.column_counts()
    one_way = confusions(truth, trained.held_out.decisions.assigned_rows(len(ids)).scipy())
    swaps = triu(one_way + one_way.T, 1).tocoo()
    smaller = np.minimum(sizes[swaps.row], sizes[swaps.col])
    shares = np.minimum(swaps.data / np.maximum(smaller, 1), 1)
    for cell in np.flatnonzero((swaps.data >= _LEAST_CONFUSED) & (shares >= _LEAST_CONFUSED_SHARE)):
        first, second = swaps.row[cell], swaps.col[cell]
        reason = (
            f"Held out, {swaps.data[cell]:,} documents get one in place of the other. "
            f"They have {sizes[first]:,} and {sizes[second]:,} examples."
        )
        yield RubricPair(ids[first], ids[second], "confused", round(float(shares[cell]), 3), reason)
