"""The scorer, explanation and storage that all linear methods share."""

import numpy as np

from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Explanation, Explanations, Pairs, by_terms
from rubrika.experts.linear import _base
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features

_FEW_DOCUMENTS = 48
PORTRAYED = 200


class LinearExpert(Expert):
    """score = bias + sum over features of value * (default weight + deviation), all by rubric.

    A subclass only trains: its `_fit` ends by calling `_set_model`.
    """

    deviations_: Rows
    defaults_: Array
    biases_: Array

    @property
    def features(self) -> Features:
        return self.settings.features

    def _set_model(
        self, deviations: Rows, biases: Array | float = 0.0, defaults: Array | float = 0.0
    ) -> None:
        """Take rubrics by features, with columns in any order."""
        self.deviations_ = deviations.sorted()
        self.biases_ = np.broadcast_to(biases, len(deviations)).astype(np.float32)
        self.defaults_ = np.broadcast_to(defaults, len(deviations)).astype(np.float32)

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        rows = documents.features(self.features)
        scores = products_at(rows, self.deviations_, shortlist) + self.biases_[shortlist]
        return scores + self.defaults_[shortlist] * rows.sums()[:, None]

    def explain_many(self, documents: Analysed, pairs: Pairs) -> Explanations:
        asked = documents.features(self.features).take(pairs.rows)
        return Explanations.of_weights(asked, self._weights_at(pairs, asked), self.features)

    def _weights_at(self, pairs: Pairs, asked: Rows) -> Array:
        weights = pairs.weights_at(self.deviations_, asked)
        if self.defaults_.any():
            weights += np.repeat(self.defaults_[pairs.rubrics], asked.lengths)
        return weights

    def portray(self, analyser: Analyser, rubric: int) -> Explanation:
        strongest = self.deviations_.take(slice(rubric, rubric + 1)).largest(PORTRAYED)
        return by_terms(analyser, self.features, strongest.columns, strongest.values + self.defaults_[rubric])


def products_at(documents: Rows, weights: Rows, shortlist: Array) -> Array:
    """Return each document's dot product with the sorted weights of each rubric on its shortlist."""
    out = np.zeros(shortlist.size, np.float32)
    if len(documents) <= _FEW_DOCUMENTS:
        found = np.empty(len(documents.columns), np.uint64)
        _base.score_by_searching(documents.arrays, weights.arrays, shortlist, found, out)
    else:
        cells = cells_by_rubric(shortlist, len(weights))
        dense = np.zeros(weights.width, np.float32)
        _base.score_by_scattering(
            documents.arrays, weights.arrays, cells.arrays[:2], shortlist.shape[1], dense, out
        )
    return out.reshape(shortlist.shape)


def cells_by_rubric(shortlist: Array, rubric_count: int) -> Rows:
    """Return, for each rubric, the sorted places where it stands in the flattened shortlist."""
    return Rows.of(np.arange(shortlist.size + 1), shortlist.ravel(), None, rubric_count).transposed()
