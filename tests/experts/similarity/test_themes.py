"""The themes of the unfiled documents."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from rubrika.experts.explanation import Pairs
from rubrika.testing.training_sets import new_expert, training_set
from tests.samples import sample_corpus, sample_scheme

CORPUS = sample_corpus(240)


@pytest.fixture(scope="module")
def training():
    whole = training_set([one.text for one in CORPUS], [one.labels for one in CORPUS], sample_scheme())
    return replace(whole.take(np.arange(40)), unfiled=whole.documents.take(slice(40, None)), parent=None)


def test_scores_are_a_ridge_regression_on_the_singular_vectors(training):
    expert = new_expert("themes", themes=5).fit(training)
    unfiled, filed = (
        some.features(expert.settings.features).scipy().toarray()
        for some in (training.unfiled, training.documents)
    )
    axes = np.linalg.svd(unfiled, full_matrices=False)[2][:5]
    places = filed @ axes.T / np.sqrt(1 + np.arange(5) / 30)
    places /= np.linalg.norm(places, axis=1, keepdims=True)
    labels = training.labels.scipy().toarray()
    shares = labels.sum(0) / 41
    expected = Ridge(0.5, fit_intercept=False).fit(places, labels - shares).predict(places) + 0.7 * shares
    scores = expert.score(training.documents, training.shortlist)[..., 0]
    np.testing.assert_allclose(scores, expected * 200 / 300, atol=0.06)
    np.testing.assert_allclose(
        expert.propose(training.documents).scipy().toarray(), scores.clip(0), atol=2e-3
    )


def test_the_words_of_a_reason_add_up_to_the_score(training):
    expert, rubric = new_expert("themes").fit(training), training.scheme.positions["wheat"]
    words = expert.explain_many(training.documents, Pairs(np.arange(40), np.full(40, rubric, np.int32))).words
    scores = expert.score(training.documents, training.shortlist)[:, rubric, 0]
    np.testing.assert_allclose(words.sums() + expert.weights_[rubric, -1], scores, atol=1e-4)


def test_held_out_scores_do_not_see_the_labels_of_their_fold(training):
    held, source = np.flatnonzero(training.folds == 0), np.arange(40)
    source[held] = (held + 5) % 40
    relabelled = replace(training, labels=training.labels.take(source))
    first, second = (new_expert("themes").fit_held_out(one) for one in (training, relabelled))
    np.testing.assert_array_equal(first[held], second[held])
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("unfiled", [0, 1, 3])
def test_without_enough_unfiled_documents_it_says_nothing(training, unfiled):
    expert = new_expert("themes").fit(replace(training, unfiled=training.unfiled.take(slice(unfiled))))
    assert not expert.score(training.documents, training.shortlist).any()
    assert not len(expert.propose(training.documents).columns)
