"""Neighbours, centroids and names against plain references, and the shortlist that blends them."""

import msgspec
import numpy as np
import pytest
from sklearn.preprocessing import normalize

from rubrika import Rubric, Scheme
from rubrika.experts.evidence import best_first
from rubrika.experts.shortlist import Shortlist, ShortlistSettings
from rubrika.text.features import Features
from tests.experts.training_sets import all_scores, every_rubric, new_expert, random_set, training_set


@pytest.fixture(scope="module")
def training():
    return random_set()


def dense(training):
    return training.features(Features()).scipy().toarray(), training.labels.scipy().toarray()


def test_neighbours_vote_by_cosine_without_the_document_itself(training):
    features, labels = dense(training)
    cosines = features @ features.T * (1 - np.eye(len(features)))
    nearest = cosines * (cosines >= np.sort(cosines, axis=1)[:, -10, None])
    expert = new_expert(
        "neighbours", neighbours=10, query_terms=999, features=msgspec.to_builtins(Features())
    )
    scores = all_scores(expert.fit(training).without_fold(training, 0), training.documents)
    # Half-precision weights may swap the tenth neighbour with the eleventh.
    assert np.mean(np.abs(scores - normalize(nearest, "l1") @ labels) < 1e-3) > 0.99


def test_centroids_give_the_cosine(training):
    features, labels = dense(training)
    expert = new_expert("centroids", features=msgspec.to_builtins(Features())).fit(training)
    np.testing.assert_allclose(
        all_scores(expert, training.documents), features @ normalize(labels.T @ features).T, atol=1e-3
    )


def measures(text, *rubrics):
    training = training_set(["some words here", "other words there"], [[], []], Scheme(rubrics))
    expert = new_expert("names", lead_words=3).fit(training)
    scores = expert.score(training.documents.analyser.analyse([text]), every_rubric(1, len(rubrics)))[0]
    return [dict(zip(expert.columns, row.tolist(), strict=True)) for row in scores]


def test_a_name_is_measured_as_worked_out_by_hand():
    text = "one two three crude oils a b c d e f oil that is crude g h i j k crude oil l m"
    (found,) = measures(text, Rubric("1", {"en": "Crude oil"}))
    assert (found["coverage"], found["in_lead"]) == (1, 0)
    assert np.expm1([found["phrases"], found["nearby"], found["scattered"]]).round().tolist() == [2, 3, 3]
    assert found["spread"] == pytest.approx((20 - 3) / 24)
    assert found["earliness"] == pytest.approx(1 / np.log(4 + 2))


def test_a_word_that_no_training_document_has_still_counts_in_a_name():
    (found,) = measures("many words", Rubric("1", {"en": "Loan words"}))
    assert 0 < found["coverage"] < 0.5


def test_synonyms_qualifiers_and_shared_names():
    island, language, fuel = measures(
        "java and petrol",
        Rubric("1", {"en": "Java (island)"}),
        Rubric("2", {"en": "Java <language>"}),
        Rubric("3", {"en": "Fuel", "de": "Java"}, synonyms={"en": ("petrol",)}),
    )
    assert [one["coverage"] for one in (island, language, fuel)] == pytest.approx([1, 1, 1])
    # All three are called Java, in one of the scheme's languages.
    assert (island["ambiguity"], fuel["ambiguity"]) == (pytest.approx(np.log(3)), 0)
    assert (island["is_synonym"], fuel["is_synonym"]) == (0, 1)


def test_a_name_that_misleads_in_training_is_trusted_less():
    training = training_set(["trade in wheat"] * 20, [["wheat"]] * 20, Scheme.from_labels(["trade", "wheat"]))
    trade, wheat = all_scores(new_expert("names").fit(training), training.documents)[0]
    assert wheat > 3 * trade > 0


def test_the_shortlist_is_the_best_of_the_blend_filled_with_common_rubrics(training):
    experts = {name: new_expert(name).fit(training) for name in ("neighbours", "centroids")}
    settings = ShortlistSettings({"neighbours": 1.0, "centroids": 2.0}, size=5, per_label=0)
    shortlist = Shortlist(settings).fit(training.labels)
    blend = sum(
        weight * experts[name].propose(training.documents).scipy()
        for name, weight in settings.proposers.items()
    )
    found = shortlist.gather(training.documents, experts, 20).shortlist
    np.testing.assert_array_equal(found, np.argsort(-blend.toarray(), axis=1)[:, :5])
    nothing = shortlist.gather(training.documents.analyser.analyse([""]), experts, 20).shortlist[0]
    assert training.sizes[nothing].tolist() == sorted(training.sizes, reverse=True)[:5]


def test_the_shortlist_grows_with_the_usual_number_of_labels(training):
    usual = training.labels.lengths.mean()
    assert len(Shortlist(ShortlistSettings(size=2, per_label=8)).fit(training.labels).fillers_) == round(
        8 * usual
    )


def test_best_first_equals_a_stable_sort():
    scores = np.random.default_rng(0).integers(-3, 4, (50, 12)).astype(np.float32) / 2
    np.testing.assert_array_equal(best_first(scores, 7), np.argsort(-scores, axis=1, kind="stable")[:, :7])
