"""What the mixtures share: expectation-maximisation, the score and its explanation."""

from abc import abstractmethod
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np

from rubrika.experts.mixtures import _mixture
from rubrika.experts.per_rubric.base import PerRubricExpert, PerRubricSettings, Problem
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import Count, NonNegative

_ABSENT = -1e30
"""The log-density of a component that a small class has no use for."""
_CUT_IN_GAP = 0.35
"""Unseen positives score lower than those trained on, so a cut lies nearer to the negative below it."""


class MixtureSettings(PerRubricSettings, frozen=True):
    components: Annotated[int, msgspec.Meta(ge=1, le=100)] = 3
    """The most for each class."""
    component_documents: Count = 20
    """A class gets one component for every so many documents."""
    rounds: Count = 6
    tolerance: NonNegative = 0.01
    """EM stops once a round adds less than this to a document's mean log-likelihood."""
    cut: Literal["tuned", "bayes"] = "tuned"
    """Accept from the log-odds that gives the best F1 in training, or from 0."""


class Components(NamedTuple):
    """Log-densities of the one form that all four families take.

    log p_k(x) = offsets[k] + curvatures[k] |x|^2 + x.weights[:, k, 0] + sum_{j>0} (x.weights[:, k, j])^2
    """

    weights: Array
    offsets: Array
    curvatures: Array

    @classmethod
    def linear(cls, weights: Array, offsets: Array) -> "Components":
        return cls(weights[..., None], offsets, np.zeros(len(offsets)))

    def at(self, rows: Rows) -> Array:
        """Return components by rows."""
        state = self.weights, self.offsets[None], self.curvatures[None]
        return _log_densities(rows, np.zeros(len(rows), np.int32), np.zeros(1, np.int64), *state)


class Mixture(PerRubricExpert):
    """One mixture for a rubric's positives and one for its negatives; a subclass gives the M-step.

    log-odds = log p(x|+) - log p(x|-) + log prior odds, and score = (log-odds - cut) / spread. The spread is
    the positives' mean distance from the cut, which puts all rubrics and families on one scale.
    """

    stage = "Fitting mixtures"
    unlearnt_score = -2.0

    weights_: Array
    offsets_: Array
    curvatures_: Array
    cuts_: Array
    spreads_: Array

    @abstractmethod
    def _maximise(self, documents: Any, memberships: Array, dimension: int) -> Components:
        """Fit components to a SciPy matrix, given rows by components of weighted responsibilities.

        `dimension` is the number of features before any were chosen.
        """

    def _fit(self, training: TrainingSet) -> None:
        from threadpoolctl import threadpool_limits

        # The matrices are small, and BLAS's own threads would make sums depend on the machine.
        with threadpool_limits(1, "blas"):
            super()._fit(training)

    def _fit_one(self, problem: Problem) -> tuple[Components, float, float]:
        most = self.settings.components
        sides = [self.fit_class(problem, side)[0] for side in (True, False)]
        both = Components(
            np.zeros((problem.rows.width, 2 * most, sides[0].weights.shape[2]), np.float32),
            np.full(2 * most, _ABSENT),
            np.zeros(2 * most),
        )
        for first, side in zip((0, most), sides, strict=True):
            used = slice(first, first + len(side.offsets))
            both.weights[:, used], both.offsets[used], both.curvatures[used] = side
        odds = _log_odds(both.at(problem.rows))
        cut = _best_cut(odds, problem) if self.settings.cut == "tuned" else 0.0
        return both, cut, max(float(np.abs(odds[problem.truth] - cut).mean()), 1.0)

    def fit_class(self, problem: Problem, side: bool) -> tuple[Components, list[float]]:
        """Run EM on one class. Return components that include their priors, and each round's likelihood."""
        settings, members = self.settings, np.flatnonzero(problem.truth == side)
        rows, weights = problem.rows.take(members), problem.weights[members]
        documents = rows.scipy().astype(np.float64)
        count = int(np.clip(len(rows) // settings.component_documents, 1, settings.components))
        responsibilities, likelihoods = _first_split(documents, count, problem.seed), [-np.inf]
        for _ in range(settings.rounds if count > 1 else 1):
            memberships = (responsibilities * weights).T + 1e-10
            fitted = self._maximise(documents, memberships, problem.dimension)
            fitted = fitted._replace(
                offsets=fitted.offsets + np.log(memberships.sum(0) / problem.weights.sum())
            )
            densities = fitted.at(rows)
            totals = _log_sum(densities)
            responsibilities = np.exp(densities - totals)
            likelihoods.append(float((totals * weights).sum() / weights.sum()))
            if likelihoods[-1] - likelihoods[-2] < settings.tolerance:
                break
        return fitted, likelihoods[1:]

    def _join(self, models: list[tuple[Components, float, float]]) -> None:
        fitted, cuts, spreads = zip(*models, strict=True)
        weights, offsets, curvatures = zip(*fitted, strict=True)
        self.weights_, self.offsets_, self.curvatures_ = (
            np.concatenate(weights),
            np.stack(offsets),
            np.stack(curvatures),
        )
        self.cuts_, self.spreads_ = np.array(cuts), np.array(spreads)

    def _densities(self, rows: Rows, models: Array) -> Array:
        return _log_densities(
            rows, models, self.chosen_.starts, self.weights_, self.offsets_, self.curvatures_
        )

    def _judge(self, rows: Rows, models: Array) -> Array:
        return (_log_odds(self._densities(rows, models)) - self.cuts_[models]) / self.spreads_[models]

    def _shares(self, row: Rows, model: int) -> Array:
        """Each feature's part of each log-density, weighted by the components' responsibilities."""
        values = row.values.astype(np.float64)
        weights = self.weights_[self.chosen_.starts[model] + row.columns.astype(np.int64)]
        projections = np.einsum("f,fkj->kj", values, weights)
        projections[:, 0] = 1
        parts = np.einsum("fkj,kj->fk", weights, projections) + np.outer(values, self.curvatures_[model])
        positive, negative = np.split(self._densities(row, np.array([model], np.int32)), 2)
        says = np.concatenate([np.exp(positive - _log_sum(positive)), -np.exp(negative - _log_sum(negative))])
        return values * (parts * says.T).sum(1) / self.spreads_[model]

    def _model_bytes(self, training: TrainingSet, terms: int) -> int:
        return 8 * terms * self.settings.components


def _log_densities(
    rows: Rows, models: Array, firsts: Array, weights: Array, offsets: Array, curvatures: Array
) -> Array:
    flat = np.ascontiguousarray(weights, np.float32).reshape(len(weights), -1)
    out = np.empty((offsets.shape[1], len(rows)))
    _mixture.log_densities(
        rows.arrays, models, firsts, (flat, offsets, curvatures), np.empty(flat.shape[1]), out
    )
    return out


def _log_sum(densities: Array) -> Array:
    highest = densities.max(0)
    return highest + np.log(np.exp((densities - highest).clip(-50)).sum(0))


def _log_odds(densities: Array) -> Array:
    half = len(densities) // 2
    return _log_sum(densities[:half]) - _log_sum(densities[half:])


def _first_split(documents: Any, count: int, seed: int) -> Array:
    """Cut the rows into equal parts along their main axis. A random split would start EM at a saddle."""
    size = documents.shape[0]
    places = np.random.default_rng(seed).standard_normal(size)
    transposed = documents.T
    for _ in range(3 if count > 1 else 0):
        places = documents @ (transposed @ (places - places.mean()))
    responsibilities = np.zeros((count, size))
    responsibilities[np.arange(size) * count // size, np.argsort(places, kind="stable")] = 1
    return responsibilities


def _best_cut(odds: Array, problem: Problem) -> float:
    order = np.argsort(-odds, kind="stable")
    odds, weights = np.append(odds[order], odds.min() - 1), problem.weights[order]
    right = np.cumsum(weights * problem.truth[order])
    last = int((right / (np.cumsum(weights) + right[-1]) * (odds[:-1] > odds[1:])).argmax())
    return float(odds[last + 1] + _CUT_IN_GAP * (odds[last] - odds[last + 1]))
