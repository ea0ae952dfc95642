"""Results as aligned columns, for a person to read."""

from collections.abc import Iterable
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
    documents = iter(job)
    rows: list[tuple[str, ...]] = [(_HEADER[0], "model", *_HEADER[1:]) if job.has_several else _HEADER]
    widths = [0] * len(rows[0])
    while rows := rows + _block_rows(job, islice(documents, _DOCUMENTS_ALIGNED)):
        shapes = set(map(len, rows))
        for size in shapes:
            alike = rows if len(shapes) == 1 else [row for row in rows if len(row) == size]
            for column, cells in enumerate(islice(zip(*alike, strict=True), size - 1)):
                lengths = set(map(len, cells))
                widths[column] = max([widths[column], *(length for length in lengths if length <= _WIDEST)])
        layouts = {size: "".join(f"%-{width}s  " for width in widths[: size - 1]) + "%s" for size in shapes}
        lines = [(layouts[len(row)] % row).rstrip() for row in rows]
        file.write(("\n".join(lines) + "\n").encode(errors="replace"))
        rows = []


def _block_rows(job: Job, block: Iterable[Results]) -> list[tuple[str, ...]]:
    names = [(one_line(model.name),) if job.has_several else () for model in job.models]
    blank = ("",) * (1 + job.has_several)
    rows: list[tuple[str, ...]] = []
    for results in block:
        id_ = one_line(results[0].id)
        for at, result in enumerate(results):
            _add_rows(rows, result, (id_, *names[at]), blank)
            id_ = ""
    return rows


def _add_rows(
    rows: list[tuple[str, ...]], result: Result, whose: tuple[str, ...], blank: tuple[str, ...]
) -> None:
    if not result.rubrics and not result.broader:
        rows.append((*whose, result.status, one_line(result.error or "")))
    start, later = (*whose, result.status, f"{result.confidence:.2f}"), (*blank, "", "")
    for each in result.rubrics:
        verdict = f"{each.score:.3f}", _WORDS[each.filed], _WORDS[each.assigned]
        rows.append(start + verdict + _called(each.id, each.name))
        start = later
        if each.reason:
            rows += ((*later, f"  {one_line(line)}") for line in reason_lines(each.reason))
    for above in result.broader:
        rows.append((*start, f"{above.score:.3f}", "yes", "broader", *_called(above.id, above.name)))
        start = later


@lru_cache(1 << 14)
def _called(id_: str, name: str) -> tuple[str, str]:
    return one_line(id_), one_line(name) if name != id_ else ""
