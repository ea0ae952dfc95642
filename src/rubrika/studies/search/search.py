"""Tuning's trials: a search guided by some documents, and a check of its winner on others."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array

from rubrika.corpus.corpus import Corpus
from rubrika.errors import RecipeError
from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.model.recipes.files import read_recipe
from rubrika.model.recipes.recipe import Recipe
from rubrika.model.training.fitting import Trained, fit
from rubrika.policy.results import Result
from rubrika.progress import track, watching
from rubrika.quality.intervals import difference_intervals
from rubrika.scheme.scheme import Scheme
from rubrika.studies.measuring.copies import groups_of
from rubrika.studies.measuring.outcomes import match_results
from rubrika.studies.search.moves import Move, moves_of

T = TypeVar("T")

_FIRST_SAMPLE = 1500
_WANTED_TRIALS = 25
_CHECK_SHARE = 0.3
_CHECK_COST = 5
"""The check trains four times and classifies: at most about this many trainings on all its documents."""
_SLOWEST = 4.0
"""A trial that takes this many times as long as the starting recipe is given up."""
_MOST_STEPS = 3
_PASSES = 2


class TimeUpError(Exception):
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
                raise TimeUpError
            yield result


class _Trial(NamedTuple):
    """One training's held-out assignments."""

    ranks: Array
    """Where each document stands in the random order from which samples are taken."""
    truth: csr_array
    assigned: csr_array
    seconds: float


class Search:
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
        self._recipe = read_recipe(recipe, {"policy.precision": None, "policy.recall": None})
        self._ranks = np.random.default_rng(0).permutation(len(corpus))
        self.changes: dict[str, Any] = {}
        self.trials = self.size = 0

    def run(self) -> None:
        """Change one setting at a time, keep what helps, and go on in that direction."""
        self._plan()
        with suppress(TimeUpError):
            for _ in range(_PASSES):
                moves, moved = moves_of(self._recipe), set()
                for move in track(moves, "Tuning", len(moves)):
                    for _ in range(0 if move.key in moved else _MOST_STEPS):
                        if not self._improves(move):
                            break
                        moved.add(move.key)
                if not moved:
                    break

    def check(self) -> tuple[csr_array, csr_array, csr_array] | None:
        """Return the truth, and what the starting recipe and the winner assign to documents new to them.

        A search can find and exploit any small leak in held-out scores. So these come from finished models.
        """
        assert self._language is not None
        sample = np.flatnonzero(self._ranks < self._check_size)
        corpus = self._corpus.take(sample)
        with watching(None):
            groups = groups_of(corpus, self._language, self._executor)
        # Near-copies are one piece of evidence, and none at all if one of them guided the search.
        fresh = np.flatnonzero(~np.isin(groups, groups[self._ranks[sample] < self._guiding]))
        rows = fresh[np.unique(groups[fresh], return_index=True)[1]]
        if len(rows) < 2:
            return None
        parts, outcomes = [rows[::2], rows[1::2]], []
        for changes in ({}, self.changes):
            results: list[Result] = []
            for part in parts:
                others = corpus.take(np.flatnonzero(~np.isin(groups, groups[part])))
                model = self._fit(others, changes, self._deadline).model
                results += model.classify(corpus.take(part), executor=_Timed(self._executor, self._deadline))
            outcomes.append(
                match_results(results, corpus.take(np.concatenate(parts)), self._scheme, self._language)
            )
        return outcomes[0].truth, outcomes[0].assigned, outcomes[1].assigned

    def _plan(self) -> None:
        """Choose samples so that enough trials fit, and the check covers as much of the corpus as it can."""
        count = len(self._corpus)
        self.size = min(count, _FIRST_SAMPLE)
        self._trial({}, self._deadline)  # loads the kernels, so its time says little
        self._start = self._trial({}, self._deadline)
        wanted = min(count, int(self._affordable() * (1 - _CHECK_SHARE) / _WANTED_TRIALS))
        if wanted > self.size:
            self.size = wanted
            self._start = self._trial({}, self._deadline)
        self._check_size = min(count, max(self.size, int(self._affordable() * _CHECK_SHARE / _CHECK_COST)))
        self._guiding, self._best = min(self.size, self._check_size // 2), self._start

    def _affordable(self) -> float:
        """How many documents could be learnt from in the time that is left."""
        return (self._deadline - time.monotonic()) * self.size / max(self._start.seconds, 1e-3)

    def _improves(self, move: Move) -> bool:
        value = move.step(self.changes.get(move.key, move.start))
        if value is None or value == move.start:
            return False
        deadline = self._time_to_check(self._best)
        if time.monotonic() + self._best.seconds > deadline:
            raise TimeUpError
        changes = self.changes | {move.key: value}
        try:
            trial = self._trial(changes, min(deadline, time.monotonic() + _SLOWEST * self._start.seconds + 1))
        except (RecipeError, TimeUpError):
            return False  # These settings do not go together, or cost too much.
        self.trials += 1
        rows = np.flatnonzero(trial.ranks < self._guiding)
        truth, old, new = trial.truth[rows], self._best.assigned[rows], trial.assigned[rows]
        micro, macro = difference_intervals(truth, new, old, level=0.6, rounds=100)
        gain = micro.low + self._recipe.cuts.macro_weight * (macro.low + macro.high) / 2
        if gain <= 0 or time.monotonic() > self._time_to_check(trial):
            return False
        self.changes, self._best = changes, trial
        return True

    def _time_to_check(self, winner: _Trial) -> float:
        seconds = (self._start.seconds + winner.seconds) / 2
        return self._deadline - _CHECK_COST * seconds * self._check_size / self.size

    def _trial(self, changes: dict[str, Any], deadline: float) -> _Trial:
        started, rows = time.monotonic(), np.flatnonzero(self._ranks < self.size)
        # Whatever the recipe does for its own estimate, every document is held out here.
        held_out = self._fit(
            self._corpus.take(rows), changes | {"validation.method": "folds"}, deadline
        ).held_out
        truth, assigned = (
            csr_array(matrix.sorted().scipy(), dtype=bool)
            for matrix in (held_out.labels, held_out.decisions.assigned_rows(held_out.labels.width))
        )
        return _Trial(self._ranks[rows[held_out.rows]], truth, assigned, time.monotonic() - started)

    def _fit(self, corpus: Corpus, changes: dict[str, Any], deadline: float) -> Trained:
        recipe, executor = read_recipe(self._recipe, changes), _Timed(self._executor, deadline)
        with watching(None):
            trained = fit(corpus, self._scheme, recipe, self._language, executor)
        self._language = trained.model.language
        return trained
