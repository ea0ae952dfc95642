"""Statuses, and changing the policy of a trained model."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

import rubrika
from rubrika import Corpus, Document, Rubric, Scheme
from rubrika.errors import RecipeError, SchemeError
from rubrika.scheme.revision import revise
from tests.model.test_formats import FIXTURES
from tests.samples import TOPICS, sample_corpus, sample_scheme

WHEAT = "The wheat harvest and flour milling rose in the week, officials said."


def noisy(size, seed):
    """In a third of the documents the words of one topic stand for either of two rubrics."""
    rng, documents = random.Random(seed), []
    for document in sample_corpus(size, seed):
        if "oil" in document.labels or ("gas" in document.labels and rng.random() < 0.5):
            others = [label for label in document.labels if label not in ("oil", "gas")]
            document = replace(document, labels=(*others, rng.choice(["oil", "oil", "gas"])))
        documents.append(document)
    return Corpus(documents)


@pytest.fixture(scope="module")
def unsure():
    return rubrika.train(noisy(1200, 0), scheme=sample_scheme(), language="en")


def quality(model, only=None):
    test = noisy(1500, 1)
    pairs = [
        (set(document.labels), set(result.assigned))
        for document, result in zip(test, model.classify(test), strict=True)
        if only in (None, result.status)
    ]
    right, true, made = np.sum([(len(a & b), len(a), len(b)) for a, b in pairs], 0)
    return right / made, right / true, len(pairs) / len(test)


def test_a_promised_precision_holds_for_the_filed_documents(unsure):
    model = unsure.with_promise(0.95)
    precision, recall, share = quality(model, "filed")
    assert quality(model)[0] < 0.92
    assert precision >= 0.95
    assert share == pytest.approx(model.promise.share_filed, abs=0.07)
    assert recall == pytest.approx(model.promise.recall, abs=0.03)
    assert unsure.promise is None


def test_a_promised_recall_assigns_more(unsure):
    assert quality(unsure)[1] < 0.96 <= quality(unsure.with_promise(recall=0.96))[1]


@pytest.mark.parametrize("promise", [{"precision": 0.9999}, {"recall": 1}])
def test_out_of_reach_files_nothing_and_says_so(model, promise):
    model = model.with_promise(**promise)
    assert [(result.status, result.assigned) for result in model.classify(WHEAT)] == [("review", ["wheat"])]
    assert any("out of reach" in line for line in model.summary.lines())


def test_one_promise_leaves_the_other_and_none_withdraws_both(model):
    both = model.with_promise(precision=0.9).with_promise(recall=0.8)
    assert (both.promise.precision, both.promise.promised_recall) == (0.9, 0.8)
    assert both.with_promise().fingerprint == model.fingerprint


def test_changes_survive_the_file_and_retraining(unsure, tmp_path):
    model = unsure.with_promise(0.95).with_policy(never_suggest=["Maize"], always_review="shares")
    model.save(tmp_path / "model")
    loaded, test = rubrika.load(tmp_path / "model"), noisy(100, 2)
    assert loaded.classify(test, top=3) == model.classify(test, top=3)
    assert loaded.with_promise(0.9).promise == model.with_promise(0.9).promise
    again = rubrika.train(noisy(1200, 0), scheme=sample_scheme(), language="en", recipe=loaded.recipe)
    assert again.promise == model.promise
    assert again.recipe.policy.never_suggest == ("maize",)


def test_never_suggest_makes_room_for_the_next_best(model):
    (result,) = model.with_policy(never_suggest=["wheat"]).classify(WHEAT, top=3)
    assert (result.status, result.assigned) == ("review", [])
    assert [one.id for one in result.rubrics] == [
        one.id for one in model.classify(WHEAT, top=4)[0].rubrics[1:]
    ]


def test_always_review_keeps_the_assignment(model):
    texts = [WHEAT, TOPICS["oil"][2]]
    assert [result.status for result in model.classify(texts)] == ["filed", "filed"]
    results = model.with_policy(always_review=["wheat"]).classify(texts)
    assert [(result.status, result.assigned) for result in results] == [
        ("review", ["wheat"]),
        ("filed", ["oil"]),
    ]


@pytest.mark.parametrize("setting", ["never_suggest", "always_review"])
def test_the_promise_allows_for_what_is_set_for_rubrics(unsure, setting):
    model = unsure.with_policy(precision=0.95, **{setting: ["wheat", "rates"]})
    assert model.promise.share_filed < unsure.with_promise(0.95).promise.share_filed - 0.1
    assert quality(model, "filed")[2] == pytest.approx(model.promise.share_filed, abs=0.07)


def test_a_setting_passes_to_a_rubrics_successor(model):
    rubrics = [
        replace(one, retired=True, replaced_by=("cereal",)) if one.id == "wheat" else one
        for one in model.scheme
    ]
    revised = revise(model.scheme, Scheme([*rubrics, Rubric("cereal")]))
    assert model.with_scheme(revised).classify(WHEAT)[0].assigned == ["cereal"]
    assert model.with_policy(never_suggest=["wheat"]).with_scheme(revised).classify(WHEAT)[0].assigned == []


def test_a_rubric_that_the_promise_never_saw_goes_to_review(model):
    corrections = [Document(f"c{n}", f"bread flour milling {'bread ' * n}", ("bakery",)) for n in range(12)]
    (result,) = model.with_promise(0.9).learn(corrections).classify("Milling flour bread")
    assert "bakery" in result.assigned
    assert result.status == "review"


@pytest.mark.parametrize("value", [0, -1, 95, float("nan"), "high"])
def test_a_target_must_be_a_share(model, value):
    with pytest.raises(RecipeError, match=r"policy\.precision"):
        model.with_promise(value)


def test_an_unknown_rubric_is_named(model):
    with pytest.raises(SchemeError, match=r"no rubric 'weat'\. Did you mean"):
        model.with_policy(never_suggest=["weat"])
    trained = rubrika.train(sample_corpus(30), language="en", settings={"policy.always_review": ["weat"]})
    assert any("'weat'" in line for line in trained.summary.lines())


@pytest.mark.parametrize("stored", ["format-1.rubrika", "format-2.rubrika"])
def test_a_model_of_an_earlier_format_gets_the_new_fields(stored):
    model, backlog = rubrika.load(FIXTURES / stored), sample_corpus(200, 1)
    results = model.classify(backlog)
    assert all(result.filed == result.assigned for result in results if result.status == "filed")
    assert np.mean([result.confidence for result in results]) > 0.8
    assert rubrika.evaluate(model, backlog).filed_headings.precision > 0.95
    assert model.trade_off.points[0.8].headings > 0.8
    assert {id_ for result in model.classify(backlog, within="grain") for id_ in result.assigned} >= {
        "wheat",
        "maize",
    }
