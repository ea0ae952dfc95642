"""Likeness to what the scheme says of a rubric, and to the unfiled documents that fit that best."""

from copy import copy
from functools import cached_property

import numpy as np

from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Contribution, Explanations, Pairs
from rubrika.experts.lexical.wordings import languages_read, tags_read
from rubrika.experts.training_set import TrainingSet
from rubrika.experts.unfiled import pulls_of
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.scheme.scheme import Rubric, Scheme
from rubrika.settings import Count, NonNegative, Settings, Share
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features, Frequencies, weigh
from rubrika.text.function_words import function_terms

_STEMS = Features()
_SCHEME_AS_DOCUMENTS = 300
"""In telling how rare a word is, the scheme's own texts count as at most this many documents."""
_DESCRIPTION, _PARENT = 0.8, 0.4
"""What a rubric's description and its parents' names weigh beside its own names."""
_RUBRICS_DRAWN, _SHARPNESS = 6, 4
_LEARNT_TERMS = 100
_LEAST_SCORE = 0.1


class DefinitionSettings(Settings, frozen=True):
    query_terms: Count = 48
    postings: Count = 64
    """How many rubrics a term leads to."""
    proposed: Count = 48
    """How many rubrics get a score; the others get 0."""
    unfiled: NonNegative = 4.0
    """How far unfiled documents move a rubric towards their own words."""
    enough_documents: Count = 1500
    """With so many filed, it stands aside unless it has definitions or unfiled documents to read."""
    threshold: Share = 0.8
    """The share of the document's best score that a rubric must exceed."""


class Definitions(Expert):
    """score = the tf-idf cosine of the document and the rubric's names, definition and scope note.

    It reads no label. Unfiled documents add the words that go with those of the scheme.
    """

    settings_type = DefinitionSettings
    slope = 10.0
    needs_examples = False
    held_out_type = np.float16

    term_counts_: Array
    documents_: int
    """Those counts are of so many documents, the scheme's texts among them."""
    learnt_: Rows
    """Rubrics by terms: what the unfiled documents added."""
    index_: Rows

    def suits(self, training: TrainingSet) -> bool:
        has_more_than_names = bool(training.unfiled) or any(one.descriptions for one in training.scheme)
        return has_more_than_names or len(training) < self.settings.enough_documents

    def _fit(self, training: TrainingSet) -> None:
        analyser, count = training.documents.analyser, training.rubric_count
        texts = _texts(training.scheme, analyser)
        self._count_terms(texts, analyser)
        self.learnt_ = Rows.of(np.zeros(count + 1), [], [], 0)
        written = self._written(training.scheme, texts)
        self.index_ = self._index(written)
        if training.unfiled and self.settings.unfiled:
            self._read_unfiled(training.unfiled)
            self.index_ = self._index(written)

    def without_fold(self, training: TrainingSet, fold: int) -> Expert:
        return self

    def with_scheme(self, scheme: Scheme, analyser: Analyser) -> Expert:
        expert, texts = copy(self), _texts(scheme, analyser)
        for derived in ("_frequencies", "_profiles"):
            vars(expert).pop(derived, None)
        expert.term_counts_ = np.pad(
            self.term_counts_, (0, len(analyser.vocabulary) - len(self.term_counts_))
        )
        expert.rubric_count_ = len(scheme)
        expert.index_ = expert._index(expert._written(scheme, texts))
        return expert

    def threshold(self, scores: Array, shortlist: Array) -> Array:
        return np.maximum(self.settings.threshold * scores.max(1, keepdims=True), _LEAST_SCORE)

    def propose(self, documents: Analysed) -> Rows:
        return documents.remember(
            self, lambda: self._queries(documents).top_product(self.index_, self.settings.proposed)
        )

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        return self.propose(documents).at(shortlist)

    def explain_many(self, documents: Analysed, pairs: Pairs) -> Explanations:
        asked = self._queries(documents).take(pairs.rows)
        added = asked.with_values(asked.values * pairs.weights_at(self._profiles, asked))
        added = added.where(added.values > 0)
        # A word that only the scheme has is no feature, and is named by its term.
        is_feature = added.columns < documents.analyser.width(_STEMS)
        others = added.where(~is_feature)
        cells = zip(
            others.row_of_each_cell().tolist(), *(one.tolist() for one in others.arrays[1:]), strict=True
        )
        cues = [(pair, Contribution((term,), weight)) for pair, term, weight in cells]
        return Explanations(added.where(is_feature), _STEMS, cues)

    @cached_property
    def _frequencies(self) -> Frequencies:
        return Frequencies(self.term_counts_, self.documents_)

    @cached_property
    def _profiles(self) -> Rows:
        return self.index_.transposed()

    def _queries(self, documents: Analysed) -> Rows:
        return weigh(documents.counts(), self._frequencies, _STEMS, 1.0).largest(self.settings.query_terms)

    def _count_terms(self, texts: tuple[Analysed, Analysed], analyser: Analyser) -> None:
        seen, width, rubrics = analyser.frequencies(), len(analyser.vocabulary), len(texts[0])
        in_scheme = np.maximum(*(np.bincount(one.counts().columns, minlength=width) for one in texts))
        worth = min(rubrics, _SCHEME_AS_DOCUMENTS)
        counts = np.pad(seen.counts, (0, width - len(seen.counts))) + np.ceil(in_scheme * worth / rubrics)
        self.term_counts_, self.documents_ = counts.astype(np.int32), seen.documents + worth

    def _written(self, scheme: Scheme, texts: tuple[Analysed, Analysed]) -> Rows:
        """Return rubrics by terms, from the scheme alone. A word that every text has weighs little."""
        rarities, width = self._frequencies.rarities() - np.float32(0.9), len(self.term_counts_)
        names, descriptions = (
            counts.with_values(np.sqrt(counts.values) * rarities[counts.columns]).normalised()
            for counts in (one.counts().resized(len(one), width) for one in texts)
        )
        descriptions = descriptions.where(~np.isin(descriptions.columns, function_terms(texts[1].analyser)))
        lists = [[scheme.positions[id_] for id_ in dict.fromkeys(rubric.parents)] for rubric in scheme]
        parents = Rows.from_lists(lists, len(scheme)).normalised("l1")
        above = parents.top_product(_sum(names, parents.top_product(names, 8), _PARENT), 12)
        return _sum(_sum(names, descriptions, _DESCRIPTION), above, _PARENT).normalised()

    def _index(self, written: Rows) -> Rows:
        profiles = _sum(written, self.learnt_.resized(len(written), written.width), self.settings.unfiled)
        return profiles.normalised().transposed().largest(self.settings.postings).rounded()

    def _read_unfiled(self, unfiled: Analysed) -> None:
        queries = self._queries(unfiled)
        likeness = queries.top_product(self.index_, _RUBRICS_DRAWN).normalised()
        pulls = pulls_of(likeness.with_values(likeness.values**_SHARPNESS))
        # Only what documents agree on is kept. Else each would come to resemble the rubric that it drew.
        sums = pulls.top_product(queries, 3 * _LEARNT_TERMS)
        squares = pulls.with_values(pulls.values**2).scipy() @ queries.with_values(queries.values**2).scipy()
        agreed = sums.values**2 - Rows.from_scipy(squares).at_cells(sums.starts, sums.columns)
        # What all the documents have says nothing of any rubric.
        usual = np.bincount(queries.columns, queries.values, queries.width) / len(queries)
        learnt = np.sqrt(agreed.clip(0)) - pulls.sums()[sums.row_of_each_cell()] * usual[sums.columns]
        learnt = sums.with_values(learnt).where((agreed > 1e-3 * sums.values**2) & (learnt > 0))
        self.learnt_ = learnt.largest(_LEARNT_TERMS).rounded()


def _texts(scheme: Scheme, analyser: Analyser) -> tuple[Analysed, Analysed]:
    """Return each rubric's names and synonyms as one text, and its descriptions as another."""
    languages = languages_read(scheme, analyser)

    def names(rubric: Rubric) -> str:
        tags = tags_read({**rubric.names, **rubric.synonyms}, languages)
        own = [rubric.names[tag] for tag in tags if tag in rubric.names] or [rubric.id]
        return "\n".join([*own, *own, *(one for tag in tags for one in rubric.synonyms.get(tag, ()))])

    def description(rubric: Rubric) -> str:
        texts = rubric.descriptions
        return "\n".join(texts[tag] for tag in tags_read(texts, languages))

    both = analyser.add_terms([*map(names, scheme), *map(description, scheme)])
    return both.take(slice(len(scheme))), both.take(slice(len(scheme), None))


def _sum(first: Rows, second: Rows, weight: float) -> Rows:
    """Return `first + weight * second`."""
    return Rows.from_scipy(first.scipy() + weight * second.scipy()) if len(second.columns) else first
