"""What commands show: messages and progress on standard error, data on standard output."""

import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rubrika._util.escaping import printable
from rubrika.progress import watching

_FIGURE = re.compile(r"[-+]?[\d.,]*%?")
_SECONDS_BETWEEN_LOG_LINES = 10


def say(*lines: str) -> None:
    """Tell the user something, on standard error."""
    for line in lines:
        print(printable(line), file=sys.stderr)


def show(*lines: str) -> None:
    """Print a command's result, on standard output."""
    for line in lines:
        print(printable(line))


def show_json(value: Any) -> None:
    import msgspec

    print(msgspec.json.encode(value).decode())


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, with figures to the right."""
    from rich.cells import cell_len

    table = [[" ".join(printable(str(cell)).split()) for cell in row] for row in (header, *rows)]
    columns = list(zip(*table, strict=True))
    widths = [max(map(cell_len, column)) for column in columns]
    numeric = [all(_FIGURE.fullmatch(cell) for cell in column[1:]) for column in columns]
    for row in table:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [
            gap + cell if right else cell + gap for cell, gap, right in zip(row, gaps, numeric, strict=True)
        ]
        print("  ".join(cells).rstrip())


@contextmanager
def progress_shown() -> Iterator[None]:
    """Show the library's progress: as bars on a terminal, and as an occasional line in a log."""
    with _bars() if sys.stderr.isatty() else _log_lines():
        yield


@contextmanager
def _bars() -> Iterator[None]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    bars = Progress(
        *columns, TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    tasks: dict[str, TaskID] = {}

    def update(stage: str, done: int, total: int | None) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(printable(stage), total=total)
        bars.update(tasks[stage], completed=done)
        if done == total:
            bars.remove_task(tasks.pop(stage))

    with bars, watching(update):
        yield


@contextmanager
def _log_lines() -> Iterator[None]:
    last = time.monotonic()

    def update(stage: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last > _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            say(f"{stage}: {done / total:.0%}" if total else f"{stage}: step {done:,}")

    with watching(update):
        yield
