"""A support vector machine with a polynomial kernel. scikit-learn's libsvm fits it."""

from typing import Annotated

import msgspec
import numpy as np

from rubrika.experts.per_rubric import _polynomial_svm
from rubrika.experts.per_rubric.base import PerRubricExpert, PerRubricSettings, Problem
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, starts_of
from rubrika.settings import Count, Positive

_MOST_STEPS = 1_000_000


class PolynomialSvmSettings(PerRubricSettings, frozen=True):
    terms: Count = 200
    most_positives: Count = 600
    most_negatives: Count = 600
    degree: Annotated[int, msgspec.Meta(ge=1, le=8)] = 2
    gamma: Annotated[float, msgspec.Meta(gt=0, le=100)] = 1.0
    cost: Positive = 3.0


class PolynomialSvm(PerRubricExpert):
    """score = bias + sum over the support vectors z of coefficient * (gamma x.z + 1)^degree."""

    settings_type = PolynomialSvmSettings
    stage = "Training the polynomial SVM"
    unlearnt_score = -1.0

    index_: Rows
    """For each cell of `chosen_`, the model's support vectors that have the feature."""
    first_vectors_: Array
    coefficients_: Array
    biases_: Array

    def _fit_one(self, problem: Problem) -> tuple[Rows, Array, float]:
        from sklearn.svm import SVC

        settings = self.settings
        machine = SVC(
            C=settings.cost,
            kernel="poly",
            degree=settings.degree,
            gamma=settings.gamma,
            coef0=1,
            max_iter=_MOST_STEPS,
            random_state=0,
        ).fit(problem.rows.scipy(), problem.truth, problem.weights)
        vectors = problem.rows.take(machine.support_)
        return vectors.transposed().rounded(), machine.dual_coef_.toarray()[0], machine.intercept_[0]

    def _join(self, models: list[tuple[Rows, Array, float]]) -> None:
        indexes, coefficients, biases = zip(*models, strict=True)
        index = Rows.stack(indexes)
        self.index_ = index.resized(len(index), max(map(len, coefficients)))
        self.first_vectors_ = starts_of([len(part) for part in coefficients])
        self.coefficients_, self.biases_ = np.concatenate(coefficients).astype(np.float32), np.array(biases)

    def _judge(self, rows: Rows, models: Array) -> Array:
        machines = self.chosen_.starts, self.index_.arrays, self.first_vectors_, self.coefficients_
        shape, out = (float(self.settings.gamma), self.settings.degree), np.empty(len(rows))
        _polynomial_svm.decide(rows.arrays, models, machines, shape, np.zeros(self.index_.width), out)
        return out + self.biases_[models]

    def _shares(self, row: Rows, model: int) -> Array:
        """Divide what each support vector adds to an empty document's score as its dot product divides."""
        coefficients = self.coefficients_[self.first_vectors_[model] : self.first_vectors_[model + 1]]
        products = self.index_.take(self.chosen_.starts[model] + row.columns.astype(np.int64)).scaled(
            row.values
        )
        dots = np.bincount(products.columns, products.values, len(coefficients))
        added = coefficients * ((self.settings.gamma * dots + 1) ** self.settings.degree - 1)
        return products.with_values(products.values * (added / dots.clip(1e-30))[products.columns]).sums()

    def _model_bytes(self, training: TrainingSet, terms: int) -> int:
        # A rubric has about two support vectors for each positive, and some dozens however small it is.
        sizes = np.minimum(training.sizes[training.sizes > 0], self.settings.most_positives)
        vectors = min(len(training), 50 + 2 * int(sizes.sum()) // max(len(sizes), 1))
        return (
            8 * terms + 8 * vectors * min(terms, len(training.documents.terms) // max(len(training), 1)) // 4
        )
