"""Sums of what words contribute, as sparse rows."""

from itertools import pairwise
from typing import TypeVar

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.model.explanation import _reasons
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features

T = TypeVar("T")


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
