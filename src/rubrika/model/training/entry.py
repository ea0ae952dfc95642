"""The one call that trains a model."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rubrika._util.files import StrPath
from rubrika.corpus.arguments import as_corpus, gives_labels, labelled
from rubrika.corpus.corpus import Corpus
from rubrika.corpus.options import keywords_explained
from rubrika.executor import Executor
from rubrika.inputs.frames import is_frame
from rubrika.model.model import Model
from rubrika.model.recipes.files import read_recipe
from rubrika.model.recipes.recipe import Recipe
from rubrika.model.training.examples import examples_of, read_examples
from rubrika.model.training.fitting import fit_examples
from rubrika.scheme.reading import as_scheme
from rubrika.scheme.scheme import Scheme

_LABEL_OPTIONS = ("label_separator", "empty_labels", "depth")


def train(
    corpus: Corpus | Any,
    labels: Any = None,
    *,
    scheme: Any = None,
    recipe: Recipe | StrPath | Mapping[str, Any] = "default",
    settings: Mapping[str, Any] | None = None,
    language: str | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    read_options: Mapping[str, Any] | None = None,
    tell: Callable[..., None] | None = None,
    **columns: Any,
) -> Model:
    """Learn a model from filed documents.

    Parameters
    ----------
    corpus : a Corpus, or anything that `read_corpus` takes, such as a path or a frame. With a scheme it may
        be empty. Files are read a part at a time, so a path takes less memory than its Corpus.
    labels : the labels of each text or row, if they are given apart. A scheme may stand in this place too.
    scheme : the rubrics: a Scheme, a list, a dict or a frame. By default they are derived from the labels.
    recipe : a built-in recipe's or an expert's name, a TOML file, or a dict of its tables.
    settings : changes to the recipe by dotted keys, such as `{"experts.svm.cost": 2}`.
    language : a code such as "cs". By default it is detected.
    threads, executor : where the work runs. The model does not depend on either.
    read_options : the keywords of `read_corpus`. They may also be given directly, as `text_columns="body"`.
    tell : is called with the sentences that say what was read, before the training starts.
    """
    recipe, executor = read_recipe(recipe, settings), executor or Executor(threads)
    options = {**(read_options or {}), **columns}
    labels = list(labels) if isinstance(labels, Iterator) else labels
    if isinstance(corpus, Iterator) and not isinstance(labels, Scheme | None):
        corpus = list(corpus)  # Its first item tells what the second argument is.
    if gives_labels(corpus, labels) or (labels is not None and scheme is not None):
        of_labels = {key: options.pop(key) for key in _LABEL_OPTIONS if key in options}
        corpus, options = labelled(corpus, labels, **options), of_labels | {"label_columns": "labels"}
    elif labels is not None:
        scheme = labels
    scheme = as_scheme(scheme)
    if isinstance(corpus, list | tuple) and not corpus:
        corpus, options = Corpus([]), {}
    with keywords_explained():
        if isinstance(corpus, Corpus):
            examples = examples_of(as_corpus(corpus, **options), scheme, recipe, language, executor)
        else:
            told: list[str] = []
            tell = tell or (lambda *notes: told.extend(notes))
            examples = read_examples([corpus], options, scheme, recipe, language, executor, tell)
            if is_frame(corpus):  # Nobody else would say which columns were taken.
                examples.notes[:0] = [note for note in told if note.startswith("frame:")]
    return fit_examples(examples, recipe, executor)[0]
