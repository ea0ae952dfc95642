"""The one call that trains a model."""

from collections.abc import Mapping
from typing import Any

from rubrika._util.files import StrPath
from rubrika.corpus.corpus import Corpus
from rubrika.executor import Executor
from rubrika.model.model import Model
from rubrika.model.recipes.files import read_recipe
from rubrika.model.recipes.recipe import Recipe
from rubrika.model.training.examples import read_examples
from rubrika.model.training.fitting import fit, fit_examples
from rubrika.scheme.scheme import Scheme


def train(
    corpus: Corpus | Any,
    scheme: Scheme | None = None,
    *,
    recipe: Recipe | StrPath | Mapping[str, Any] = "default",
    settings: Mapping[str, Any] | None = None,
    language: str | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> Model:
    """Learn a model from filed documents.

    Parameters
    ----------
    corpus : a Corpus, or anything that `read_corpus` takes. With a scheme it may be empty.
        Files are read a part at a time, so a path takes less memory than its Corpus.
    scheme : the rubrics. By default they are derived from the labels.
    recipe : a built-in recipe's or an expert's name, a TOML file, or a dict of its tables.
    settings : changes to the recipe by dotted keys, such as `{"experts.svm.cost": 2}`.
    language : a code such as "cs". By default it is detected.
    threads, executor : where the work runs. The model does not depend on either.
    """
    recipe, executor = read_recipe(recipe, settings), executor or Executor(threads)
    if isinstance(corpus, list | tuple) and not corpus:
        corpus = Corpus([])
    if isinstance(corpus, Corpus):
        return fit(corpus, scheme, recipe, language, executor).model
    return fit_examples(read_examples([corpus], {}, scheme, recipe, language, executor), recipe, executor)[0]
