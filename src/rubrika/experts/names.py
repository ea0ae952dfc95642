"""Lexical matching: a document that uses a rubric's name or synonym may belong under it."""

import re
from copy import copy

import numpy as np

from rubrika.experts import _names
from rubrika.experts.expert import Expert, Ground, Grounds
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.hashing import number_keys
from rubrika.kernels.jit import Array
from rubrika.kernels.rows import Rows, starts_of
from rubrika.scheme.scheme import Rubric, Scheme, base_language
from rubrika.settings import Count, Settings, Share
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser

_QUALIFIER = re.compile(r"\s*[(<\[][^()<>\[\]]*[)>\]]")
_LEAST_INDEXED_SHARE = 0.2
_POSTINGS = 200
_PRIOR_MATCHES = 3.0
_PRIOR_PRECISION = 0.3


class NameSettings(Settings, frozen=True):
    candidates: Count = 96
    """How many rubrics are examined for a document before the shortlist is made."""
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

    variant_starts_: Array
    """Where each rubric's variants start. A variant is one name or synonym."""
    variants_: Rows
    """Each variant's terms in order, with their shares of its idf."""
    traits_: Array
    """Each variant's specificity, whether it is a synonym, and its ambiguity."""
    index_: Rows
    record_: Array
    """For each rubric: training documents that matched, those of them filed under it, and all filed under it."""
    _records_by_fold: Array

    def _fit(self, training: TrainingSet) -> None:
        self._read_scheme(training.scheme, training.documents.analyser)
        matched = Rows.stack(training.executor.map(_matched_rubrics, training.documents.blocks(), self))
        rows, rubrics = matched.row_of_each_cell(), matched.columns
        labels = training.labels
        filed = labels.row_of_each_cell(), labels.columns
        right = labels.locate_cells(matched.starts, matched.columns) >= 0
        self._records_by_fold = np.zeros((training.folds.max(initial=0) + 2, 3, labels.width), np.float32)
        for kind, (row, rubric) in enumerate([(rows, rubrics), (rows[right], rubrics[right]), filed]):
            np.add.at(self._records_by_fold[:, kind], (training.folds[row], rubric), np.float32(1))
        self.record_ = self._records_by_fold.sum(0)

    def without(self, training: TrainingSet, fold: int) -> Expert:
        expert = copy(self)
        expert.record_ = self.record_ - self._records_by_fold[fold]
        return expert

    def with_scheme(self, scheme: Scheme, analyser: Analyser) -> Expert:
        expert = copy(self)
        expert._read_scheme(scheme, analyser)
        expert.rubric_count_ = len(scheme)
        expert.record_ = np.pad(self.record_, ((0, 0), (0, len(scheme) - self.rubric_count_)))
        return expert

    def threshold(self, scores: Array, shortlist: Array) -> float:
        return self.settings.threshold

    def propose(self, documents: Analysed) -> Rows:
        candidates, measures = self._candidates(documents)
        scores = self._strength(measures, candidates.columns)
        return candidates.with_values(scores).where(scores > 0)

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        rubrics = shortlist.ravel().view(np.uint32)
        measures = self._measure(documents, np.arange(len(shortlist) + 1) * shortlist.shape[1], rubrics)
        scores = np.zeros((len(rubrics), len(self.columns)), np.float32)
        _, right, filed = self.record_[:, rubrics]
        scores[:, 12] = (right + 0.3) / (filed + 1)
        some = np.flatnonzero(measures[:, _names.COVERAGE])
        measures = measures[some]
        found = np.empty((len(some), 12), np.float32)
        found[:, 0] = self._strength(measures, rubrics[some])
        found[:, 1:3] = measures[:, _names.COVERAGE : _names.IN_LEAD + 1]
        found[:, 3:6] = np.log1p(measures[:, _names.PHRASES : _names.SCATTERED + 1])
        found[:, 6] = (measures[:, _names.FIRST] > 0) / np.log(measures[:, _names.FIRST] + 2)
        found[:, 7] = measures[:, _names.SPREAD]
        found[:, 8:11] = self.traits_[measures[:, _names.VARIANT].astype(np.int64)]
        found[:, 11] = self._precision(rubrics[some])
        scores[some, :12] = found
        return scores

    def explain(self, document: Analysed, rubric: int) -> Grounds:
        rubrics = np.array([rubric], np.uint32)
        measures = self._measure(document, np.array([0, 1]), rubrics)
        if not measures[0, _names.NEARBY]:
            return Grounds()
        terms = tuple(self.variants_.row(int(measures[0, _names.VARIANT]))[0].tolist())
        weight = float(self._strength(measures, rubrics)[0])
        return Grounds([Ground(terms, weight, "name", adjacent=bool(measures[0, _names.PHRASES]))])

    def _precision(self, rubrics: Array) -> Array:
        matched, right, _ = self.record_[:, rubrics]
        return (right + _PRIOR_MATCHES * _PRIOR_PRECISION) / (matched + _PRIOR_MATCHES)

    def _strength(self, measures: Array, rubrics: Array) -> Array:
        coverage, in_lead, nearby = (measures[:, m] for m in (_names.COVERAGE, _names.IN_LEAD, _names.NEARBY))
        presence = 0.3 * coverage**2 * coverage + 0.6 * in_lead**2 * in_lead + 0.5 * np.log1p(nearby)
        return presence * np.sqrt(self._precision(rubrics))

    def _candidates(self, documents: Analysed) -> tuple[Rows, Array]:
        counts = documents.counts()
        known = counts.where(counts.columns < len(self.index_))
        candidates = known.with_values(np.sqrt(known.values)).top_product(
            self.index_, self.settings.candidates
        )
        return candidates, self._measure(documents, candidates.starts, candidates.columns)

    def _measure(self, documents: Analysed, starts: Array, rubrics: Array) -> Array:
        longest = int(documents.lengths.max(initial=0))
        work = np.zeros(len(self.index_), np.int32), np.empty(longest, np.int32), np.empty(longest, np.int32)
        out = np.zeros((len(rubrics), _names.MEASURES), np.float32)
        texts = (
            documents.starts,
            documents.terms,
            documents.lead_lengths(self.settings.lead_words).astype(np.int64),
        )
        names = (
            self.variant_starts_,
            self.variants_.starts,
            self.variants_.columns.view(np.int32),
            self.variants_.values,
        )
        _names.match(texts, (starts, rubrics), names, work, out)
        return out

    def _read_scheme(self, scheme: Scheme, analyser: Analyser) -> None:
        wordings = [_wordings(rubric, analyser.language) for rubric in scheme]
        owners = np.repeat(np.arange(len(scheme)), [len(texts) for texts in wordings])
        is_synonym = np.array([flag for texts in wordings for flag in texts.values()], np.float32)
        names = analyser.add_terms([text for texts in wordings for text in texts])
        # Words that no training document has keep their weight, or the rest would count as a full match.
        rarities = analyser.frequencies().rarities()
        weights = rarities[np.minimum(names.terms, len(rarities) - 1)] ** 2
        variants = Rows.of(names.starts, names.terms, weights, len(analyser.vocabulary))
        # Two variants of one rubric with the same stems would count each match twice.
        signatures = _signatures(variants)
        kept = number_keys(signatures + owners.astype(np.uint64))[1]
        kept = kept[variants.lengths[kept] > 0]
        variants, owners, same_wording = variants.take(kept), owners[kept], number_keys(signatures[kept])[0]
        specificity = np.log1p(variants.sums())
        self.traits_ = np.stack(
            [specificity, is_synonym[kept], np.log(np.bincount(same_wording)[same_wording])],
            1,
            dtype=np.float32,
        )
        self.variant_starts_ = starts_of(np.bincount(owners, minlength=len(scheme)))
        self.variants_ = variants.normalised("l1")
        self.index_ = self._index_of(
            np.repeat(owners, variants.lengths), np.sqrt(variants.values), len(scheme)
        )

    def _index_of(self, owners: Array, rarities: Array, rubric_count: int) -> Rows:
        """Return terms by rubrics: each term's largest share of one of the rubric's variants, times its idf."""
        terms, shares = self.variants_.columns, self.variants_.values
        cells = np.flatnonzero(shares >= _LEAST_INDEXED_SHARE)
        cells = cells[np.lexsort((-shares[cells], terms[cells]))]
        cells = cells[number_keys((terms[cells] * np.int64(rubric_count) + owners[cells]).view(np.uint64))[1]]
        starts = starts_of(np.bincount(terms[cells], minlength=self.variants_.width))
        return Rows.of(starts, owners[cells], shares[cells] ** 2 * rarities[cells], rubric_count).largest(
            _POSTINGS
        )


def _wordings(rubric: Rubric, language: str) -> dict[str, bool]:
    """Return what to look for, and whether each is a synonym. Other languages serve if this one has no name."""
    tags = [tag for tag in rubric.names if base_language(tag) in (language, "")]
    wordings = {rubric.names[tag]: False for tag in tags or rubric.names} or {rubric.id: False}
    for tag, synonyms in rubric.synonyms.items():
        if base_language(tag) in (language, "") or not tags:
            wordings = wordings | {synonym: True for synonym in synonyms if synonym not in wordings}
    return {_QUALIFIER.sub("", text) or text: flag for text, flag in reversed(wordings.items())}


def _signatures(variants: Rows) -> Array:
    """Hash each variant's terms, whatever their order."""
    mixed = (variants.columns + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return np.diff(np.append(np.uint64(0), np.cumsum(mixed ^ (mixed >> np.uint64(32))))[variants.starts])


def _matched_rubrics(expert: Names, documents: Analysed) -> Rows:
    candidates, measures = expert._candidates(documents)
    return candidates.where(measures[:, _names.NEARBY] > 0)
