"""From scores to probabilities."""

import numpy as np

from rubrika.kernels.arrays import Array

_MOST_ROWS = 100_000
_STEPS = 25


def sigmoid(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(np.minimum(-log_odds, 30)))


def logit(probabilities: Array) -> Array:
    clipped = np.minimum(np.maximum(probabilities, 1e-6), 1 - 1e-6)
    return np.log(clipped / (1 - clipped))


def fit_logistic(inputs: Array, truth: Array, prior: Array, stiffness: float) -> Array:
    """Fit a logistic regression whose weights are drawn to `prior`, and return them.

    `inputs` is rows by inputs. The weights end with the intercept, which the data moves more freely.
    Newton's method here spares training the second that importing scikit-learn takes.
    """
    inputs, truth, counts = _thinned(inputs, truth)
    inputs = np.column_stack([inputs, np.ones(len(inputs))]).T.copy()
    penalty = np.append(np.full(len(prior) - 1, stiffness), stiffness / 2)

    def loss(weights: Array) -> tuple[float, Array]:
        log_odds = np.einsum("i,ij->j", weights, inputs)
        misfit = (counts * (np.logaddexp(0, log_odds) - truth * log_odds)).sum()
        return misfit + (penalty * (weights - prior) ** 2).sum() / 2, log_odds

    # einsum, unlike a threaded BLAS, adds in the same order on every run.
    weights = prior.astype(np.float64)
    current, log_odds = loss(weights)
    for _ in range(_STEPS):
        probabilities = sigmoid(log_odds)
        gradient = np.einsum("ij,j->i", inputs, counts * (probabilities - truth)) + penalty * (
            weights - prior
        )
        curvature = np.einsum("ij,kj->ik", inputs * (counts * probabilities * (1 - probabilities)), inputs)
        step = np.linalg.solve(curvature + np.diag(penalty), gradient)
        while (attempt := loss(weights - step))[0] > current and np.abs(step).max() > 1e-9:
            step /= 2
        weights -= step
        if current - attempt[0] < 1e-5 * current:
            break
        current, log_odds = attempt
    return weights.astype(np.float32)


def _thinned(inputs: Array, truth: Array) -> tuple[Array, Array, Array]:
    """Sample each class evenly when it is large. Also return how many rows each kept one stands for."""
    classes = np.flatnonzero(truth), np.flatnonzero(~truth)
    kept = [
        rows[np.linspace(0, len(rows) - 1, min(len(rows), _MOST_ROWS // 2), dtype=int)] for rows in classes
    ]
    counts = [
        np.full(len(some), len(rows) / max(len(some), 1)) for rows, some in zip(classes, kept, strict=True)
    ]
    rows = np.concatenate(kept)
    return inputs[rows], truth[rows], np.concatenate(counts)
