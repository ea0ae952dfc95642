"""Narrowing the results, in the policy and for one run."""

import numpy as np
import pytest

import rubrika
from rubrika.errors import InputError, SchemeError


def mentioned(results):
    return {one.id for result in results for one in (*result.rubrics, *result.broader)}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"within": "a"}, "a ap apx apy aq aqx aqy"),
        ({"within": ["Staff picks"]}, "ap apx apy bqx"),
        ({"never_suggest": ["a", "b"]}, "c cp cpx cpy cq cqx cqy"),
        ({"within": "a", "never_suggest": "picks"}, "a aq aqx aqy"),
    ],
)
def test_a_rubric_stands_for_its_branch_and_a_collection_for_its_members(library, backlog, options, expected):
    results = library.classify(backlog, top=20, **options)
    assert mentioned(results) == set(expected.split())
    assert library.with_policy(**options).classify(backlog, top=20) == results


def test_one_run_cannot_lift_what_the_policy_forbids(library, backlog):
    model = library.with_policy(within=["a", "bp"], never_suggest="ap", max_rubrics=1)
    results = model.classify(backlog, top=20, within=["a", "c"], never_suggest="aqy", max_rubrics=5)
    assert mentioned(results) <= {"a", "aq", "aqx"}
    assert model.with_options(max_rubrics=5).recipe.policy.max_rubrics == 1
    with pytest.raises(InputError, match="only within a, bp"):
        model.with_options(within="c")


def test_max_rubrics_keeps_the_best_and_counts_broader_ones(library, backlog):
    plain, narrowed = library.classify(backlog), library.classify(backlog, max_rubrics=1)
    assert [result.assigned for result in narrowed] == [result.assigned[:1] for result in plain]
    counts = [max(len(r.filed) + len(r.broader) for r in results) for results in (plain, narrowed)]
    assert counts[0] > counts[1] == 1


def test_threshold_and_limit_list_as_annif_does(library, backlog):
    ranked = library.classify(backlog, top=50)
    for whole, cut in zip(ranked, library.classify(backlog, threshold=0.1, limit=3), strict=True):
        assert cut.rubrics == [one for one in whole.rubrics if one.score >= 0.1][:3]
    for result in library.classify(backlog, threshold=0.9999):
        assert result.rubrics or result.status != "filed"


@pytest.mark.parametrize("level", [1, 2])
def test_a_level_has_its_own_scores_and_keeps_the_promise(library, backlog, level):
    results = library.with_promise(0.95).classify(backlog, top=3, level=level)
    assert {len(id_) for id_ in mentioned(results)} == {level}
    pairs = [
        (rubric.score, rubric.filed, rubric.id in {label[:level] for label in one.labels})
        for one, result in zip(backlog, results, strict=True)
        for rubric in result.rubrics
    ]
    scores, filed, right = np.array(pairs).T
    assert right[filed > 0].mean() >= 0.94
    assert filed.sum() > 1.4 * sum(len(r.filed) for r in library.with_promise(0.95).classify(backlog))
    assert scores.mean() == pytest.approx(right.mean(), abs=0.03)


def test_a_rubric_at_a_level_has_the_reason_of_its_best_heading(library):
    text = "a1w a2w ap1w ap2w apx1w apx2w apx3w"
    leaf, top = (library.classify(text, explain=True, level=level)[0].rubrics[0] for level in (None, 1))
    assert (leaf.id, top.id) == ("apx", "a")
    assert top.reason == leaf.reason


def test_the_promise_is_worked_out_again_for_what_is_left(library, backlog):
    model = library.with_promise(0.9)
    assert model.with_options(within="a").promise.share_filed < model.promise.share_filed / 2
    evaluation = rubrika.evaluate(model, backlog, within="a")
    assert evaluation.filed_headings.precision >= 0.885
    assert evaluation.rubrics == 4


def test_a_promise_of_recall_allows_for_max_rubrics(library):
    model = library.with_promise(recall=0.85)
    assert model.promise.overall_recall >= 0.85
    assert "recall of 85% is out of reach" in model.with_options(max_rubrics=1).promise.lines()[0]


def test_the_same_options_cost_nothing_again(library):
    assert library.with_options(within="a", limit=3) is library.with_options(within=["a"], limit=np.int64(3))
    assert library.with_options(within=[], level=None) is library


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"max_rubrics": 0}, InputError, "max_rubrics"),
        ({"threshold": 2}, InputError, "threshold"),
        ({"within": 3}, InputError, "within"),
        ({"levle": 1}, InputError, "levle"),
        ({"within": "nowhere"}, SchemeError, "no rubric 'nowhere'"),
    ],
)
def test_bad_options_are_refused(library, options, error, message):
    with pytest.raises(error, match=message):
        library.classify("a1w", **options)


def test_a_branch_is_found_without_the_notation_that_opens_its_name():
    places = rubrika.Rubric("g", {"en": "G Geographic names"}, notation="G")
    others = rubrika.Rubric("fr", {"en": "France"}, ("g",)), rubrika.Rubric("wheat", {"en": "Wheat"})
    model = rubrika.train([], scheme=rubrika.Scheme([places, *others]), language="en")
    assert mentioned(model.classify("Wheat in France", top=3, never_suggest="Geographic names")) == {"wheat"}
