"""The mixtures, trees and polynomial SVM against scikit-learn, SciPy and their formulas."""

from dataclasses import replace

import numpy as np
import psutil
import pytest
from scipy import special, stats
from scipy.sparse import csr_array
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import mutual_info_score, roc_auc_score
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import rubrika
from rubrika.errors import RecipeError
from rubrika.experts.mixtures.von_mises_fisher import log_normaliser
from rubrika.experts.per_rubric.base import Problem, information_gains
from rubrika.experts.per_rubric.trees import Tree
from rubrika.kernels.rows import Rows
from rubrika.text.features import Features
from tests.experts.training_sets import all_scores, corpus_set, new_expert, training_set
from tests.samples import sample_corpus, sample_scheme

MIXTURES = ["bernoulli", "multinomial", "von_mises_fisher", "ppca"]
WHEAT = sample_scheme().positions["wheat"]


@pytest.fixture(scope="module")
def news():
    return corpus_set(sample_corpus(200), sample_scheme())


@pytest.fixture(scope="module")
def truth(news):
    return news.labels.scipy().toarray()[:, WHEAT] > 0


def seen_by(expert, training):
    """Return the features that the expert chose for wheat."""
    columns = expert.chosen_.row(expert.models_[WHEAT])[0]
    return training.features(expert.settings.features).scipy().toarray()[:, columns].astype(float)


def log_odds(expert, training):
    return all_scores(expert, training.documents)[:, WHEAT] * expert.spreads_[expert.models_[WHEAT]]


def test_information_gain_is_mutual_information_with_a_sign(news, truth):
    vectors = news.features(Features())
    present = vectors.scipy().toarray() > 0
    columns, gains = information_gains(vectors, np.flatnonzero(truth), np.flatnonzero(~truth))
    expected = [mutual_info_score(truth, present[:, column]) for column in columns]
    signs = np.sign(present[truth].mean(0) - present[~truth].mean(0))[columns]
    np.testing.assert_allclose(gains, expected * signs, atol=1e-9)


def test_a_sample_keeps_the_closest_negatives_and_weighs_the_rest():
    problems = []

    class Watched(Tree):
        def _fit_one(self, problem):
            problems.append(problem)
            return super()._fit_one(problem)

    texts = ["wheat flour"] * 12 + ["crude oil"] * 100 + ["wheat oil"] * 5
    settings = new_expert("tree", most_positives=6, most_negatives=10).settings
    Watched(settings).fit(training_set(texts, [["wheat"]] * 12 + [[]] * 105))
    (problem,) = problems
    assert problem.truth.tolist() == [True] * 6 + [False] * 10
    assert problem.weights.tolist() == [2] * 6 + [1] * 5 + [20] * 5
    dense = problem.rows.scipy().toarray()
    assert (dense[6:11] @ dense[0]).tolist() == [1] * 5


def test_the_chain_chooses_what_a_rubric_learns_from(news, truth):
    expert = new_expert("bernoulli", components=1, cut="bayes").fit(replace(news, negatives=("sib",)))
    rows = truth | (news.labels.scipy().toarray()[:, news.scheme.positions["maize"]] > 0)
    features = seen_by(expert, news)
    joint = BernoulliNB(alpha=0.1).fit(features[rows], truth[rows]).predict_joint_log_proba(features)
    np.testing.assert_allclose(log_odds(expert, news), joint[:, 1] - joint[:, 0], atol=1e-3)


@pytest.mark.parametrize(("name", "reference"), [("bernoulli", BernoulliNB), ("multinomial", MultinomialNB)])
def test_one_component_is_naive_bayes(news, truth, name, reference):
    expert = new_expert(name, components=1, cut="bayes", smoothing=0.5, terms=40).fit(news)
    features = seen_by(expert, news)
    joint = reference(alpha=0.5).fit(features, truth).predict_joint_log_proba(features)
    np.testing.assert_allclose(log_odds(expert, news), joint[:, 1] - joint[:, 0], atol=1e-3)


def test_one_component_of_ppca_is_scikit_learns_model(news, truth):
    expert = new_expert("ppca", components=1, cut="bayes", terms=12, axes=2, least_variance=1e-9).fit(news)
    features = seen_by(expert, news)

    def joint(rows):
        covariance = PCA(2).fit(features[rows]).get_covariance() * (1 - 1 / rows.sum())
        return stats.multivariate_normal(features[rows].mean(0), covariance).logpdf(features) + np.log(
            rows.mean()
        )

    np.testing.assert_allclose(log_odds(expert, news), joint(truth) - joint(~truth), rtol=1e-3, atol=1e-2)


def test_one_component_of_von_mises_fisher_is_scipys_density(news, truth):
    expert = new_expert("von_mises_fisher", components=1, cut="bayes", terms=10_000).fit(news)
    vectors = seen_by(expert, news)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    def joint(rows):
        mean = vectors[rows].mean(0)
        rho = np.linalg.norm(mean)
        kappa = (rho * len(mean) - rho**3) / (1 - rho**2)
        return stats.vonmises_fisher(mean / rho, kappa).logpdf(vectors) + np.log(rows.mean())

    np.testing.assert_allclose(log_odds(expert, news), joint(truth) - joint(~truth), atol=0.01)


@pytest.mark.parametrize(("dimension", "kappa"), [(20, 5.0), (100, 300.0), (2000, 5000.0)])
def test_the_normaliser_is_close_to_the_exact_one(dimension, kappa):
    order = dimension / 2 - 1
    exact = (
        order * np.log(kappa) - dimension / 2 * np.log(2 * np.pi) - np.log(special.ive(order, kappa)) - kappa
    )
    assert log_normaliser(np.array(kappa), dimension) == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("name", MIXTURES)
def test_em_finds_two_unequal_clusters_and_never_loses_likelihood(name):
    chances = np.full((200, 30), 0.05)
    chances[:150, :15] = chances[150:, 15:] = 0.7
    features = (np.random.default_rng(0).random(chances.shape) < chances).astype(float)
    if name in ("von_mises_fisher", "ppca"):
        features /= np.linalg.norm(features, axis=1, keepdims=True)
    rows = Rows.from_scipy(csr_array(features))
    problem = Problem(rows, np.ones(200, bool), np.ones(200), 30, 0)
    settings = {"axes": 0} if name == "ppca" else {}
    fitted, likelihoods = new_expert(name, components=2, rounds=30, tolerance=1e-6, **settings).fit_class(
        problem, True
    )
    clusters = fitted.at(rows).argmax(0)
    assert (clusters[:150] == clusters[0]).all()
    assert (clusters[150:] != clusters[0]).all()
    assert likelihoods[-1] > likelihoods[0]
    assert (np.diff(likelihoods) > -1e-3).all()


def test_components_learn_what_one_distribution_cannot():
    texts = ["red round", "green long", "red long", "green round"] * 30
    training = training_set(texts, [["apt"], ["apt"], [], []] * 30)
    scores = [
        all_scores(new_expert("bernoulli", components=n).fit(training), training.documents) for n in (1, 2)
    ]
    assert np.ptp(scores[0]) < 1e-4
    assert (scores[1][:4, 0] > 0).tolist() == [True, True, False, False]


def test_the_tuned_cut_has_the_best_f1_in_training(news, truth):
    scores = all_scores(new_expert("multinomial", terms=3).fit(news), news.documents)[:, WHEAT]
    f1 = [
        2 * (made & truth).sum() / (made.sum() + truth.sum())
        for made in scores > np.append(scores, 0)[:, None]
    ]
    assert max(f1) == f1[-1] < 1


def test_a_tree_is_scikit_learns(news, truth):
    expert = new_expert("tree", prune=2.0, terms=15).fit(news)
    features = seen_by(expert, news)
    tree = DecisionTreeClassifier(
        criterion="entropy", min_samples_leaf=2, ccp_alpha=2 / len(news), random_state=WHEAT
    )
    leaves = tree.fit(features, truth).apply(features)
    expected = ((np.bincount(leaves, truth) + 0.5) / (np.bincount(leaves) + 1))[leaves]
    assert tree.get_n_leaves() > 2
    np.testing.assert_allclose(all_scores(expert, news.documents)[:, WHEAT], expected, atol=1e-6)


def test_a_tree_tests_counts_and_explains_its_path():
    training = training_set(["bank bank bank loan"] * 9 + ["bank loan"] * 9, [["finance"]] * 9 + [[]] * 9)
    expert, analyser = new_expert("tree").fit(training), training.documents.analyser
    scores = all_scores(expert, analyser.analyse(["bank " * 5, "bank loan"]))
    np.testing.assert_allclose(scores[:, 0], [0.95, 0.05], atol=1e-6)
    (cue,) = expert.explain(analyser.analyse(["bank " * 5 + "loan"]), 0).cues
    assert (analyser.spell(cue.terms), cue.weight) == (["bank"], pytest.approx(0.45))


def test_depth_and_pruning_shrink_trees(news):
    whole, pruned, stumps = (
        len(new_expert("tree", **settings).fit(news).rights_)
        for settings in ({"prune": 0}, {"prune": 8}, {"depth": 1})
    )
    assert whole > pruned > stumps == 6 * 3


def test_bagging_ranks_new_documents_better_than_one_tree(news):
    unseen = sample_corpus(300, seed=3)
    documents = news.documents.analyser.analyse([doc.text for doc in unseen])
    areas = [
        roc_auc_score(
            ["wheat" in doc.labels for doc in unseen], all_scores(expert.fit(news), documents)[:, WHEAT]
        )
        for expert in (new_expert("bagging", trees=1), new_expert("bagging", trees=15))
    ]
    assert areas[1] > max(areas[0], 0.98)


def test_boosting_is_adaboost(news, truth):
    expert = new_expert("boosting", trees=8, depth=1, terms=15).fit(news)
    features, stump = seen_by(expert, news), DecisionTreeClassifier(criterion="entropy", max_depth=1)
    expected = (
        AdaBoostClassifier(stump, n_estimators=8, random_state=0)
        .fit(features, truth)
        .decision_function(features)
    )
    np.testing.assert_allclose(all_scores(expert, news.documents)[:, WHEAT], expected / 2, atol=1e-5)


@pytest.mark.parametrize("degree", [1, 2, 3])
def test_the_polynomial_svm_is_scikit_learns(news, truth, degree):
    expert = new_expert("polynomial_svm", degree=degree, gamma=2, cost=1, terms=40).fit(news)
    features = seen_by(expert, news)
    expected = (
        SVC(kernel="poly", degree=degree, gamma=2, coef0=1).fit(features, truth).decision_function(features)
    )
    np.testing.assert_allclose(all_scores(expert, news.documents)[:, WHEAT], expected, atol=0.01)


@pytest.mark.parametrize("name", [*MIXTURES, "polynomial_svm"])
def test_cues_add_up_to_the_score_less_an_empty_documents(news, name):
    expert = new_expert(name, **({"components": 1} if name in MIXTURES else {})).fit(news)
    documents = news.documents.analyser.analyse(
        ["Wheat flour prices and crude oil, wheat officials said", ""]
    )
    score, empty = all_scores(expert, documents)[:, WHEAT]
    cues = expert.explain(documents.take(slice(0, 1)), WHEAT).cues
    assert sum(cue.weight for cue in cues) == pytest.approx(score - empty, abs=1e-3)


def test_a_job_too_large_is_refused_before_it_starts(monkeypatch):
    memory = psutil.virtual_memory()._replace(total=20_000, available=20_000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    for name in ("ppca", "bagging", "polynomial_svm"):
        with pytest.raises(RecipeError, match=f"{name}' would need about"):
            rubrika.train(sample_corpus(100), recipe=name, language="en")


@pytest.mark.parametrize(
    ("name", "features", "message"),
    [
        ("bernoulli", {"strength": "count"}, "present or absent"),
        ("von_mises_fisher", {"norm": "l1"}, "unit sphere"),
    ],
)
def test_features_that_the_distribution_cannot_take_are_refused(name, features, message):
    with pytest.raises(RecipeError, match=message):
        new_expert(name, features=features)
