"""The scorer, explanation and storage that all linear methods share."""

import numpy as np

from rubrika.experts.expert import Contribution, Expert, Explanation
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

    def explain(self, document: Analysed, rubric: int) -> Explanation:
        columns, values = document.features(self.features).row(0)
        deviations = weights_at(self.deviations_, rubric, columns)
        return feature_grounds(
            document.analyser, self.features, columns, values * (self.defaults_[rubric] + deviations)
        )

    def portray(self, analyser: Analyser, rubric: int) -> Explanation:
        strongest = self.deviations_.take(slice(rubric, rubric + 1)).largest(PORTRAYED)
        return feature_grounds(
            analyser, self.features, strongest.columns, strongest.values + self.defaults_[rubric]
        )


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


def weights_at(weights: Rows, rubric: int, columns: Array) -> Array:
    """Return one rubric's weights for these features."""
    return weights.take(slice(rubric, rubric + 1)).at(columns.astype(np.int32)[None])[0]


def cells_by_rubric(shortlist: Array, rubric_count: int) -> Rows:
    """Return, for each rubric, the sorted places where it stands in the flattened shortlist."""
    return Rows.of(np.arange(shortlist.size + 1), shortlist.ravel(), None, rubric_count).transposed()


def feature_grounds(analyser: Analyser, features: Features, columns: Array, weights: Array) -> Explanation:
    """Turn what each feature adds into cues. A word's weights in the text and the title are summed."""
    totals: dict[tuple[int, ...], float] = {}
    moved = weights != 0
    for terms, weight in zip(
        analyser.terms_of(features, columns[moved]), weights[moved].tolist(), strict=True
    ):
        totals[terms] = totals.get(terms, 0.0) + weight
    return Explanation([Contribution(terms, weight) for terms, weight in totals.items()])
