import numpy as np

from rubrika import Executor, Rubric, Scheme
from rubrika.combiners import _network
from rubrika.combiners.context import Context, scheme_links
from rubrika.combiners.network import Network
from rubrika.combiners.network_fitting import NetworkRows, NetworkSettings, fit_networks, run_network
from rubrika.experts.evidence import Evidence
from rubrika.experts.expert import SimilarDocuments
from rubrika.kernels.rows import Rows
from rubrika.quality.calibration import sigmoid
from tests.experts.training_sets import new_expert, random_set

NO_LEADERS = np.empty(0, np.int32)


def describe(context, shortlist, guesses, precedents=None):
    evidence = Evidence(np.int32([shortlist]), {}, {}, np.ones(1), precedents)
    return context.describe(evidence, np.arange(len(shortlist))[None], np.float32([guesses]))[0]


def log_odds(network, inputs):
    return run_network(network, inputs[None])[0]


def test_the_forward_pass_equals_numpy():
    random = np.random.default_rng(0)
    network, inputs = (
        random.standard_normal((8, _network.UNITS), np.float32),
        random.standard_normal((135, 5), np.float32),
    )
    expected = np.maximum(inputs @ network[:5] + network[5], 0) @ network[6] + network[7].sum()
    np.testing.assert_allclose(log_odds(network, inputs), expected, rtol=1e-4, atol=1e-4)


def test_fitting_recovers_known_probabilities_from_raw_inputs():
    random = np.random.default_rng(0)
    inputs = random.standard_normal((40_000, 3), np.float32)
    true = sigmoid(2 * inputs[:, 0] * inputs[:, 1] - 1)
    inputs = inputs * np.float32([100, 1, 0]) + np.float32([500, -3, 7])
    truth = (random.random(len(true)) < true).astype(np.float32)
    examples = NetworkRows(
        inputs.copy(), np.zeros_like(truth), truth, np.ones_like(truth), np.arange(len(truth)) % 2
    )
    network = fit_networks(examples, 2, NetworkSettings(), Executor(1))[0]
    assert np.abs(sigmoid(log_odds(network, inputs)) - true).mean() < 0.03
    assert not network[2].any()


def test_noise_earns_no_held_out_quality():
    training = random_set(documents=600)
    noise = np.random.default_rng(0).standard_normal((*training.shortlist.shape, 40), np.float32)
    evidence = Evidence(training.shortlist, {"svm": noise}, {"svm": new_expert("svm")}, np.ones(600))
    truth = training.labels.locate(training.shortlist) >= 0
    combiner = Network(NetworkSettings(decay=0.02, judged=1.0))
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
    context = Context.learnt(Rows.from_lists([[0]], 4), scheme_links(scheme), NO_LEADERS)
    inputs = describe(context, [0, 1, 2, 3], [0.5, 0.4, 0.2, 0.1])
    expected = [[0.6, 0, 0, 0], [0, 0.5, 0.5, 0], [0, 0.2, 0.4, 0], [0, 0.1, 0, 0]]
    np.testing.assert_allclose(inputs[:, 9:13].T ** 2, expected, atol=1e-6)


def test_company_precedents_and_leaders_equal_numpy():
    random = np.random.default_rng(0)
    filed = random.random((50, 9)) < 0.3
    labels = Rows.from_lists([np.flatnonzero(row) for row in filed], 9)
    scheme = Scheme([Rubric(str(i)) for i in range(9)])
    shortlist, guesses = [7, 2, 5, 0, 3], np.array([0.9, 0.6, 0.3, 0.1, 0.05])
    near, cosines = [4, 11, 30, 42], np.array([0.5, 0.4, 0.2, 0.1])
    precedents = SimilarDocuments(Rows.of([0, 4], near, cosines, 50), labels)
    context = Context.learnt(labels, scheme_links(scheme), np.int32([2, 8]))
    inputs = describe(context, shortlist, guesses, precedents)

    together = (filed.T @ filed.astype(float) * (1 - np.eye(9)))[np.ix_(shortlist, shortlist)]
    sizes, others = filed.sum(0)[shortlist], guesses.sum() - guesses + 0.1
    np.testing.assert_allclose(inputs[:, 7] ** 2, guesses / (sizes + 2) @ together / others, rtol=2e-3)
    np.testing.assert_allclose(inputs[:, 8] ** 2, guesses @ together / (sizes + 2) / others, rtol=2e-3)
    np.testing.assert_allclose(inputs[:, -7:-3].T, [[0, 1, 0, 0, 0], [0.6] * 5, [0] * 5, [0] * 5], rtol=1e-6)
    theirs = filed[near][:, shortlist]
    agreements = 2 * theirs @ guesses / (filed[near].sum(1) + guesses.sum())
    weights = cosines * agreements**2 / (cosines @ agreements**2)
    np.testing.assert_allclose(inputs[:, -3], weights @ theirs, rtol=1e-5)
    np.testing.assert_allclose(inputs[0, -2:], [weights @ agreements, weights @ cosines], rtol=1e-5)


def test_rivals_equal_numpy():
    random, size = np.random.default_rng(0), 20
    scheme = Scheme([Rubric(str(i)) for i in range(size)])
    context = Context.learnt(Rows.from_lists([[0, 3], [3], [7]], size), scheme_links(scheme), NO_LEADERS)
    scores = random.standard_normal((1, size, 6), np.float32)
    likenesses = random.integers(256, size=(1, size, 16), dtype=np.uint8)
    evidence = Evidence(
        np.arange(size, dtype=np.int32)[None], {"x": scores}, {}, np.ones(1), None, likenesses
    )
    places, guesses = np.array([3, 18, 0, 7, 16, 9]), np.float32([0.9, 0.7, 0.4, 0.2, 0.1, 0.05])
    inputs = context.describe(evidence, places[None], guesses[None])[0, :, -10:]

    rivals = places < 16
    alike = likenesses[0][np.ix_(places, places[rivals])] / 255
    others = guesses[rivals] * (places[:, None] != places[rivals])
    weights = alike**2 * others
    own = np.column_stack([np.log1p(context.sizes[places]), scores[0, places, :4]])
    expected = [
        (alike * others).sum(1) / (others.sum(1) + 0.1),
        np.sqrt((alike**4 * others).sum(1)),
        np.sqrt(weights.sum(1)),
        (alike * (others > guesses[:, None])).max(1),
        (alike * others).max(1),
        np.einsum("ji,jic->jc", weights, own[rivals] - own[:, None]) / (weights.sum(1)[:, None] + 0.01),
    ]
    np.testing.assert_allclose(inputs, np.column_stack(expected), atol=1e-5)
