"""What can be asked of a clustering."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from rubrika.errors import RecipeError
from rubrika.mining.bisecting import SplitBy
from rubrika.settings import Count, Natural, Positive, Settings, Share, parse_settings

MOST_CLUSTERS = 2000
_METHOD_OF = {"split_by": "bisecting", "max_distance": "bisecting", "refine": "bisecting", "evenness": "scad"}


class ClusterOptions(Settings, frozen=True):
    clusters: Annotated[int, msgspec.Meta(ge=1, le=MOST_CLUSTERS)] | None = None
    """By default, the square root of half the number of documents, from 2 to 20."""
    method: Literal["kmeans", "bisecting", "scad", "itemsets"] = "kmeans"
    keywords: Count = 8
    typical: Count = 3
    """How many keywords and typical documents describe a cluster."""
    restarts: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 8
    seed: Natural = 0
    split_by: SplitBy = "both"
    max_distance: Share = 0.0
    """Stop splitting once the documents' mean cosine distance from their centres is this low."""
    refine: bool = True
    """Whether k-means moves documents among the tree's leaves afterwards."""
    evenness: Positive | None = None
    """SCAD's K: the lower, the more a cluster's weight goes to a few terms."""
    stop_words: tuple[str, ...] = ()
    numbers: bool = False
    """Whether numbers count as words."""

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "ClusterOptions":
        plain = {
            key: value.item() if isinstance(value, np.generic) else value for key, value in given.items()
        }
        options = parse_settings(cls, plain, "")
        for key, method in _METHOD_OF.items():
            if key in given and options.method != method:
                raise RecipeError(f"{key} is a setting of the method {method}, not of {options.method}.")
        return options
