"""The output options of the commands that list something."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import IO, Annotated

import typer

from rubrika.errors import InputError, offer_choices

OutputPath = Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write here.")]
ListingFormat = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="NAME",
        help="table, jsonl, csv, tsv, xlsx or parquet. Default: as the name of -o ends, or table.",
    ),
]
ReportPath = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", help="Also write a page with charts.")
]


def check_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path | str]) -> None:
    """Refuse outputs that cannot be written, or would replace an input or each other."""
    from rubrika.export.destinations import refuse_to_overwrite

    seen = set()
    for output in filter(None, outputs):
        if output.is_dir() or not output.resolve().parent.is_dir():
            raise InputError(f"{output}: cannot be written. Name a file in a folder that exists.")
        refuse_to_overwrite(output, inputs)
        if output.resolve() in seen:
            raise InputError(f"{output}: named for two outputs. Give each its own file.")
        seen.add(output.resolve())


def listing_format(format_: str | None, output: Path | None, formats: Sequence[str]) -> str:
    """Return the format asked for, else the one that the output's name implies, else a table."""
    from rubrika.export.documents import format_by_name

    if format_ is None and output is not None:
        format_ = format_by_name(output, [*formats, "txt"])
        return "table" if format_ == "txt" else format_
    if format_ not in (None, "table", *formats):
        raise InputError(f"Unknown format {format_!r}. {offer_choices(format_ or '', ['table', *formats])}")
    if format_ in ("xlsx", "parquet") and output is None:
        raise InputError(f"The format {format_} is not text. Write it to a file, with -o.")
    return format_ or "table"


@contextmanager
def writing_to(output: Path | None) -> Iterator[IO[bytes]]:
    """Yield the output as a binary file. What the block prints goes there too."""
    from rubrika.export.destinations import open_destination

    with open_destination(output or sys.stdout) as file:
        with redirect_stdout(io.StringIO()) as printed:
            yield file
        file.write(printed.getvalue().encode(errors="replace"))
