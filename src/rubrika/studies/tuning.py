"""Searching a recipe's settings on held-out data, within a given time.

The best of many trials always looks better than it is. So the search is judged on one part of the documents,
and its winner must then beat the starting recipe on the other part.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array

from rubrika.corpus.corpus import Corpus
from rubrika.errors import RecipeError
from rubrika.executor import Executor
from rubrika.kernels.jit import Array
from rubrika.model.labelling import derive_scheme, label_corpus
from rubrika.model.recipe import Recipe
from rubrika.model.recipe_files import read_recipe
from rubrika.model.training import fit
from rubrika.progress import track, watching
from rubrika.quality import metrics
from rubrika.quality.intervals import Interval, difference_intervals
from rubrika.scheme.scheme import Scheme, counted
from rubrika.studies.moves import Move, moves_of
from rubrika.text.languages import language_code

T = TypeVar("T")

_LEAST_DOCUMENTS = 40
_FIRST_SAMPLE = 1500
_WANTED_TRIALS = 25
_CHECK_SHARE = 0.3
"""The share of the time for the two trainings of the final check."""
_SLOWEST = 4.0
"""A trial that takes this many times as long as the starting recipe is given up."""
_MOST_STEPS = 3
_PASSES = 2


class Gain(NamedTuple):
    """Held-out F1 of the starting recipe and of the best one found, on documents that did not guide the search."""

    micro: tuple[float, float]
    macro: tuple[float, float]
    micro_interval: Interval
    macro_interval: Interval
    documents: int

    @property
    def is_beyond_noise(self) -> bool:
        if self.micro_interval.low > 0:
            return self.macro_interval.high >= 0
        return self.macro_interval.low > 0 and self.micro[1] >= self.micro[0]


@dataclass(frozen=True)
class Tuned:
    recipe: Recipe
    """The recipe to train with: the starting one, unless another beat it."""
    changes: dict[str, Any] = field(default_factory=dict)
    """What differs from the starting recipe, by dotted keys."""
    trials: int = 0
    documents: int = 0
    """How many documents each trial learnt from."""
    seconds: float = 0.0
    gain: Gain | None = None
    remark: str = ""

    def lines(self) -> list[str]:
        lines = []
        if self.trials:
            tried = f"{counted(self.trials, 'change')} on {counted(self.documents, 'document')}"
            lines.append(f"Tuning tried {tried} in {self.seconds:.0f} s.")
        if gain := self.gain:
            lines.append(
                f"The best, on {gain.documents:,} documents that did not guide the search: "
                f"micro-F1 {_change(gain.micro, gain.micro_interval)}, "
                f"macro-F1 {_change(gain.macro, gain.macro_interval)}."
            )
        if not self.changes:
            return [*lines, f"Kept the recipe {self.recipe.name!r}: {self.remark}"]
        changes = (f"{key}={str(value).lower()}" for key, value in self.changes.items())
        return [*lines, f"Changed: {', '.join(changes)}."]


def tune(
    corpus: Corpus,
    scheme: Scheme | None = None,
    recipe: Recipe | Any = "default",
    seconds: float = 60,
    language: str | None = None,
    executor: Executor | None = None,
) -> Tuned:
    """Search for better settings than the recipe's. Training the final model is not part of `seconds`."""
    if not 0 < seconds < math.inf:
        raise RecipeError(f"The time for tuning must be a number of seconds above 0, not {seconds:g}.")
    started, recipe = time.monotonic(), read_recipe(recipe)
    scheme = next((given for given in (scheme, corpus.scheme) if given is not None), None) or derive_scheme(
        corpus
    )
    language = language and language_code(language)
    if len(corpus.filed()) >= _LEAST_DOCUMENTS:
        corpus = label_corpus(corpus, scheme, language).corpus
    if len(corpus.filed()) < _LEAST_DOCUMENTS:
        return Tuned(recipe, remark=f"tuning needs at least {_LEAST_DOCUMENTS} filed documents.")
    search = _Search(corpus, scheme, recipe, language, executor or Executor(), started + seconds)
    gain, remark = None, "no change did better."
    try:
        search.run()
        if search.changes:
            gain, remark = search.check(), "that is no gain beyond noise."
        elif not search.trials:
            remark = "it has no setting to search, or the time was too short for a trial."
    except _TimeUpError:
        remark = "the time was too short. Allow at least thirty times as long as training takes."
    tuned = Tuned(recipe, {}, search.trials, search.size, time.monotonic() - started, gain, remark)
    if gain is None or not gain.is_beyond_noise:
        return tuned
    better = replace(read_recipe(recipe, search.changes), name=f"{recipe.name.removesuffix('-tuned')}-tuned")
    return replace(tuned, recipe=better, changes=search.changes, remark="")


class _TimeUpError(Exception):
    pass


class _Timed(Executor):
    """Stops a training between two blocks once its time is up."""

    def __init__(self, executor: Executor, deadline: float) -> None:
        self.workers, self._executor, self._deadline = executor.workers, executor, deadline

    def __reduce__(self) -> tuple[Any, ...]:
        return Executor, (1,)

    def _run(self, function: Callable[..., T], blocks: Iterator[Any], shared: tuple[Any, ...]) -> Iterator[T]:
        for result in self._executor.map(function, blocks, *shared):
            if time.monotonic() > self._deadline:
                raise _TimeUpError
            yield result


class _Trial(NamedTuple):
    """One training's held-out assignments."""

    ranks: Array
    """Where each scored document stands in the random order from which samples are taken."""
    groups: Array
    truth: csr_array
    assigned: csr_array
    seconds: float


class _Search:
    def __init__(
        self,
        corpus: Corpus,
        scheme: Scheme,
        recipe: Recipe,
        language: str | None,
        executor: Executor,
        deadline: float,
    ) -> None:
        self._corpus, self._scheme, self._language = corpus, scheme, language
        self._executor, self._deadline = executor, deadline
        # Whatever the recipe does for its own estimate, every document is held out here.
        self._recipe = read_recipe(recipe, {"validation.method": "folds"})
        self._ranks = np.random.default_rng(0).permutation(len(corpus))
        self.changes: dict[str, Any] = {}
        self.trials = self.size = 0

    def run(self) -> None:
        """Change one setting at a time, keep what helps, and go on in that direction."""
        self._plan()
        self._best = self._start
        cost = self._start.seconds * self._check_size / self.size
        reserve = 0.0 if self._check_size == self.size else 2.5 * cost
        with suppress(_TimeUpError):
            for _ in range(_PASSES):
                before, moves, moved = dict(self.changes), moves_of(self._recipe), set()
                for move in track(moves, "Tuning", len(moves)):
                    for _ in range(0 if move.key in moved else _MOST_STEPS):
                        if not self._improves(move, self._deadline - reserve):
                            break
                        moved.add(move.key)
                if self.changes == before:
                    break

    def check(self) -> Gain:
        start, best = self._start, self._best
        if self._check_size > self.size:
            start, best = (self._train(c, self._check_size, self._deadline) for c in ({}, self.changes))
        # Near-copies are one piece of evidence, and none at all if one of them guided the search.
        fresh = np.flatnonzero(~np.isin(start.groups, start.groups[start.ranks < self._guiding]))
        rows = fresh[np.unique(start.groups[fresh], return_index=True)[1]]
        if not len(rows):
            return Gain((0, 0), (0, 0), Interval(0, 0), Interval(0, 0), 0)
        truth, old, new = start.truth[rows], start.assigned[rows], best.assigned[rows]
        micro, macro = ((mean(truth, old).f, mean(truth, new).f) for mean in (metrics.micro, metrics.macro))
        return Gain(micro, macro, *difference_intervals(truth, new, old), len(rows))

    def _plan(self) -> None:
        """Choose samples so that enough trials fit, and the check is as near the whole corpus as it can be."""
        count = len(self._corpus)
        self.size = first = min(count, _FIRST_SAMPLE)
        self._start = self._train({}, first, self._deadline)
        if count > first and self._left() > 4 * self._start.seconds:
            self._start = self._train({}, first, self._deadline)  # The first also loaded the kernels.
        affordable = self._left() * first / self._start.seconds
        wanted = min(count, int(affordable * (1 - _CHECK_SHARE) / _WANTED_TRIALS))
        if wanted > first:
            self.size, self._start = wanted, self._train({}, wanted, self._deadline)
            affordable = self._left() * wanted / self._start.seconds
        self._check_size = min(count, max(self.size, int(affordable * _CHECK_SHARE / 2)))
        self._guiding = min(self.size, self._check_size // 2)

    def _improves(self, move: Move, deadline: float) -> bool:
        value = move.step(self.changes.get(move.key, move.start))
        if value is None or value == move.start:
            return False
        if time.monotonic() + self._best.seconds > deadline:
            raise _TimeUpError
        changes = self.changes | {move.key: value}
        try:
            patience = time.monotonic() + _SLOWEST * self._start.seconds + 1
            trial = self._train(changes, self.size, min(deadline, patience))
        except (RecipeError, _TimeUpError):
            return False  # These settings do not go together, or cost too much.
        self.trials += 1
        rows = np.flatnonzero(trial.ranks < self._guiding)
        truth, old, new = trial.truth[rows], self._best.assigned[rows], trial.assigned[rows]
        micro, macro = difference_intervals(truth, new, old, level=0.6, rounds=100)
        if micro.low + self._recipe.cuts.macro_weight * (macro.low + macro.high) / 2 <= 0:
            return False
        self.changes, self._best = changes, trial
        return True

    def _train(self, changes: dict[str, Any], size: int, deadline: float) -> _Trial:
        started, rows = time.monotonic(), np.flatnonzero(self._ranks < size)
        recipe, executor = read_recipe(self._recipe, changes), _Timed(self._executor, deadline)
        with watching(None):
            model, held_out, _ = fit(self._corpus.take(rows), self._scheme, recipe, self._language, executor)
        self._language, labels = model.language, held_out.labels
        truth, assigned = (
            csr_array(matrix.sorted().scipy(), dtype=bool)
            for matrix in (labels, held_out.decisions.assigned_rows(labels.width))
        )
        ranks, groups = self._ranks[rows[held_out.rows]], held_out.training.documents.groups
        return _Trial(ranks, ranks if groups is None else groups, truth, assigned, time.monotonic() - started)

    def _left(self) -> float:
        return self._deadline - time.monotonic()


def _change(figures: tuple[float, float], interval: Interval) -> str:
    return (
        f"from {figures[0]:.1%} to {figures[1]:.1%} ({100 * interval.low:+.1f} to {100 * interval.high:+.1f})"
    )
