"""A rubric that is split or merged after training."""

import pytest
from msgspec.structs import replace

import rubrika
from rubrika import Document, Rubric, Scheme
from rubrika.scheme.revision import revise
from tests.model.test_formats import FIXTURES

WHEAT = "The wheat harvest and flour milling rose in the week, officials said."


def replaced(model, *successors):
    rubrics = [
        replace(one, retired=True, replaced_by=successors) if one.id == "wheat" else one
        for one in model.scheme
    ]
    added = [Rubric(id_, parents=("grain",)) for id_ in successors]
    return model.with_scheme(revise(model.scheme, Scheme([*rubrics, *added])))


@pytest.mark.parametrize("settings", [{}, {"precision": 0.6}, {"recall": 0.9}, {"doubt": 0.9}])
@pytest.mark.parametrize("stored", [None, "format-1.rubrika", "format-2.rubrika"])
def test_the_parts_of_a_split_rubric_are_suggested_for_review(model, stored, settings):
    model = (rubrika.load(FIXTURES / stored) if stored else model).with_policy(**settings)
    assert model.classify(WHEAT)[0].status == "filed"
    (result,) = replaced(model, "spelt", "emmer").classify(WHEAT)
    assert (result.status, sorted(result.assigned), result.filed) == ("review", ["emmer", "spelt"], [])
    assert [one.score for one in result.rubrics] == pytest.approx([0.5, 0.5], abs=0.1)
    assert {up.id for up in result.broader} <= {"grain"}


def test_a_correction_under_a_split_rubric_leaves_only_its_parts_open(model):
    split = replaced(model.learn(Document("a", WHEAT, ("wheat", "oil"))), "spelt", "emmer")
    later = split.learn(Document("b", "crude oil barrel", ("oil",)))
    for each in (split, later):
        (result,) = each.classify(WHEAT)
        assert (result.status, result.assigned[0], result.filed) == ("review", "oil", ["oil"])
        assert sorted(result.assigned[1:]) == ["emmer", "spelt"]
    (result,) = later.learn(Document("a", WHEAT, ("spelt",))).classify(WHEAT)
    assert (result.status, result.filed) == ("filed", ["spelt"])


@pytest.mark.parametrize("precision", [None, 0.9])
def test_a_merged_rubric_is_filed_as_its_source_was(model, precision):
    (result,) = replaced(model.with_promise(precision), "cereal").classify(WHEAT)
    assert (result.status, result.filed) == ("filed", ["cereal"])
