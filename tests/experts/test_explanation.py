"""Explanations of many pairs agree with plain arithmetic on one pair."""

import numpy as np
import pytest

from rubrika.experts.explanation import Pairs
from rubrika.testing.training_sets import explanation_of
from tests.experts.training_sets import all_scores, corpus_set, new_expert
from tests.samples import sample_corpus, sample_scheme


@pytest.fixture(scope="module")
def training():
    return corpus_set(sample_corpus(120), sample_scheme())


@pytest.fixture(scope="module")
def documents(training):
    return training.documents.analyser.analyse([document.text for document in sample_corpus(40, 2)])


@pytest.fixture(scope="module")
def pairs(training, documents):
    rubrics, rows = np.nonzero(np.random.default_rng(0).random((training.rubric_count, len(documents))) < 0.4)
    return Pairs(rows, rubrics.astype(np.int32))


@pytest.mark.parametrize("name", ["svm", "winnow"])
def test_a_linear_experts_words_add_value_times_weight(name, training, documents, pairs):
    expert = new_expert(name).fit(training)
    weights = expert.deviations_.scipy().toarray() + expert.defaults_[:, None]
    expected = documents.features(expert.features).scipy().toarray()[pairs.rows] * weights[pairs.rubrics]
    np.testing.assert_allclose(
        expert.explain_many(documents, pairs).words.scipy().toarray(), expected, atol=1e-5
    )


@pytest.mark.parametrize("name", ["centroids", "latent", "naive_bayes"])
def test_the_words_and_the_bias_add_up_to_the_score(name, training, documents, pairs):
    expert = new_expert(name).fit(training)
    biases = all_scores(expert, documents.analyser.analyse([""]))[0]
    sums = expert.explain_many(documents, pairs).words.sums() + biases[pairs.rubrics]
    np.testing.assert_allclose(sums, all_scores(expert, documents)[pairs], atol=1e-3)


def test_neighbours_cite_the_closest_that_have_the_rubric(training, documents, pairs):
    expert = new_expert("neighbours").fit(training)
    cosines, labels = expert.nearest(documents).scipy().toarray(), training.labels.scipy().toarray()
    cited = expert.explain_many(documents, pairs).similar
    assert len(cited.ids) > 20
    for pair, (row, rubric) in enumerate(zip(*pairs, strict=True)):
        expected = np.sort(cosines[row] * labels[:, rubric])[-3:]
        assert np.sort(cited.similarities[cited.pairs == pair]) == pytest.approx(expected[expected > 0])
        assert labels[np.array(cited.ids, int)[cited.pairs == pair], rubric].all()


def test_names_are_matched_in_a_block_as_they_are_alone(training, documents, pairs):
    expert = new_expert("names").fit(training)
    alone = [
        (pair, cue)
        for pair, (row, rubric) in enumerate(zip(*pairs, strict=True))
        for cue in explanation_of(expert, documents.take(slice(row, row + 1)), rubric).cues
    ]
    assert len(alone) > 3
    assert sorted(expert.explain_many(documents, pairs).cues) == alone
