"""Lexical matching: a document that uses a rubric's name or synonym may belong under it."""

from copy import copy

import numpy as np

from rubrika.executor import Executor
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Contribution, Explanations, Pairs
from rubrika.experts.lexical import _names
from rubrika.experts.lexical.name_variants import read_variants
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, starts_of
from rubrika.scheme.scheme import Scheme
from rubrika.settings import Count, Settings, Share
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser

_TERMS_PER_CANDIDATE = 10
_CROWDED = 3.0
"""Trust halves where a rubric's mean score in unfiled texts, times the sum of all those means, is this."""
_PRIOR_UNFILED = 20
_OWN_LANGUAGE_ODDS = 1.0
_NO_DISCOUNTS = np.empty(0, np.float32)


class NameSettings(Settings, frozen=True):
    candidates: Count = 48
    """How many rubrics are examined for a document before the shortlist is made; more if texts are long."""
    lead_words: Count = 120
    threshold: Share = 0.35


class Names(Expert):
    """Matches names and synonyms as phrases, and learns how far each rubric's matches can be trusted.

    It needs no examples, so it is what suggests a rubric that nothing has been filed under.
    """

    settings_type = NameSettings
    columns = (
        "score", "coverage", "in_lead", "phrases", "nearby", "scattered", "earliness", "spread",
        "specificity", "is_synonym", "ambiguity", "precision", "recall",
    )  # fmt: skip
    slope = 6.0
    needs_examples = False
    reads_names = True
    held_out_type = np.float16

    # The fields of `name_variants.Variants`.
    variant_starts_: Array
    variants_: Rows
    traits_: Array
    trust_: Array
    index_: Rows
    sought_in_: Array = np.empty(0, np.int32)
    """Empty where every name is sought in every document."""
    language_signs_: Rows
    candidates_: int
    record_: Array
    """By rubric: the training documents that matched, those of them filed under it, and all filed there."""
    discounts_: Array | None = None
    """By rubric: the share of the trust in its names that is left after seeing unfiled texts."""
    _records_by_fold: Array

    def _fit(self, training: TrainingSet) -> None:
        documents, labels = training.documents, training.labels
        self._read(training.scheme, documents.analyser)
        most = 8 * self.settings.candidates
        wanted = len(documents.terms) // len(documents) // _TERMS_PER_CANDIDATE if len(documents) else most
        self.candidates_ = int(np.clip(wanted, self.settings.candidates, most))
        self.record_, self.discounts_ = np.zeros((3, labels.width), np.float32), None
        if training.unfiled:
            self.discounts_ = self._discounts(training.unfiled, training.executor)
        matched = Rows.stack(training.executor.map(_matched_rubrics, documents.blocks(), self))
        right = matched.where(labels.locate_cells(matched.starts, matched.columns) >= 0)
        self._records_by_fold = np.zeros((training.folds.max(initial=0) + 2, 3, labels.width), np.float32)
        worth = np.where(labels.lengths, labels.sums() / np.maximum(labels.lengths, 1), 1).astype(np.float32)
        for kind, pairs in enumerate([matched, right, labels]):
            folds = np.repeat(training.folds, pairs.lengths)
            np.add.at(self._records_by_fold[:, kind], (folds, pairs.columns), np.repeat(worth, pairs.lengths))
        self.record_ = self._records_by_fold.sum(0)

    def without_fold(self, training: TrainingSet, fold: int) -> Expert:
        expert = copy(self)
        expert.record_ = self.record_ - self._records_by_fold[fold]
        return expert

    def with_scheme(self, scheme: Scheme, analyser: Analyser) -> Expert:
        expert = copy(self)
        expert._read(scheme, analyser)
        added = 0, len(scheme) - self.rubric_count_
        expert.record_ = np.pad(self.record_, ((0, 0), added))
        if self.discounts_ is not None:
            expert.discounts_ = np.pad(self.discounts_, added, constant_values=1)
        return expert

    def threshold(self, scores: Array, shortlist: Array) -> float:
        return self.settings.threshold

    def propose(self, documents: Analysed) -> Rows:
        candidates, measures = self._candidates(documents)
        scores = self._rate(measures, candidates.columns)[:, 0]
        return candidates.with_values(scores).where(scores > 0)

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        rubrics = shortlist.ravel().view(np.uint32)
        measures = self._measure(documents, np.arange(len(shortlist) + 1) * shortlist.shape[1], rubrics)
        return self._rate(measures, rubrics)

    def explain_many(self, documents: Analysed, pairs: Pairs) -> Explanations:
        order = np.argsort(pairs.rows, kind="stable")
        rubrics = pairs.rubrics[order].astype(np.uint32)
        starts = starts_of(np.bincount(pairs.rows, minlength=len(documents)))
        measures = self._measure(documents, starts, rubrics)
        cells = np.flatnonzero(measures[:, _names.NEARBY])
        measures = measures[cells]
        variants = self.variants_.take(measures[:, _names.VARIANT].astype(np.int64))
        terms, edges = variants.columns.tolist(), variants.starts.tolist()
        weights, exact = self._rate(measures, rubrics[cells])[:, 0], measures[:, _names.PHRASES] > 0
        found = zip(order[cells].tolist(), edges, edges[1:], weights.tolist(), exact.tolist(), strict=False)
        cues = [
            (pair, Contribution(tuple(terms[start:end]), weight, "name", adjacent))
            for pair, start, end, weight, adjacent in found
        ]
        return Explanations(cues=cues)

    def _read(self, scheme: Scheme, analyser: Analyser) -> None:
        variants = read_variants(scheme, analyser)
        self.variant_starts_, self.variants_, self.traits_, self.trust_, self.index_ = variants[:5]
        self.sought_in_, self.language_signs_, self.rubric_count_ = *variants[5:], len(scheme)

    def _languages(self, documents: Analysed) -> Array:
        """Tell each document's language by whose names its words occur in. In doubt, it is the model's."""
        if not len(self.sought_in_):
            return self.sought_in_
        counts, signs = documents.counts(), self.language_signs_
        known = counts.where(counts.columns < len(signs))
        every = np.tile(np.arange(signs.width, dtype=np.int32), (len(documents), 1))
        odds = known.with_values(np.sqrt(known.values)).product_at(signs, every)
        odds[:, 0] += _OWN_LANGUAGE_ODDS
        return odds.argmax(1).astype(np.int32)

    def _discounts(self, unfiled: Analysed, executor: Executor) -> Array:
        """Distrust a name that most texts have, as far as they have more names than they can be about.

        In a small scheme, a name that matches often is simply that of a common subject, and keeps its trust.
        """
        totals = executor.map(_total_scores, unfiled.blocks(), self)
        usual = sum(totals, np.zeros(self.rubric_count_)) / (len(unfiled) + _PRIOR_UNFILED)
        return (1 / (1 + usual * usual.sum() / _CROWDED)).astype(np.float32)

    def _rate(self, measures: Array, rubrics: Array) -> Array:
        scores = np.zeros((len(rubrics), len(self.columns)), np.float32)
        discounts = _NO_DISCOUNTS if self.discounts_ is None else self.discounts_
        _names.rate(measures, rubrics, (self.traits_, self.trust_), self.record_, discounts, scores)
        return scores

    def _candidates(self, documents: Analysed) -> tuple[Rows, Array]:
        counts, index = documents.counts(), self.index_
        known = counts.where(counts.columns < len(index))
        candidates = known.with_values(np.sqrt(known.values)).top_product(index, self.candidates_)
        return candidates, self._measure(documents, candidates.starts, candidates.columns)

    def _measure(self, documents: Analysed, starts: Array, rubrics: Array) -> Array:
        variant_starts, terms, index = self.variant_starts_, self.variants_, self.index_
        longest = int(documents.lengths.max(initial=0))
        work = np.zeros(len(index), np.int32), np.empty(longest, np.int32), np.empty(longest, np.int32)
        languages = documents.remember((self, "languages"), lambda: self._languages(documents))
        texts = documents.starts, documents.terms, documents.lead_lengths(self.settings.lead_words), languages
        names = variant_starts, terms.starts, terms.columns.view(np.int32), terms.values, self.sought_in_
        out = np.zeros((len(rubrics), _names.MEASURES), np.float32)
        _names.match(texts, (starts, rubrics), names, work, out)
        return out


def _total_scores(expert: Names, documents: Analysed) -> Array:
    scores = expert.propose(documents)
    return np.bincount(scores.columns, scores.values, expert.rubric_count_)


def _matched_rubrics(expert: Names, documents: Analysed) -> Rows:
    candidates, measures = expert._candidates(documents)
    return candidates.where(measures[:, _names.NEARBY] > 0)
