"""Two towers: a document belongs under the rubrics whose vectors lie nearest to its own."""

from functools import cached_property
from typing import Any

import numpy as np

from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Explanation, Explanations, Pairs, by_terms
from rubrika.experts.linear.base import PORTRAYED
from rubrika.experts.neural.towers.matching import key_words, match_words
from rubrika.experts.neural.towers.nearest import Index, cells_of, find_centres
from rubrika.experts.neural.towers.pieces import Pieces, Terms, read_rubrics
from rubrika.experts.neural.towers.settings import TowerSettings
from rubrika.experts.neural.towers.space import (
    Quantised,
    dots_at,
    embed,
    likenesses_among,
    sum_rows,
    unit_vectors,
)
from rubrika.experts.neural.towers.training import Lesson, learn_table
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.scheme.scheme import Scheme
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features

_FINAL = -1
_LARGE_CORPUS = 60_000
"""From here on the tables are much of the time that training takes."""
_MOST_DOCUMENTS = 300_000
"""A larger corpus is represented by a sample, which bounds the time and the memory."""
_PROPOSING_SHARPNESS, _SIZE_POWER = 10.0, 0.3
_HALF_TRUSTED = 1500
"""The number of labels at which its proposals count half. With a few, they would crowd out better ones."""
_PLAUSIBLE = 0.3
"""The cosine at which a corrected document is as likely to have a rubric as to have none."""
_LEAST_LENGTH = 0.3


class Towers(Expert):
    """score = the cosine of the document's vector and the rubric's.

    One table has a vector for each piece of a word. A document's vector is the sum of its pieces'. A rubric's
    is that of its names, plus one of its own if it has examples. So a rare rubric borrows from all that are
    named like it, and the words of one language learn to point at the names of another.
    """

    settings_type = TowerSettings
    columns = ("score", "examples_cosine", "words_in_lead", "words_in_text", "log_size")
    slope = 10.0
    held_out_type = np.float16

    pieces_: list[Any]
    """The fields of `Pieces`."""
    names_: Rows
    """Rubrics by pieces."""
    key_words_: Rows
    """Rubrics by terms."""
    table_: list[Array]
    own_: list[Array]
    examples_: list[Array]
    """The sum of each rubric's documents' vectors. These three have the fields of `Quantised`."""
    sizes_: Array
    centres_: Array
    cells_: Array

    def suits(self, training: TrainingSet) -> bool:
        return len(training.labels.columns) >= self.settings.least_labels

    def _fit(self, training: TrainingSet) -> None:
        self.restore(self._states(training)[_FINAL])

    def without_fold(self, training: TrainingSet, fold: int) -> Expert:
        part = fold % _part_count(self.settings, training)
        return type(self)(self.settings).restore(self._states(training)[part])

    def _states(self, training: TrainingSet) -> dict[int, dict[str, Any]]:
        """All the tables are learnt at once, side by side, and kept no longer than the features are."""
        return training.documents.remember((self, training), lambda: _fit_parts(self.settings, training))

    def threshold(self, scores: Array, shortlist: Array) -> Array:
        return self.settings.threshold * np.maximum(scores.max(1, keepdims=True), 0)

    def propose(self, documents: Analysed) -> Rows:
        found = self._index.nearest(self._embed(documents)[0], self.settings.proposed, self.settings.probes)
        found = found.where(found.values > 0)
        odds = np.exp(_PROPOSING_SHARPNESS * found.values) * self._priors[found.columns]
        shares = found.with_values(odds).normalised("l1")
        return shares.with_values(shares.values * self._trust)

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        cells = np.arange(len(shortlist) + 1) * shortlist.shape[1], shortlist.ravel().view(np.uint32)
        vectors, (text, lead, _) = self._embed(documents)[0], self._terms(documents)
        cosines = [dots_at(vectors, rubrics, *cells) for rubrics in (self._rubrics, self._centroids)]
        matches = match_words([lead, text], self.key_words_, shortlist, self._pieces.of_terms, self._table)
        columns = [*cosines, *matches, np.log1p(self.sizes_[shortlist])]
        return np.stack([column.reshape(shortlist.shape) for column in columns], -1)

    def likenesses(self, shortlist: Array) -> Array:
        return likenesses_among(self._rubrics, shortlist)

    def explain_many(self, documents: Analysed, pairs: Pairs) -> Explanations:
        """What the terms add sums to the score exactly."""
        terms = self._terms(documents).both.scaled(self._embed(documents)[1]).take(pairs.rows)
        used = terms.column_counts() > 0
        vectors = sum_rows(self._pieces.of_terms.take(np.flatnonzero(used)), self._table)
        places = (np.cumsum(used, dtype=np.uint32) - np.uint32(1))[terms.columns]
        weights = dots_at(self._rubrics[pairs.rubrics], vectors, terms.starts, places)
        return Explanations.of_weights(terms, weights, Features())

    def portray(self, analyser: Analyser, rubric: int) -> Explanation:
        leanings = np.einsum("pk,k->p", self._table, self._rubrics[rubric])
        counts = analyser.frequencies().counts
        pieces = self._pieces.of_terms.take(slice(len(counts)))
        # A rare word may only share some letters with the telling ones.
        weights = pieces.with_values(pieces.values * leanings[pieces.columns]).sums() * counts / (counts + 10)
        terms = np.argsort(-np.abs(weights), kind="stable")[:PORTRAYED]
        return by_terms(analyser, Features(), terms, weights[terms])

    def learn(self, corrections: TrainingSet, rejected: Rows) -> "Towers":
        """Move rubrics to the documents that they missed and from those that they took; the table stays.

        The more examples a rubric has had, the less it moves.
        """
        expert = self._grown(corrections.rubric_count)
        documents = expert._embed(corrections.documents)[0]
        pairs = Rows.signed(corrections.labels, rejected)
        cosines = dots_at(documents, expert._rubrics, pairs.starts, pairs.columns)
        odds = pairs.with_values(np.exp(self.settings.sharpness * (cosines - _PLAUSIBLE)))
        chances = odds.scaled(np.maximum(corrections.labels.lengths, 1) / (odds.sums() + 1)).values
        errors = pairs.with_values((pairs.values > 0) - np.minimum(chances, 1)).transposed()
        moved = np.flatnonzero(errors.lengths)
        errors, own = errors.take(moved), Quantised(*expert.own_)
        lengths = np.maximum(np.linalg.norm(expert._sums(moved), axis=1), _LEAST_LENGTH)
        inertia = expert.sizes_[moved] + errors.with_values(np.abs(errors.values)).sums() + 1
        vectors = own.take(moved).vectors() + sum_rows(errors.scaled(lengths / inertia), documents)
        examples = Quantised(*expert.examples_)
        sums = examples.take(moved).vectors() + sum_rows(corrections.positives.take(moved), documents)
        return expert._changed(
            own_=list(own.replaced(moved, vectors)),
            examples_=list(examples.replaced(moved, sums)),
            sizes_=expert.sizes_ + corrections.sizes.astype(np.float32),
        )._placing(moved)

    def with_scheme(self, scheme: Scheme, analyser: Analyser) -> "Towers":
        wordings = read_rubrics(scheme, analyser)
        read = _state_of_reading(self._pieces.extended(analyser), scheme, wordings)
        return self._grown(len(scheme))._changed(**read)._placing(np.arange(len(scheme)))

    def _grown(self, count: int) -> "Towers":
        """Return a copy with room for more rubrics, of which nothing is known."""
        added = 0, count - self.rubric_count_
        return self._changed(
            rubric_count_=count,
            names_=self.names_.resized(count, self.names_.width),
            key_words_=self.key_words_.resized(count, self.key_words_.width),
            own_=list(Quantised(*self.own_).padded(count)),
            examples_=list(Quantised(*self.examples_).padded(count)),
            sizes_=np.pad(self.sizes_, added),
            cells_=np.pad(self.cells_, added),
        )

    def _changed(self, **state: Any) -> "Towers":
        expert = type(self)(self.settings).restore(self.state() | state)
        expert._table = self._table
        return expert

    def _placing(self, rubrics: Array) -> "Towers":
        """Put these rubrics of a new copy in the cells that now suit them."""
        self.cells_ = self.cells_.copy()
        self.cells_[rubrics] = cells_of(self._rubrics[rubrics], self.centres_)
        return self

    def _terms(self, documents: Analysed) -> Terms:
        return documents.remember((self, "terms"), lambda: self._pieces.weigh(documents, self.settings))

    def _embed(self, documents: Analysed) -> tuple[Array, Array]:
        return documents.remember(
            self, lambda: embed(self._pieces.bags(self._terms(documents).both), self._table)
        )

    def _sums(self, rubrics: Array | slice) -> Array:
        own = Quantised(*self.own_).take(rubrics).vectors()
        return _rubric_sums(self.names_.take(rubrics), self._table, own)

    @cached_property
    def _pieces(self) -> Pieces:
        return Pieces(*self.pieces_)

    @cached_property
    def _table(self) -> Array:
        return Quantised(*self.table_).vectors()

    @cached_property
    def _rubrics(self) -> Array:
        return unit_vectors(self._sums(slice(None)))

    @cached_property
    def _centroids(self) -> Array:
        return unit_vectors(Quantised(*self.examples_).vectors())

    @cached_property
    def _priors(self) -> Array:
        return (self.sizes_ + np.float32(0.5)) ** np.float32(_SIZE_POWER)

    @cached_property
    def _trust(self) -> float:
        labels = float(self.sizes_.sum())
        return labels**2 / (labels**2 + _HALF_TRUSTED**2)

    @cached_property
    def _index(self) -> Index:
        return Index(self._rubrics, self.centres_, self.cells_)


def _part_count(settings: TowerSettings, training: TrainingSet) -> int:
    """More parts make held-out scores more like the final model's, so that a promise files more."""
    return 2 if len(training) > _LARGE_CORPUS else settings.parts


def _fit_parts(settings: TowerSettings, training: TrainingSet) -> dict[int, dict[str, Any]]:
    """Return the final state, and that without each part of the folds."""
    analyser, executor = training.documents.analyser, training.executor
    wordings = read_rubrics(training.scheme, analyser)
    pieces = Pieces.learnt(analyser, wordings, settings.vocabulary)
    sample = training
    if len(training) > _MOST_DOCUMENTS:
        sample = training.take(np.random.default_rng(0).permutation(len(training))[:_MOST_DOCUMENTS])
    bags = Rows.stack(executor.map(_bags, sample.documents.blocks(), pieces, settings))
    read = _state_of_reading(pieces, training.scheme, wordings)
    lesson = Lesson(settings, bags, sample.labels, read["names_"])
    usable = (sample.labels.lengths > 0) & (bags.lengths > 0)
    count = _part_count(settings, training)
    parts = np.where(sample.folds < 0, count, sample.folds % count)
    # The longest fits go first, so that the cores finish together.
    held = [_FINAL, *sorted({fold % count for fold in training.held_out_folds()}, reverse=True)]
    seen = [np.flatnonzero(usable & (parts != part)) for part in held]
    states = executor.map(_fit_part, seen, lesson, stage="Training the towers")
    return {part: state | read for part, state in zip(held, states, strict=True)}


def _state_of_reading(pieces: Pieces, scheme: Scheme, wordings: Rows) -> dict[str, Any]:
    """Return the state that no label affects."""
    return {
        "pieces_": [pieces.of_terms, pieces.run_keys],
        "names_": pieces.of_rubrics(scheme, wordings),
        "key_words_": key_words(wordings),
    }


def _bags(pieces: Pieces, settings: TowerSettings, documents: Analysed) -> Rows:
    return pieces.bags(pieces.weigh(documents, settings).both)


def _fit_part(lesson: Lesson, rows: Array) -> dict[str, Any]:
    table, own = learn_table(lesson, rows)
    positives = lesson.labels.take(rows).transposed()
    examples = Quantised.of(sum_rows(positives, embed(lesson.bags, table, rows)[0]))
    rubrics = unit_vectors(_rubric_sums(lesson.names, table, own))
    centres = find_centres(rubrics, lesson.settings.probes).astype(np.float16).astype(np.float32)
    return {
        "rubric_count_": len(own),
        "table_": list(Quantised.of(table)),
        "own_": list(Quantised.of(own)),
        "examples_": list(examples),
        "sizes_": positives.lengths.astype(np.float32),
        "centres_": centres,
        "cells_": cells_of(rubrics, centres),
    }


def _rubric_sums(names: Rows, table: Array, own: Array) -> Array:
    sums = sum_rows(names, table)
    return np.add(sums, own, out=sums)
