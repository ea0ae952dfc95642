"""Results as a table: a row for each suggestion, or the user's own rows with columns added."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import IO, Any

import msgspec

from rubrika.export.job import Job, Results
from rubrika.export.reasons import reason_lines
from rubrika.inputs.spreadsheets import EXCEL_CHARACTERS, Columns, write_sheet
from rubrika.policy.results import Result

COLUMNS = {
    "id": str,
    "status": str,
    "rubric": str,
    "name": str,
    "score": float,
    "assigned": bool,
    "reason": str,
    "error": str,
    "filed": bool,
    "confidence": float,
    "broader": str,
    "broader_names": str,
    "broader_scores": str,
}
_ADDED = {
    **dict.fromkeys(("status", "rubrics", "names", "scores", "others", "reasons", "error", "filed"), str),
    "confidence": float,
    **dict.fromkeys(("broader", "broader_names", "broader_scores"), str),
}
_NO_BROADER = (None, None, None)


def write_table(job: Job, file: IO[bytes]) -> None:
    if not job.keep_columns:
        more = ["model"] * job.has_several + ["title"] * (job.documents is not None)
        write_sheet(file, job.format, COLUMNS | dict.fromkeys(more, str), _suggestion_rows(job))
    elif job.source_formats() in (["table"], ["annif"]):
        from rubrika.export.own_table import write_own_table

        write_own_table(job, _added_columns(job), _added_cells, file)
    else:
        columns = dict.fromkeys(("id", "title", "text", "labels", "metadata"), str)
        write_sheet(file, job.format, {**columns, **_added_columns(job)}, _document_rows(job))


def _suggestion_rows(job: Job) -> Iterator[tuple[Any, ...]]:
    names = [(model.name,) if job.has_several else () for model in job.models]
    titled: Iterable[tuple[Results, tuple[str, ...]]] = zip(job, repeat(()))
    if job.documents is not None:
        titled = ((results, (each.title[:EXCEL_CHARACTERS],)) for results, each in job.with_documents())
    for results, title in titled:
        for at, result in enumerate(results):
            id_, status = result.id, result.status
            broader = _broader(result) if result.broader else _NO_BROADER
            rest = (None if result.error else result.confidence, *broader, *names[at], *title)
            if not result.rubrics:
                yield id_, status, None, None, None, None, None, result.error, None, *rest
            for each in result.rubrics:
                reason = "; ".join(reason_lines(each.reason)) if each.reason else None
                own = id_, status, each.id, each.name, each.score, each.assigned, reason, None, each.filed
                yield own + rest


def _broader(result: Result) -> tuple[str | None, ...]:
    cells = ((each.id, each.name, f"{each.score:.3f}") for each in result.broader)
    return tuple(map(" | ".join, zip(*cells, strict=True)))


def _added_columns(job: Job) -> Columns:
    prefixes = [f"rubrika_{model.name}" for model in job.models] if job.has_several else ["rubrika"]
    return {f"{prefix}_{name}": kind for prefix in prefixes for name, kind in _ADDED.items()}


def _added_cells(results: Results) -> list[Any]:
    cells: list[Any] = []
    for result in results:
        ids, names, scores, others, reasons = [], [], [], [], []
        for each in result.rubrics:
            if each.assigned:
                ids.append(each.id)
                names.append(each.name)
                scores.append(f"{each.score:.3f}")
            else:
                others.append(f"{each.name} ({each.score:.3f})")
            if each.reason:
                reasons.append(f"{each.name} ({'; '.join(reason_lines(each.reason))})")
        cells += result.status, *map(" | ".join, (ids, names, scores, others, reasons)), result.error or ""
        cells += " | ".join(result.filed), None if result.error else result.confidence
        cells += _broader(result) if result.broader else ("", "", "")
    return cells


def _document_rows(job: Job) -> Iterator[list[Any]]:
    for results, document in job.with_documents():
        labels = " | ".join(document.labels or ())
        metadata = msgspec.json.encode(document.metadata).decode() if document.metadata else ""
        yield [results[0].id, document.title, document.text, labels, metadata, *_added_cells(results)]
