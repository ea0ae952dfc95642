"""A mixture of probabilistic principal component analysers: SKAT's PPCA (Tipping and Bishop, 1999)."""

from typing import Annotated, Any

import msgspec
import numpy as np

from rubrika.experts.mixtures.mixture import Components, Mixture, MixtureSettings
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.settings import Count, Positive


class PpcaSettings(MixtureSettings, frozen=True):
    terms: Count = 50
    rounds: Count = 4
    axes: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 3
    """How many principal axes each component keeps."""
    least_variance: Positive = 0.002
    """The floor of sigma^2. Most terms never vary in a small class."""


class Ppca(Mixture):
    """p_k = Normal(mu, W W' + sigma^2 I). Choosing each rubric's features is the reduction of dimension.

    W spans the leading eigenvectors of the weighted covariance, and sigma^2 is the mean other eigenvalue.
    """

    settings_type = PpcaSettings

    def _maximise(self, documents: Any, memberships: Array, dimension: int) -> Components:
        dense, count = documents.toarray(), memberships.shape[1]
        width = dense.shape[1]
        kept = min(self.settings.axes, width - 1)
        fitted = Components(
            np.zeros((width, count, 1 + self.settings.axes)), np.zeros(count), np.zeros(count)
        )
        for k, shares in enumerate((memberships / memberships.sum(0)).T):
            mean = shares @ dense
            variances, axes = np.linalg.eigh((dense.T * shares) @ dense - np.outer(mean, mean))
            noise = max(variances[: width - kept].mean(), self.settings.least_variance)
            variances = variances[width - kept :].clip(noise)
            # The precision matrix is I / sigma^2 - 2 V V', with these directions as V.
            directions = axes[:, width - kept :] * np.sqrt((1 / noise - 1 / variances) / 2)
            linear = mean / noise - 2 * directions @ (mean @ directions)
            log_determinant = np.log(variances).sum() + (width - kept) * np.log(noise)
            fitted.weights[:, k, 0], fitted.weights[:, k, 1 : 1 + kept] = linear, directions
            fitted.offsets[k] = -(width * np.log(2 * np.pi) + log_determinant + mean @ linear) / 2
            fitted.curvatures[k] = -0.5 / noise
        return fitted

    def memory_needed(self, training: TrainingSet) -> int:
        settings = self.settings
        width = min(settings.terms, training.documents.analyser.width(settings.features))
        rows = min(len(training), max(settings.most_positives, settings.most_negatives))
        return super().memory_needed(training) + training.executor.workers * 8 * width * (
            4 * width + 2 * rows
        )

    def _model_bytes(self, training: TrainingSet, terms: int) -> int:
        return super()._model_bytes(training, terms) * (1 + self.settings.axes)
