"""Recipes, and other tools' results, side by side on the same documents."""

import os
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rubrika._util.files import StrPath
from rubrika._util.wording import counted
from rubrika.corpus.arguments import as_corpus
from rubrika.corpus.corpus import Corpus
from rubrika.errors import InputError, RecipeError, RubrikaError
from rubrika.executor import Executor
from rubrika.experts.neural.encoders.encoder import forget_vectors
from rubrika.model.recipes.files import read_recipe
from rubrika.model.recipes.recipe import Recipe
from rubrika.model.training.fitting import fit
from rubrika.model.training.labelling import scheme_for
from rubrika.policy.results import Result
from rubrika.progress import track, watching
from rubrika.quality.folds import assign_folds
from rubrika.quality.intervals import Intervals, difference_intervals
from rubrika.scheme.reading import as_scheme
from rubrika.scheme.scheme import Scheme
from rubrika.studies.arguments import language_of
from rubrika.studies.evaluation import RANKED, Evaluation, score_results
from rubrika.studies.measuring.comparison_plot import draw_comparison
from rubrika.studies.measuring.copies import groups_of
from rubrika.studies.measuring.entries import Cost, Entry
from rubrika.studies.measuring.result_files import read_results
from rubrika.studies.plots import check_plot_path, save_plot

RecipeSource = Recipe | StrPath | Mapping[str, Any]

_REHEARSED_DOCUMENTS = 400


@dataclass(frozen=True)
class Comparison:
    entries: list[Entry]
    """The highest micro-F1 first."""
    documents: int
    folds: int | None
    """None with a test set."""
    notes: list[str]

    def __getitem__(self, name: str) -> Entry:
        return {entry.name: entry for entry in self.entries}[name]

    def caption(self) -> str:
        if self.folds is None:
            return f"Scored on {counted(self.documents, 'test document')}."
        return f"Scored on {counted(self.documents, 'document')}, in {self.folds} folds."

    def to_dict(self) -> dict[str, Any]:
        """Return what `compare --json` prints."""
        entries = [
            {"name": name, **evaluation.to_dict()}
            | (cost._asdict() if cost else dict.fromkeys(Cost._fields))
            | {
                "difference": difference
                and {key: ends._asdict() for key, ends in difference._asdict().items()}
            }
            for name, evaluation, cost, difference in self.entries
        ]
        return {"documents": self.documents, "folds": self.folds, "entries": entries, "notes": self.notes}

    def plot(self, path: StrPath) -> None:
        """Draw it as PNG, SVG or PDF."""
        check_plot_path(path)
        save_plot(draw_comparison(self.entries, self.caption()), path)


def compare(
    corpus: Corpus | Any,
    recipes: Iterable[RecipeSource] | Mapping[str, RecipeSource] | StrPath = ("default",),
    *,
    test: Corpus | Any = None,
    scheme: Scheme | Any = None,
    results: Iterable[StrPath] | StrPath = (),
    limit: int | None = None,
    threshold: float | None = None,
    folds: int = 5,
    language: str | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    **read_options: Any,
) -> Comparison:
    """Train each recipe on the corpus, and score them all on the same documents.

    Parameters
    ----------
    corpus, test : a Corpus, or anything that `read_corpus` takes. Without `test`, the corpus is divided
        into `folds` that keep near-copies together.
    recipes : whatever `train` takes as a recipe; or a dict of these, by the names to show.
    results : what Annif's `index`, or `rubrika classify`, wrote for the test documents.
    limit, threshold : which of Annif's suggestions count as assigned. By default, whatever serves it best.
    """
    named, executor = _named(recipes), executor or Executor(threads)
    paths = [results] if isinstance(results, str | os.PathLike) else list(results)
    if paths and test is None:
        raise InputError("Results are scored on the documents they were made for. Name those with --test.")
    if not named and not paths:
        raise RecipeError("There is nothing to compare. Name a recipe or a file of results.")
    scheme = as_scheme(scheme)
    corpus = as_corpus(corpus, scheme, **read_options).filed().with_text()
    scheme = scheme_for(corpus, scheme)
    language = language_of(corpus.documents, language, scheme)
    scored = corpus if test is None else as_corpus(test, scheme, **read_options)
    if not len(scored.filed()):
        raise InputError("No document has labels to compare with. Name their column with --label-column.")
    if test is None:
        splits, notes = _folds(corpus, folds, language, executor), []
    else:
        splits, notes = [_Split(corpus, list(range(len(scored))))], _overlap(corpus, scored)

    entries = []
    # Files come first, so that a wrong one is refused before any long work.
    for path in paths:
        read = read_results(path, scored, scheme, language, limit, threshold, notes)
        entries.append(Entry(os.fspath(path), score_results(read, scored, scheme, 1.0, language), None))
    failures = []
    for name, recipe in track(named.items(), "Comparing", len(named)):
        try:
            made, cost = _try(recipe, splits, scored, scheme, language, executor)
        except RecipeError as error:
            failures.append(f"Left out {name}: {error}")
        else:
            entries.append(Entry(name, score_results(made, scored, scheme, 1.0, language), cost))
    if not entries:
        raise RecipeError(" ".join(failures))
    best, *others = sorted(entries, key=lambda entry: -entry.evaluation.micro_f1)
    others = [entry._replace(difference=_difference(entry.evaluation, best.evaluation)) for entry in others]
    notes += dict.fromkeys(note for entry in entries for note in entry.evaluation.notes)
    return Comparison(
        [best, *others], best.evaluation.documents, len(splits) if test is None else None, notes + failures
    )


class _Split(NamedTuple):
    training: Corpus
    scored_rows: list[int]


def _named(recipes: Any) -> dict[str, Recipe]:
    if isinstance(recipes, Mapping):
        return {name: read_recipe(source) for name, source in recipes.items()}
    named: dict[str, Recipe] = {}
    for recipe in map(read_recipe, [recipes] if isinstance(recipes, str | os.PathLike | Recipe) else recipes):
        named[f"{recipe.name} ({len(named) + 1})" if recipe.name in named else recipe.name] = recipe
    return named


def _folds(corpus: Corpus, count: int, language: str, executor: Executor) -> list[_Split]:
    if count < 2:
        raise RecipeError(f"The number of folds must be at least 2, not {count}.")
    groups = groups_of(corpus, language, executor)
    if (distinct := len(np.unique(groups))) < count:
        raise InputError(
            f"{count} folds need as many different documents, and there are {distinct}. Give more."
        )
    folds = assign_folds(groups, count)
    return [
        _Split(corpus.take(np.flatnonzero(folds != fold)), np.flatnonzero(folds == fold).tolist())
        for fold in range(count)
    ]


def _overlap(corpus: Corpus, test: Corpus) -> list[str]:
    seen = {document.full_text for document in corpus}
    if not (repeats := sum(document.full_text in seen for document in test)):
        return []
    return [f"Test documents that are also in the corpus, which flatters every recipe: {repeats:,}."]


def _try(
    recipe: Recipe, splits: list[_Split], scored: Corpus, scheme: Scheme, language: str, executor: Executor
) -> tuple[list[Result], Cost]:
    # Without a rehearsal, the first recipe would be charged for loading the kernels of all.
    with watching(None), suppress(RubrikaError):
        few = Corpus(splits[0].training.documents[:_REHEARSED_DOCUMENTS])
        fit(few, scheme, recipe, language, executor).model.classify(few.documents[:1])
    results: dict[int, Result] = {}
    training_seconds = classifying_seconds = 0.0
    for training, rows in splits:
        forget_vectors()
        started = time.perf_counter()
        model = fit(training, scheme, recipe, language, executor).model
        trained = time.perf_counter()
        results |= zip(rows, model.classify(scored.take(rows), RANKED, executor=executor), strict=True)
        training_seconds += trained - started
        classifying_seconds += time.perf_counter() - trained
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.rubrika"))
        megabytes = path.stat().st_size / 1e6
    cost = Cost(training_seconds / len(splits), len(scored) / classifying_seconds, megabytes)
    return [results[row] for row in range(len(scored))], cost


def _difference(first: Evaluation, second: Evaluation) -> Intervals:
    # Suggestions from outside the scheme add columns at the end, where nothing is true.
    matrices = first.outcomes.truth, first.outcomes.assigned, second.outcomes.assigned
    shape = first.documents, max(matrix.shape[1] for matrix in matrices)
    truth, ours, theirs = (csr_array((m.data, m.indices, m.indptr), shape) for m in matrices)
    return difference_intervals(truth, ours, theirs)
