"""Rows of CSV and TSV, whichever delimiter and quoting the file was saved with."""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from rubrika.inputs import limits

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_SAMPLE_LINES = 200


class Row(NamedTuple):
    line: int
    cells: list[str]
    fault: str | None = None
    """Why the cells cannot be trusted, and the remedy."""


def split_rows(lines: Iterable[str], delimiter: str, first_line: int = 1) -> Iterator[Row]:
    """Yield each row with the line it starts on. A badly quoted row does not swallow those after it."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_BYTES))
    source = iter(lines)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(source, ""):
            taken.append(line)
            yield line

    number = first_line
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, strict=True):
                yield Row(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # Most programs write TSV with no quoting, so there a quotation mark is only text.
            fault = (
                None
                if delimiter == "\t"
                else 'a quoted cell is not closed, or has a lone " in it. Write it as "".'
            )
            yield Row(number, taken[0].rstrip("\n").split(delimiter), fault)
            number += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def delimited_rows(
    lines: Iterator[str], usual: str, is_header: Callable[[list[str]], int]
) -> tuple[str, Iterator[Row]]:
    """Find the delimiter, and return it with the rows. `usual` is the one that the file's name implies."""
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := re.fullmatch(r'"?sep=(.)"?\W*', sample[0], re.IGNORECASE)):
        return declared[1], split_rows(chain(sample[1:], lines), declared[1], 2)

    def fit(delimiter: str) -> tuple[int, float, bool]:
        rows = [row.cells for row in split_rows(sample, delimiter) if any(row.cells) and not row.fault]
        width, count = max(Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(1, 0))
        named = max(map(is_header, rows[:30]), default=0)
        return named, count / len(rows) if width > 1 else 0, delimiter == usual

    delimiter = max(DELIMITERS, key=fit)
    return delimiter, split_rows(chain(sample, lines), delimiter)
