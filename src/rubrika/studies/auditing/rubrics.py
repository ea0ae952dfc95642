"""Rubrics that duplicate each other, are confused with each other, or have too few examples."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

import msgspec
import numpy as np
from scipy.sparse import csr_array, triu

from rubrika.model.training import Trained
from rubrika.scheme.labels import fold
from rubrika.studies.confusions import confusions

ENOUGH_EXAMPLES = 5
_LEAST_TOGETHER = 0.9
_LEAST_CONFUSED, _LEAST_CONFUSED_SHARE = 3, 0.1
_LEAST_ALIKE, _LEAST_FOR_ALIKE = 0.75, 10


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
    scheme, training = trained.model.scheme, trained.held_out.training
    sizes = (training.parent[0] if training.parent else training).sizes
    thin = [
        ThinRubric(rubric.id, rubric.name(trained.model.language), size)
        for rubric, size in zip(scheme, sizes.tolist(), strict=True)
        if size < ENOUGH_EXAMPLES and not rubric.retired and (size or not scheme.children(rubric.id))
    ]
    return sorted(thin, key=lambda rubric: (not rubric.examples, rubric.examples))


def find_pairs(trained: Trained, scored: bool) -> list[RubricPair]:
    """Return duplicates and then confusions, the plainest first. Confusions need `scored` documents."""
    truth = trained.held_out.labels.scipy()
    pairs: dict[tuple[str, str], RubricPair] = {}
    for pair in (
        *_named_alike(trained),
        *_together(trained, truth),
        *(_confused(trained, truth) if scored else ()),
    ):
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


def _confused(trained: Trained, truth: csr_array) -> Iterator[RubricPair]:
    held_out, ids = trained.held_out, trained.model.scheme.ids
    sizes = held_out.labels.column_counts()
    one_way = confusions(truth, held_out.decisions.assigned_rows(len(ids)).scipy())
    swaps = triu(one_way + one_way.T, 1).tocoo()
    smaller = np.minimum(sizes[swaps.row], sizes[swaps.col])
    shares = np.minimum(swaps.data / np.maximum(smaller, 1), 1)
    kept = (swaps.data >= _LEAST_CONFUSED) & (shares >= _LEAST_CONFUSED_SHARE) & (smaller > 0)
    positives = held_out.labels.transposed()

    def mean_scores(rubric: int, other: int) -> np.ndarray:
        """On the documents that have only the first, return the mean scores of the two."""
        decisions = held_out.decisions.take(np.setdiff1d(positives.row(rubric)[0], positives.row(other)[0]))
        sums = [decisions.probabilities[decisions.rubrics == one].sum() for one in (rubric, other)]
        return np.array(sums) / max(len(decisions), 1)

    for cell in np.flatnonzero(kept):
        first, second, count = swaps.row[cell], swaps.col[cell], swaps.data[cell]
        own, crossed = mean_scores(first, second) + mean_scores(second, first)
        reason = (
            f"Held out, {count:,} documents get one in place of the other. "
            f"They have {sizes[first]:,} and {sizes[second]:,} examples."
        )
        if smaller[cell] >= _LEAST_FOR_ALIKE and crossed > _LEAST_ALIKE * own > 0:
            reason = f"Their documents cannot be told apart. {reason}"
            yield RubricPair(
                ids[first], ids[second], "duplicate", round(min(float(crossed / own), 1), 3), reason
            )
        else:
            yield RubricPair(ids[first], ids[second], "confused", round(float(shares[cell]), 3), reason)
