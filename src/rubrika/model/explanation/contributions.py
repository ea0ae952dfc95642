"""The experts' accounts of many (document, rubric) pairs at once.

`Expert.explain` takes one pair. For the experts of the default recipe the same arithmetic is done here
for a whole block, and tests hold the two together. Any other expert is asked pair by pair.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from rubrika.experts.expert import Contribution, Expert
from rubrika.experts.lexical.names import Names
from rubrika.experts.linear.base import LinearExpert
from rubrika.experts.neural.latent import Latent
from rubrika.experts.similarity.centroids import Centroids
from rubrika.experts.similarity.neighbours import Neighbours
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, starts_of
from rubrika.model.explanation import _reasons
from rubrika.policy.results import Similar
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features

T = TypeVar("T")

MOST_SIMILAR, MOST_RULES = 3, 5

_CENTROIDS: WeakKeyDictionary[Expert, Rows] = WeakKeyDictionary()


class Pairs(NamedTuple):
    """Documents of a block with a rubric each, sorted by rubric."""

    rows: Array
    rubrics: Array


@dataclass
class Explanations:
    """What one expert says about the pairs, which it names by their positions."""

    words: Rows | None = None
    """Pairs by feature columns: what each feature adds to the score."""
    features: Features = field(default_factory=Features)
    cues: list[tuple[int, Contribution]] = field(default_factory=list)
    similar: list[list[Similar]] = field(default_factory=list)
    """For each pair, the closest first; or no lists at all."""


def account_for(expert: Expert, documents: Analysed, pairs: Pairs) -> Explanations:
    # Rubrics that came after the expert's training are last, so the others keep their positions.
    learnt = np.searchsorted(pairs.rubrics, expert.rubric_count_)
    account = _IN_BULK.get(type(expert).explain, _one_by_one)
    return account(expert, documents, Pairs(pairs.rows[:learnt], pairs.rubrics[:learnt]))


def phrase_keys(analyser: Analyser, features: Features, columns: Array) -> Array:
    """Key each feature by its term or pair of terms, so that a word is the same in every view."""
    keys, offset = columns.astype(np.uint64), 0
    for view, _ in features.views:
        width = len(analyser.frequencies(view).counts)
        if offset or view == "pairs":
            inside = np.flatnonzero((columns >= offset) & (columns < offset + width))
            items = columns[inside] - np.uint32(offset)
            keys[inside] = analyser.pairs.keys[items] if view == "pairs" else items
        offset += width
    return keys


def strongest(table: Rows, sign: float, most: int) -> tuple[Array, Array]:
    """Return the columns and sums of each row's largest cells of this sign. A row may repeat a column."""
    out = np.zeros((len(table), most), np.uint32), np.zeros((len(table), most), np.float32)
    _reasons.strongest(table.arrays, sign, np.zeros(table.width, np.float32), out)
    return out


def runs(items: list[T], starts: Array) -> list[list[T]]:
    return [items[start:end] for start, end in pairwise(starts.tolist())]


def _one_by_one(expert: Expert, documents: Analysed, pairs: Pairs) -> Explanations:
    account, last = Explanations(), -1
    for pair in np.argsort(pairs.rows, kind="stable").tolist():
        if pairs.rows[pair] != last:
            last = pairs.rows[pair]
            document = documents.take(slice(last, last + 1))
        grounds = expert.explain(document, int(pairs.rubrics[pair]))
        words = [ground for ground in grounds.cues if ground.kind == "words"]
        others = [ground for ground in grounds.cues if ground.kind != "words"]
        others = sorted(others, key=lambda ground: -abs(ground.weight))[:MOST_RULES]
        account.cues += [(pair, ground) for ground in words + others]
        if grounds.similar:
            account.similar = account.similar or [[] for _ in pairs.rows]
            closest = grounds.similar[:MOST_SIMILAR]
            account.similar[pair] = [Similar(id_, round(min(cosine, 1.0), 3)) for id_, cosine in closest]
    return account


def _linear(expert: LinearExpert, documents: Analysed, pairs: Pairs) -> Explanations:
    asked = documents.features(expert.features).take(pairs.rows)
    weights = _weights_at(expert.deviations_, pairs.rubrics, asked)
    if expert.defaults_.any():
        weights += np.repeat(expert.defaults_[pairs.rubrics], asked.lengths)
    return Explanations(asked.with_values(asked.values * weights).where(weights != 0), expert.features)


def _centroids(expert: Centroids, documents: Analysed, pairs: Pairs) -> Explanations:
    if expert not in _CENTROIDS:
        _CENTROIDS[expert] = expert.index_.transposed()
    asked = expert.queries(documents).take(pairs.rows)
    weights = _weights_at(_CENTROIDS[expert], pairs.rubrics, asked)
    return Explanations(
        asked.with_values(asked.values * weights).where(weights != 0), expert.settings.features
    )


def _latent(expert: Latent, documents: Analysed, pairs: Pairs) -> Explanations:
    features = expert.settings.features
    return Explanations(
        expert.contributions(documents.features(features).take(pairs.rows), pairs.rubrics), features
    )


def _weights_at(weights: Rows, rubrics: Array, asked: Rows) -> Array:
    """Return, for each cell of `asked`, the weight that its row's rubric gives to its column."""
    firsts = np.flatnonzero(np.diff(rubrics, prepend=-1))
    starts = asked.starts[np.append(firsts, len(rubrics))]
    return weights.take(rubrics[firsts]).at_cells(starts, asked.columns)


def _neighbours(expert: Neighbours, documents: Analysed, pairs: Pairs) -> Explanations:
    near = expert.nearest(documents).take(pairs.rows)
    labels = expert.labels_.take(near.columns)
    agree = labels.with_values(
        labels.columns == np.repeat(pairs.rubrics, np.diff(labels.starts[near.starts]))
    )
    rows, cosines = strongest(near.where(agree.sums() > 0), 1.0, MOST_SIMILAR)
    found = cosines > 0
    ids = map(expert.ids_.__getitem__, rows[found].tolist())
    similar = list(map(Similar, ids, np.minimum(cosines[found], 1, dtype=float).round(3).tolist()))
    return Explanations(similar=runs(similar, starts_of(found.sum(1))))


def _matched_names(expert: Names, documents: Analysed, pairs: Pairs) -> Explanations:
    order = np.argsort(pairs.rows, kind="stable")
    rubrics = pairs.rubrics[order].astype(np.uint32)
    starts = starts_of(np.bincount(pairs.rows, minlength=len(documents)))
    pair_of_cell = order.tolist()
    matches = expert.matches(documents, starts, rubrics)
    return Explanations(cues=[(pair_of_cell[cell], ground) for cell, ground in matches.items()])


_IN_BULK: dict[Any, Callable[[Any, Analysed, Pairs], Explanations]] = {
    LinearExpert.explain: _linear,
    Centroids.explain: _centroids,
    Latent.explain: _latent,
    Neighbours.explain: _neighbours,
    Names.explain: _matched_names,
}
