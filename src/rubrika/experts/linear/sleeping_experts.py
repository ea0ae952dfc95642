"""Sleeping Experts (Cohen and Singer 1999): the terms that a document has take a weighted vote."""

from functools import cached_property
from typing import Annotated

import msgspec
import numpy as np

from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Contribution, Explanation, by_terms
from rubrika.experts.linear import _sleeping_experts
from rubrika.experts.linear.base import PORTRAYED, products_at
from rubrika.experts.linear.rubric_blocks import (
    RubricBlock,
    fit_blocks,
    lanes,
    no_rows,
    presentation_order,
    sparse_rows,
)
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import Count, NonNegative, Settings, Share
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.features import PRESENCE, Features
from rubrika.text.gapped_phrases import GAP, GappedPhrases

_NEVER = 1.0


class SleepingSettings(Settings, frozen=True):
    features: Features = PRESENCE
    """A vote is multiplied by its feature's strength."""
    phrase_span: Annotated[int, msgspec.Meta(ge=1, le=5)] = 1
    """Ordered phrases that span up to this many words vote too, gaps allowed. Cohen and Singer use 4."""
    demotion: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 0.5
    rounds: Count = 1
    threshold: Share | None = None
    """One share of votes for all rubrics; 0.5 in the thesis. By default each rubric's is tuned."""
    prune: NonNegative = 0.2
    """A term's weights are not stored when they are this near those under a rubric with no example."""
    shuffle: bool = True
    """Present the documents in a fixed random order, not in the corpus's."""


class SleepingExperts(Expert):
    """Each term has a weight for yes and one for no. score = the share of yes among the document's terms.

    After every document the weights on the wrong side are multiplied by `demotion`, and all of the document's
    weights are scaled back to their former total. With no known term the score is 0.
    """

    settings_type = SleepingSettings
    slope = 12.0

    background_: Array
    """Features by (yes, no): the weights under a rubric with no example."""
    yes_: Rows
    """Rubrics by features: how the weight for yes differs from the background."""
    no_: Array
    """The same for no, in the cells of `yes_`."""
    cuts_: Array
    phrases_: Array | None = None
    """The terms of the gapped phrases, whose columns follow the features'."""

    def threshold(self, scores: Array, shortlist: Array) -> Array:
        return np.append(self.cuts_, np.float32(_NEVER)).take(shortlist, mode="clip")

    def memory_needed(self, training: TrainingSet) -> int:
        documents = training.features(self.settings.features)
        cells = int(np.count_nonzero(training.sizes)) * documents.width
        # Pruning keeps little but terms of a rubric's own examples.
        own = int(documents.lengths @ training.labels.lengths)
        return 48 * 2 ** (self.settings.phrase_span - 1) * (min(cells, own) if self.settings.prune else cells)

    def _fit(self, training: TrainingSet) -> None:
        vars(self).pop("_phrases", None)
        if (span := self.settings.phrase_span) > 1:
            self.phrases_ = GappedPhrases.of(training.documents, span).terms
        training.features(self.settings.features)  # on the executor
        documents = self._voters(training.documents)
        exampleless = RubricBlock(np.zeros(1, int), no_rows(1, len(documents)))
        self.background_ = _train(self.settings, documents, exampleless)[0][..., 0].copy()
        shared = self.settings, documents, self.background_
        nothing, stage = no_rows(self.rubric_count_, documents.width), "Training Sleeping Experts"
        self.yes_, no, self.cuts_ = fit_blocks(
            training, _fit_block, shared, (nothing, nothing, _NEVER), stage
        )
        self.no_ = no.values

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        rows = self._voters(documents)
        yes, no = (
            products_at(rows, deviations, shortlist)
            + rows.with_values(rows.values * self.background_[rows.columns, side]).sums()[:, None]
            for side, deviations in enumerate((self.yes_, self.yes_.with_values(self.no_)))
        )
        return (yes / np.maximum(yes + no, np.float32(1e-20))).clip(0, 1)

    def explain(self, document: Analysed, rubric: int) -> Explanation:
        """The cues add up to the score less the rubric's cut."""
        columns, values = self._voters(document).row(0)
        votes = self._weights(rubric, columns) * values[:, None]
        surplus = (votes[:, 0] - self.cuts_[rubric] * votes.sum(1)) / max(votes.sum(), 1e-20)
        return self._explanation(document.analyser, columns, surplus)

    def portray(self, analyser: Analyser, rubric: int) -> Explanation:
        columns = self.yes_.row(rubric)[0]
        weights = self._weights(rubric, columns)
        surplus = weights[:, 0] - self.cuts_[rubric] * weights.sum(1)
        strongest = np.argsort(-surplus, kind="stable")[:PORTRAYED]
        return self._explanation(analyser, columns[strongest], surplus[strongest])

    def _voters(self, documents: Analysed) -> Rows:
        words = documents.features(self.settings.features)
        if self.phrases_ is None:
            return words
        phrases = Rows.stack(map(self._phrases.counts, documents.blocks()))
        # A phrase has the strength of its document's average word.
        strengths = words.sums() / np.maximum(words.lengths, 1)
        return Rows.join([words, phrases.with_values(np.repeat(strengths, phrases.lengths))])

    @cached_property
    def _phrases(self) -> GappedPhrases:
        assert self.phrases_ is not None
        return GappedPhrases(self.phrases_)

    def _explanation(self, analyser: Analyser, columns: Array, weights: Array) -> Explanation:
        width = analyser.width(self.settings.features)
        is_word = columns < width
        explanation = by_terms(analyser, self.settings.features, columns[is_word], weights[is_word])
        for column, weight in zip(columns[~is_word].tolist(), weights[~is_word].tolist(), strict=True):
            phrase = self._phrases.terms[column - width]
            terms = phrase[phrase != GAP]
            adjacent = GAP not in phrase[: len(terms)]
            explanation.cues.append(Contribution(tuple(terms.tolist()), weight, adjacent=adjacent))
        return explanation

    def _weights(self, rubric: int, columns: Array) -> Array:
        own, asked = slice(rubric, rubric + 1), columns.astype(np.int32)[None]
        sides = [side.take(own).at(asked)[0] for side in (self.yes_, self.yes_.with_values(self.no_))]
        return self.background_[columns] + np.stack(sides, 1)


def _train(settings: SleepingSettings, documents: Rows, block: RubricBlock) -> tuple[Array, Array]:
    """Return the weights, and the first round's scores, each given before its label was seen."""
    weights, scores, signs = lanes(documents.width, 2), lanes(len(documents)), block.signs()
    weights[:] = 1
    order = presentation_order(len(documents), settings.shuffle)
    for done in range(settings.rounds):
        out = lanes(len(documents)) if done else scores
        _sleeping_experts.present(documents.arrays, order, signs, float(settings.demotion), weights, out)
    return weights, scores


def _fit_block(
    settings: SleepingSettings, documents: Rows, background: Array, block: RubricBlock
) -> tuple[Rows, Rows, Array]:
    weights, scores = _train(settings, documents, block)
    yes, no = (weights[:, side] - background[:, side, None] for side in range(2))
    kept, count = np.abs(yes) + np.abs(no) > settings.prune * background.sum(1)[:, None], len(block.rubrics)
    cuts = block.best_cuts(scores) if settings.threshold is None else np.full(count, settings.threshold)
    return sparse_rows(yes, count, kept), sparse_rows(no, count, kept), cuts
