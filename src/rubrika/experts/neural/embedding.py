"""Likeness in meaning, by a pretrained encoder: to a rubric's name, its centroid and its documents."""

from copy import copy
from functools import cached_property

import numpy as np

from rubrika.executor import Executor, spans
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Contribution, Explanation
from rubrika.experts.neural.encoder import (
    Encoder,
    EncoderSettings,
    Origin,
    open_encoder,
    reopen_encoder,
    unit,
)
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex, number_keys
from rubrika.kernels.rows import Rows
from rubrika.scheme.scheme import Scheme
from rubrika.settings import Count, Share
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser

CLOSE_TO_NAME = "close in meaning to the rubric's name"

_BLOCK_TEXTS = 64
_CELLS_AT_ONCE = 8_000_000
_PROPOSED = 64
_GRID = 2048
_PRIOR_DOCUMENTS = 5
"""A few documents' centre would be mostly their own meaning, so the names' centre counts as this many."""
_LEAST_SCORE = 0.15


class EmbeddingSettings(EncoderSettings, frozen=True):
    neighbours: Count = 30
    threshold: Share = 0.8
    """The share of the document's best score that a rubric must exceed."""


class Embedding(Expert):
    """score = a mean of three likenesses, in which the name's weight falls from 1 as examples come.

    Cosines are taken about the documents' centre, which removes what all of them have in common.
    """

    settings_type = EmbeddingSettings
    columns = ("score", "name", "name_behind_best", "centroid", "votes", "nearest_with_rubric", "nearest")
    slope = 8.0
    needs_examples = False
    needs_text = True

    origin_: list[str | None]
    centre_: Array
    vectors_: Array
    """The filed documents, about the centre."""
    keys_: Array
    labels_: Rows
    ids_: list[str]
    names_: Array
    """The rubrics' names, as the encoder gave them."""
    name_keys_: Array
    name_centre_: Array
    _hidden: Array | None = None

    def _fit(self, training: TrainingSet) -> None:
        self.origin_ = list(open_encoder(self.settings, self.settings.encoder).origin)
        wordings = _wordings(training.scheme, training.documents.analyser.language)
        self.name_keys_, self.names_ = self._embed_all(wordings, training.executor, "Embedding the names")
        self.keys_, vectors = self._embed_all(_texts(training.documents), training.executor, "Embedding")
        self.name_centre_ = self.names_.sum(0) / np.float32(len(self.names_) + 1)
        total = vectors.sum(0, np.float64) + _PRIOR_DOCUMENTS * self.name_centre_
        self.centre_ = (total / (len(vectors) + _PRIOR_DOCUMENTS)).astype(np.float32)
        self.vectors_ = _about(vectors, self.centre_)
        self.labels_, self.ids_ = training.labels, training.ids.tolist()

    def without_fold(self, training: TrainingSet, fold: int) -> Expert:
        return self._with(
            labels_=training.labels_without(fold), _hidden=np.flatnonzero(training.folds == fold)
        )

    def learn(self, corrections: TrainingSet, rejected: Rows) -> Expert:
        filed = corrections.take(np.flatnonzero(corrections.labels.lengths))
        return self._with(
            vectors_=np.concatenate([self.vectors_, self._vectors(filed.documents)]),
            keys_=np.concatenate([self.keys_, self._encoder().keys(_texts(filed.documents))]),
            labels_=Rows.stack([self.labels_, filed.labels.resized(len(filed), self.rubric_count_)]),
            ids_=self.ids_ + filed.ids.tolist(),
        )

    def with_scheme(self, scheme: Scheme, analyser: Analyser) -> Expert:
        encoder, wordings = self._encoder(), _wordings(scheme, analyser.language)
        keys = encoder.keys(wordings)
        known = _Places(self.name_keys_).find(keys)
        names = self.names_[known]
        names[known < 0] = encoder.embed(wordings[known < 0])
        labels = self.labels_.resized(len(self.labels_), len(scheme))
        return self._with(names_=names, name_keys_=keys, labels_=labels, rubric_count_=len(scheme))

    def threshold(self, scores: Array, shortlist: Array) -> Array:
        return np.maximum(self.settings.threshold * scores.max(1, keepdims=True), _LEAST_SCORE)

    def propose(self, documents: Analysed) -> Rows:
        votes, parts = self._votes(self._nearest(documents)), []
        for span, vectors in self._blocks(documents, self.rubric_count_):
            scores = self._blend(
                vectors @ self._names.T,
                vectors @ self._centroids.T,
                votes.take(span).top_product(self.labels_, self.rubric_count_).scipy().toarray(),
                self._sizes,
            )
            parts.append(_highest(scores, _PROPOSED))
        return Rows.stack(parts)

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        scores = np.empty((*shortlist.shape, len(self.columns)), np.float32)
        for span, vectors in self._blocks(
            documents, max(self.rubric_count_, shortlist.shape[1] * len(self.centre_))
        ):
            names = vectors @ self._names.T
            scores[span, :, 1] = np.take_along_axis(names, shortlist[span], 1)
            scores[span, :, 2] = scores[span, :, 1] - names.max(1, keepdims=True)
            scores[span, :, 3] = np.einsum("nd,nkd->nk", vectors, self._centroids[shortlist[span]])
        near = self._nearest(documents)
        sharp = near.with_values(near.values**8)
        scores[..., 4] = self._votes(near).product_at(self.labels_, shortlist)
        scores[..., 5] = sharp.product_at(self.labels_, shortlist) ** 0.125
        scores[..., 6] = sharp.sums()[:, None] ** 0.125
        scores[..., 0] = self._blend(scores[..., 1], scores[..., 3], scores[..., 4], self._sizes[shortlist])
        return scores

    def explain(self, document: Analysed, rubric: int) -> Explanation:
        rows, cosines = self._nearest(document).row(0)
        agree = self.labels_.take(rows).locate(np.full((len(rows), 1), rubric, np.int32))[:, 0] >= 0
        similar = [
            (self.ids_[row], float(cosine)) for row, cosine in zip(rows[agree], cosines[agree], strict=True)
        ]
        name = float(self._vectors(document)[0] @ self._names[rubric])
        weight = float(self._blend(name, 0.0, 0.0, self._sizes[rubric]))
        cues = [Contribution((), weight, "rule", text=CLOSE_TO_NAME)] if name > 2 * _LEAST_SCORE else []
        return Explanation(cues, sorted(similar, key=lambda pair: -pair[1]))

    def memory_needed(self, training: TrainingSet) -> int:
        width = open_encoder(self.settings, self.settings.encoder).width
        return 3 * 4 * width * (len(training) + training.rubric_count)

    @staticmethod
    def _blend(name: Array | float, centroid: Array | float, votes: Array | float, sizes: Array) -> Array:
        share = 0.2 + 0.8 / (1 + sizes)
        return share * name + (1 - share) * (0.4 * centroid + 0.6 * np.sqrt(votes))

    @staticmethod
    def _votes(near: Rows) -> Rows:
        return near.with_values(near.values**4).normalised("l1")

    @cached_property
    def _names(self) -> Array:
        return _about(self.names_, self.name_centre_)

    @cached_property
    def _sizes(self) -> Array:
        return self.labels_.column_counts().astype(np.float32)

    @cached_property
    def _centroids(self) -> Array:
        return _about(self.labels_.transposed().scipy() @ self.vectors_, np.float32(0))

    @cached_property
    def _key_index(self) -> "_Places":
        return _Places(self.keys_)

    def _with(self, **changes: object) -> "Embedding":
        expert = copy(self)
        for derived in ("_names", "_sizes", "_centroids", "_key_index"):
            vars(expert).pop(derived, None)
        vars(expert).update(changes)
        return expert

    def _encoder(self) -> Encoder:
        return reopen_encoder(self.settings, Origin(*self.origin_))  # type: ignore[arg-type]

    def _embed_all(self, texts: Array, executor: Executor, stage: str) -> tuple[Array, Array]:
        keys = self._encoder().keys(texts)
        numbers, firsts = number_keys(keys)
        blocks = [texts[firsts[span]] for span in spans(len(firsts), _BLOCK_TEXTS)]
        parts = executor.map(_embed, blocks, self.settings, self.origin_, stage=stage)
        return keys, np.concatenate(list(parts))[numbers]

    def _vectors(self, documents: Analysed) -> Array:
        """A filed document's vector is at hand, so scoring it held out costs no second pass."""

        def embed() -> Array:
            encoder, texts = self._encoder(), _texts(documents)
            known = self._key_index.find(encoder.keys(texts))
            vectors = np.empty((len(texts), len(self.centre_)), np.float32)
            vectors[known >= 0] = self.vectors_[known[known >= 0]]
            vectors[known < 0] = _about(encoder.embed(texts[known < 0]), self.centre_)
            return vectors * (documents.lengths > 0)[:, None]

        return documents.remember((self, "vectors"), embed)

    def _blocks(self, documents: Analysed, width: int) -> list[tuple[slice, Array]]:
        vectors = self._vectors(documents)
        return [
            (span, vectors[span]) for span in spans(len(vectors), max(1, _CELLS_AT_ONCE // max(width, 1)))
        ]

    def _nearest(self, documents: Analysed) -> Rows:
        def search(vectors: Array) -> Rows:
            cosines = vectors @ self.vectors_.T
            if self._hidden is not None:
                cosines[:, self._hidden] = 0
            return _highest(cosines, self.settings.neighbours)

        blocks = self._blocks(documents, len(self.vectors_))
        return documents.remember(self, lambda: Rows.stack(search(vectors) for _, vectors in blocks))


class _Places:
    """Finds the first place of a key among keys that may repeat, or -1."""

    def __init__(self, keys: Array) -> None:
        firsts = number_keys(keys)[1]
        self._index, self._firsts = KeyIndex(keys[firsts]), np.append(firsts, -1)

    def find(self, keys: Array) -> Array:
        return self._firsts[self._index.find(keys)]


def _embed(settings: EncoderSettings, origin: list[str], texts: Array) -> Array:
    return reopen_encoder(settings, Origin(*origin)).embed(texts)


def _texts(documents: Analysed) -> Array:
    assert documents.texts is not None
    return documents.texts


def _wordings(scheme: Scheme, language: str) -> Array:
    return np.array([rubric.name(language) for rubric in scheme], object)


def _about(vectors: Array, centre: Array | np.float32) -> Array:
    """Return unit vectors from the centre, on a grid; zeros stay zeros.

    On the grid, float32 sums their products exactly, so no result depends on BLAS's threads or on the block.
    """
    moved = (vectors - centre) * vectors.any(1, keepdims=True)
    return (np.rint(unit(moved) * _GRID) / _GRID).astype(np.float32, copy=False)


def _highest(scores: Array, count: int) -> Rows:
    """Return each row's highest scores, as far as they are above 0."""
    count = min(count, scores.shape[1])
    columns = np.sort(np.argpartition(-scores, max(count - 1, 0), axis=1)[:, :count], axis=1)
    values = np.take_along_axis(scores, columns, 1)
    return Rows.from_cells(columns, values * (values > 1e-3), scores.shape[1])
