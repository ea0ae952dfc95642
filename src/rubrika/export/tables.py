"""Results as a table: a row for each suggestion, or the user's own rows with columns added."""

import re
from codecs import BOM_UTF8, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import msgspec

from rubrika.export.job import Job
from rubrika.export.reasons import reason_lines
from rubrika.inputs.sheets import PARQUET_START, XLS_START, ZIP_START
from rubrika.inputs.spreadsheets import unguard, write_csv, write_parquet, write_sheet
from rubrika.policy.results import Result

if TYPE_CHECKING:
    from rubrika.inputs.delimited import Row
    from rubrika.inputs.tables import Table

COLUMNS = {
    "id": str,
    "status": str,
    "rubric": str,
    "name": str,
    "score": float,
    "assigned": bool,
    "reason": str,
    "error": str,
}
ADDED_COLUMNS = tuple(
    f"rubrika_{name}" for name in ("status", "rubrics", "names", "scores", "others", "reasons", "error")
)
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,10})(\.[0-9]*[1-9])?")
_MOMENT = re.compile(r"(19|20)\d\d-\d\d-\d\d \d\d:\d\d:\d\d")


def write_table(job: Job, file: IO[bytes]) -> None:
    if not job.keep_columns:
        write_sheet(file, job.format, COLUMNS, (row for result in job for row in _rows(result)))
        return
    if job.source_formats() in (["table"], ["annif"]):
        from rubrika.corpus.readers.tabular import open_source_table

        with open_source_table(job.sources[0], **job.read_options) as (table, rows):
            if not table.has_header:
                # Its widest row, which may come last, decides how many columns there are.
                with open_source_table(job.sources[0], **job.read_options) as (_, all_rows):
                    width = max((len(row.cells) for row in all_rows), default=0)
                table.widen(width)
            _write_source_table(job, table, rows, file)
    else:
        columns = dict.fromkeys(("id", "title", "text", "labels", "metadata", *ADDED_COLUMNS), str)
        write_sheet(file, job.format, columns, _document_rows(job))


def _rows(result: Result) -> Iterator[tuple[Any, ...]]:
    if not result.rubrics:
        yield result.id, result.status, None, None, None, None, None, result.error
    for rubric in result.rubrics:
        reason = "; ".join(reason_lines(rubric.reason)) if rubric.reason else None
        yield result.id, result.status, rubric.id, rubric.name, rubric.score, rubric.assigned, reason, None


def _added_cells(result: Result) -> list[str]:
    assigned = [rubric for rubric in result.rubrics if rubric.assigned]
    lists = (
        (rubric.id for rubric in assigned),
        (rubric.name for rubric in assigned),
        (f"{rubric.score:.3f}" for rubric in assigned),
        (f"{rubric.name} ({rubric.score:.3f})" for rubric in result.rubrics if not rubric.assigned),
        (
            f"{rubric.name} ({'; '.join(reason_lines(rubric.reason))})"
            for rubric in result.rubrics
            if rubric.reason
        ),
    )
    return [result.status, *map(" | ".join, lists), result.error or ""]


def _document_rows(job: Job) -> Iterator[list[str]]:
    for result, document in job.with_documents():
        labels = " | ".join(document.labels or ())
        metadata = msgspec.json.encode(document.metadata).decode() if document.metadata else ""
        yield [result.id, document.title, document.text, labels, metadata, *_added_cells(result)]


def _write_source_table(job: Job, table: "Table", own_rows: Iterator["Row"], file: IO[bytes]) -> None:
    from rubrika.corpus.columns import distinct_names

    pairs = job.beside((row.line, row.cells) for row in own_rows)
    with Path(job.sources[0]).open("rb") as source:
        start = source.read(4)
    if job.format == "parquet" and start == PARQUET_START:
        _join_parquet(
            Path(job.sources[0]), ([line, *_added_cells(result)] for result, (line, _) in pairs), file
        )
        return
    # The columns of an earlier run give way to this one's.
    kept = [position for position, name in enumerate(table.header) if name not in ADDED_COLUMNS]
    header = [*(table.header[position] for position in kept), *ADDED_COLUMNS]
    restore: Any = unguard if table.delimiter else _typed_again if job.format == "xlsx" else str
    rows = ([*(restore(cells[at]) for at in kept), *_added_cells(result)] for result, (_, cells) in pairs)
    if job.format == "csv":
        # A table that came from Excel opens there again only with its delimiter and a byte-order mark.
        from_excel = table.delimiter == ";" or start.startswith(
            (BOM_UTF8, BOM_UTF16_LE, ZIP_START, XLS_START)
        )
        file.write(BOM_UTF8 if from_excel else b"")
        write_csv(file, header, rows, ";" if table.delimiter == ";" else ",")
    else:
        write_sheet(file, job.format, dict.fromkeys(distinct_names(header), str), rows)


def _typed_again(cell: str) -> Any:
    """A workbook is read as text. Give back its numbers and dates, where that changes no digit."""
    if _NUMBER.fullmatch(cell) and (("." not in cell and cell != "-0") or repr(float(cell)) == cell):
        return float(cell)
    if _MOMENT.fullmatch(cell):
        with suppress(ValueError):
            return datetime.fromisoformat(cell)
    return cell


def _join_parquet(source: Path, added: Iterator[list[Any]], file: IO[bytes]) -> None:
    """Join by row number, so that the user's columns keep their types."""
    from tempfile import TemporaryDirectory

    import polars as pl

    row = "rubrika_row"
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "added.parquet")
        with path.open("wb") as spool:
            write_parquet(spool, {row: int, **dict.fromkeys(ADDED_COLUMNS, str)}, added)
        own = pl.scan_parquet(source.resolve(), glob=False).drop(ADDED_COLUMNS, strict=False)
        numbered = own.with_row_index(row, 1).cast({row: pl.Int64})
        numbered.join(pl.scan_parquet(path), on=row, maintain_order="left").drop(row).sink_parquet(file)
