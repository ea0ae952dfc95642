"""Latent semantic analysis of the unfiled documents, which lets a few examples speak for many like them."""

from copy import copy

import numpy as np

from rubrika.executor import spans
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Explanations, Pairs
from rubrika.experts.training_set import TrainingSet
from rubrika.experts.unfiled import highest
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import Count, Positive, Settings, Share
from rubrika.text.analysed import Analysed
from rubrika.text.features import Features

_DOCUMENTS_FOR_A_THEME = 4
_HALF_TRUSTED = 100
"""Themes that were found in this many documents count half."""
_MAIN_THEMES = 30
"""Later themes count less and less, so that the first few examples are compared by the broad ones."""
_USUAL = 0.7
"""How much of a rubric's share of the examples is added to its score."""
_CELLS_AT_ONCE = 4_000_000
_PROPOSED = 32


class ThemeSettings(Settings, frozen=True):
    features: Features = Features(lead=0.8, limit=400)
    themes: Count = 96
    terms: Count = 8000
    """How many of the unfiled documents' commonest features the themes are made of."""
    stiffness: Positive = 0.5
    threshold: Share = 0.35


class Themes(Expert):
    """score = a ridge regression of the label on the document's place among the unfiled documents' themes.

    Without unfiled documents it has no themes, and stands aside.
    """

    settings_type = ThemeSettings
    slope = 6.0
    held_out_type = np.float16

    terms_: Array
    """The sorted feature columns that the themes are made of."""
    themes_: Array
    """Those columns by themes."""
    trust_: float
    weights_: Array
    """Rubrics by themes, and last a constant."""

    def suits(self, training: TrainingSet) -> bool:
        return bool(training.unfiled) and bool(training)

    def _fit(self, training: TrainingSet) -> None:
        self.terms_, self.themes_ = np.empty(0, np.uint32), np.empty((0, 0), np.float32)
        self.trust_, self.weights_ = 0.0, np.empty((0, 1), np.float32)
        if training.unfiled:
            self._find_themes(training.unfiled.features(self.settings.features, training.executor))
        if self.trust_:
            training.features(self.settings.features)
            self.weights_ = self._regress(self._places(training.documents), training.labels)

    def without_fold(self, training: TrainingSet, fold: int) -> Expert:
        expert, kept = copy(self), np.flatnonzero(training.folds != fold)
        if self.trust_:
            expert.weights_ = self._regress(
                self._places(training.documents)[kept], training.labels.take(kept)
            )
        return expert

    def threshold(self, scores: Array, shortlist: Array) -> float:
        return self.settings.threshold

    def propose(self, documents: Analysed) -> Rows:
        if not self.trust_:
            return Rows.of(np.zeros(len(documents) + 1), [], [], self.rubric_count_)
        places, used = self._places(documents), np.flatnonzero(self.weights_[:, -1])
        blocks = spans(len(places), _CELLS_AT_ONCE // (len(used) + 1) + 1)
        best = Rows.stack(highest(places[span] @ self.weights_[used].T, _PROPOSED) for span in blocks)
        return Rows.of(best.starts, used[best.columns], best.values, self.rubric_count_)

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        if not self.trust_:
            return np.zeros(shortlist.shape, np.float32)
        return np.einsum("nt,nkt->nk", self._places(documents), self.weights_[shortlist])

    def explain_many(self, documents: Analysed, pairs: Pairs) -> Explanations:
        if not self.trust_:
            return Explanations()
        known = self._known(documents.features(self.settings.features))
        sizes = np.linalg.norm(known.scipy() @ self.themes_, axis=1) + np.float32(1e-6)
        asked = known.scaled(1 / sizes).take(pairs.rows)
        rubrics = pairs.rubrics[asked.row_of_each_cell()]
        weights = [
            np.einsum("ct,ct->c", self.themes_[asked.columns[span]], self.weights_[rubrics[span], :-1])
            for span in spans(len(rubrics), _CELLS_AT_ONCE // self.themes_.shape[1])
        ]
        width = documents.analyser.width(self.settings.features)
        asked = Rows(asked.starts, self.terms_[asked.columns], asked.values, width)
        return Explanations.of_weights(asked, np.concatenate(weights), self.settings.features)

    def _find_themes(self, unfiled: Rows) -> None:
        from sklearn.utils.extmath import randomized_svd
        from threadpoolctl import threadpool_limits

        counts = unfiled.column_counts()
        commonest = np.argsort(-counts, kind="stable")[: self.settings.terms]
        self.terms_ = np.sort(commonest[counts[commonest] > 1]).astype(np.uint32)
        if count := min(self.settings.themes, len(unfiled) // _DOCUMENTS_FOR_A_THEME, len(self.terms_)):
            with threadpool_limits(1, "blas"):
                axes = randomized_svd(self._known(unfiled).scipy(), count, n_iter=3, random_state=0)[2]
            self.themes_ = _halved(axes.T / np.sqrt(1 + np.arange(count) / _MAIN_THEMES))
            self.trust_ = len(unfiled) / (len(unfiled) + _HALF_TRUSTED)

    def _known(self, features: Rows) -> Rows:
        """Return documents by the themes' own terms."""
        places = self.terms_.searchsorted(features.columns).astype(np.uint32)
        is_known = self.terms_.take(places, mode="clip") == features.columns
        return Rows(features.starts, places, features.values, len(self.terms_)).where(is_known)

    def _places(self, documents: Analysed) -> Array:
        """Return each document's unit vector among the themes, and a 1."""

        def project() -> Array:
            places = self._known(documents.features(self.settings.features)).scipy() @ self.themes_
            places /= np.linalg.norm(places, axis=1, keepdims=True) + np.float32(1e-6)
            return np.column_stack([places, np.ones(len(places), np.float32)])

        return documents.remember((self.settings, "themes"), project)

    def _regress(self, places: Array, labels: Rows) -> Array:
        places, filed = places[:, :-1].astype(np.float64), labels.transposed().scipy()
        shares = filed.sum(1) / (len(places) + 1)
        spread = np.einsum("ni,nj->ij", places, places) + self.settings.stiffness * np.eye(places.shape[1])
        weights = np.einsum(
            "ri,ij->rj", filed @ places - np.outer(shares, places.sum(0)), np.linalg.inv(spread)
        )
        return _halved(self.trust_ * np.column_stack([weights, _USUAL * shares]))


def _halved(values: Array) -> Array:
    """Round to half precision, which a model file stores in two bytes."""
    return values.astype(np.float16).astype(np.float32, order="C")
