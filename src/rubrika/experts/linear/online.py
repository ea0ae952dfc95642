"""Learning from mistakes, a document at a time: what Winnow and the perceptron share."""

from abc import abstractmethod
from collections.abc import Generator
from copy import copy
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from rubrika.executor import Executor, spans
from rubrika.experts.expert import Expert
from rubrika.experts.linear import _online
from rubrika.experts.linear._rubric_blocks import LANES
from rubrika.experts.linear.base import LinearExpert
from rubrika.experts.linear.rubric_blocks import (
    RubricBlock,
    gather_rows,
    gather_values,
    lanes,
    no_rows,
    presentation_order,
    rubric_blocks,
    sparse_rows,
)
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows

_CELLS_AT_ONCE = 2_000_000


class Rule(NamedTuple):
    """When a score is corrected, and how: by factors, or else by steps."""

    threshold: float
    demote_from: float
    promote_to: float
    promotion: float = 1.0
    demotion: float = 1.0
    step_by_strength: float = 0.0
    step_by_presence: float = 0.0
    revival: float = 0.0
    """The weight with which a promotion brings a discarded feature back."""


def just_above(threshold: float) -> float:
    return float(np.nextafter(np.float32(threshold), np.float32(np.inf)))


@dataclass(eq=False)
class Pupil:
    """A block of rubrics between two rounds. Only the features that a mistake touched take room."""

    block: RubricBlock
    slots: Array
    table: Array
    """Slots by parts by lanes; see `_mistakes`."""
    used: int
    right: int = 0
    wrong: int = 0
    settled: bool = False
    """Whether the last round changed nothing, so that every later one would be the same."""

    @classmethod
    def starting(cls, block: RubricBlock, width: int, weights: Array, features: Array) -> "Pupil":
        """Start from `weights`, parts by rubrics, with a slot for each of `features`."""
        slots, table = np.zeros(width, np.uint32), lanes(len(features) + 1, len(weights))
        slots[features] = np.arange(1, len(table))
        table[..., : len(block.rubrics)] = weights
        return cls(block, slots, table, len(table))

    def net_weights(self) -> Array:
        """Return slots by lanes."""
        table = self.table[: self.used]
        return table[:, 0] - table[:, 1] if table.shape[1] == 2 else table[:, 0]


class MistakeDriven(LinearExpert):
    """One learner for each rubric. A round presents every document to every rubric."""

    subtracted_: Array
    """Where weights have two parts: the second, for each cell of `deviations_`."""

    @abstractmethod
    def _rule(self, online: bool = False) -> Rule: ...

    @abstractmethod
    def _start(self) -> tuple[float, ...]:
        """Return the parts of a weight before training."""

    def threshold(self, scores: Array, shortlist: Array) -> float:
        return self.settings.threshold

    def memory_needed(self, training: TrainingSet) -> int:
        documents = training.features(self.features)
        sizes = np.sort(training.sizes[training.sizes > 0])[::-1][::LANES]
        # Each rubric errs on a few times its examples, and about a fifth of a document's features are new.
        touched = LANES * (3 * sizes + 20) * len(documents.columns) / max(len(documents), 1) / 5
        return int((np.minimum(touched, documents.width) * LANES * 12 + documents.width * 4).sum())

    def learn(self, corrections: TrainingSet, rejected: Rows) -> Expert:
        """Present the documents until they are filed rightly, at most `online_rounds` times."""
        expert = self._widened(corrections.rubric_count)
        shape = len(corrections), expert.rubric_count_
        corrections = replace(corrections, labels=corrections.labels.resized(*shape), negatives=())
        refusals, is_filed = rejected.resized(*shape).transposed(), corrections.labels.lengths > 0
        pupils = []
        for block in rubric_blocks(corrections, expert._erring(corrections)):
            # A document with no accepted rubric speaks only against the rubrics rejected for it.
            chosen = np.outer(is_filed, np.arange(LANES) < len(block.rubrics))
            refused = refusals.take(block.rubrics)
            chosen[refused.columns, refused.row_of_each_cell()] = True
            pupils.append(expert._resume(block.with_negatives(chosen)))
        for _ in islice(expert._rounds(pupils, corrections, online=True), self.settings.online_rounds):
            pass
        expert._keep(pupils, corrections.executor)
        return expert

    def _begin(self, training: TrainingSet) -> list[Pupil]:
        """Forget everything, and return the learners of the rubrics that have examples."""
        width = training.features(self.features).width
        self._set_model(no_rows(training.rubric_count, width))
        self.subtracted_ = np.empty(0, np.float32)
        start = np.array(self._start())[:, None]
        return [Pupil.starting(block, width, start, np.empty(0, int)) for block in rubric_blocks(training)]

    def _rounds(
        self, pupils: list[Pupil], training: TrainingSet, online: bool = False
    ) -> Generator[float, None, None]:
        """Run rounds until all is settled. Yield each one's precision over all rubrics, in percent."""
        order = presentation_order(len(training), self.settings.shuffle and not online)
        shared = training.features(self.features), order, tuple(map(np.float32, self._rule(online)))
        while busy := [place for place, pupil in enumerate(pupils) if not pupil.settled]:
            taught = training.executor.map(_round, [pupils[place] for place in busy], *shared)
            for place, pupil in zip(busy, taught, strict=True):
                pupils[place] = pupil
            right, wrong = sum(pupil.right for pupil in pupils), sum(pupil.wrong for pupil in pupils)
            yield 100 * right / max(right + wrong, 1)

    def _keep(self, pupils: list[Pupil], executor: Executor) -> None:
        """Put the learners' weights into the model."""
        blocks, learnt = [pupil.block for pupil in pupils], list(executor.map(_learnt, pupils))
        if len(self._start()) == 2:
            parts = [part.deviations.with_values(part.subtracted) for part in learnt]
            self.subtracted_ = gather_rows(
                blocks, parts, self.deviations_.with_values(self.subtracted_)
            ).values
        self.deviations_ = gather_rows(blocks, [part.deviations for part in learnt], self.deviations_)
        self.defaults_ = gather_values(blocks, [part.defaults for part in learnt], self.defaults_)

    def _resume(self, block: RubricBlock) -> Pupil:
        deviations, defaults = self.deviations_.take(block.rubrics), self.defaults_[block.rubrics]
        start = np.array(self._start())[:, None] * (defaults != 0)
        pupil = Pupil.starting(block, deviations.width, start, np.unique(deviations.columns))
        slots, lane = pupil.slots[deviations.columns], deviations.row_of_each_cell()
        weights = deviations.values + defaults[lane]
        if len(start) == 2:
            subtracted = self.deviations_.with_values(self.subtracted_).take(block.rubrics).values
            pupil.table[slots, 1, lane] = subtracted
            weights = np.maximum(weights + subtracted, _online.LEAST)
        pupil.table[slots, 0, lane] = weights
        return pupil

    def _widened(self, rubric_count: int) -> "MistakeDriven":
        expert, added = copy(self), max(rubric_count - self.rubric_count_, 0)
        expert.rubric_count_ += added
        expert.deviations_ = self.deviations_.resized(expert.rubric_count_, self.deviations_.width)
        expert.defaults_, expert.biases_ = (
            np.pad(self.defaults_, (0, added)),
            np.pad(self.biases_, (0, added)),
        )
        return expert

    def _erring(self, corrections: TrainingSet) -> Array:
        """Return the rubrics that may need correcting, so that the others need not be unpacked."""
        erring, rubrics = corrections.sizes > 0, np.arange(self.rubric_count_, dtype=np.int32)
        for span in spans(len(corrections), max(1, _CELLS_AT_ONCE // len(rubrics))):
            documents = corrections.documents.take(span)
            scores = self._score(documents, np.tile(rubrics, (len(documents), 1)))
            erring |= (scores >= self._rule().demote_from).any(0)
        return np.flatnonzero(erring)


def _round(documents: Rows, order: Array, rule: tuple, pupil: Pupil) -> Pupil:
    signs, tally = pupil.block.signs(), np.array([pupil.used, 0, 0, 0])
    while True:
        done = _online.present(
            documents.arrays, order, signs, rule, (pupil.slots, pupil.table), lanes(1), tally
        )
        if not len(order := order[done:]):
            break
        table = lanes(len(pupil.table) * 3 // 2 + 4096, pupil.table.shape[1])
        table[: tally[0]] = pupil.table[: tally[0]]
        pupil.table = table
    pupil.used, pupil.right, pupil.wrong, corrections = tally.tolist()
    pupil.settled = not corrections
    return pupil


class _Learnt(NamedTuple):
    deviations: Rows
    subtracted: Array
    defaults: Array


def _learnt(pupil: Pupil) -> _Learnt:
    features, count = np.flatnonzero(pupil.slots).astype(np.uint32), len(pupil.block.rubrics)
    slots, weights = pupil.slots[features], pupil.net_weights()
    moved = pupil.table[slots] != pupil.table[0]
    cells = sparse_rows(weights[slots] - weights[0], count, moved[:, 0] | moved[:, -1])
    deviations = Rows(cells.starts, features[cells.columns], cells.values, len(pupil.slots))
    subtracted = pupil.table[slots[cells.columns], -1, cells.row_of_each_cell()]
    return _Learnt(deviations, subtracted, weights[0].copy())
