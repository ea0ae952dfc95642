"""`rubrika summarise`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from rubrika._util.escaping import printable
from rubrika.cli import common
from rubrika.cli.corpus_options import with_read_options
from rubrika.cli.outputs import ListingFormat, OutputPath, check_outputs, listing_format
from rubrika.cli.terminal import progress_shown, say

if TYPE_CHECKING:
    from rubrika.studies.summaries.extractive import Annotation

SOME_UNREADABLE = 1
_MOST_NAMED = 10


@with_read_options
def command(
    paths: common.CorpusPaths,
    *,
    model_path: Annotated[
        Path | None,
        typer.Option("--model", metavar="MODEL", help="Choose sentences that support this model's rubrics."),
    ] = None,
    sentences: Annotated[int, typer.Option(min=1, metavar="N", help="The most sentences of a summary.")] = 2,
    format_: ListingFormat = None,
    output: OutputPath = None,
    language: common.Language = None,
    threads: common.Threads = None,
    read_options: dict[str, Any],
) -> None:
    """Summarise each document in a few of its own sentences.

    The exit status is 1 if some documents could not be read.

    \b
    Examples:
      rubrika summarise letters/
      rubrika summarise backlog.jsonl --model news.rubrika --sentences 3 -o summaries.csv
    """
    from rubrika.corpus.reading import read_documents
    from rubrika.executor import Executor
    from rubrika.export.destinations import open_destination
    from rubrika.export.records import RECORD_FORMATS, write_records
    from rubrika.model.model import load
    from rubrika.studies.summaries.extractive import annotate

    format_ = listing_format(format_, output, RECORD_FORMATS)
    check_outputs([output], [*paths, *filter(None, [model_path])])
    model = load(model_path) if model_path else None
    notes: list[str] = []
    errors: list[str] = []
    documents = read_documents(*paths, notes=notes, **read_options)
    with (
        progress_shown() if output or not sys.stdout.isatty() else nullcontext(),
        closing(annotate(documents, model, sentences, language=language, executor=Executor(threads))) as made,
        open_destination(output or sys.stdout) as file,
    ):
        if format_ == "table":
            for one in _noting(made, errors):
                line = f"{' '.join(one.id.split())}: {'(unreadable)' if one.error else one.summary}"
                file.write(f"{printable(line)}\n".encode(errors="replace"))
        else:
            write_records(file, format_, {"id": str, "summary": str}, _noting(made, errors))
    say(*notes, *(f"Unreadable: {error}" for error in errors[:_MOST_NAMED]))
    if len(errors) > _MOST_NAMED:
        say(f"And {len(errors) - _MOST_NAMED:,} more are unreadable.")
    if output:
        say(f"Wrote {output}.")
    if errors:
        raise typer.Exit(SOME_UNREADABLE)


def _noting(annotations: Iterable["Annotation"], errors: list[str]) -> Iterator["Annotation"]:
    for annotation in annotations:
        if annotation.error:
            errors.append(annotation.error)
        yield annotation
