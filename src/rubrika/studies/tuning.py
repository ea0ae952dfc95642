"""Searching a recipe's settings on held-out data, within a given time.

The best of many trials always looks better than it is. So the search is judged on one part of the documents,
and its winner must then beat the starting recipe on the other part.
"""

import math
import time
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from scipy.sparse import csr_array

from rubrika._util.wording import counted
from rubrika.corpus.arguments import as_corpus
from rubrika.corpus.corpus import Corpus
from rubrika.errors import RecipeError
from rubrika.executor import Executor
from rubrika.model.recipes.files import read_recipe
from rubrika.model.recipes.recipe import Recipe
from rubrika.model.training.labelling import label_corpus, scheme_for
from rubrika.quality import metrics
from rubrika.quality.intervals import Interval, difference_intervals
from rubrika.scheme.reading import as_scheme
from rubrika.scheme.scheme import Scheme
from rubrika.studies.search.search import Search, TimeUpError
from rubrika.text.languages import language_code

_LEAST_DOCUMENTS = 40


class Gain(NamedTuple):
    """F1 of the starting recipe and the best one, on documents that did not guide the search."""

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
    corpus: Corpus | Any,
    scheme: Scheme | Any = None,
    recipe: Recipe | Any = "default",
    seconds: float = 60,
    language: str | None = None,
    executor: Executor | None = None,
    **read_options: Any,
) -> Tuned:
    """Search for better settings than the recipe's. Training the final model is not part of `seconds`."""
    if not 0 < seconds < math.inf:
        raise RecipeError(f"The time for tuning must be a number of seconds above 0, not {seconds:g}.")
    started, recipe = time.monotonic(), read_recipe(recipe)
    scheme = as_scheme(scheme)
    corpus = as_corpus(corpus, scheme, **read_options).with_text()
    scheme = scheme_for(corpus, scheme)
    language = language and language_code(language)
    if len(corpus.filed()) >= _LEAST_DOCUMENTS:
        corpus = label_corpus(corpus, scheme, language).corpus
    if len(corpus.filed()) < _LEAST_DOCUMENTS:
        return Tuned(recipe, remark=f"tuning needs at least {_LEAST_DOCUMENTS} filed documents.")
    search = Search(corpus, scheme, recipe, language, executor or Executor(), started + seconds)
    gain, remark = None, "no change did better."
    try:
        search.run()
        if search.changes and (checked := search.check()):
            gain, remark = _gain(*checked), "that is no gain beyond noise."
        elif not search.trials:
            remark = "it has no setting to search, or the time was too short for a trial."
    except TimeUpError:
        remark = "the time was too short. Allow at least thirty times as long as training takes."
    tuned = Tuned(recipe, {}, search.trials, search.size, time.monotonic() - started, gain, remark)
    if gain is None or not gain.is_beyond_noise:
        return tuned
    better = replace(read_recipe(recipe, search.changes), name=f"{recipe.name.removesuffix('-tuned')}-tuned")
    return replace(tuned, recipe=better, changes=search.changes, remark="")


def _gain(truth: csr_array, old: csr_array, new: csr_array) -> Gain:
    micro, macro = ((mean(truth, old).f, mean(truth, new).f) for mean in (metrics.micro, metrics.macro))
    return Gain(micro, macro, *difference_intervals(truth, new, old), truth.shape[0])


def _change(figures: tuple[float, float], interval: Interval) -> str:
    return (
        f"from {figures[0]:.1%} to {figures[1]:.1%} ({100 * interval.low:+.1f} to {100 * interval.high:+.1f})"
    )
