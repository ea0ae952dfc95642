"""How like the other documents of its best rubric a document is.

A large rubric gets a high score from any text that speaks for no other. Its words tell such a text apart.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from rubrika.experts.expert import Learner
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex
from rubrika.kernels.rows import Rows, starts_of
from rubrika.policy.held_out import HeldOut
from rubrika.text.analysed import Analysed
from rubrika.text.features import Features
from rubrika.text.function_words import function_terms

_FEATURES = Features()
_LEAST_EXAMPLES, _MOST_RUBRICS = 8, 200
_MOST_TERMS, _MOST_IN_ALL = 3000, 200_000
_MOST_DOCUMENTS = 12_000
_LEAST_COSINE, _LEAST_SPREAD = 0.003, 0.25


class Typicality(Learner):
    """The cosine with the square root of the rubric's centroid, in standard deviations from the usual."""

    centroids_: Rows
    usual_: Array
    """For each rubric, the mean logarithm of its held-out documents' cosines, or NaN if it has too few."""
    spread_: float
    short_: float
    """How many terms a short document of the corpus has."""

    def fit(self, held_out: HeldOut) -> Array:
        """Return the held-out documents' typicality, each judged without itself."""
        features, labels = held_out.training.features(_FEATURES), held_out.training.labels
        self.short_ = float(np.quantile(held_out.training.documents.lengths, 0.25))
        best = held_out.decisions.rubrics[:, 0]
        learnt = np.arange(len(labels)) % (len(labels) // _MOST_DOCUMENTS + 1) == 0
        labels = labels.where(np.repeat(learnt, labels.lengths))
        sizes = labels.column_counts()
        is_large = sizes >= max(_LEAST_EXAMPLES, np.sort(sizes)[-_MOST_RUBRICS:][0])
        terms = min(_MOST_TERMS, _MOST_IN_ALL // max(int(is_large.sum()), 1))
        large = labels.where(is_large[labels.columns]).transposed()
        sums = large.take(np.flatnonzero(is_large)).top_product(features, terms)
        lengths = np.zeros(len(sizes), np.int64)
        lengths[is_large] = sums.lengths
        sums = replace(sums, starts=starts_of(lengths))
        empty = function_terms(held_out.training.documents.analyser)
        self.centroids_ = sums.where(~np.isin(sums.columns, empty)).rounded()
        judged = np.flatnonzero(is_large[best])
        own = labels.locate(best[:, None].astype(np.int32))[judged, 0] >= 0
        rubrics, typicality = best[judged], np.full(len(best), np.inf, np.float32)
        cosines = self._log_cosines(features.take(judged), rubrics, own)
        right = held_out.truth[judged, 0]
        counts, totals = (np.bincount(rubrics, cells, len(sizes)) for cells in (right, cosines * right))
        self.usual_ = np.where(counts >= _LEAST_EXAMPLES / 2, totals / np.maximum(counts, 1), np.nan)
        self.usual_ = self.usual_.astype(np.float32)
        deviations = cosines - self.usual_[rubrics]
        self.spread_ = max(
            float(np.sqrt(np.nansum(deviations[right] ** 2) / max(right.sum(), 1))), _LEAST_SPREAD
        )
        typicality[judged] = np.nan_to_num(deviations / self.spread_, nan=np.inf)
        return typicality

    def judge(self, documents: Analysed, best: Array) -> Array:
        """Return each document's typicality: infinite where the best rubric is too small to have a type."""
        typicality, usual = np.full(len(best), np.inf, np.float32), self._usual.take(best, mode="clip")
        if len(rows := np.flatnonzero(~np.isnan(usual))):
            features = documents.features(_FEATURES)
            cosines = self._log_cosines(
                features if len(rows) == len(best) else features.take(rows), best[rows]
            )
            typicality[rows] = (cosines - usual[rows]) / self.spread_
        return typicality

    def allowance(self, documents: Analysed) -> Array:
        """Return how much typicality each document loses merely by being short, as a title is."""
        return np.log(np.maximum(self.short_ / np.maximum(documents.lengths, 1), 1)) / (2 * self.spread_)

    def _log_cosines(self, features: Rows, rubrics: Array, own: Array | None = None) -> Array:
        """`own` marks the documents that are part of the centroid."""
        index, weights, lengths = self._lookup
        sums = weights[index.find(_keys(rubrics, features))]
        if own is not None:
            # The margin swallows what rounding the centroid left of the document's own share.
            sums = np.maximum(sums - 1.001 * features.values * np.repeat(own, features.lengths), 0)
        products = features.with_values(features.values * np.sqrt(sums)).sums()
        return np.log(products / lengths[rubrics] + np.float32(_LEAST_COSINE))

    @cached_property
    def _usual(self) -> Array:
        return np.append(self.usual_, np.float32(np.nan))

    @cached_property
    def _lookup(self) -> tuple[KeyIndex, Array, Array]:
        centroids = self.centroids_
        index = KeyIndex(_keys(np.arange(len(centroids)), centroids))
        return index, np.append(centroids.values, np.float32(0)), np.sqrt(centroids.sums()).clip(1e-9)


def _keys(rubrics: Array, terms: Rows) -> Array:
    return np.repeat(rubrics.astype(np.uint64) << np.uint64(32), terms.lengths) | terms.columns
