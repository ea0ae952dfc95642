"""The reading options, declared once for every command that takes a corpus."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rubrika._util.files import StrPath
from rubrika.cli.terminal import progress_shown, say

if TYPE_CHECKING:
    from rubrika.corpus.corpus import Corpus
    from rubrika.scheme.scheme import Scheme

# A field of ReadOptions: its type, flag, placeholder and help.
_OPTIONS: dict[str, tuple[Any, str, str | None, str]] = {
    "id_column": (str, "--id-column", "C", "The column of ids. Columns are found by their usual names."),
    "title_column": (str, "--title-column", "C", "The column of titles."),
    "text_columns": (list[str], "--text-column", "C", "A column of text; repeat for several."),
    "label_columns": (
        list[str],
        "--label-column",
        "C",
        "A column of labels, or a MARC tag; repeat for several.",
    ),
    "label_separator": (str, "--label-separator", "S", "What divides the labels in a cell. Default: | or ;"),
    "empty_labels": (
        str,
        "--empty-labels",
        "unfiled|none",
        "Whether no label means not yet filed (default), or that no rubric applies.",
    ),
    "input_format": (str, "--input-format", "NAME", "The input's format, if its name and content mislead."),
    "encoding": (str, "--encoding", "NAME", "The input's encoding, such as cp1250. Default: detected."),
    "sheet": (str, "--sheet", "NAME", "The sheet of a workbook."),
    "record_path": (str, "--record-path", "PATH", "The XML element or JSON key that holds the records."),
    "vocabulary": (
        str,
        "--vocabulary",
        "NAME|FILE",
        "The vocabulary to take labels from, such as lcsh, gnd or ddc, or a TOML profile.",
    ),
    "depth": (int, "--depth", "N", "Shorten class numbers to N levels, and headings to N parts."),
    "split": (str, "--split", "lewis|apte|sychra", "The split of Reuters-21578."),
    "side": (str, "--side", "train|test", "The side of that split."),
    "keep_all_html": (bool, "--keep-all-html", None, "Keep a page's menus and footers with its main text."),
}


def with_read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command all the reading options in place of its parameter `read_options: dict[str, Any]`.

    The dictionary holds the options that were typed, as keyword arguments for `read_corpus` and
    `read_documents`. Declare the parameter after a `*`, or anywhere before those with defaults.
    """
    signature = inspect.signature(command, eval_str=True)
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for parameter in signature.parameters.values()
        if parameter.name != "read_options"
    ]
    # A command's own parameter, such as an experiment's `split`, takes the place of ours.
    added = [name for name in _OPTIONS if name not in signature.parameters]
    for name in added:
        kind, flag, placeholder, help_ = _OPTIONS[name]
        annotation = Annotated[kind | None, typer.Option(flag, metavar=placeholder, help=help_)]  # type: ignore[valid-type]
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
        )

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> Any:
        typed = {name: value for name in added if (value := arguments.pop(name, None)) not in (None, [])}
        return command(**arguments, read_options=typed)

    wrapper.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def load_corpus(
    paths: Sequence[StrPath], read_options: dict[str, Any], scheme: "Scheme | None" = None
) -> "Corpus":
    """Read a corpus for a command: show progress, then say what was understood."""
    from rubrika.corpus.reading import read_corpus

    with progress_shown():
        corpus = read_corpus(*paths, **{"scheme": scheme} | read_options)
    say(*corpus.notes)
    return corpus
