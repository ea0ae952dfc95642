"""What the dear methods share: a small model for each rubric, on its own features and sample of documents."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rubrika.executor import spans
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Explanation, by_terms
from rubrika.experts.linear.base import cells_by_rubric
from rubrika.experts.negatives.chosen_rows import column_sums, dots
from rubrika.experts.negatives.selection import Negatives
from rubrika.experts.per_rubric import _base
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import Count, Settings
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.features import Features

_BLOCK_RUBRICS = 8
_PAIRS_AT_ONCE = 16_384


class PerRubricSettings(Settings, frozen=True):
    features: Features = Features()
    terms: Count = 100
    """How many features each rubric's model sees: those with the highest information gain."""
    most_positives: Count = 1000
    most_negatives: Count = 1000
    """Of more than this, half are those most like the rubric and half are drawn from the rest."""


class Problem(NamedTuple):
    """One rubric's sample, on its chosen features. It has both positives and negatives."""

    rows: Rows
    truth: Array
    weights: Array
    """How many documents each row stands for."""
    dimension: int
    """How many features there were to choose from."""
    seed: int


class PerRubricExpert(Expert):
    """A subclass fits one model to a `Problem`, joins the models into its state, and scores with them."""

    stage: ClassVar[str]
    sure_score: ClassVar[float] = 1.0
    """The score of a rubric without negatives."""

    models_: Array
    """Each rubric's model, or -1 if there was nothing to tell apart."""
    constants_: Array
    """The scores of the rubrics without a model."""
    chosen_: Rows
    """Models by features, with the information gain, which is negative for a sign against the rubric."""

    def _fit(self, training: TrainingSet) -> None:
        rubrics = np.flatnonzero(training.sizes)
        documents = training.features(self.settings.features)
        shared = type(self)(self.settings), documents, training.positives, Negatives(training)
        blocks = [rubrics[span].tolist() for span in spans(len(rubrics), _BLOCK_RUBRICS)]
        self.models_ = np.full(training.rubric_count, -1, np.int32)
        self.constants_ = np.full(training.rubric_count, self.unlearnt_score, np.float32)
        chosen = [Rows.from_lists([], documents.width)]
        models: list[Any] = []
        for block in training.executor.map(_fit_block, blocks, *shared, stage=self.stage):
            for rubric, features, model in block:
                if features is None:
                    self.constants_[rubric] = model
                else:
                    self.models_[rubric] = len(models)
                    chosen.append(features)
                    models.append(model)
        self.chosen_ = Rows.stack(chosen).rounded()
        if models:
            self._join(models)

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        features, scores = documents.features(self.settings.features), self.constants_[shortlist.ravel()]
        cells = cells_by_rubric(shortlist, self.rubric_count_).columns.astype(np.int64)
        models = self.models_[shortlist.ravel()[cells]]
        cells, models = cells[models >= 0], models[models >= 0]
        for span in spans(len(cells), _PAIRS_AT_ONCE) if len(cells) else ():
            rows = restricted(features, cells[span] // shortlist.shape[1], self.chosen_, models[span])
            scores[cells[span]] = self._judge(rows, models[span])
        return scores.reshape(shortlist.shape)

    def explain(self, document: Analysed, rubric: int) -> Explanation:
        if (model := int(self.models_[rubric])) < 0:
            return Explanation()
        features = self.settings.features
        row = restricted(
            document.features(features), np.array([0]), self.chosen_, np.array([model], np.int32)
        )
        columns = self.chosen_.row(model)[0][row.columns]
        return by_terms(document.analyser, features, columns, self._shares(row, model))

    def portray(self, analyser: Analyser, rubric: int) -> Explanation:
        if (model := int(self.models_[rubric])) < 0:
            return Explanation()
        return by_terms(analyser, self.settings.features, *self.chosen_.row(model))

    def memory_needed(self, training: TrainingSet) -> int:
        # The models are held twice while they are joined, and a fold's stand beside the final ones.
        terms = min(self.settings.terms, training.documents.analyser.width(self.settings.features))
        return 3 * int(np.count_nonzero(training.sizes)) * (8 * terms + self._model_bytes(training, terms))

    @abstractmethod
    def _fit_one(self, problem: Problem) -> Any:
        """Return one rubric's model, and leave `self` as it is."""

    @abstractmethod
    def _join(self, models: list[Any]) -> None:
        """Keep the models, of which there is at least one, as arrays."""

    @abstractmethod
    def _judge(self, rows: Rows, models: Array) -> Array:
        """Score each row by its model. A row's columns number the model's chosen features."""

    @abstractmethod
    def _shares(self, row: Rows, model: int) -> Array:
        """Return what each cell of the one row adds to its score."""

    @abstractmethod
    def _model_bytes(self, training: TrainingSet, terms: int) -> int:
        """Estimate the size of one model on so many features."""


def restricted(documents: Rows, rows: Array, chosen: Rows, models: Array) -> Rows:
    """Return the rows, each on the features that its int32 model chose. Equal models stand together."""
    width = int(chosen.lengths.max())
    room = int(np.minimum(documents.starts[rows + 1] - documents.starts[rows], width).sum()) + 1
    out = np.zeros(len(rows) + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.float32)
    places = np.zeros(documents.width, np.int32)
    _base.restrict(documents.arrays, rows.astype(np.int64), chosen.arrays[:2], models, places, out)
    return Rows(out[0], out[1][: out[0][-1]], out[2][: out[0][-1]], width)


def information_gains(documents: Rows, positives: Array, negatives: Array) -> tuple[Array, Array]:
    """Return the features that occur, and what each one's presence says about the rubric, in nats.

    The gain is made negative where the feature is commoner among the negatives.
    """
    inside, outside = (column_sums(documents, rows, counting=True) for rows in (positives, negatives))
    columns = np.flatnonzero(inside + outside > 0)
    a, b = inside[columns].astype(np.intp), outside[columns].astype(np.intp)
    p, n = len(positives), len(negatives)
    counts = np.arange(p + n + 1.0)
    x_log_x = counts * np.log(counts.clip(1))

    def spread(right: Array | int, wrong: Array | int) -> Array:
        return x_log_x[right + wrong] - x_log_x[right] - x_log_x[wrong]

    gains = (spread(p, n) - spread(a, b) - spread(p - a, n - b)) / (p + n)
    return columns, gains * np.sign(a * n - b * p)


def _fit_block(
    expert: PerRubricExpert, documents: Rows, filed: Rows, selection: Negatives, rubrics: list[int]
) -> list[tuple[int, Rows | None, Any]]:
    """Return each rubric with its features and its model, or else with None and its constant score."""
    fitted: list[tuple[int, Rows | None, Any]] = []
    for rubric in rubrics:
        positives, negatives = filed.row(rubric)[0].astype(np.int64), selection.of(rubric)
        columns, gains = information_gains(documents, positives, negatives)
        chosen = Rows.of([0, len(columns)], columns, gains, documents.width).largest(expert.settings.terms)
        if len(negatives) and len(columns):
            problem = _problem(expert.settings, documents, chosen, positives, negatives, rubric)
            fitted.append((rubric, chosen, expert._fit_one(problem)))
        else:
            usual = len(positives) > len(negatives)
            fitted.append((rubric, None, expert.sure_score if usual else expert.unlearnt_score))
    return fitted


def _problem(
    settings: PerRubricSettings, documents: Rows, chosen: Rows, positives: Array, negatives: Array, seed: int
) -> Problem:
    random = np.random.default_rng(seed)
    strata = [(positives, settings.most_positives), (negatives, settings.most_negatives)]
    if len(negatives) > settings.most_negatives:
        signs = np.zeros(documents.width, np.float32)
        signs[chosen.columns] = chosen.values.clip(0)
        likeness = Rows.of(
            [0, len(negatives)], np.arange(len(negatives)), dots(documents, negatives, signs), 0
        )
        hard = np.zeros(len(negatives), bool)
        if half := settings.most_negatives // 2:
            hard[likeness.largest(half).columns] = True
        strata[1:] = (negatives[hard], half), (negatives[~hard], settings.most_negatives - half)
    drawn = [rows if len(rows) <= most else random.choice(rows, most, replace=False) for rows, most in strata]
    weights = [
        np.full(len(some), len(rows) / max(len(some), 1))
        for some, (rows, _) in zip(drawn, strata, strict=True)
    ]
    rows = np.concatenate(drawn)
    local = restricted(documents, rows, chosen, np.zeros(len(rows), np.int32))
    return Problem(
        local, np.arange(len(rows)) < len(drawn[0]), np.concatenate(weights), documents.width, seed
    )
