"""Centroids: a document belongs where it resembles the average filed one."""

from functools import cached_property

from rubrika.executor import spans
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Explanation, Explanations, Pairs, by_terms
from rubrika.experts.similarity.postings import inverted
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import Count, Natural, Settings, Share
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features


class CentroidSettings(Settings, frozen=True):
    features: Features = Features()
    centroid_terms: Count = 300
    query_terms: Count = 80
    postings: Count = 300
    """How many rubrics a term leads to, which keeps a search's cost independent of the scheme."""
    proposed: Count = 128
    """How many rubrics get a score; the others get 0."""
    threshold: Share = 0.8
    """The share of the document's best score that a rubric must exceed."""
    most_documents: Natural = 0
    """A larger corpus goes without this expert; 0 for no limit."""


class Centroids(Expert):
    """score = the cosine of the document's and the centroid's heavy terms."""

    settings_type = CentroidSettings
    slope = 8.0

    index_: Rows

    def suits(self, training: TrainingSet) -> bool:
        return not 0 < self.settings.most_documents < len(training)

    def _fit(self, training: TrainingSet) -> None:
        self.index_ = self._index(training, training.positives)

    def without_fold(self, training: TrainingSet, fold: int) -> Expert:
        return self._with_index(self._index(training, training.labels_without(fold).transposed()))

    def learn(self, corrections: TrainingSet, rejected: Rows) -> Expert:
        """Give a centroid to the rubrics that had none. The others' would hardly move."""
        count, labels = corrections.rubric_count, corrections.labels
        index = self.index_.resized(len(self.index_), count)
        firsts = labels.where(index.column_counts()[labels.columns] == 0)
        added = self._index(corrections, firsts.transposed())
        return self._with_index(Rows.from_scipy(index.scipy() + added.scipy()))

    def threshold(self, scores: Array, shortlist: Array) -> Array:
        return self.settings.threshold * scores.max(1, keepdims=True)

    def propose(self, documents: Analysed) -> Rows:
        return documents.remember(
            self, lambda: self._queries(documents).top_product(self.index_, self.settings.proposed)
        )

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        return self.propose(documents).at(shortlist)

    def explain_many(self, documents: Analysed, pairs: Pairs) -> Explanations:
        asked = self._queries(documents).take(pairs.rows)
        return Explanations.of_weights(
            asked, pairs.weights_at(self._centroids, asked), self.settings.features
        )

    def portray(self, analyser: Analyser, rubric: int) -> Explanation:
        return by_terms(analyser, self.settings.features, *self._centroids.row(rubric))

    @cached_property
    def _centroids(self) -> Rows:
        return self.index_.transposed()

    def _with_index(self, index: Rows) -> Expert:
        return Centroids(self.settings).restore({"index_": index, "rubric_count_": index.width})

    def _queries(self, documents: Analysed) -> Rows:
        return documents.heaviest(self.settings.features, self.settings.query_terms)

    def _index(self, training: TrainingSet, positives: Rows) -> Rows:
        heavy = training.heaviest(self.settings.features, self.settings.query_terms)
        blocks = [positives.take(span) for span in spans(len(positives), max(64, len(positives) // 8))]
        centroids = Rows.stack(training.executor.map(_centroids, blocks, heavy, self.settings.centroid_terms))
        return inverted(centroids, self.settings.postings)


def _centroids(documents: Rows, terms: int, positives: Rows) -> Rows:
    return positives.top_product(documents, terms).normalised()
