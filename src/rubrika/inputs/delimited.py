"""Rows of CSV and TSV, whichever delimiter and quoting the file was saved with."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from rubrika.inputs import limits
from rubrika.inputs.decoding import BAD_BYTES, DamagedLine

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
TOP_ROWS = 30
"""How far down a header may stand."""

_SAMPLE_LINES = 200
_LONG_RUN = 1000
_BAD_QUOTE = 'a quoted cell is not closed, or has a lone " in it. Close it, or double the mark.'


class Row(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None = None
    """Why the cells cannot be trusted, and the remedy."""
    values: Sequence[Any] | None = None
    """The typed values behind the cells of a workbook or Parquet; else all the cells of too wide a row."""


def split_rows(lines: Iterable[str], delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """Yield each row with the line it starts on. A badly quoted row does not swallow those after it."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_BYTES))
    source, tabs = iter(lines), delimiter == "\t"
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
            yield line

    number, width = first_line, 0
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=not tabs):
                if tabs and len(taken) > 1 and _are_whole_rows(taken, len(cells)):
                    break
                yield Row(number, cells, BAD_BYTES if DamagedLine in map(type, taken) else None)
                number, width = number + len(taken), len(cells) or width
                taken.clear()
            else:
                return
        except csv.Error:
            pass
        # Most programs write TSV with no quoting, so there a stray quotation mark is only text.
        line = taken[0].removesuffix("\n")
        mended = _with_lone_quotes(line, delimiter, width)
        fault = BAD_BYTES if isinstance(taken[0], DamagedLine) else None if tabs or mended else _BAD_QUOTE
        yield Row(number, mended or line.split(delimiter), fault)
        # A long run is taken line by line, lest it be scanned anew from each of its lines.
        alone = taken[1:-1] if len(taken) > _LONG_RUN else []
        for number, line in enumerate(alone, number + 1):  # noqa: B020
            yield from split_rows([line], delimiter, number)
        number += 1
        again.extendleft(reversed(taken[1 + len(alone) :]))
        taken.clear()


def _with_lone_quotes(line: str, delimiter: str, width: int) -> list[str] | None:
    """Read a line whose quoted cells have marks in them that are not doubled, if it fits the row before."""
    mark = re.escape(delimiter)
    readings = [line[1:-1].split(f'"{delimiter}"')] if len(line) > 1 and line[0] == line[-1] == '"' else []
    # Otherwise a cell is closed by the first mark that stands before a delimiter.
    cell = re.compile(rf'(?:"(.*?)"|(?!")([^{mark}]*)){mark}')
    cells, at, line = list[str](), 0, line + delimiter
    while found := cell.match(line, at):
        cells.append(found[1] or found[2] or "")
        at = found.end()
    for reading in [*readings, *([cells] if at == len(line) and delimiter != "\t" else [])]:
        if len(reading) == width:
            return [one if '"' in one.replace('""', "") else one.replace('""', '"') for one in reading]
    return None


def _are_whole_rows(lines: list[str], width: int) -> bool:
    """Tell whether two unrelated quotation marks have joined rows of unquoted TSV into one."""
    counts = {line.count("\t") for line in lines}
    return len(counts) == 1 and counts.pop() >= max(width - 1, 1)


def delimited_rows(
    lines: Iterator[str], usual: str, count_names: Callable[[list[str]], int]
) -> tuple[str, Iterator[Row]]:
    """Find the delimiter, and return it with the rows. `usual` is the one that the file's name implies."""
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := re.fullmatch(r'"?sep=([,;|\t])\W*', sample[0], re.IGNORECASE)):
        return declared[1], split_rows(chain(sample[1:], lines), declared[1], 2)

    def fit(delimiter: str) -> tuple[int, bool, float, bool]:
        rows = [row.cells for row in split_rows(sample, delimiter) if any(row.cells) and not row.fault]
        named = max(map(count_names, rows[:TOP_ROWS]), default=0)
        widths = Counter(map(len, rows))
        width = max(widths, key=lambda width: (widths[width], width), default=1)
        # A lone column's commas are text; a delimiter also stands in the header.
        is_table = width > 1 and (named != 1 or any(len(row) > 1 and count_names(row) for row in rows))
        agreement = widths[width if is_table else 1] / max(len(rows), 1)
        return named, is_table, agreement, delimiter == usual

    delimiter = max(DELIMITERS, key=fit)
    return delimiter, split_rows(chain(sample, lines), delimiter)
