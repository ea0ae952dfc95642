import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

import rubrika
from rubrika.estimator import RubricClassifier
from tests.samples import sample_corpus, sample_scheme

SINGLE, SEVERAL, UNSEEN = sample_corpus(150, single=True), sample_corpus(150), sample_corpus(60, seed=1)
X, Y = [doc.text for doc in SINGLE], [doc.labels[0] for doc in SINGLE]
TEXTS, LABELS = [doc.text for doc in SEVERAL], [list(doc.labels) for doc in SEVERAL]
NEW = [doc.text for doc in UNSEEN]


def classifier(recipe="default", **parameters):
    return RubricClassifier(recipe, language="en", **parameters)


@pytest.mark.parametrize("y", [Y, np.unique(Y, return_inverse=True)[1] * 5 - 5, [y == "oil" for y in Y]])
def test_one_class_for_each_text(y):
    fitted = classifier().fit(X[:110], y[:110])
    texts = [*X[110:], "", "zyzzyva"]
    probabilities, predicted = fitted.predict_proba(texts), fitted.predict(texts)
    np.testing.assert_array_equal(fitted.classes_, np.unique(y))
    np.testing.assert_allclose(probabilities.sum(1), 1)
    np.testing.assert_array_equal(predicted, fitted.classes_[probabilities.argmax(1)])
    assert fitted.score(X[110:], y[110:]) == np.mean(predicted[:-2] == y[110:]) > 0.9
    assert log_loss(y[110:], probabilities[:-2], labels=fitted.classes_) < 0.5
    assert len(fitted.predict([])) == 0


def test_lists_of_labels_give_what_the_library_gives():
    fitted = classifier(scheme=sample_scheme()).fit(TEXTS, LABELS)
    model = rubrika.train(SEVERAL, sample_scheme(), language="en")
    assert fitted.predict(NEW) == [sorted(result.assigned) for result in model.classify(NEW)]
    binariser = MultiLabelBinarizer().fit(LABELS)
    truth = [doc.labels for doc in UNSEEN]
    expected = f1_score(binariser.transform(truth), binariser.transform(fitted.predict(NEW)), average="micro")
    assert fitted.score(NEW, truth) == pytest.approx(expected)
    assert fitted.predict([]) == []


@pytest.mark.parametrize("form", [np.array, csr_array, pd.DataFrame, np.ndarray.tolist])
def test_a_matrix_of_labels(form):
    binariser = MultiLabelBinarizer(classes=sample_scheme().ids)
    fitted = classifier(scheme=sample_scheme()).fit(
        pd.DataFrame(TEXTS), form(binariser.fit_transform(LABELS))
    )
    truth = binariser.transform([doc.labels for doc in UNSEEN])
    assert isinstance(fitted.predict(NEW), csr_array if form is csr_array else np.ndarray)
    assert f1_score(truth, fitted.predict(NEW), average="micro") > 0.85
    assert fitted.predict_proba(NEW).shape == truth.shape


def test_classes_that_differ_only_in_case_stay_apart():
    y = [{"oil": "A", "gas": "a"}.get(label, "b/c") for label in Y]
    assert classifier().fit(X, y).score(X, y) > 0.95


def test_clone_and_pickle():
    fitted = classifier("svm", settings={"experts.svm.cost": 2}, scheme=sample_scheme()).fit(X, Y)
    assert is_classifier(fitted)
    with pytest.raises(NotFittedError):
        clone(fitted).predict(NEW)
    for other in (clone(fitted).fit(X, Y), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(other.predict_proba(NEW), fitted.predict_proba(NEW))


def test_cross_validation():
    assert cross_val_score(classifier("svm"), pd.Series(X), pd.Series(Y), cv=3).min() > 0.9
    assert cross_val_score(classifier("svm"), TEXTS, LABELS, cv=KFold(3)).min() > 0.8
    assert cross_val_predict(classifier("svm"), X, Y, cv=2, method="predict_proba").shape == (150, 6)


def test_grid_search_in_a_pipeline():
    steps = [("lower", FunctionTransformer(np.char.lower)), ("file", classifier("svm"))]
    grid = {"file__settings__experts__svm__cost": np.array([1e-9, 1.0])}
    search = GridSearchCV(Pipeline(steps), grid, cv=2, error_score="raise").fit(np.array(X), Y)
    assert search.best_estimator_["file"].model_.recipe.experts["svm"].settings.cost == 1
    assert np.diff(search.cv_results_["mean_test_score"])[0] > 0.1
    assert steps[1][1].settings is None


@pytest.mark.parametrize(
    ("texts", "y", "message"),
    [
        (np.ones((2, 3)), [0, 1], "raw texts"),
        ("one text", [0], "raw texts"),
        (["a", 7], [0, 1], r"X\[1\]"),
        (["a", "b"], [0], "inconsistent"),
        (["a", "b"], [0.5, 1.7], "continuous"),
        (["a", "b"], np.array([[0, 2], [1, 0]]), "only 0 and 1"),
        (["a", "b"], None, "requires y"),
    ],
)
def test_bad_input(texts, y, message):
    with pytest.raises(ValueError, match=message):
        classifier().fit(texts, y)
