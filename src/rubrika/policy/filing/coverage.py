"""Which rubrics people's labels say anything about, as the scheme is revised."""

from typing import NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.policy.filing.branches import Branches
from rubrika.policy.hierarchy import count_reached
from rubrika.policy.successors import successors_of
from rubrika.scheme.scheme import Scheme


class Coverage(NamedTuple):
    """Masks over the scheme."""

    tried: Array
    """The rubrics that had examples, themselves, below them, or in a rubric merged into them."""
    split: Array
    """Those split since training, and their parts, which the model cannot tell apart."""
    trunk: Array
    """Those above all that had examples, such as a single root. They tell nothing about a document."""

    @classmethod
    def of(cls, examples: Array, scheme: Scheme, branches: Branches | None) -> "Coverage":
        """`examples` marks the rubrics that people's labels had in training."""
        tried = np.pad(examples, (0, len(scheme) - len(examples)))
        in_use, split, trunk = tried, np.zeros_like(tried), np.zeros_like(tried)
        if (successors := successors_of(scheme)) is not None:
            split = tried & (successors.lengths > 1)
            in_use = count_reached(successors, tried) > 0
            tried, split = (
                in_use | tried & (successors.lengths > 0),
                split | (count_reached(successors, split) > 0),
            )
        if branches:
            in_use = count_reached(branches.lines, in_use) > 0
            lowest = in_use & (count_reached(branches.lines, in_use) == 1)
            tried, trunk = tried | in_use, count_reached(branches.lines, lowest) == np.count_nonzero(lowest)
        return cls(tried, split, trunk)
