"""Results as aligned columns, for a person to read."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import IO

from rubrika._util.escaping import one_line
from rubrika.export.job import Job, Results
from rubrika.export.reasons import reason_lines
from rubrika.policy.results import Result

_HEADER = ("document", "status", "confidence", "score", "filed", "assigned", "rubric", "name")
_DOCUMENTS_ALIGNED = 500
_WORDS = {True: "yes", False: "no"}
_WIDEST = 60


def write_listing(job: Job, file: IO[bytes]) -> None:
    """Align a block of documents at a time, so that a long backlog starts to show at once."""
    documents = (_document_rows(job, results) for results in job)
    rows: list[tuple[str, ...]] = [(_HEADER[0], "model", *_HEADER[1:]) if job.has_several else _HEADER]
    widths = [0] * len(rows[0])
    while rows := rows + [row for document in islice(documents, _DOCUMENTS_ALIGNED) for row in document]:
        shapes = {len(row) for row in rows}
        for column in range(len(widths) - 1):
            lengths = {len(row[column]) for row in rows if len(row) > column + 1}
            widths[column] = max([widths[column], *(length for length in lengths if length <= _WIDEST)])
        layouts = {size: "".join(f"%-{width}s  " for width in widths[: size - 1]) + "%s" for size in shapes}
        lines = ((layouts[len(row)] % row).rstrip() + "\n" for row in rows)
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
    for each in result.rubrics:
        yield (
            *start,
            f"{each.score:.3f}",
            _WORDS[each.filed],
            _WORDS[each.assigned],
            *_called(each.id, each.name),
        )
        start = "", ""
        if each.reason:
            yield from (("", "", f"  {one_line(line)}") for line in reason_lines(each.reason))
    for above in result.broader:
        yield *start, f"{above.score:.3f}", "yes", "broader", *_called(above.id, above.name)
        start = "", ""


@lru_cache(1 << 14)
def _called(id_: str, name: str) -> tuple[str, str]:
    return one_line(id_), one_line(name) if name != id_ else ""
