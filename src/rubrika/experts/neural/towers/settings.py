"""The settings of the towers."""

from typing import Annotated

import msgspec

from rubrika.settings import Count, Natural, NonNegative, Positive, Settings, Share


class TowerSettings(Settings, frozen=True):
    width: Annotated[int, msgspec.Meta(ge=64, le=4096, multiple_of=64)] = 256
    """The most numbers in a vector. A large corpus with a small scheme gets fewer."""
    vocabulary: Count = 100_000
    """The most words and pieces of words that get a vector."""
    terms: Count = 100
    """How many of a document's heaviest terms are read."""
    lead: NonNegative = 0.7
    """The weight of the title or opening, beside 1 for the whole text."""
    passes: Count = 4
    """Over the documents; a small corpus gets more."""
    rate: Positive = 0.35
    sharpness: Annotated[float, msgspec.Meta(gt=0, le=50)] = 13.0
    """The log-odds that a cosine of 1 is worth in training."""
    parts: Annotated[int, msgspec.Meta(ge=2, le=100)] = 3
    """The folds are held out in this many parts, or a large corpus's in two. Each needs its own table."""
    proposed: Count = 96
    probes: Count = 40
    """How many cells of like rubrics are searched for a document, in a large scheme."""
    threshold: Share = 0.8
    """The share of the document's best score that a rubric must exceed."""
    least_labels: Natural = 0
    """A corpus with fewer labels goes without this expert."""
