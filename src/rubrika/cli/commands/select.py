"""`rubrika select`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from rubrika.cli.common import ModelPath, Scheduler, Threads, load_for_work, open_executor
from rubrika.cli.corpus_options import with_read_options
from rubrika.cli.outputs import ListingFormat, OutputPath, check_outputs, listing_format, writing_to
from rubrika.cli.terminal import progress_shown, say, show_table

if TYPE_CHECKING:
    from rubrika.corpus.corpus import Document
    from rubrika.studies.selection import Choice

_SUGGESTED = 3


@with_read_options
def command(
    model_path: ModelPath,
    inputs: Annotated[
        list[str], typer.Argument(metavar="BACKLOG...", help="Files or folders; - is standard input.")
    ],
    read_options: dict[str, Any],
    count: Annotated[int, typer.Option(min=1, metavar="N", help="How many documents to choose.")] = 100,
    format_: ListingFormat = None,
    output: OutputPath = None,
    threads: Threads = None,
    scheduler: Scheduler = None,
) -> None:
    """Choose the documents that are most worth labelling next.

    Fill in the output's labels, and train on it together with the documents filed before.

    \b
    Examples:
      rubrika select news.rubrika backlog.jsonl --count 20
      rubrika select news.rubrika backlog.csv --count 200 -o to-label.xlsx
    """
    from rubrika._util.wording import counted
    from rubrika.corpus.reading import read_documents
    from rubrika.export.documents import CORPUS_FORMATS, write_documents
    from rubrika.studies.excerpts import excerpt
    from rubrika.studies.selection import select

    format_ = listing_format(format_, output, CORPUS_FORMATS)
    check_outputs([output], [model_path, *inputs])
    model = load_for_work(model_path)
    notes: list[str] = []
    with open_executor(threads, scheduler) as executor, progress_shown():
        choices = select(model, read_documents(*inputs, notes=notes, **read_options), count, executor, notes)
    say(*notes)
    with writing_to(output) as file:
        if format_ != "table":
            write_documents(file, format_, list(map(_to_label, choices)))
        elif choices:
            rows = (
                [one.document.id, f"{one.score:.3f}", _suggested(one), excerpt(one.document, 60)]
                for one in choices
            )
            show_table(["id", "score", "suggested", "text"], rows)
    if output:
        say(f"Wrote {counted(len(choices), 'document')} to {output}.")


def _to_label(choice: "Choice") -> "Document":
    from msgspec.structs import replace

    metadata = {"suggested": _suggested(choice)} | {
        field: value for field, value in choice.document.metadata.items() if field != "suggested"
    }
    return replace(choice.document, labels=None, metadata=metadata)


def _suggested(choice: "Choice") -> str:
    return "; ".join(f"{rubric.name} {rubric.score:.0%}" for rubric in choice.result.rubrics[:_SUGGESTED])
