"""Rows written as CSV, Excel or Parquet, a row at a time. Text stays text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, starmap
from pathlib import Path
from typing import IO, Any

from rubrika.errors import import_extra
from rubrika.inputs.excel import EXCEL_CHARACTERS as EXCEL_CHARACTERS
from rubrika.inputs.excel import write_excel

Columns = Mapping[str, type]
"""Each column's name and type: str, float, int or bool."""
Rows = Iterable[Sequence[Any]]
_ROWS_AT_ONCE = 200

SHEET_FORMATS = ("csv", "tsv", "xlsx", "parquet")

_FORMULA = re.compile(r"(?![-+]?\d+(?:[.,]\d+)?\Z)'*\s*[-+=@]|'*[\t\r]")


def guard(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """Undo `guard`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def write_sheet(file: IO[bytes], format: str, columns: Columns | Sequence[str], rows: Rows) -> None:
    """Write a header and rows in one of `SHEET_FORMATS`. Only Parquet needs the columns' types."""
    if format == "xlsx":
        write_excel(file, columns, rows)
    elif format == "parquet":
        write_parquet(file, columns if isinstance(columns, Mapping) else dict.fromkeys(columns, str), rows)
    else:
        lines = (map(csv_cell, row) for row in rows)
        write_lines(file, map(guard, columns), lines, "\t" if format == "tsv" else ",")


def write_lines(
    file: IO[bytes], header: Iterable[str], rows: Iterable[Iterable[Any]], separator: str
) -> None:
    """Write CSV whose cells are as they should stand."""
    text = io.TextIOWrapper(file, "utf-8", "replace", newline="")
    try:
        writer = csv.writer(text, delimiter=separator)
        writer.writerow(header)
        writer.writerows(rows)
    finally:
        text.detach()


def csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return value if value[:1].isalnum() else guard(value)
    return "true" if value is True else "false" if value is False else value


def write_parquet(file: IO[bytes], columns: Columns, rows: Rows) -> None:
    from tempfile import TemporaryDirectory

    import msgspec

    pl = import_extra("polars", "parquet")
    # A struct is quicker to make than a dictionary, but its fields cannot have every name.
    fields = [f"c{position}" for position in range(len(columns))]
    cells = starmap(msgspec.defstruct("Cells", fields, gc=False), rows)
    blocks = iter(lambda: list(islice(cells, _ROWS_AT_ONCE)), [])
    with TemporaryDirectory() as scratch:
        # Polars streams from a file, but not from an iterator on the calling thread.
        spool = Path(scratch, "rows.jsonl")
        with spool.open("wb") as lines:
            lines.writelines(map(msgspec.json.Encoder().encode_lines, blocks))
        schema = pl.Schema(zip(fields, columns.values(), strict=True))
        table = pl.scan_ndjson(spool, schema=schema) if spool.stat().st_size else pl.LazyFrame(schema=schema)
        table.rename(dict(zip(fields, columns, strict=True))).sink_parquet(file)
