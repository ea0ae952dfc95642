"""Any recipe as a scikit-learn classifier of raw texts."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from rubrika.corpus.arguments import as_documents
from rubrika.corpus.corpus import Corpus, Document, is_missing
from rubrika.executor import Executor
from rubrika.inputs.frames import frame_columns, is_frame, series_values
from rubrika.kernels.arrays import Array
from rubrika.model.training import train
from rubrika.quality.metrics import indicator
from rubrika.scheme.labels import resolve_labels
from rubrika.scheme.reading import as_scheme
from rubrika.scheme.scheme import Rubric, Scheme

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


class RubricClassifier(ClassifierMixin, BaseEstimator):
    """Files texts under rubrics.

    `X` is a sequence of texts or `Document`s, or one column of them. `y` is one class for each text, a 0/1
    matrix, or a list of labels for each text. `predict` answers in the same form.

    Parameters
    ----------
    recipe : a built-in recipe's or an expert's name, a TOML file, or a dict of its tables.
    settings : changes to the recipe by dotted keys. `set_params` also takes them one at a time, as in
        `settings__experts__svm__cost=2`.
    scheme : the rubrics' names and hierarchy. The columns of a 0/1 matrix are then `scheme.ids`.
    language : a code such as "cs". By default it is detected.
    threads : by default, one for each core. The model does not depend on it.

    Attributes
    ----------
    classes_ : the labels in the order of `predict_proba`'s columns.
    model_ : the trained `Model`, for statuses, reasons and saving.
    """

    def __init__(
        self,
        recipe: Any = "default",
        *,
        settings: Mapping[str, Any] | None = None,
        scheme: Scheme | None = None,
        language: str | None = None,
        threads: int | None = None,
    ) -> None:
        self.recipe = recipe
        self.settings = settings
        self.scheme = scheme
        self.language = language
        self.threads = threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        tags.classifier_tags.multi_label = True
        return tags

    def set_params(self, **params: Any) -> Self:
        nested = {key: params.pop(key) for key in list(params) if key.startswith("settings__")}
        super().set_params(**params)
        if nested:
            changes = {".".join(key.split("__")[1:]): value for key, value in nested.items()}
            self.settings = {**(self.settings or {}), **changes}
        return self

    def fit(self, X: Any, y: Any) -> Self:
        documents = _documents(X)
        if y is None:
            raise ValueError("RubricClassifier requires y to be passed, but the target y is None.")
        check_consistent_length(documents, y)
        form, classes, truth = _read_target(y)
        labels = [str(label) for label in classes.tolist()]
        given = as_scheme(self.scheme)
        if form in ("dense", "sparse") and given is not None:
            if len(labels) != len(given):
                raise ValueError(
                    f"y has {len(labels)} columns and the scheme {len(given)} rubrics. "
                    "Make y with MultiLabelBinarizer(classes=scheme.ids)."
                )
            labels = list(given.ids)
        scheme = Scheme(map(Rubric, labels)) if given is None else given
        rows = np.split(truth.indices, truth.indptr[1:-1])
        filed = [
            Document(doc.id, doc.text, tuple(labels[column] for column in row), doc.title, doc.metadata)
            for doc, row in zip(documents, rows, strict=True)
        ]
        # A grid made with NumPy holds NumPy's numbers.
        settings = {k: v.item() if isinstance(v, np.generic) else v for k, v in (self.settings or {}).items()}
        self.model_ = train(
            Corpus(filed),
            scheme,
            recipe=self.recipe,
            settings=settings,
            language=self.language,
            threads=self.threads,
        )
        found = resolve_labels(scheme, labels, self.model_.language).rubrics
        self._columns = {id_: column for column, label in enumerate(labels) for id_ in found.get(label, ())}
        self.classes_, self._form, self._sizes = classes, form, truth.sum(axis=0)
        return self

    def predict(self, X: Any) -> Any:
        check_is_fitted(self)
        if self._form == "single":
            return self.classes_[self._probabilities(X).argmax(axis=1)]
        assigned = self._assigned(X)
        if self._form == "lists":
            return [
                self.classes_[row].tolist() for row in np.split(assigned.indices, assigned.indptr[1:])[:-1]
            ]
        return assigned.astype(int) if self._form == "sparse" else assigned.toarray().astype(int)

    def predict_proba(self, X: Any) -> Array:
        """Return texts by `classes_`. A rubric that is not on a text's shortlist gets 0."""
        check_is_fitted(self)
        return self._probabilities(X).toarray()

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return micro-F1, which with one class for each text is the accuracy."""
        predicted = self.predict(X)
        if self._form == "single":
            return float(accuracy_score(y, predicted, sample_weight=sample_weight))
        if self._form == "lists":
            both = MultiLabelBinarizer(sparse_output=True).fit_transform([*predicted, *y])
            predicted, y = both[: len(predicted)], both[len(predicted) :]
        return float(f1_score(y, predicted, average="micro", sample_weight=sample_weight, zero_division=0))

    def _assigned(self, X: Any) -> csr_array:
        results = self.model_.stream(_documents(X), executor=Executor(self.threads))
        rows = ([self._columns[id_] for id_ in each.assigned if id_ in self._columns] for each in results)
        return indicator(rows, len(self.classes_))

    def _probabilities(self, X: Any) -> csr_array:
        starts, columns, values = [0], list[int](), list[float]()
        usual = {int(column): float(self._sizes[column]) for column in np.argsort(-self._sizes)[:100]}
        everything = len(self.model_.scheme)
        for result in self.model_.stream(_documents(X), everything, executor=Executor(self.threads)):
            known = (each for each in reversed(result.rubrics) if each.id in self._columns and each.score)
            row = {self._columns[each.id]: each.score for each in known}
            total = 1.0
            if self._form == "single":
                # scikit-learn has no way to abstain, so a text that says nothing gets the classes' shares.
                row = row or usual
                total = sum(row.values())
            columns += sorted(row)
            values += [row[column] / total for column in sorted(row)]
            starts.append(len(columns))
        return csr_array((values, columns, starts), (len(starts) - 1, len(self.classes_)), float)


def _documents(X: Any) -> list[Document]:
    shape = getattr(X, "shape", ())
    if is_frame(X):  # one column is the text, whatever its name
        return list(as_documents(next(iter(frame_columns(X).values()), []) if shape[1:] == (1,) else X))
    if isinstance(X, str) or issparse(X) or shape[1:] not in ((), (1,)):
        raise ValueError("X must be a sequence of raw texts, or one column of them. Use no vectoriser.")
    documents = []
    for row, item in enumerate(np.asarray(X)[:, 0] if len(shape) == 2 else series_values(X)):
        item = "" if is_missing(item) else item
        if not isinstance(item, str | Document):
            raise ValueError(f"X[{row}] is of type {type(item).__name__}. Give a text, if only an empty one.")
        documents.append(Document(str(row), str(item)) if isinstance(item, str) else item)
    return documents


def _read_target(y: Any) -> tuple[str, Array, csr_array]:
    """Return the form that y has, its classes, and its 0/1 matrix."""
    if issparse(y):
        return "sparse", np.arange(y.shape[1]), _zeros_and_ones(y)
    if len(getattr(y, "shape", ())) == 2:
        y = np.asarray(y)
        y = y[:, 0] if y.shape[1] == 1 else y
    elif len(y) and all(isinstance(row, _COLLECTIONS) for row in y):
        is_matrix = len({len(row) for row in y}) == 1 and all(
            isinstance(row, list | np.ndarray) and len(row) > 1 and set(row) <= {0, 1} for row in y
        )
        if not is_matrix:
            binariser = MultiLabelBinarizer(sparse_output=True)
            truth = csr_array(binariser.fit_transform(y))
            return "lists", binariser.classes_, truth
        y = np.array(list(y))
    if (y := np.asarray(y)).ndim == 2:
        return "dense", np.arange(y.shape[1]), _zeros_and_ones(y)
    check_classification_targets(y)
    classes, columns = np.unique(y, return_inverse=True)
    return "single", classes, indicator(columns[:, None].tolist(), len(classes))


def _zeros_and_ones(y: Any) -> csr_array:
    matrix = csr_array(y, copy=True) if issparse(y) or y.dtype.kind in "biuf" else None
    if matrix is None or not np.isin(matrix.data, (0, 1)).all():
        raise ValueError("A matrix y must hold only 0 and 1. Otherwise give a list of labels for each text.")
    matrix.eliminate_zeros()
    return matrix
