"""Negative selection: which documents outside a rubric it learns from."""

import numpy as np

from rubrika.errors import RecipeError
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.jit import Array

SHORTLISTED = ("shortlisted",)
"""The chain that keeps the documents whose shortlist has the rubric."""


def check_chain(chain: tuple[str, ...]) -> None:
    if chain not in ((), SHORTLISTED):
        raise RecipeError(f"negatives.chain: unknown operators {chain!r}.")


class Negatives:
    """Applies a training set's chain. It is made from the set being fitted, so it never sees a held-out fold."""

    def __init__(self, training: TrainingSet) -> None:
        self._training = training

    def of(self, rubric: int) -> Array:
        """Return the sorted rows of the rubric's negatives."""
        training = self._training
        kept = np.ones(len(training), bool)
        if training.negatives == SHORTLISTED and training.shortlist is not None:
            kept = (training.shortlist == rubric).any(1)
        kept[training.positives.row(rubric)[0]] = False
        return np.flatnonzero(kept)
