"""The kernel of `branches.py`."""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel


@kernel
def gather(cells: tuple, lines: tuple, limits: tuple, slots: Array, out: tuple) -> None:
    """Pass each document's probabilities, which come best first, up to the rubrics in their `lines`.

    A rubric gets the sum of those above `noticeable`, the sum of their surprises, the best of all, and 1 if
    a marked one is among them. Unmarked probabilities up to `least` are ignored.
    """
    rubrics, probabilities, marks = cells
    line_starts, line_rubrics = lines
    least, noticeable = limits
    starts, columns, sums = out
    end = 0
    for row in range(len(rubrics)):
        for place in range(rubrics.shape[1]):
            probability, marked, rubric = probabilities[row, place], marks[row, place], rubrics[row, place]
            if probability <= least and not marked:
                continue
            counted = probability * (probability > noticeable)
            surprise = -np.log1p(-min(counted, 0.999999))
            for p in between(line_starts[rubric], line_starts[rubric + 1]):
                above = line_rubrics[p]
                if slots[above] <= starts[row]:
                    columns[end], sums[2, end] = above, probability
                    end += 1
                    slots[above] = end
                at = slots[above] - 1
                sums[0, at] += counted
                sums[1, at] += surprise
                sums[3, at] = max(sums[3, at], marked)
        starts[row + 1] = end
