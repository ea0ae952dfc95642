"""Results as aligned columns, for a person to read."""

from collections.abc import Iterator
from itertools import islice
from typing import IO

from rubrika._util.escaping import one_line
from rubrika.export.job import Job, Results
from rubrika.export.reasons import reason_lines
from rubrika.policy.results import Broader, Result, Suggestion

_HEADER = ("document", "status", "confidence", "score", "filed", "assigned", "rubric", "name")
_DOCUMENTS_ALIGNED = 500
_WIDEST = 60


def write_listing(job: Job, file: IO[bytes]) -> None:
    """Align a block of documents at a time, so that a long backlog starts to show at once."""
    documents = (_document_rows(job, results) for results in job)
    rows: list[tuple[str, ...]] = [(_HEADER[0], "model", *_HEADER[1:]) if job.has_several else _HEADER]
    widths = [0] * len(rows[0])
    while rows := rows + [row for document in islice(documents, _DOCUMENTS_ALIGNED) for row in document]:
        for row in rows:
            for column, cell in enumerate(row[:-1]):
                if widths[column] < len(cell) <= _WIDEST:
                    widths[column] = len(cell)
        lines = ("  ".join(map(str.ljust, row, [*widths[: len(row) - 1], 0])).rstrip() + "\n" for row in rows)
        file.write("".join(lines).encode(errors="replace"))
        rows = []


def _document_rows(job: Job, results: Results) -> Iterator[tuple[str, ...]]:
    id_ = one_line(results[0].id)
    for model, result in zip(job.models, results, strict=True):
        name = one_line(model.name)
        for row in _rows(result):
            yield (id_, name, *row) if job.has_several else (id_, *row)
            id_ = name = ""


def _rows(result: Result) -> Iterator[tuple[str, ...]]:
    if not result.rubrics and not result.broader:
        yield result.status, one_line(result.error or "")
    start: tuple[str, str] = result.status, f"{result.confidence:.2f}"
    listed: list[Suggestion | Broader] = [*result.rubrics, *result.broader]
    for each in listed:
        name = one_line(each.name) if each.name != each.id else ""
        if isinstance(each, Broader):
            yield *start, f"{each.score:.3f}", "yes", "broader", one_line(each.id), name
        else:
            marks = ("yes" if mark else "no" for mark in (each.filed, each.assigned))
            yield *start, f"{each.score:.3f}", *marks, one_line(each.id), name
            yield from (("", "", f"  {one_line(line)}") for line in reason_lines(each.reason))
        start = "", ""
