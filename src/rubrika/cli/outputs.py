"""The output options of the commands that list something."""

import io
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import IO, Annotated

import typer

from rubrika.cli.seals import claim
from rubrika.cli.terminal import say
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


def check_outputs(
    outputs: Sequence[Path | None], inputs: Sequence[Path | str], *, model: Path | None = None
) -> None:
    """Refuse outputs that cannot be written, or would replace an input, each other or anyone's work.

    `model` is an output too. It may replace any model; the others only what this command wrote.
    """
    from rubrika.export.destinations import refuse_to_overwrite

    seen = set()
    for output in filter(None, (model, *outputs)):
        if output.is_dir() or not output.resolve().parent.is_dir():
            raise InputError(f"{output}: cannot be written. Name a file in a folder that exists.")
        refuse_to_overwrite(output, inputs)
        if output.resolve() in seen:
            raise InputError(f"{output}: named for two outputs. Give each its own file.")
        seen.add(output.resolve())
        if output is model:
            from rubrika.model.storage import refuse_other_file

            refuse_other_file(output)
        elif not claim(output):
            raise InputError(
                f"{output}: this file exists, and it is not as this command left it, so it would be lost. "
                "Name another file, or delete this one first."
            )


@contextmanager
def changing_model(path: Path) -> Iterator[None]:
    """Let one command at a time read, change and write a model, so that no change is lost."""
    from filelock import FileLock, Timeout

    if not path.is_file():
        yield
        return
    lock = FileLock(path.resolve().with_name(f".{path.resolve().name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another command to finish changing {path}.")
        lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # a waiting command notices, and makes another; Windows removes it on release
            Path(lock.lock_file).unlink()
        lock.release()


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
