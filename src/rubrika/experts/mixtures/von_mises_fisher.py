"""A mixture of von Mises-Fisher distributions: SKAT's VMF (Banerjee and others, 2005)."""

from typing import Any

import numpy as np

from rubrika.experts.mixtures.mixture import Components, Mixture, MixtureSettings
from rubrika.kernels.arrays import Array
from rubrika.settings import Count, Positive


class VonMisesFisherSettings(MixtureSettings, frozen=True):
    terms: Count = 100
    most_concentration: Positive = 1e5
    """The cap on kappa, which one document alone would make infinite."""

    def __post_init__(self) -> None:
        if self.features.norm != "l2":
            raise ValueError('documents lie on the unit sphere here, so features.norm must be "l2"')


class VonMisesFisher(Mixture):
    """p_k(x) = c(kappa_k) exp(kappa_k mu_k.x), on the sphere of all V features; mu is 0 in those not chosen.

    With m = sum_i r_ik x_i and rho = |m| / n_k: mu = m / |m| and kappa = (rho V - rho^3) / (1 - rho^2).
    """

    settings_type = VonMisesFisherSettings

    def _maximise(self, documents: Any, memberships: Array, dimension: int) -> Components:
        sums, dimension = documents.T @ memberships, max(dimension, 3)
        lengths = np.linalg.norm(sums, axis=0).clip(1e-20)
        rho = (lengths / memberships.sum(0)).clip(1e-9, 1 - 1e-9)
        kappa = np.minimum((rho * dimension - rho**3) / (1 - rho**2), self.settings.most_concentration)
        return Components.linear(sums * (kappa / lengths), log_normaliser(kappa, dimension))


def log_normaliser(kappa: Array, dimension: int) -> Array:
    """Return log c(kappa), taking the first term of the uniform expansion for large Bessel orders."""
    order = dimension / 2 - 1
    root = np.hypot(order, kappa)
    return order * np.log(order + root) - root + np.log(root) / 2 - (dimension - 1) / 2 * np.log(2 * np.pi)
