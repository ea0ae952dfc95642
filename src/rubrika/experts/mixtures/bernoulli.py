"""A mixture of multivariate Bernoulli distributions: SKAT's BERN."""

from typing import Any

import numpy as np

from rubrika.experts.mixtures.mixture import Components, Mixture, MixtureSettings
from rubrika.kernels.arrays import Array
from rubrika.settings import Count, Positive
from rubrika.text.features import PRESENCE, Features


class BernoulliSettings(MixtureSettings, frozen=True):
    features: Features = PRESENCE
    terms: Count = 20
    smoothing: Positive = 0.1

    def __post_init__(self) -> None:
        features = self.features
        is_plain = (features.strength, features.idf, features.norm) == ("binary", 0, "none")
        if not is_plain or any(weight != 1 for _, weight in features.views):
            raise ValueError(
                "a feature is present or absent here, so only set stems, pairs and lead, to 0 or 1"
            )


class Bernoulli(Mixture):
    """p_k(x) = prod_f p_kf^x_f (1 - p_kf)^(1 - x_f), with p_kf = (sum_i r_ik x_if + e) / (n_k + 2e)."""

    settings_type = BernoulliSettings

    def _maximise(self, documents: Any, memberships: Array, dimension: int) -> Components:
        counts, sizes, smoothing = documents.T @ memberships, memberships.sum(0), self.settings.smoothing
        present, absent = np.log(counts + smoothing), np.log((sizes - counts).clip(0) + smoothing)
        return Components.linear(present - absent, (absent - np.log(sizes + 2 * smoothing)).sum(0))
