import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from rubrika.quality.calibration import fit_logistic, sigmoid


@pytest.mark.parametrize("rows", [2000, 300_000])
def test_weights_equal_scikit_learn(rows):
    random = np.random.default_rng(0)
    inputs = random.standard_normal((rows, 3)).astype(np.float32)
    truth = random.random(rows) < sigmoid(inputs @ [2, -1, 0] - 3)
    expected = LogisticRegression(C=1e6).fit(inputs, truth)
    weights = fit_logistic(inputs, truth, np.zeros(4), 1e-6)
    np.testing.assert_allclose(weights, [*expected.coef_[0], *expected.intercept_], atol=0.05)


def test_without_data_the_prior_stands():
    weights = fit_logistic(np.zeros((0, 2)), np.zeros(0, bool), np.array([1.0, 2.0, 3.0]), 1.0)
    assert weights.tolist() == [1, 2, 3]
