"""Results as aligned columns, for a person to read."""

from collections.abc import Iterator
from itertools import islice
from typing import IO

from rubrika._util.escaping import one_line
from rubrika.export.job import Job
from rubrika.export.reasons import reason_lines
from rubrika.policy.results import Result

_HEADER = ("document", "status", "score", "assigned", "rubric", "name")
_DOCUMENTS_ALIGNED = 500
_WIDEST = 60


def write_listing(job: Job, file: IO[bytes]) -> None:
    """Align a block of documents at a time, so that a long backlog starts to show at once."""
    results = iter(job)
    widths = [0] * len(_HEADER)
    rows: list[tuple[str, ...]] = [_HEADER]
    while rows := rows + [row for result in islice(results, _DOCUMENTS_ALIGNED) for row in _rows(result)]:
        for row in rows:
            for column, cell in enumerate(row[:-1]):
                if widths[column] < len(cell) <= _WIDEST:
                    widths[column] = len(cell)
        lines = ("  ".join(map(str.ljust, row, [*widths[: len(row) - 1], 0])).rstrip() + "\n" for row in rows)
        file.write("".join(lines).encode(errors="replace"))
        rows = []


def _rows(result: Result) -> Iterator[tuple[str, ...]]:
    start: tuple[str, str] = one_line(result.id), result.status
    if not result.rubrics:
        yield *start, one_line(result.error or "")
    for rubric in result.rubrics:
        name = one_line(rubric.name) if rubric.name != rubric.id else ""
        yield *start, f"{rubric.score:.3f}", "yes" if rubric.assigned else "no", one_line(rubric.id), name
        start = "", ""
        for line in reason_lines(rubric.reason):
            yield "", "", f"  {one_line(line)}"
