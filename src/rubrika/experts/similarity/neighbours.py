"""Nearest neighbours: a document is filed as the most similar filed ones were."""

from copy import copy

import numpy as np

from rubrika.experts.expert import Expert, SimilarDocuments
from rubrika.experts.explanation import MOST_SIMILAR, Citations, Explanations, Pairs
from rubrika.experts.similarity.postings import inverted
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import Count, Settings, Share
from rubrika.text.analysed import Analysed
from rubrika.text.features import ALL_VIEWS, Features

_PROPOSED = 96


class NeighbourSettings(Settings, frozen=True):
    features: Features = ALL_VIEWS
    neighbours: Count = 40
    query_terms: Count = 64
    indexed_terms: Count = 80
    postings: Count = 400
    """How many documents a term leads to, its heaviest. The cap bounds the cost of a search."""
    threshold: Share = 0.35


class Neighbours(Expert):
    """score = the summed cosine of the neighbours filed under the rubric, over that of all neighbours."""

    settings_type = NeighbourSettings
    columns = ("votes", "close_votes", "nearest_with_rubric", "nearest", "usual_rubrics")
    held_out_type = np.float16

    index_: Rows
    labels_: Rows
    ids_: list[str]
    _groups: Array | None = None
    _hidden: int | None = None

    def _fit(self, training: TrainingSet) -> None:
        heavy = training.heaviest(self.settings.features, self.settings.indexed_terms)
        self.index_ = inverted(heavy, self.settings.postings)
        self.labels_, self.ids_ = training.labels, training.ids.tolist()

    def without_fold(self, training: TrainingSet, fold: int) -> Expert:
        # Hiding neighbours needs no new index. Hiding only a document's group is closest to the final model.
        expert = copy(self)
        expert._groups, expert._hidden = (
            (training.folds, fold) if training.by_date else (training.documents.groups, None)
        )
        return expert

    def learn(self, corrections: TrainingSet, rejected: Rows) -> Expert:
        filed = corrections.take(np.flatnonzero(corrections.labels.lengths))
        expert, added = copy(self), Neighbours(self.settings).fit(filed)
        expert.rubric_count_ = filed.rubric_count
        expert.index_ = Rows.join([self.index_, added.index_])
        expert.labels_ = Rows.stack(
            [self.labels_.resized(len(self.labels_), filed.rubric_count), filed.labels]
        )
        expert.ids_ = self.ids_ + added.ids_
        return expert

    def threshold(self, scores: Array, shortlist: Array) -> float:
        return self.settings.threshold

    def nearest(self, documents: Analysed) -> Rows:
        """Return documents by training documents, with the cosine over their heavy terms."""

        def search() -> Rows:
            queries = documents.heaviest(self.settings.features, self.settings.indexed_terms).largest(
                self.settings.query_terms
            )
            own = (
                documents.groups if self._hidden is None else np.full(len(documents), self._hidden, np.int32)
            )
            apart = None if self._groups is None or own is None else (own, self._groups)
            return queries.top_product(self.index_, self.settings.neighbours, apart)

        return documents.remember(self, search)

    def precedents(self, documents: Analysed) -> SimilarDocuments:
        return SimilarDocuments(self.nearest(documents), self.labels_)

    def propose(self, documents: Analysed) -> Rows:
        near = self.nearest(documents)
        return near.with_values(near.values**2).normalised("l1").top_product(self.labels_, _PROPOSED)

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        near = self.nearest(documents)
        shares, sharp = near.normalised("l1"), near.with_values(np.square(np.square(near.values)))
        label_counts = self.labels_.starts[near.columns + 1] - self.labels_.starts[near.columns]
        scores = np.empty((*shortlist.shape, len(self.columns)), np.float32)
        scores[..., 0] = shares.product_at(self.labels_, shortlist)
        sharp_votes, sharp_total = sharp.product_at(self.labels_, shortlist), sharp.sums()[:, None]
        scores[..., 1] = sharp_votes / (sharp_total + np.float32(1e-20))
        scores[..., 2] = np.sqrt(np.sqrt(sharp_votes))
        scores[..., 3] = np.sqrt(np.sqrt(sharp_total))
        scores[..., 4] = np.log1p(shares.with_values(shares.values * label_counts).sums())[:, None]
        return scores

    def explain_many(self, documents: Analysed, pairs: Pairs) -> Explanations:
        near = self.nearest(documents).take(pairs.rows)
        labels = self.labels_.take(near.columns)
        agree = labels.columns == np.repeat(pairs.rubrics, np.diff(labels.starts[near.starts]))
        closest = near.where(labels.with_values(agree).sums() > 0).largest(MOST_SIMILAR)
        ids = list(map(self.ids_.__getitem__, closest.columns.tolist()))
        return Explanations(similar=Citations(closest.row_of_each_cell(), ids, closest.values))
