import msgspec
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import rubrika
from rubrika import Corpus, Document, Rubric, RubrikaError, Scheme
from rubrika.executor import Executor
from rubrika.policy.results import Result, Suggestion
from rubrika.studies.evaluation import evaluate, score_results
from tests.samples import sample_corpus

SCHEME = Scheme(
    [
        Rubric("grain"),
        Rubric("wheat", {"en": "Wheat", "cs": "Pšenice"}, ("grain",)),
        Rubric("maize", parents=("grain",)),
        Rubric("corn", retired=True, replaced_by=("maize",)),
        Rubric("oil"),
    ]
)


def result(id_, status="filed", **scores):
    return Result(id_, status, [Suggestion(key, key, score, score > 0.5) for key, score in scores.items()])


def corpus(*labels):
    return Corpus([Document(str(n), "text", each) for n, each in enumerate(labels)])


@pytest.fixture(scope="module")
def worked():
    results = [
        result("0", wheat=0.9, oil=0.05),
        result("1", "review", wheat=0.6, maize=0.4),
        result("2", "out_of_domain"),
        result("3", oil=0.9),
    ]
    return score_results(results, corpus(("wheat",), ("maize",), ("oil",), ("oil", "gold")), SCHEME, beta=2)


def test_assignments_in_a_worked_example(worked):
    assert worked.micro == pytest.approx((2 / 3, 2 / 5, 10 / 23))
    assert worked.micro_f1 == pytest.approx(1 / 2)
    assert worked.macro_f1 == pytest.approx((2 / 3 + 0 + 2 / 3 + 0) / 4)
    assert worked.per_document[:2] == pytest.approx((2 / 4, 1.5 / 4))
    assert worked.hierarchical[:2] == pytest.approx((4 / 5, 4 / 7))
    assert worked.within_filed[:2] == pytest.approx((1, 2 / 3))
    # Four documents by four rubrics in use and one unknown label; five pairs are true.
    assert (worked.fallout, worked.error_rate) == pytest.approx((1 / 15, 4 / 20))
    assert worked.unassigned == 0.25
    assert worked.statuses == {"filed": 0.5, "review": 0.25, "out_of_domain": 0.25, "unreadable": 0}


def test_rankings_in_a_worked_example(worked):
    assert (worked.precision_at[1], worked.precision_at[3]) == pytest.approx((2 / 4, 3 / 12))
    assert worked.break_even == pytest.approx(3 / 5)
    assert worked.calibration_error == pytest.approx((0.1 + 0.1 + 0.6 + 0.6) / 4)


def test_an_unknown_label_is_a_miss_and_is_named(worked):
    assert worked.notes == ["Counted as missed 1 label not in the scheme: 'gold'."]
    assert [row[:5] for row in worked.by_rubric] == [
        ("oil", "oil", 2, 1, 1),
        ("wheat", "Wheat", 1, 2, 1),
        ("gold", "gold", 1, 0, 0),
        ("maize", "maize", 1, 0, 0),
    ]


def test_json_has_named_fields(worked):
    decoded = msgspec.json.decode(msgspec.json.encode(worked.to_dict(by_rubric=True)))
    assert decoded["micro"]["recall"] == 0.4
    assert decoded["precision_at"]["1"] == 0.5
    assert decoded["by_rubric"][0]["true"] == 2
    assert "by_rubric" not in worked.to_dict()


def test_labels_may_be_names_or_retired():
    results = [result("0", wheat=0.9), result("1", maize=0.9)]
    evaluation = score_results(results, corpus(("Pšenice", "wheat"), ("corn",)), SCHEME, language="cs")
    assert evaluation.micro_f1 == 1
    assert [row.name for row in evaluation.by_rubric] == ["maize", "Pšenice"]


def test_unfiled_documents_are_left_out_but_empty_ones_count():
    results = [result(id_, oil=0.9) for id_ in "012"]
    evaluation = score_results(results, corpus(None, (), ("oil",)), SCHEME)
    assert (evaluation.documents, evaluation.micro.precision) == (2, 0.5)
    assert evaluation.notes == ["Left out 1 document with no labels."]


def test_results_are_paired_by_id_and_repeated_ids_in_order():
    documents = [Document("a", "", None), Document("a", "", ("oil",)), Document("b", "", ("wheat",))]
    results = [result("b", wheat=0.9), result("a", maize=0.9), result("a", oil=0.9), result("c", oil=0.9)]
    evaluation = score_results(iter(results), Corpus(documents), SCHEME)
    assert evaluation.micro_f1 == evaluation.precision_at[1] == 1
    assert "1 result with no document: 'c'" in evaluation.notes[-1]


def test_a_suggestion_outside_the_scheme_is_wrong():
    evaluation = score_results([result("0", oil=0.9, tin=0.9)], corpus(("oil",)), Scheme([Rubric("oil")]))
    assert evaluation.micro[:2] == (0.5, 1)
    assert evaluation.hierarchical is None


def test_no_suggestions_at_all():
    evaluation = score_results([result("0", "out_of_domain")], corpus(("oil",)), SCHEME)
    assert (evaluation.micro_f1, evaluation.unassigned, evaluation.within_filed) == (0, 1, None)


@pytest.mark.parametrize(
    ("labels", "beta", "message"),
    [
        ([None], 1, "No document has labels"),
        ([("oil",), ("oil",)], 1, "no result for 1 filed document: '1'"),
        ([("tin",)], 1, "None of the labels"),
        ([("oil",)], 0, "Beta must be"),
        ([("oil",)], float("nan"), "Beta must be"),
    ],
)
def test_refusals(labels, beta, message):
    with pytest.raises(RubrikaError, match=message):
        score_results([result("0", oil=0.9)], corpus(*labels), SCHEME, beta)


def test_evaluating_a_model_matches_scikit_learn_on_its_results(model):
    test = sample_corpus(150, seed=5)
    # Some wrong labels, so that the figures differ from each other and from 1.
    for document in test.documents[::6]:
        document.labels = ("oil",)
    binariser = MultiLabelBinarizer(classes=model.scheme.ids)
    truth = binariser.fit_transform([document.labels for document in test])
    assigned = binariser.transform([each.assigned for each in model.classify(test)])
    evaluation = evaluate(model, test, executor=Executor(2))
    assert evaluation.micro_f1 == pytest.approx(f1_score(truth, assigned, average="micro"))
    used = truth.any(axis=0)
    assert evaluation.macro_f1 == pytest.approx(f1_score(truth[:, used], assigned[:, used], average="macro"))


def test_texts_may_be_followed_by_their_labels():
    model, test = rubrika.train(sample_corpus(60), language="en"), sample_corpus(20, 1)
    texts, labels = [one.text for one in test], [list(one.labels) for one in test]
    expected = evaluate(model, test).micro
    assert evaluate(model, texts, labels).micro == expected
    assert evaluate(model, texts, labels=labels).micro == expected
