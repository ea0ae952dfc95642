import numpy as np

from rubrika import Executor, Rubric, Scheme
from rubrika.combiners import _network
from rubrika.combiners.context import Context, scheme_links
from rubrika.combiners.network import Network, NetworkSettings
from rubrika.combiners.network_fitting import Examples, fit_networks
from rubrika.experts.evidence import Evidence
from rubrika.kernels.rows import Rows
from rubrika.quality.calibration import sigmoid
from tests.experts.training_sets import new_expert, random_set


def log_odds(network, inputs):
    out = np.empty(len(inputs), np.float32)
    _network.log_odds(network, inputs, out)
    return out


def test_the_forward_pass_equals_numpy():
    random = np.random.default_rng(0)
    network, inputs = (
        random.standard_normal((8, _network.UNITS), np.float32),
        random.standard_normal((7, 5), np.float32),
    )
    expected = np.maximum(inputs @ network[:5] + network[5], 0) @ network[6] + network[7].sum()
    np.testing.assert_allclose(log_odds(network, inputs), expected, rtol=1e-4)


def test_fitting_recovers_known_probabilities_from_raw_inputs():
    random = np.random.default_rng(0)
    inputs = random.standard_normal((40_000, 3), np.float32)
    true = sigmoid(2 * inputs[:, 0] * inputs[:, 1] - 1)
    inputs = inputs * np.float32([100, 1, 0]) + np.float32([500, -3, 7])
    truth = (random.random(len(true)) < true).astype(np.float32)
    examples = Examples(inputs, np.zeros_like(truth), truth, np.ones_like(truth), np.arange(len(truth)) % 2)
    network = fit_networks([examples], NetworkSettings(members=2), Executor(1))[0]
    assert np.abs(sigmoid(log_odds(network, inputs)) - true).mean() < 0.03
    assert not network[2].any()


def test_noise_earns_no_held_out_quality():
    training = random_set(documents=600)
    noise = np.random.default_rng(0).standard_normal((*training.shortlist.shape, 40), np.float32)
    evidence = Evidence(training.shortlist, {"svm": noise}, {"svm": new_expert("svm")}, np.ones(600))
    truth = training.labels.locate(training.shortlist) >= 0
    combiner = Network(NetworkSettings(judged=1.0))
    held_out, seen = (
        combiner.fit_held_out(evidence, training).probabilities,
        combiner.combine(evidence).probabilities,
    )
    assert held_out[truth].mean() < 1.15 * held_out[~truth].mean()
    assert seen[truth].mean() > 2 * seen[~truth].mean()


def test_relatives_as_worked_out_by_hand():
    scheme = Scheme(
        [Rubric("a"), Rubric("b", parents=("a",)), Rubric("c", parents=("a",)), Rubric("d", related=("b",))]
    )
    context = Context.learnt(Rows.from_lists([[0]], 4), scheme_links(scheme))
    columns = context.describe(np.int32([[0, 1, 2, 3]]), np.float32([[0.5, 0.4, 0.2, 0.1]]))
    children, parents, siblings, related = (column.ravel() ** 2 for column in columns[-4:])
    expected = [[0.6, 0, 0, 0], [0, 0.5, 0.5, 0], [0, 0.2, 0.4, 0], [0, 0.1, 0, 0]]
    np.testing.assert_allclose([children, parents, siblings, related], expected, atol=1e-6)
