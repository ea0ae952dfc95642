"""What experts say about why they scored as they did."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features

MOST_SIMILAR = 3


class Contribution(NamedTuple):
    """Terms that moved a score, and by how much."""

    terms: tuple[int, ...]
    weight: float
    kind: Literal["words", "name", "rule"] = "words"
    adjacent: bool = True
    """Whether the terms count only side by side, in this order."""
    text: str = ""
    """What to call it, if not by its terms: a rubric's name, or a rule as written."""


@dataclass
class Explanation:
    """Why one pair got its score, from the expert's real arithmetic."""

    cues: list[Contribution] = field(default_factory=list)
    similar: list[tuple[str, float]] = field(default_factory=list)
    """Ids of training documents filed under the rubric, with their similarity."""


class Pairs(NamedTuple):
    """Documents of a block with a rubric each, sorted by rubric."""

    rows: Array
    rubrics: Array

    def weights_at(self, weights: Rows, features: Rows) -> Array:
        """Given rubrics by features, and each pair's features, return the weight of each of those cells."""
        firsts = np.flatnonzero(np.diff(self.rubrics, prepend=-1))
        starts = features.starts[np.append(firsts, len(self.rubrics))]
        return weights.take(self.rubrics[firsts]).at_cells(starts, features.columns)


class Citations(NamedTuple):
    """Training documents that are like a pair's document and were filed under its rubric, in any order."""

    pairs: Array
    ids: list[str]
    similarities: Array


@dataclass
class Explanations:
    """The explanations of many pairs, which it names by their positions."""

    words: Rows | None = None
    """Pairs by feature columns: what each feature adds to the score."""
    features: Features = field(default_factory=Features)
    cues: list[tuple[int, Contribution]] = field(default_factory=list)
    similar: Citations | None = None

    @classmethod
    def of_weights(cls, asked: Rows, weights: Array, features: Features) -> "Explanations":
        """Explain scores that are sums of a value times a weight."""
        return cls(asked.with_values(asked.values * weights).where(weights != 0), features)

    @classmethod
    def joined(cls, explanations: dict[int, Explanation]) -> "Explanations":
        cues = [(pair, cue) for pair, one in explanations.items() for cue in one.cues]
        cited = [(pair, *similar) for pair, one in explanations.items() for similar in one.similar]
        if not cited:
            return cls(cues=cues)
        pairs, ids, similarities = zip(*cited, strict=True)
        return cls(cues=cues, similar=Citations(np.array(pairs), list(ids), np.array(similarities)))


def by_terms(analyser: Analyser, features: Features, columns: Array, weights: Array) -> Explanation:
    """Turn what each feature adds into cues. A word's weights in the text and the title are summed."""
    totals: dict[tuple[int, ...], float] = {}
    moved = weights != 0
    for terms, weight in zip(
        analyser.terms_of(features, columns[moved]), weights[moved].tolist(), strict=True
    ):
        totals[terms] = totals.get(terms, 0.0) + weight
    return Explanation([Contribution(terms, weight) for terms, weight in totals.items()])
