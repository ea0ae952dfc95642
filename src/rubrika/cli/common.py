"""Options and steps that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rubrika._util.files import is_model_file
from rubrika.cli.terminal import say
from rubrika.executor import Executor

if TYPE_CHECKING:
    from rubrika.model.model import Model
    from rubrika.model.recipes.recipe import Recipe
    from rubrika.scheme.scheme import Scheme

SOME_UNREADABLE = 1
"""The exit status of a command that did its work but for some documents."""

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")]
CorpusPaths = Annotated[
    list[Path], typer.Argument(metavar="CORPUS...", help="Files or folders of documents.")
]
SchemePaths = Annotated[
    list[Path] | None,
    typer.Option(
        "--scheme", metavar="FILE", help="The rubrics; repeat to add synonyms or names. Default: the labels."
    ),
]
Language = Annotated[
    str | None, typer.Option(metavar="CODE", help="The documents' language. Default: detected.")
]
RecipeName = Annotated[
    str, typer.Option("--recipe", metavar="NAME|FILE", help="A built-in recipe, an expert, or a TOML file.")
]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe.")
]
Threads = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="How many threads. Default: one for each core.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster of this scheduler.")
]
ModelOutput = Annotated[
    Path | None, typer.Option("-o", "--output", metavar="MODEL", help="Write here. Default: in place.")
]
StopWords = Annotated[Path | None, typer.Option(metavar="FILE", help="Leave out these words.")]
Numbers = Annotated[bool, typer.Option("--numbers", help="Count numbers as words.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


@contextmanager
def open_executor(threads: int | None, scheduler: str | None = None) -> Iterator[Executor]:
    if scheduler is None:
        yield Executor(threads)
        return
    from rubrika.cluster import connect

    with connect(scheduler) as executor:
        yield executor


def names_model(path: Path) -> bool:
    """Tell a model from the other files that an argument may name."""
    return path.suffix == ".rubrika" or is_model_file(path)


def load_for_work(path: Path) -> "Model":
    """Load a model whose kernels will run."""
    from rubrika.kernels.jit import start_without_blas
    from rubrika.model.model import load

    start_without_blas()
    return load(path)


def load_scheme(paths: list[Path] | None, language: str | None = None) -> "Scheme | None":
    if not paths:
        return None
    from rubrika.scheme.reading import read_scheme

    scheme = read_scheme(*paths, language=language)
    say(*scheme.notes)
    return scheme


def load_recipe(name: str, assignments: list[str] | None, **settings: Any) -> "Recipe":
    """`settings` are dotted keys that the command's own options set; None leaves one alone."""
    from rubrika.model.recipes.files import parse_assignments, read_recipe

    given = {key: value for key, value in settings.items() if value is not None}
    return read_recipe(name, parse_assignments(assignments or []) | given)


def study_options(kind: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return those of a command's arguments that are fields of `kind`, checked, with the stop words read."""
    options = {name: arguments[name] for name in kind.__struct_fields__ if arguments[name] is not None}
    if path := options.get("stop_words"):
        recipe = load_recipe("default", None, **{"analyser.stop_words_file": str(path)})
        options["stop_words"] = recipe.analyser.stop_words
    kind.parse(options)
    return options
