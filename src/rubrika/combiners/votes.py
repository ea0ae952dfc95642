"""The experts' own decisions, and how good they are for each rubric."""

import numpy as np

from rubrika.combiners.logistic import LogisticSettings
from rubrika.experts.evidence import Evidence
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.settings import NonNegative


class QualitySettings(LogisticSettings, frozen=True):
    smoothing: NonNegative = 5.0
    """How many documents' worth of an expert's F1 over all rubrics is mixed into its F1 for each."""


def votes_of(evidence: Evidence) -> Array:
    """Return (n, k, experts): whether each expert accepts each pair."""
    return np.stack([evidence.margins(name) > 0 for name in evidence.experts], -1)


def qualities_of(evidence: Evidence, truth: Array, training: TrainingSet, smoothing: float) -> Array:
    """Return rubrics by experts of F1. A last row, for rubrics added later, has the F1 over all rubrics."""
    count, sizes = training.rubric_count + 1, np.append(training.sizes, 0)
    # Too slight to outweigh any evidence: it settles ties, and cases without evidence.
    slight = 1e-3
    columns = []
    for name, expert in evidence.experts.items():
        accepted = evidence.margins(name) > 0
        right = np.bincount(evidence.shortlist[accepted & truth], minlength=count)
        chances = (np.bincount(evidence.shortlist[accepted], minlength=count) + sizes) / 2
        overall = (right.sum() + slight * (slight if expert.needs_examples else 1)) / (chances.sum() + slight)
        columns.append((right + (smoothing + slight) * overall) / (chances + smoothing + slight))
    return np.stack(columns, -1).astype(np.float32)
