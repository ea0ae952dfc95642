from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.svm import LinearSVC

from rubrika.experts.linear.base import products_at
from tests.experts.training_sets import all_scores, every_rubric, new_expert, random_set

EXACT = {"tolerance": 1e-3, "prune": 0.0}
PLAIN = EXACT | {"emphasis": 0.0, "common": 0.0, "cost": 1.0}


@pytest.fixture(scope="module")
def training():
    return random_set(rubrics=6)


def problem(training, svm):
    features = training.features(svm.features).scipy().toarray()
    return np.column_stack([features, np.full(len(features), 0.3)]), 2 * training.labels.scipy().toarray() - 1


def starts(training):
    """The score that each rubric has before anything is learnt: -1, and more for a common one."""
    return 2 * np.round(training.sizes.astype(np.float32) / len(training), 1) - 1


def test_the_plain_svm_minimises_its_objective(training):
    svm = new_expert("svm", **PLAIN).fit(training)
    (features, signs), start = problem(training, svm), starts(training)[0]

    def objective(weights):
        slack = np.maximum(0, 1 - signs[:, 0] * (features @ weights + start))
        return weights @ weights / 2 + slack @ slack, weights - 2 * features.T @ (slack * signs[:, 0])

    best = minimize(objective, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x
    np.testing.assert_allclose(all_scores(svm, training.documents)[:, 0], features @ best + start, atol=0.01)


def test_it_scores_new_documents_as_scikit_learn_does(training):
    svm = new_expert("svm", **PLAIN).fit(training.without(0))
    (features, signs), seen = problem(training, svm), training.folds != 0
    theirs = (
        LinearSVC(fit_intercept=False).fit(features[seen], signs[seen, 0]).decision_function(features[~seen])
    )
    assert np.corrcoef(all_scores(svm, training.documents)[~seen, 0], theirs)[0, 1] > 0.99


@pytest.mark.parametrize("negatives", [(), ("shortlisted",)])
def test_each_lane_equals_a_fit_without_its_fold(training, negatives):
    shortlist = np.argsort(np.random.default_rng(0).random((len(training), 6)), axis=1)[:, :4].astype(
        np.int32
    )
    training = replace(training, negatives=negatives, shortlist=shortlist)
    # Emphasis and common features depend on how many documents have a feature, which a subset changes.
    settings = EXACT | {"emphasis": 0.0, "common": 1.0}
    held_out = new_expert("svm", **settings).fit_held_out(training)
    for fold in training.held_out_folds():
        rows = np.flatnonzero(training.folds == fold)
        refit = new_expert("svm", **settings).fit(training.without(fold))
        scores = refit.score(training.documents.take(rows), shortlist[rows])
        # The lanes share one start, which a subset may round otherwise.
        alike = (starts(training) == starts(training.without(fold)))[shortlist[rows]]
        assert alike.mean() > 0.4
        np.testing.assert_allclose(held_out[rows][alike], scores[alike], atol=0.01)


def test_emphasis_moves_weight_to_the_telling_words(training):
    def share_of_own_words(emphasis):
        svm = new_expert("svm", emphasis=emphasis).fit(training)
        cues = svm.portray(training.documents.analyser, 0).cues
        own = {tuple(training.documents.analyser.analyse([f"w{word}"]).terms) for word in range(5)}
        return sum(abs(cue.weight) for cue in cues if cue.terms in own) / sum(abs(cue.weight) for cue in cues)

    assert share_of_own_words(40.0) > 1.5 * share_of_own_words(0.0)


@pytest.mark.parametrize("documents", [3, 150])
def test_both_ways_of_scoring_equal_the_dense_product(training, documents):
    svm = new_expert("svm").fit(training)
    rows = training.features(svm.features).take(slice(0, documents))
    expected = (rows.scipy() @ svm.deviations_.scipy().T).toarray()
    np.testing.assert_allclose(
        products_at(rows, svm.deviations_, every_rubric(documents, 6)), expected, atol=1e-5
    )


def test_alone_it_fits_every_fold_in_one_pass(training, monkeypatch):
    training = replace(training, shortlist=None)
    passes, fit_lanes = [], type(new_expert("svm"))._fit_lanes
    monkeypatch.setattr(
        type(new_expert("svm")), "_fit_lanes", lambda *a, **k: passes.append(1) or fit_lanes(*a, **k)
    )
    svm = new_expert("svm", **PLAIN).fit(training)
    blind = [svm.without_fold(training, fold) for fold in training.held_out_folds()]
    assert len(passes) == 1
    listed = replace(training, shortlist=every_rubric(len(training), training.rubric_count))
    expected = new_expert("svm", **PLAIN).fit_held_out(listed)[..., 0]
    for fold, expert in zip(training.held_out_folds(), blind, strict=True):
        rows = training.folds == fold
        np.testing.assert_allclose(all_scores(expert, training.documents)[rows], expected[rows], atol=0.01)
