"""A linear support vector machine for each rubric."""

from copy import copy
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from rubrika.executor import spans
from rubrika.experts.expert import Expert
from rubrika.experts.linear import _svm
from rubrika.experts.linear.base import LinearExpert, cells_by_rubric, products_at
from rubrika.experts.negatives.selection import SHORTLISTED, Negatives
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, starts_of
from rubrika.kernels.spilling import spilled
from rubrika.kernels.vectors import aligned
from rubrika.settings import Count, NonNegative, Positive, Settings, Share
from rubrika.text.features import ALL_VIEWS, Features

_BLOCK_CELLS, _BLOCK_DOCUMENTS = 8_000_000, 16_384
_NO_SHORTLIST = np.empty((0, 1), np.int32)


class SvmSettings(Settings, frozen=True):
    features: Features = ALL_VIEWS
    cost: Positive = 0.7
    tolerance: Positive = 0.8
    emphasis: NonNegative = 60.0
    """How much more freely a feature may grow when it alone predicts the rubric. 0 is the plain SVM."""
    prune: NonNegative = 0.08
    """Weights of no greater magnitude are dropped."""
    common: Share = 0.01
    """A feature that no positive has gets a weight only if at least this share of the documents has it."""
    depth: Count = 48
    """With shortlisted negatives: how high the rubric must stand on a negative's shortlist."""
    most_negatives: Count = 20_000
    """With shortlisted negatives: the most for one rubric, those that ranked it highest."""


class Svm(LinearExpert):
    """Minimises 0.5 |w|^2 + cost * sum max(0, 1 - y (w.x + b))^2.

    A weight is a vector of eight lanes. Lane k leaves fold k out and the last lane sees everything, so
    one pass over the sparse documents serves the final fit and up to seven folds.
    """

    settings_type = SvmSettings
    unlearnt_score = _svm.START

    def _fit(self, training: TrainingSet) -> None:
        if training.shortlist is None and training.held_out_folds() and _fits_in_lanes(training):
            # It is to make the shortlist itself, so each fold will need a whole model.
            self._take_lane(self._all_lanes(training), _svm.FINAL)
        else:
            self._take_lane(self._fit_lanes(training, np.full(len(training), -1, np.int32)), 0)

    def without_fold(self, training: TrainingSet, fold: int) -> Expert:
        if training.shortlist is not None or not _fits_in_lanes(training):
            return super().without_fold(training, fold)
        return copy(self)._take_lane(self._all_lanes(training), fold)

    def fit_held_out(self, training: TrainingSet) -> Array:
        assert training.shortlist is not None
        if not _fits_in_lanes(training):
            return super().fit_held_out(training)
        self.rubric_count_ = training.rubric_count
        fitted = self._fit_lanes(training, training.folds, training.shortlist[training.scored])
        self._take_lane(fitted, 0)
        scores = spilled.empty((*training.shortlist.shape, 1), np.float32)
        scores[training.scored, :, 0] = fitted.held_out
        return scores

    def learn(self, corrections: TrainingSet, rejected: Rows) -> "Svm":
        """Fit a second SVM to what the present scores lack, and add it: the least change that suffices."""
        count, documents = corrections.rubric_count, corrections.features(self.features)
        expert = copy(self)
        expert.rubric_count_ = count
        weights = self.deviations_.resized(count, documents.width)
        biases = np.pad(self.biases_, (0, count - len(self.biases_)), constant_values=self.unlearnt_score)
        problems = Rows.signed(corrections.positives, rejected.transposed())
        plain = replace(self.settings, emphasis=0.0, common=0.0)
        facts = _Facts.of(documents, np.full(len(documents), -1, np.int32), plain)
        blocks = (
            (problems.take(some), weights.take(some), biases[some])
            for some in _rubric_blocks(problems.lengths, documents)
        )
        added = Rows.stack(corrections.executor.map(_correct_block, blocks, self.settings, documents, facts))
        # The bias stays, or a few corrections would move the rubric's score for every document.
        expert._set_model(Rows.from_scipy(weights.scipy() + added.scipy()).rounded(), biases)
        return expert

    def _all_lanes(self, training: TrainingSet) -> "_Fitted":
        return training.documents.remember(
            (self, training), lambda: self._fit_lanes(training, training.folds, kept_lanes=_svm.LANES)
        )

    def _take_lane(self, fitted: "_Fitted", place: int) -> "Svm":
        rows = np.arange(place, len(fitted.weights), fitted.biases.shape[1])
        whole = len(rows) == len(fitted.weights)
        self._set_model(fitted.weights if whole else fitted.weights.take(rows), fitted.biases[:, place])
        return self

    def _fit_lanes(
        self, training: TrainingSet, folds: Array, shortlist: Array = _NO_SHORTLIST, kept_lanes: int = 1
    ) -> "_Fitted":
        """`shortlist` is that of the scored rows."""
        documents = training.features(self.features)
        cells = cells_by_rubric(shortlist, training.rubric_count)
        rows = np.arange(len(training), dtype=np.uint32)[training.scored]
        asked = Rows(cells.starts, rows[cells.columns // shortlist.shape[1]], cells.values, len(training))
        problems = (
            _NearProblems(training, self.settings) if _uses_shortlist(training) else _ChainProblems(training)
        )
        blocks = [(some, asked.take(some)) for some in _rubric_blocks(problems.sizes, documents)]
        facts = _Facts.of(documents, folds, self.settings)
        fitted = list(
            training.executor.map(
                _fit_block,
                blocks,
                self.settings,
                documents,
                problems,
                facts,
                kept_lanes,
                stage="Training the SVM",
            )
        )
        held_out = np.empty(shortlist.size, np.float32)
        held_out[cells.columns] = np.concatenate([block.held_out for block in fitted])
        weights = Rows.stack(block.weights for block in fitted)
        biases = np.concatenate([block.biases for block in fitted])
        return _Fitted(weights, biases, held_out.reshape(shortlist.shape))


def _fits_in_lanes(training: TrainingSet) -> bool:
    """Other negatives are chosen by their likeness to the positives, so each fold needs its own."""
    return training.negatives in ((), SHORTLISTED) and bool(training.folds.max(initial=0) < _svm.FINAL)


def _rubric_blocks(sizes: Array, documents: Rows) -> list[slice]:
    """Cut the rubrics into runs of about equal work, given how many documents each is fitted to."""
    cost = sizes * (len(documents.columns) / max(len(documents), 1) + 1)
    edges = np.unique(np.cumsum(cost) // _BLOCK_CELLS, return_index=True)[1].tolist()
    return [slice(*edge) for edge in pairwise([*edges, len(sizes)])]


def _uses_shortlist(training: TrainingSet) -> bool:
    return training.negatives == SHORTLISTED and training.shortlist is not None


class _NearProblems:
    """Each rubric's positives and the documents that shortlisted it, for all rubrics in a few array steps."""

    def __init__(self, training: TrainingSet, settings: SvmSettings) -> None:
        assert training.shortlist is not None
        blocks = (
            _near_misses(
                training.shortlist[span, : settings.depth], training.labels.take(span), training.sizes
            )
            for span in spans(len(training), _BLOCK_DOCUMENTS)
        )
        negatives = Rows.stack(blocks).transposed().largest(settings.most_negatives)
        self._problems = Rows.signed(training.positives, negatives)
        self.sizes = self._problems.lengths

    def of(self, rubrics: slice) -> Rows:
        return self._problems.take(rubrics)


def _near_misses(shortlist: Array, labels: Rows, sizes: Array) -> Rows:
    """Return the wrong rubrics that have examples, with how high they stand."""
    shortlist = np.ascontiguousarray(shortlist)
    wanted = (labels.locate(shortlist) < 0) & (sizes[shortlist] > 0)
    heights = np.arange(shortlist.shape[1], 0, -1, dtype=np.float32)
    return Rows.from_cells(shortlist, wanted * heights, labels.width)


class _ChainProblems:
    """Each rubric's positives and the negatives that the recipe's chain leaves it."""

    def __init__(self, training: TrainingSet) -> None:
        self._positives, self._negatives = training.positives, Negatives(training)
        self.sizes = np.where(training.sizes > 0, len(training), 0)

    def of(self, rubrics: slice) -> Rows:
        rows, signs = [], []
        for rubric in range(rubrics.start, rubrics.stop):
            positives = self._positives.row(rubric)[0]
            negatives = self._negatives.of(rubric) if len(positives) else positives
            rows.append(np.concatenate([positives, negatives]))
            signs.append(np.repeat([1, -1], [len(positives), len(negatives)]))
        starts = starts_of([len(part) for part in rows])
        return Rows.of(starts, np.concatenate(rows), np.concatenate(signs), self._positives.width)


class _Facts(NamedTuple):
    """What the kernel needs to know of each document and each feature."""

    folds: Array
    emphases: Array
    flags: Array

    @classmethod
    def of(cls, documents: Rows, folds: Array, settings: SvmSettings) -> "_Facts":
        counts = documents.column_counts()
        emphases = (settings.emphasis / (counts + 1)).astype(np.float32)
        flags = (counts >= settings.common * len(documents)).astype(np.uint8)
        return cls(folds, emphases, flags)


class _Fitted(NamedTuple):
    weights: Rows
    biases: Array
    """Rubrics by kept lanes. `weights` has a row for each of its cells."""
    held_out: Array


def _fit_block(
    settings: SvmSettings,
    documents: Rows,
    source: _NearProblems | _ChainProblems,
    facts: _Facts,
    kept_lanes: int,
    block: tuple[slice, Rows],
) -> _Fitted:
    rubrics, asked = block
    problems = source.of(rubrics)
    # A very common rubric starts higher. Rounding keeps the start from betraying any one label.
    shares = np.round(problems.with_values(problems.values > 0).sums() / max(len(documents), 1), 1)
    starts = np.repeat(_svm.START * (1 - 2 * shares), problems.lengths)
    return _solve(settings, documents, problems, starts, facts, asked, kept_lanes)


def _correct_block(
    settings: SvmSettings, documents: Rows, facts: _Facts, block: tuple[Rows, Rows, Array]
) -> Rows:
    problems, weights, biases = block
    rubrics = problems.row_of_each_cell()
    given = products_at(documents.take(problems.columns), weights, rubrics[:, None])[:, 0] + biases[rubrics]
    nothing = Rows.from_lists([()] * len(problems), len(documents))
    return _solve(settings, documents, problems, given, facts, nothing).weights


def _solve(
    settings: SvmSettings,
    documents: Rows,
    problems: Rows,
    given: Array,
    facts: _Facts,
    asked: Rows,
    kept_lanes: int = 1,
) -> _Fitted:
    cells = np.diff(starts_of(documents.lengths[problems.columns] + 1)[problems.starts])
    room = kept_lanes * int(np.minimum(cells, documents.width).sum()) + 1
    starts, columns, values = (
        np.zeros(kept_lanes * len(problems) + 1, np.int64),
        np.empty(room, np.uint32),
        np.empty(room, np.float32),
    )
    biases = np.empty((len(problems), kept_lanes), np.float32)
    held_out = np.empty(len(asked.columns), np.float32)
    numbers = settings.cost, settings.tolerance, settings.prune
    _svm.fit_rubrics(
        documents.arrays,
        (*problems.arrays, given),
        asked.arrays[:2],
        tuple(facts[:2]),
        tuple(map(float, numbers)),
        (facts.flags.copy(), *_workspace(documents, int(problems.lengths.max()), int(cells.max()))),
        (starts, columns, values, biases, held_out),
    )
    weights = Rows(starts, columns[: starts[-1]].copy(), values[: starts[-1]], documents.width)
    return _Fitted(weights.rounded().sorted(), biases, held_out)


def _workspace(documents: Rows, rows: int, cells: int) -> tuple:
    features = min(cells, documents.width) + 2
    local = (
        np.zeros(rows + 1, np.int64),
        np.empty(cells + 1, np.uint32),
        np.empty(cells + 1, np.float32),
        np.empty(features, np.uint32),
    )
    work = _lanes(features), _lanes(rows), _lanes(rows), np.empty(rows, np.int64)
    return (
        np.zeros(documents.width, np.uint32),
        np.zeros(len(documents), np.int32),
        local,
        _lanes(rows),
        _lanes(features),
        work,
    )


def _lanes(rows: int) -> Array:
    return aligned(rows, _svm.LANES)
