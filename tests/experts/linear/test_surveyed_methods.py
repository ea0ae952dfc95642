"""The perceptron, Rocchio, naive Bayes, regression and Sleeping Experts, against independent truth."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import Perceptron, Ridge
from sklearn.naive_bayes import MultinomialNB

from rubrika.errors import RecipeError
from rubrika.experts.linear.rubric_blocks import RubricBlock, lanes
from rubrika.experts.negatives.selection import Negatives
from rubrika.kernels.rows import Rows
from rubrika.testing.training_sets import explanation_of
from tests.experts.training_sets import all_scores, new_expert, random_set, training_set


@pytest.fixture(scope="module", params=[(), ("random(3, 1000)",)], ids=["all", "sampled"])
def training(request):
    return random_set(negatives=request.param)


def problems(expert, training):
    """Yield each rubric with all the documents' features, the rows that it learns from, and their labels."""
    features = training.features(expert.settings.features).scipy().toarray().astype(float)
    labels = training.labels.scipy().toarray()
    for rubric in range(training.rubric_count):
        rows = np.union1d(training.positives.row(rubric)[0], Negatives(training).of(rubric)).astype(int)
        yield rubric, features, rows, labels[rows, rubric] > 0


def test_the_plain_perceptron_is_scikit_learns(training):
    # scikit-learn also corrects a negative that scores exactly 0; so does the smallest of margins.
    settings = {"threshold": 0, "margin": 1e-9, "rate": 1, "max_rounds": 3, "shuffle": False}
    expert = new_expert("perceptron", **settings).fit(training)
    scores = all_scores(expert, training.documents)
    for rubric, features, rows, truth in problems(expert, training):
        peer = Perceptron(fit_intercept=False, shuffle=False, max_iter=3, tol=None).fit(features[rows], truth)
        np.testing.assert_allclose(scores[:, rubric], peer.decision_function(features), atol=1e-4)


@pytest.mark.parametrize(("step", "weights"), [("constant", [0.5, 0.5, 0]), ("strength", [0.75, 0.25, 0])])
def test_the_perceptron_steps_until_it_clears_the_margin(step, weights):
    training = training_set(["wheat wheat wheat flour", "oil"], [["wheat"], []])
    counts = {"strength": "count", "idf": 0, "norm": "none"}
    expert = new_expert("perceptron", features=counts, step=step, rate=0.25, threshold=1, margin=0.5).fit(
        training
    )
    words = training.documents.analyser.analyse(["wheat", "flour", "oil"])
    assert all_scores(expert, words)[:, 0] == pytest.approx(weights)


def test_rocchio_is_the_cosine_to_the_clipped_prototype(training):
    expert = new_expert("rocchio", threshold=0.25).fit(training)
    scores = all_scores(expert, training.documents)
    for rubric, features, rows, truth in problems(expert, training):
        prototype = np.maximum(16 * features[rows[truth]].mean(0) - 4 * features[rows[~truth]].mean(0), 0)
        cosines = features @ prototype / np.linalg.norm(prototype)
        np.testing.assert_allclose(scores[:, rubric], cosines - 0.25, atol=1e-3)


def test_rocchios_cuts_suit_documents_that_it_has_not_seen():
    both = random_set(documents=600)
    expert, unseen = new_expert("rocchio").fit(both.take(np.arange(100))), both.take(np.arange(100, 600))
    accepted, truth = all_scores(expert, unseen.documents) > 0, unseen.labels.scipy().toarray() > 0
    assert min((accepted & truth).sum() / accepted.sum(), (accepted & truth).sum() / truth.sum()) > 0.65


def test_rocchio_needs_a_norm():
    with pytest.raises(RecipeError, match="norm"):
        new_expert("rocchio", features={"norm": "none"})


def test_a_cut_lies_midway_in_the_best_gap():
    scores = lanes(6)
    scores[:, :2] = np.array([0.1, 0.2, 0.3, 0.5, 0.6, 0.9])[:, None]
    block = RubricBlock(np.arange(2), Rows.from_lists([[3, 5], [0]], 6))
    assert block.best_cuts(scores) == pytest.approx([0.4, 0.95], abs=0.005)


def test_naive_bayes_is_scikit_learns(training):
    expert = new_expert("naive_bayes", smoothing=0.3).fit(training)
    scores = all_scores(expert, training.documents)
    for rubric, features, rows, truth in problems(expert, training):
        joint = MultinomialNB(alpha=0.3).fit(features[rows], truth).predict_joint_log_proba(features)
        np.testing.assert_allclose(scores[:, rubric], joint[:, 1] - joint[:, 0], atol=1e-3)


def test_naive_bayes_against_the_corpus():
    training = training_set(["wheat wheat flour", "oil"], [["wheat"], []])
    expert = new_expert("naive_bayes", against="corpus", smoothing=1).fit(training)
    score = all_scores(expert, training.documents.analyser.analyse(["wheat oil"]))
    assert np.exp(score) == pytest.approx(1 / 2 * (3 / 6) / (3 / 7) * (1 / 6) / (2 / 7))


def test_regression_is_scikit_learns_ridge(training):
    expert = new_expert("regression", penalty=0.7, tolerance=1e-4, prune=0).fit(training)
    scores = all_scores(expert, training.documents)
    for rubric, features, rows, truth in problems(expert, training):
        features = np.column_stack([features, np.ones(len(features))])
        peer = Ridge(0.7, fit_intercept=False, solver="sparse_cg", tol=1e-8).fit(
            csr_array(features[rows]), truth
        )
        np.testing.assert_allclose(scores[:, rubric], peer.predict(features), atol=2e-3)


def test_the_default_tolerance_and_pruning_barely_move_the_regression(training):
    rough, exact = (
        new_expert("regression", **s).fit(training) for s in ({}, {"tolerance": 1e-4, "prune": 0})
    )
    assert np.abs(all_scores(rough, training.documents) - all_scores(exact, training.documents)).mean() < 0.01


def test_sleeping_experts_follow_cohen_and_singer(training):
    expert = new_expert("sleeping_experts", demotion=0.6, rounds=2, prune=0, shuffle=False).fit(training)
    scores = all_scores(expert, training.documents)
    for rubric, features, rows, truth in problems(expert, training):
        weights = np.ones((features.shape[1], 2))
        for row, label in 2 * list(zip(rows, truth, strict=True)):
            awake = features[row] > 0
            total = weights[awake].sum()
            weights[awake, 1 - label] *= 0.6
            weights[awake] *= total / weights[awake].sum()
        np.testing.assert_allclose(
            scores[:, rubric], features @ weights[:, 1] / (features @ weights.sum(1)), atol=1e-4
        )


def test_sleeping_experts_reject_when_none_is_awake():
    training = training_set(["wheat flour", "oil"], [["wheat"], []])
    expert = new_expert("sleeping_experts", threshold=0.5).fit(training)
    words = training.documents.analyser.analyse(["wheat", "oil", "zyzzyva"])
    assert all_scores(expert, words)[:, 0] == pytest.approx([2 / 3, 1 / 3, 0])


@pytest.mark.parametrize(
    "name", ["winnow", "perceptron", "rocchio", "naive_bayes", "regression", "sleeping_experts"]
)
def test_the_cues_add_up_to_the_score(name, training):
    expert = new_expert(name).fit(training)
    document = training.documents.take(slice(3, 4))
    for rubric, score in enumerate(all_scores(expert, document)[0]):
        rest = expert.cuts_[rubric] if name == "sleeping_experts" else expert.biases_[rubric]
        cues = explanation_of(expert, document, rubric).cues
        assert sum(cue.weight for cue in cues) + rest == pytest.approx(score, abs=1e-3)


@pytest.mark.parametrize(
    "name", ["winnow", "perceptron", "rocchio", "naive_bayes", "regression", "sleeping_experts"]
)
def test_a_rubric_is_portrayed_by_its_own_words(name):
    training = random_set(documents=400)
    analyser = training.documents.analyser
    strongest = max(new_expert(name).fit(training).portray(analyser, 7).cues, key=lambda cue: cue.weight)
    assert analyser.spell(strongest.terms)[0] in {f"w{term}" for term in range(35, 40)}
