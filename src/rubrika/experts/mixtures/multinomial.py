"""A mixture of multinomial distributions: SKAT's MNS."""

from typing import Any

import numpy as np

from rubrika.experts.mixtures.mixture import Components, Mixture, MixtureSettings
from rubrika.kernels.arrays import Array
from rubrika.settings import Count, Positive
from rubrika.text.features import Features


class MultinomialSettings(MixtureSettings, frozen=True):
    features: Features = Features(strength="count", idf=0.0, norm="none")
    terms: Count = 300
    smoothing: Positive = 0.1


class Multinomial(Mixture):
    """p_k(x) = prod_f p_kf^x_f, with p_kf = (sum_i r_ik x_if + e) / (sum_i r_ik len_i + e V)."""

    settings_type = MultinomialSettings

    def _maximise(self, documents: Any, memberships: Array, dimension: int) -> Components:
        counts = documents.T @ memberships + self.settings.smoothing
        return Components.linear(np.log(counts / counts.sum(0)), np.zeros(counts.shape[1]))
