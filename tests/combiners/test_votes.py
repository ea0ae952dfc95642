"""SKAT's combiners on tables small enough to check by eye."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from rubrika.combiners.votes import qualities_of
from rubrika.experts.evidence import Evidence
from rubrika.model.recipes.files import read_recipe
from tests.experts.training_sets import every_rubric, new_expert, training_set


def table(truth, *margins):
    """Return evidence from experts whose threshold is 0, the truth and the training set."""
    truth = np.array(truth, bool)
    labels = [[str(rubric) for rubric in np.flatnonzero(row)] for row in truth]
    scores = {f"e{i}": np.array(margin, np.float32)[..., None] for i, margin in enumerate(margins)}
    experts = {name: new_expert("svm") for name in scores}
    evidence = Evidence(every_rubric(*truth.shape), scores, experts, np.ones(len(truth)))
    return evidence, truth, training_set(["text"] * len(truth), labels)


def fitted(method, evidence, _, training, **settings):
    combiner = read_recipe(
        {"experts": {"svm": {}}, "combiner": {"method": method, **settings}}
    ).new_combiner()
    combiner.fit_held_out(evidence, training)
    return combiner


def noisy(errors, size=400):
    """`errors` has, for each expert and rubric, the chance of a wrong vote."""
    random = np.random.default_rng(0)
    truth = random.random((size, len(errors[0]))) < 0.4
    return table(truth, *((truth ^ (random.random(truth.shape) < chances)) - 0.5 for chances in errors))


@pytest.mark.parametrize(("method", "needed"), [("any", 1), ("majority", 3), ("all", 4)])
def test_fixed_rules_count_votes_and_a_tie_is_no_majority(method, needed):
    margins = [[[1 if votes > expert else -1] for votes in range(5)] for expert in range(4)]
    case = table([[1], [0], [1], [0], [1]], *margins)
    assert fitted(method, *case).combine(case[0]).accepted[:, 0].tolist() == [n >= needed for n in range(5)]


def test_quality_is_f1_by_rubric_drawn_to_the_overall_f1():
    evidence, truth, training = noisy([[0.1, 0.3], [0.4, 0.2]])
    plain, drawn = (qualities_of(evidence, truth, training, smoothing) for smoothing in (0, 1e9))
    for expert, name in enumerate(evidence.experts):
        votes = evidence.margins(name) > 0
        overall = f1_score(truth, votes, average="micro")
        np.testing.assert_allclose(
            plain[:, expert], [*f1_score(truth, votes, average=None), overall], atol=1e-4
        )
        np.testing.assert_allclose(drawn[:, expert], overall, atol=1e-4)


def test_best_gives_each_rubric_its_own_expert():
    case = noisy([[0, 0.3, 0.3], [0.3, 0, 0.3], [0.2, 0.2, 0]])
    combiner = fitted("best", *case)
    combined = combiner.combine(case[0])
    assert combiner.choices_.tolist() == [0, 1, 2, 2]
    np.testing.assert_array_equal(combined.accepted, case[1])
    np.testing.assert_array_equal(combined.probabilities > 0.5, case[1])


def test_best_is_not_swayed_by_one_lucky_document():
    truth = np.array([[1, 0]] * 30 + [[0, 1]] + [[0, 0]] * 30)
    steady, lucky = truth - 0.5, np.column_stack([np.resize([0.5, -0.5, -0.5], 61), truth[:, 1] - 0.5])
    steady[0, 1] = 0.5
    case = table(truth, steady, lucky)
    assert [fitted("best", *case, smoothing=smoothing).choices_[1] for smoothing in (5, 0)] == [0, 1]


def test_a_good_expert_outvotes_two_poor_ones_where_it_is_good():
    case = noisy([[0, 0.2], [0.7, 0.2], [0.7, 0.2]])
    accepted, majority = (
        fitted(method, *case).combine(case[0]).accepted for method in ("weighted", "majority")
    )
    np.testing.assert_array_equal(accepted[:, 0], case[1][:, 0])
    np.testing.assert_array_equal(accepted[:, 1], majority[:, 1])
    assert (majority[:, 0] != case[1][:, 0]).any()


def test_mean_averages_what_platt_scaling_gives_each_expert():
    random = np.random.default_rng(0)
    truth = random.random((500, 2)) < 0.3
    margins = [
        truth * scale + random.normal(shift, scale, truth.shape) for scale, shift in ((0.5, 0), (3, -4))
    ]
    case = table(truth, *margins)
    columns = [margin.reshape(-1, 1) for margin in margins]
    platt = [
        LogisticRegression(C=1e6).fit(column, truth.ravel()).predict_proba(column)[:, 1] for column in columns
    ]
    combined = fitted("mean", *case, stiffness=1e-6).combine(case[0])
    assert combined.accepted is None
    np.testing.assert_allclose(combined.probabilities.ravel(), np.mean(platt, 0), atol=0.01)
