"""The kernel of `matching.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import kernel
from rubrika.kernels.products import LANES, gather, multiply
from rubrika.kernels.vectors import largest, load


@kernel
def match(vectors: Array, documents: tuple, names: tuple, work: tuple, out: Array) -> None:
    """`names` has a row for each cell of `out`. Both it and `documents` name rows of `vectors`."""
    starts, terms = documents
    name_starts, words, shares = names
    panel, cosines, places = work
    size = out.shape[1]
    for row in range(len(out)):
        if starts[row] == starts[row + 1]:
            continue
        gather(vectors, terms[starts[row] : starts[row + 1]], panel)
        first = name_starts[row * size]
        multiply(vectors, words[first : name_starts[(row + 1) * size]], panel, 0, 1, cosines, places)
        for j in range(size):
            for p in range(name_starts[row * size + j], name_starts[row * size + j + 1]):
                out[row, j] += shares[p] * max(largest(load(cosines, p - first, LANES)), np.float32(0))
