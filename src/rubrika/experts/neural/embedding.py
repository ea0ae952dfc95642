"""Likeness in meaning, by a pretrained encoder: to a rubric's name, its centroid and its documents."""

from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from msgspec.structs import replace

from rubrika.executor import Executor, spans
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Contribution, Explanation
from rubrika.experts.neural.encoders.backend import EncoderSettings, Role
from rubrika.experts.neural.encoders.choice import default_encoder
from rubrika.experts.neural.encoders.encoder import Encoder, Origin, open_encoder, reopen_encoder
from rubrika.experts.neural.meanings import CELLS_AT_ONCE, Meanings, Places, about
from rubrika.experts.training_set import TrainingSet
from rubrika.experts.unfiled import highest
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import number_keys
from rubrika.kernels.rows import Rows
from rubrika.scheme.describing import describe_rubric
from rubrika.scheme.scheme import Scheme
from rubrika.settings import Count, NonNegative, Share
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser

CLOSE_TO_NAME = "close in meaning to the rubric's name"

_BLOCK_TEXTS = 512
_PROPOSED = 64
_PRIOR_DOCUMENTS = 5
"""A few documents' centre would be mostly their own meaning, so the names' centre counts as this many."""
_LEAST_SCORE = 0.15
_VOTES, _VOTERS = 0.4, 1000
"""What the votes count at most, and the filed documents at which they count half that."""


class EmbeddingSettings(EncoderSettings, frozen=True):
    describe: bool = True
    """Whether a rubric is encoded with the rubrics above it and its definition, or by its bare name."""
    unfiled: NonNegative = 1.0
    """How far unfiled documents move a rubric towards themselves."""
    name_examples: NonNegative = 3.0
    """How many examples a rubric's wording is worth. With 0, the score is a plain mean of the likenesses."""
    neighbours: Count = 30
    threshold: Share = 0.8
    """The share of the document's best score that a rubric must exceed."""


class Embedding(Expert):
    """score = the cosine with the sum of a rubric's wording and its examples, and the neighbours' votes.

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
    unfiled_: dict[str, Any] | None = None
    """What `Meanings` keeps of the unfiled documents."""
    _hidden: Array | None = None

    def _fit(self, training: TrainingSet) -> None:
        self.origin_, filed = list(self._chosen_encoder(training).origin), len(training)
        wordings = self._wordings(training.scheme, training.documents.analyser.language)
        self.name_keys_, self.names_ = self._embed_all(wordings, "query", training.executor)
        texts = np.concatenate(
            [_texts(one) for one in (training.documents, training.unfiled) if one is not None]
        )
        keys, vectors = self._embed_all(texts, "document", training.executor)
        self.name_centre_ = self.names_.sum(0) / np.float32(len(self.names_) + 1)
        total = vectors.sum(0, np.float64) + _PRIOR_DOCUMENTS * self.name_centre_
        self.centre_ = (total / (len(vectors) + _PRIOR_DOCUMENTS)).astype(np.float32)
        vectors = about(vectors, self.centre_)
        self.keys_, self.vectors_ = keys[:filed], vectors[:filed]
        self.labels_, self.ids_ = training.labels, training.ids.tolist()
        if len(keys) > filed and self.settings.unfiled:
            distinct = filed + number_keys(keys[filed:])[1]
            moved = Meanings.moved(self._written, vectors[distinct], keys[distinct], self.settings.unfiled)
            self.unfiled_ = {
                "unfiled": moved.unfiled,
                "unfiled_keys": moved.unfiled_keys,
                "pulls": moved.pulls,
            }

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
        encoder, wordings = self._encoder(), self._wordings(scheme, analyser.language)
        keys = encoder.keys(wordings)
        known = Places(self.name_keys_).find(keys)
        names = self.names_[known]
        names[known < 0] = encoder.embed(wordings[known < 0], "query")
        labels = self.labels_.resized(len(self.labels_), len(scheme))
        return self._with(names_=names, name_keys_=keys, labels_=labels, rubric_count_=len(scheme))

    def threshold(self, scores: Array, shortlist: Array) -> Array:
        return np.maximum(self.settings.threshold * scores.max(1, keepdims=True), _LEAST_SCORE)

    def propose(self, documents: Analysed) -> Rows:
        votes, parts = self._votes(self._nearest(documents)), []
        for span, vectors in self._blocks(documents, self.rubric_count_):
            scores = self._blend(
                self._name_cosines(documents, span),
                vectors @ self._centroids.T,
                votes.take(span).top_product(self.labels_, self.rubric_count_).scipy().toarray(),
                slice(None),
            )
            parts.append(highest(scores, _PROPOSED))
        return Rows.stack(parts)

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        scores = np.empty((*shortlist.shape, len(self.columns)), np.float32)
        width = max(self.rubric_count_, shortlist.shape[1] * len(self.centre_))
        for span, vectors in self._blocks(documents, width):
            names = self._name_cosines(documents, span)
            scores[span, :, 1] = np.take_along_axis(names, shortlist[span], 1)
            scores[span, :, 2] = scores[span, :, 1] - names.max(1, keepdims=True)
            scores[span, :, 3] = np.einsum("nd,nkd->nk", vectors, self._centroids[shortlist[span]])
        near = self._nearest(documents)
        sharp = near.with_values(near.values**8)
        scores[..., 4] = self._votes(near).product_at(self.labels_, shortlist)
        scores[..., 5] = sharp.product_at(self.labels_, shortlist) ** 0.125
        scores[..., 6] = sharp.sums()[:, None] ** 0.125
        scores[..., 0] = self._blend(scores[..., 1], scores[..., 3], scores[..., 4], shortlist)
        return scores

    def explain(self, document: Analysed, rubric: int) -> Explanation:
        rows, cosines = self._nearest(document).row(0)
        agree = self.labels_.take(rows).locate(np.full((len(rows), 1), rubric, np.int32))[:, 0] >= 0
        similar = [
            (self.ids_[row], float(cosine)) for row, cosine in zip(rows[agree], cosines[agree], strict=True)
        ]
        name = float(self._name_cosines(document, slice(1))[0, rubric])
        weight = float(self._blend(name, 0.0, 0.0, rubric))
        cues = [Contribution((), weight, "rule", text=CLOSE_TO_NAME)] if name > 2 * _LEAST_SCORE else []
        return Explanation(cues, sorted(similar, key=lambda pair: -pair[1]))

    def memory_needed(self, training: TrainingSet) -> int:
        width = self._chosen_encoder(training).width
        return 3 * 4 * width * (len(training) + training.rubric_count)

    def _blend(self, name: Any, centroid: Any, votes: Any, rubrics: Any) -> Array:
        of_name, of_centroid, of_votes = self._weights[:, rubrics]
        return of_name * name + of_centroid * centroid + of_votes * np.sqrt(votes)

    @staticmethod
    def _votes(near: Rows) -> Rows:
        return near.with_values(near.values**4).normalised("l1")

    @property
    def _written(self) -> Array:
        return about(self.names_, self.name_centre_)

    @cached_property
    def _meanings(self) -> Meanings:
        if self.unfiled_ is None:
            return Meanings.moved(self._written, self.vectors_[:0], self.keys_[:0], 0)
        return Meanings(self._written, **self.unfiled_)

    @cached_property
    def _weights(self) -> Array:
        """By rubric: what its name, its centroid and the votes for it count in the score."""
        if not (worth := self.settings.name_examples):
            share = 0.2 + 0.8 / (1 + self.labels_.column_counts())
            return np.array([share, 0.4 * (1 - share), 0.6 * (1 - share)], np.float32)
        sums, filed = self._sums(), np.count_nonzero(self.labels_.lengths)
        whole = np.maximum(np.linalg.norm(worth * self._meanings.rubrics + sums, axis=1), 1e-6)
        votes = np.full(len(sums), _VOTES * filed / (filed + _VOTERS))
        return np.array([worth / whole, np.linalg.norm(sums, axis=1) / whole, votes], np.float32)

    @cached_property
    def _centroids(self) -> Array:
        return about(self._sums())

    def _sums(self) -> Array:
        return self.labels_.transposed().scipy() @ self.vectors_

    @cached_property
    def _key_index(self) -> Places:
        return Places(self.keys_)

    def _with(self, **changes: object) -> "Embedding":
        expert = copy(self)
        for derived in ("_meanings", "_weights", "_centroids", "_key_index"):
            vars(expert).pop(derived, None)
        vars(expert).update(changes)
        return expert

    def _encoder(self) -> Encoder:
        return reopen_encoder(self.settings, Origin(*self.origin_))  # type: ignore[arg-type]

    def _chosen_encoder(self, training: TrainingSet) -> Encoder:
        if self.settings.encoder or self.settings.url:
            return open_encoder(self.settings)
        name = default_encoder(training.scheme, training.documents.analyser)
        return open_encoder(replace(self.settings, encoder=name))

    def _wordings(self, scheme: Scheme, language: str) -> Array:
        if not self.settings.describe:
            return np.array([rubric.name(language) for rubric in scheme], object)
        return np.array([f"Topic: {describe_rubric(scheme, id_, language)}" for id_ in scheme.ids], object)

    def _embed_all(self, texts: Array, role: Role, executor: Executor) -> tuple[Array, Array]:
        keys = self._encoder().keys(texts)
        numbers, firsts = number_keys(keys)
        # Texts of like length fill each other's batches.
        order = np.argsort([len(text) for text in texts[firsts]], kind="stable")
        blocks = [texts[firsts[order[span]]] for span in spans(len(firsts), _BLOCK_TEXTS)]
        stage = "Encoding the rubrics" if role == "query" else "Encoding the documents"
        parts = executor.map(_embed, blocks, self.settings, self.origin_, role, stage=stage)
        return keys, np.concatenate(list(parts))[np.argsort(order)[numbers]]

    def _name_cosines(self, documents: Analysed, span: slice) -> Array:
        return self._meanings.cosines(self._vectors(documents)[span], self._keys(documents)[span])

    def _keys(self, documents: Analysed) -> Array:
        return documents.remember((self, "keys"), lambda: self._encoder().keys(_texts(documents)))

    def _vectors(self, documents: Analysed) -> Array:
        """A training document's vector is at hand, filed or not, so scoring it costs no second pass."""

        def embed() -> Array:
            keys, meanings = self._keys(documents), self._meanings
            vectors, is_new = np.empty((len(keys), len(self.centre_)), np.float32), np.ones(len(keys), bool)
            for places, kept in (self._key_index, self.vectors_), (meanings.places, meanings.unfiled):
                known = places.find(keys)
                vectors[known >= 0] = kept[known[known >= 0]]
                is_new &= known < 0
            vectors[is_new] = about(self._encoder().embed(_texts(documents)[is_new]), self.centre_)
            return vectors * (documents.lengths > 0)[:, None]

        return documents.remember((self, "vectors"), embed)

    def _blocks(self, documents: Analysed, width: int) -> list[tuple[slice, Array]]:
        vectors, width = self._vectors(documents), max(width, len(self._meanings.unfiled), 1)
        return [(span, vectors[span]) for span in spans(len(vectors), CELLS_AT_ONCE // width + 1)]

    def _nearest(self, documents: Analysed) -> Rows:
        def search(vectors: Array) -> Rows:
            cosines = vectors @ self.vectors_.T
            if self._hidden is not None:
                cosines[:, self._hidden] = 0
            return highest(cosines, self.settings.neighbours)

        blocks = self._blocks(documents, len(self.vectors_))
        return documents.remember(self, lambda: Rows.stack(search(vectors) for _, vectors in blocks))


def _embed(settings: EncoderSettings, origin: list[str], role: Role, texts: Array) -> Array:
    return reopen_encoder(settings, Origin(*origin)).embed(texts, role)


def _texts(documents: Analysed) -> Array:
    assert documents.texts is not None
    return documents.texts
