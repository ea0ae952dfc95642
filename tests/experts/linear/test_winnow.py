from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import csr_array

import rubrika
from rubrika.errors import RecipeError
from rubrika.experts.negatives.selection import Negatives
from rubrika.kernels.rows import Rows
from tests.experts.training_sets import all_scores, corpus_set, new_expert, random_set, training_set
from tests.samples import TOPICS, sample_corpus, sample_scheme


def plain_winnow(settings, training):
    """The thesis's loop, with the extensions. Returns rubrics by features, and each round's precision."""
    strengths, labels = (
        training.features(settings.features).scipy().toarray(),
        training.labels.scipy().toarray(),
    )
    theta, up, down = settings.threshold, settings.promotion, settings.demotion
    start = theta if settings.features.norm == "l1" else theta / (strengths > 0).sum(1).mean()
    plus = np.full((labels.shape[1], strengths.shape[1]), start * (1 + settings.balanced))
    minus = np.full_like(plus, start * settings.balanced)
    band = [plus[0, 0] * a - minus[0, 0] * b for a, b in ((down, up), (up, down))]
    seen, negatives = labels > 0, Negatives(training)
    for rubric in range(labels.shape[1]):
        seen[negatives.of(rubric), rubric] = True
    precisions, must_discard = [], settings.discard
    while len(precisions) < settings.max_rounds:
        right = accepted = 0
        for document, truth, wanted in zip(strengths, labels > 0, seen, strict=True):
            scores = ((plus - minus) @ document).round(6)
            right, accepted = (
                right + (truth & (scores > theta)).sum(),
                accepted + (wanted & (scores > theta)).sum(),
            )
            low, high = settings.threshold_range or (theta + 1e-9, theta)
            for rubrics, a, b in (
                (truth & (scores <= high), up, down),
                (wanted & ~truth & (scores >= low), down, up),
            ):
                plus[np.ix_(rubrics, document > 0)] *= a
                minus[np.ix_(rubrics, document > 0)] *= b
        precisions.append(100 * right / max(accepted, 1))
        if must_discard and precisions[-1] >= settings.discard_at:
            idle = (plus - minus >= band[0] - 1e-9) & (plus - minus <= band[1] + 1e-9)
            plus[idle], minus[idle], must_discard = 0, 0, False
        elif precisions[-1] >= settings.min_precision:
            break
    return plus - minus, precisions


def weights_of(expert):
    return expert.deviations_.scipy().toarray() + expert.defaults_[:, None]


@pytest.mark.parametrize(("balanced", "score"), [(True, 1.3), (False, 1.1)])
def test_a_document_that_scores_the_threshold_is_missed_and_promoted(balanced, score):
    training = training_set(["wheat flour"], [["wheat"]])
    winnow = new_expert("winnow", balanced=balanced, max_rounds=1).fit(training)
    assert all_scores(winnow, training.documents) == pytest.approx(score)
    assert winnow.precisions_ == [0]


def test_an_accepted_negative_lowers_both_parts():
    training = training_set(["wheat flour", "wheat oil"], [["wheat"], []])
    winnow = new_expert("winnow", max_rounds=1, shuffle=False).fit(training)
    words = training.documents.analyser.analyse(["wheat", "flour", "oil"])
    assert all_scores(winnow, words)[:, 0] == pytest.approx([0.99 - 0.495, 1.1 - 0.45, 0.9 - 0.55])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"balanced": False, "min_precision": 60},
        {"features": {"strength": "binary"}, "promotion": 1.3, "demotion": 0.7},
        {"features": {"strength": "count"}, "threshold": 3.0},
        {"features": {"norm": "l1"}, "balanced": False, "threshold_range": [0.9, 1.1], "max_rounds": 6},
        {"threshold_range": [0.7, 1.3], "min_precision": 99},
        {"discard": True, "discard_at": 60, "min_precision": 99},
        {"discard": True, "discard_at": 20, "balanced": False, "max_rounds": 12},
    ],
    ids=str,
)
def test_matches_a_plain_implementation(settings):
    training = random_set()
    winnow = new_expert("winnow", shuffle=False, **settings).fit(training)
    weights, precisions = plain_winnow(winnow.settings, training)
    assert len(precisions) > 1
    assert winnow.precisions_ == pytest.approx(precisions)
    np.testing.assert_allclose(weights_of(winnow), weights, rtol=1e-3, atol=1e-5)


def test_learns_only_from_the_chosen_negatives():
    training = random_set(negatives=("random(2, 1000)",))
    winnow = new_expert("winnow", shuffle=False).fit(training)
    weights, precisions = plain_winnow(winnow.settings, training)
    assert winnow.precisions_ == pytest.approx(precisions)
    np.testing.assert_allclose(weights_of(winnow), weights, rtol=1e-3, atol=1e-5)


def test_the_table_grows_with_the_features_that_mistakes_touch():
    training = random_set(words=30_000, length=150)
    winnow = new_expert("winnow", shuffle=False, max_rounds=2).fit(training)
    assert len(np.unique(winnow.deviations_.columns)) > 10_000
    np.testing.assert_allclose(
        weights_of(winnow), plain_winnow(winnow.settings, training)[0], rtol=1e-3, atol=1e-6
    )


def test_rescaling_the_threshold_changes_no_decision():
    training = random_set()
    one, four = (new_expert("winnow", threshold=theta).fit(training) for theta in (1.0, 4.0))
    np.testing.assert_allclose(4 * weights_of(one), weights_of(four), rtol=1e-6)


def test_weights_stay_finite_when_labels_contradict_each_other():
    training = training_set(["wheat flour"] * 400, [["wheat"], []] * 200)
    winnow = new_expert("winnow", promotion=50.0, demotion=0.5, min_precision=100).fit(training)
    assert np.isfinite(all_scores(winnow, training.documents)).all()


def test_a_corpus_sorted_by_rubric_is_learnt_as_well():
    documents = sorted(sample_corpus(400, single=True), key=lambda document: document.labels)
    model = rubrika.train(rubrika.Corpus(documents), recipe="winnow", language="en")
    assert model.summary.estimate.micro_f1 > 0.9


@pytest.mark.parametrize("balanced", [True, False])
def test_learning_online_continues_the_training(balanced):
    training = random_set()
    settings = {"shuffle": False, "balanced": balanced, "min_precision": 100, "online_rounds": 1}
    taught = new_expert("winnow", max_rounds=1, **settings).fit(training)
    for _ in range(2):
        taught = taught.learn(training, Rows.from_scipy(csr_array(training.labels.scipy().toarray() == 0)))
    whole = new_expert("winnow", max_rounds=3, **settings).fit(training)
    np.testing.assert_allclose(weights_of(taught), weights_of(whole), rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("winnow", {}),
        ("winnow", {"discard": True, "threshold_range": [0.4, 1.9]}),
        ("winnow", {"balanced": False, "discard": True, "promotion": 1.3}),
        ("perceptron", {}),
    ],
    ids=str,
)
def test_a_correction_moves_a_document_to_an_old_or_a_new_rubric(name, settings):
    training = corpus_set(sample_corpus(300), sample_scheme())
    expert = new_expert(name, **settings).fit(training)
    count, positions = training.rubric_count, training.scheme.positions
    documents = training.documents.analyser.analyse(["wheat flour bushel harvest bread milling durum sowing"])
    assert all_scores(expert, documents)[0, positions["wheat"]] > expert.settings.threshold
    for rubric in (positions["grain"], count):
        corrections = replace(
            training, documents=documents, labels=Rows.from_lists([[rubric]], count + 1), shortlist=None
        )
        taught = expert.learn(corrections, Rows.from_lists([[positions["wheat"]]], count + 1))
        assert np.flatnonzero(all_scores(taught, documents) > expert.settings.threshold).tolist() == [rubric]
        unrelated = training.labels.scipy().toarray()[:, positions["wheat"]] == 0
        assert (all_scores(taught, training.documents)[unrelated, rubric] < expert.settings.threshold).all()


def test_rejecting_one_rubric_leaves_the_others_alone():
    training = corpus_set(sample_corpus(300), sample_scheme())
    winnow = new_expert("winnow").fit(training)
    wheat, oil = (training.scheme.positions[id_] for id_ in ("wheat", "oil"))
    documents = training.documents.analyser.analyse([f"{TOPICS['wheat'][2]} {TOPICS['oil'][2]}"])
    corrections = replace(training, documents=documents, labels=Rows.from_lists([[]], training.rubric_count))
    taught = winnow.learn(corrections, Rows.from_lists([[wheat]], training.rubric_count))
    before, after = all_scores(winnow, documents)[0], all_scores(taught, documents)[0]
    assert before[wheat] > 1 > after[wheat]
    assert after[oil] == pytest.approx(before[oil])
    assert after[oil] > 1


@pytest.mark.parametrize(
    "settings", [{"promotion": 1}, {"demotion": 1}, {"threshold_range": [1.1, 1.3]}, {"threshold_range": [1]}]
)
def test_refuses_settings_out_of_range(settings):
    with pytest.raises(RecipeError, match=next(iter(settings))):
        new_expert("winnow", **settings)


@pytest.mark.shared
def test_the_recipe_reaches_84_on_r90(shared):
    train, test = (
        rubrika.read_corpus(shared / "corpora/r90" / f"{side}.jsonl.gz") for side in ("train", "test")
    )
    results = rubrika.train(train, recipe="winnow", language="en").classify(test)
    pairs = [(set(result.assigned), set(doc.labels)) for result, doc in zip(results, test, strict=True)]
    assert 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs) > 0.84
