"""Views of term sequences, and their weights."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex, empty_slots
from rubrika.kernels.rows import Rows
from rubrika.settings import Count, Natural, NonNegative, Settings
from rubrika.text import _features

View = Literal["stems", "pairs", "lead"]
Strength = Literal["binary", "count", "sqrt", "log"]

_STRENGTHS: dict[str, Callable[[Array], Array]] = {
    "binary": np.ones_like,
    "count": np.copy,
    "sqrt": np.sqrt,
    "log": lambda count: 1 + np.log(count),
}


class Features(Settings, frozen=True):
    """Which views an expert sees and how they are weighted. The defaults are unit-length tf-idf of stems."""

    strength: Strength = "log"
    """What a count of t is worth: 1, t, sqrt(t) or 1 + ln(t)."""
    idf: NonNegative = 1.0
    """The power of 1 + ln((N + 1) / (df + 1)) that multiplies it; 0 for none."""
    norm: Literal["none", "l1", "l2"] = "l2"
    stems: NonNegative = 1.0
    pairs: NonNegative = 0.0
    """The weight of pairs of adjacent stems."""
    lead: NonNegative = 0.0
    """The weight of the title or opening, which has at most `lead_words` words."""
    lead_words: Count = 120
    limit: Natural = 0
    """How many of a document's heaviest features are kept; 0 for all."""

    @property
    def views(self) -> list[tuple[View, float]]:
        """The views in use with their weights, in the order of their columns."""
        weights: dict[View, float] = {"stems": self.stems, "pairs": self.pairs, "lead": self.lead}
        return [(view, weight) for view, weight in weights.items() if weight]

    def __post_init__(self) -> None:
        if not self.views:
            raise ValueError("one of stems, pairs and lead must be above 0")


PRESENCE = Features(strength="binary", idf=0.0, norm="none")
"""1 for each term that a document has."""
ALL_VIEWS = Features(pairs=0.6, lead=0.8, limit=400)
"""What the SVM and the neighbours share."""


@dataclass(frozen=True)
class Frequencies:
    """In how many training documents each column of a view occurs."""

    counts: Array
    documents: int
    _powers: dict[float, Array] = field(default_factory=dict)

    def rarities(self, power: float = 1.0) -> Array:
        """Return each column's idf to the power, and at the end that of a column never seen."""
        if power not in self._powers:
            counts = np.append(self.counts, 0).astype(np.float32)
            self._powers[power] = (1 + np.log((self.documents + 1) / (counts + 1))) ** np.float32(power)
        return self._powers[power]


@dataclass(frozen=True)
class Bigrams:
    """The pairs of adjacent terms that occur in at least two training documents, or the commonest."""

    keys: Array
    frequencies: Frequencies

    @cached_property
    def index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def terms(self, pairs: Array) -> tuple[Array, Array]:
        firsts, seconds = np.divmod(self.keys[pairs], 1 << 32)
        return firsts - 1, seconds


def pair_keys(starts: Array, terms: Array) -> Array:
    keys = np.zeros(len(terms), np.uint64)
    _features.pair_keys(starts, terms, keys)
    return keys


def count_items(begins: Array, stops: Array, items: Array) -> Rows:
    """Count the int32 items of each run, in order of appearance. The width is left at 0."""
    lengths = stops - begins
    cells = int(lengths.sum())
    out = np.zeros(len(begins) + 1, np.int64), np.empty(cells, np.uint32), np.empty(cells, np.float32)
    _features.count(begins, stops, items, empty_slots(2 * int(lengths.max(initial=1))), out)
    return Rows(out[0], out[1][: out[0][-1]], out[2][: out[0][-1]], 0)


def weigh(counts: Rows, frequencies: Frequencies, features: Features, weight: float) -> Rows:
    """Weigh one view. Unknown terms count in the norm, as terms met once did in training."""
    strengths, share = _scales(features, weight, int(counts.values.max(initial=1)).bit_length())
    out = np.zeros(len(counts.starts), np.int64), np.empty_like(counts.columns), np.empty_like(counts.values)
    rarities = frequencies.rarities(features.idf)
    _features.weigh(counts.arrays, strengths, rarities, features.norm == "l2", share, out)
    return Rows(out[0], out[1][: out[0][-1]], out[2][: out[0][-1]], len(frequencies.counts))


@lru_cache(64)
def _scales(features: Features, weight: float, bits: int) -> tuple[Array, float]:
    """Return what each count below 2 ** bits is worth in a view, and the view's share of a row's size."""
    strengths = _STRENGTHS[features.strength](np.arange(2**bits, dtype=np.float32).clip(1))
    weights = [weight for _, weight in features.views]
    share = {"l2": weight / np.linalg.norm(weights), "l1": weight / sum(weights), "none": 0.0}[features.norm]
    return strengths * weight, float(share)
