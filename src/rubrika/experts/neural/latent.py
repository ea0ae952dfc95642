"""A narrow neural network over the words, whose hidden units all rubrics share."""

from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Explanations, Pairs
from rubrika.experts.neural import _latent
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.kernels.spilling import spilled
from rubrika.kernels.vectors import aligned, aligned_copy
from rubrika.quality.calibration import fit_logistic
from rubrika.settings import Count, Positive, Settings, Share
from rubrika.text.analysed import Analysed
from rubrika.text.features import ALL_VIEWS, Features

_PARTS = 2
_DRAWN_RIVALS = 16
_RIVALS_WITHOUT_SHORTLIST = 48
_LEAST_DOCUMENTS = 3
_VISITS = (20_000, 500_000)
_COMMON = 200
_UNSEEN = -4.0
_LEAST_CORRECTIONS = 10
_SCALE = np.float32(0.25)
"""Brings log-odds to the size of the other experts' scores."""


class LatentSettings(Settings, frozen=True):
    features: Features = ALL_VIEWS
    vocabulary: Count = 12_000
    """How many of the commonest features it reads."""
    passes: Count = 4
    """Over the documents: more for a tiny corpus, fewer for a huge one."""
    rate: Positive = 0.3
    least_examples: Count = 8
    """It has no opinion of a rubric with fewer."""
    common_share: Share = 0.0
    """A corpus goes without this expert unless this share of its labels is of rubrics with 200 examples."""


class Latent(Expert):
    """score = (outputs[rubric] . relu(sum of value * inputs[feature]) + bias[rubric]) / 4.

    It learns what words mean together, which no linear expert can. Rubrics compete for a document, and
    each learns a part of its weights together with its siblings and cousins.
    """

    settings_type = LatentSettings

    columns_: Array
    """The feature column of each row of `inputs_` but the first."""
    width_: int
    inputs_: Array
    outputs_: Array
    biases_: Array
    unseen_: float = _UNSEEN
    """The log-odds of a rubric that it has no opinion of. The combiner learnt what this value means."""

    @property
    def unlearnt_score(self) -> float:  # type: ignore[override]
        return float(self.unseen_ * _SCALE)

    def suits(self, training: TrainingSet) -> bool:
        sizes = training.sizes
        return bool(sizes[sizes >= _COMMON].sum() >= self.settings.common_share * max(sizes.sum(), 1))

    def _fit(self, training: TrainingSet) -> None:
        self._fit_parts(training, [])

    def fit_held_out(self, training: TrainingSet) -> Array:
        """Folds are held out several at a time, since each fit costs as much as the final one."""
        assert training.shortlist is not None
        self.rubric_count_ = training.rubric_count
        parts = np.where(training.folds < 0, -1, training.folds % _PARTS)
        held = [np.flatnonzero(parts == part) for part in np.unique(parts[parts >= 0])]
        scores = spilled.empty((*training.shortlist.shape, 1), np.float32)
        scores[training.scored] = 0
        for rows, part in self._fit_parts(training, held):
            scores[rows, :, 0] = part
        return scores

    def learn(self, corrections: TrainingSet, rejected: Rows) -> "Latent":
        """Form an opinion of each rubric that it has none of, given enough examples. The units stay."""
        added = corrections.rubric_count - len(self.biases_)
        outputs = np.pad(self.outputs_, ((0, added), (0, 0)))
        biases = np.pad(self.biases_, (0, added), constant_values=self.unseen_)
        taught = np.flatnonzero((corrections.sizes >= _LEAST_CORRECTIONS) & ~outputs.any(1))
        if not len(taught):
            return self
        features = corrections.features(self.settings.features)
        hidden = _run(features, self._slots, self._network, np.empty((len(features), 0), np.int32))[1]
        problems = Rows.signed(corrections.positives, rejected.transposed())
        prior = np.append(np.zeros(_latent.UNITS), self.unseen_)
        for rubric in taught.tolist():
            rows, signs = problems.row(rubric)
            if (signs < 0).sum() >= _LEAST_CORRECTIONS:
                weights = fit_logistic(hidden[rows], signs > 0, prior, 1.0).astype(np.float16)
                outputs[rubric], biases[rubric] = weights[:-1], weights[-1]
        expert = copy(self)
        expert.outputs_, expert.biases_, expert.rubric_count_ = outputs, biases, corrections.rubric_count
        expert._network = self._network[0], aligned_copy(outputs), biases
        return expert

    def _fit_parts(self, training: TrainingSet, held: list[Array]) -> list[tuple[Array, Array]]:
        """Return the rows of each part that are scored, and their scores."""
        features = training.features(self.settings.features)
        counts = features.column_counts()
        common = np.flatnonzero(counts >= _LEAST_DOCUMENTS)
        commonest = common[np.argsort(-counts[common], kind="stable")[: self.settings.vocabulary]]
        self.columns_, self.width_ = commonest.astype(np.uint32), features.width
        self.unseen_ = _UNSEEN
        # No more documents can be visited, so a larger corpus is represented by a sample.
        sample = np.sort(np.random.default_rng(0).permutation(len(training))[: _VISITS[1]])
        scored = np.arange(len(training))[training.scored]
        lesson = features, self._slots, sample, _targets(training, sample), _lineage(training)
        task = _Task(self.settings, *lesson, training.shortlist, scored)
        nothing = np.empty(0, np.int64)
        (final, _), *others = training.executor.map(
            _fit_part, [nothing, *held], task, stage="Training the network"
        )
        self.inputs_, self.outputs_, self.biases_ = (
            array.astype(np.float16).astype(np.float32) for array in final
        )
        return [scored_part for _, scored_part in others]

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        return _run(documents.features(self.settings.features), self._slots, self._network, shortlist)[0]

    def explain_many(self, documents: Analysed, pairs: Pairs) -> Explanations:
        """With the bias, what the features add sums to the score exactly."""
        features = documents.features(self.settings.features).take(pairs.rows)
        hidden = _run(features, self._slots, self._network, np.empty((len(features), 0), np.int32))[1]
        added = np.empty_like(features.values)
        gates = (hidden > 0) * self.outputs_[pairs.rubrics] * _SCALE
        _latent.attribute(features.arrays, self._slots, self._network[0], gates, added)
        return Explanations(features.with_values(added).where(added != 0), self.settings.features)

    @cached_property
    def _slots(self) -> Array:
        slots = np.zeros(self.width_, np.uint32)
        slots[self.columns_] = np.arange(1, len(self.columns_) + 1)
        return slots

    @cached_property
    def _network(self) -> tuple[Array, Array, Array]:
        return aligned_copy(self.inputs_), aligned_copy(self.outputs_), self.biases_


class _Task(NamedTuple):
    settings: LatentSettings
    features: Rows
    slots: Array
    sample: Array
    targets: Rows
    lineage: Array
    shortlist: Array | None
    scored: Array


def _targets(training: TrainingSet, sample: Array) -> Rows:
    """Return each sampled document's rubrics (+1) and those that it must be told from (-1)."""
    targets = training.labels.take(sample)
    if training.shortlist is not None:
        rivals = training.shortlist[sample]
        targets = Rows.signed(
            targets, Rows.from_cells(rivals, targets.locate(rivals) < 0, training.rubric_count)
        )
    return replace(targets, starts=targets.starts[sample.searchsorted(np.arange(len(training) + 1))])


def _lineage(training: TrainingSet) -> Array:
    """Return three rows of output weights for each rubric: its own, its parent's and its grandparent's."""
    scheme, count = training.scheme, training.rubric_count
    parents = np.array(
        [scheme.positions.get(r.parents[0], -1) if r.parents else -1 for r in scheme], np.int64
    )
    ancestors = np.column_stack([parents, np.append(parents, -1)[parents]])
    families = np.unique(np.append(-1, ancestors), return_inverse=True)[1][1:].reshape(ancestors.shape)
    return np.column_stack([np.arange(1, count + 1), (families + count) * (families > 0)]).astype(np.uint32)


def _fit_part(task: _Task, held: Array) -> tuple[tuple[Array, Array, Array], tuple[Array, Array]]:
    """Fit without the held rows, and score those of them whose scores will be read."""
    settings, features, slots, sample, targets, lineage, shortlist, scored = task
    random = np.random.default_rng(0)
    seen = random.permutation(sample[~np.isin(sample, held)])
    # Counted without the held rows, so that having an opinion does not betray their labels.
    is_seen = np.bincount(seen, minlength=len(features)) > 0
    sizes = targets.where((targets.values > 0) & np.repeat(is_seen, targets.lengths)).column_counts()
    pool = np.flatnonzero(sizes).astype(np.uint32)
    draws = min(_RIVALS_WITHOUT_SHORTLIST if shortlist is None else _DRAWN_RIVALS, len(pool))

    inputs = _random_rows(slots.max(initial=0) + 1, 0.01, random)
    outputs = _random_rows(lineage.max(initial=0) + 1, 0.07, random)
    biases, rivals = np.full(targets.width, -3, np.float32), targets.lengths.max(initial=0) + draws + 1
    work = (
        np.zeros(len(inputs), np.float32),
        np.zeros(len(outputs), np.float32),
        np.empty(features.lengths.max(initial=0) + 1, np.uint64),
        np.empty(rivals, np.uint32),
        np.empty(rivals, np.float32),
    )
    plan = _visits(seen, settings.passes, random), float(settings.rate)
    _latent.descend(
        features.arrays, slots, targets.arrays, (pool, draws), plan, (inputs, outputs, biases, lineage), work
    )
    outputs = aligned_copy(outputs[lineage[:, 0]] + outputs[lineage[:, 1]] + outputs[lineage[:, 2]])
    unseen = sizes < max(settings.least_examples * len(seen) / max(len(features), 1), 1)
    outputs[unseen], biases[unseen] = 0, _UNSEEN
    network = inputs, outputs, biases
    rows = held[np.isin(held, scored)]
    asked = np.empty((0, 0), np.int32) if shortlist is None else shortlist[rows]
    return network, (rows, _run(features.take(rows), slots, network, asked)[0])


def _visits(rows: Array, passes: int, random: np.random.Generator) -> Array:
    if not len(rows):
        return rows
    count = max(int(np.clip(passes * len(rows), *_VISITS)), len(rows))
    return np.concatenate([random.permutation(rows) for _ in range(-(-count // len(rows)))])[:count]


def _random_rows(count: int, size: float, random: np.random.Generator) -> Array:
    """Return small random weights, below a first row of zeros."""
    rows = aligned(count, _latent.UNITS)
    random.standard_normal(dtype=np.float32, out=rows)
    rows *= np.float32(size)
    rows[0] = 0
    return rows


def _run(features: Rows, slots: Array, network: tuple, shortlist: Array) -> tuple[Array, Array]:
    """Return the scores and the hidden units."""
    hidden, scores = aligned(len(features), _latent.UNITS), np.empty(shortlist.shape, np.float32)
    _latent.score(features.arrays, slots, network, shortlist, hidden, scores)
    return scores * _SCALE, hidden
