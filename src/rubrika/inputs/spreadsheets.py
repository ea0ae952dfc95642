"""Rows written as CSV, Excel or Parquet, a row at a time. Text stays text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from rubrika.errors import InputError

Columns = Mapping[str, type]
"""Each column's name and type: str, float, int or bool."""
Rows = Iterable[Sequence[Any]]

SHEET_FORMATS = ("csv", "tsv", "xlsx", "parquet")

_FORMULA = re.compile(r"(?![-+]?\d+(?:[.,]\d+)?\Z)'*\s*[-+=@]|'*[\t\r]")
_EXCEL_ROWS = 1_048_576
_EXCEL_CHARACTERS = 32_767


def guard(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguard(cell: str) -> str:
    """Undo `guard`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def write_sheet(file: IO[bytes], format: str, columns: Columns, rows: Rows) -> None:
    """Write a header and rows in one of `SHEET_FORMATS`."""
    if format == "xlsx":
        write_excel(file, columns, rows)
    elif format == "parquet":
        write_parquet(file, columns, rows)
    else:
        write_csv(file, columns, rows, "\t" if format == "tsv" else ",")


def write_csv(file: IO[bytes], columns: Iterable[str], rows: Rows, separator: str = ",") -> None:
    text = io.TextIOWrapper(file, "utf-8", "replace", newline="")
    try:
        writer = csv.writer(text, delimiter=separator)
        writer.writerow(map(guard, columns))
        writer.writerows(map(_csv_cell, row) for row in rows)
    finally:
        text.detach()


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):
        return guard(value)
    return str(value).lower() if isinstance(value, bool) else value


def write_excel(file: IO[bytes], columns: Iterable[str], rows: Rows) -> None:
    """Write a workbook. Rows past Excel's limit go on to a further sheet."""
    from tempfile import TemporaryDirectory

    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    header = list(columns)
    # Rows wait on disk. Only their packed form is held, since a zip file cannot be abandoned half written.
    packed = io.BytesIO()
    with TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True, "nan_inf_to_errors": True}
        book = Workbook(packed, options | {"default_date_format": "yyyy-mm-dd", "remove_timezone": True})
        bold = book.add_format({"bold": True})

        def new_sheet() -> Any:
            sheet = book.add_worksheet()
            sheet.add_write_handler(str, _write_text)
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(header) - 1, 20)
            sheet.write_row(0, 0, header, bold)
            return sheet

        sheet, line = new_sheet(), 0
        try:
            for row in rows:
                line += 1
                if line == _EXCEL_ROWS:
                    sheet, line = new_sheet(), 1
                sheet.write_row(line, 0, row)
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        finally:
            # After a failure, closing the book would only pack rows that nobody will see.
            for each in book.worksheets():
                with suppress(OSError):
                    each.row_data_fh.close()
    file.write(packed.getbuffer())


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    if len(text) > _EXCEL_CHARACTERS:
        raise InputError(
            f"Row {row + 1:,}, column {column + 1} has {len(text):,} characters, and an Excel cell holds "
            f"{_EXCEL_CHARACTERS:,}. Write CSV or Parquet instead."
        )
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would copy such a string into the file as markup.
        return sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    return sheet.write_string(row, column, text, *style) if text else 0


def write_parquet(file: IO[bytes], columns: Columns, rows: Rows) -> None:
    from tempfile import TemporaryDirectory

    import msgspec
    import polars as pl

    encode = msgspec.json.Encoder().encode
    with TemporaryDirectory() as scratch:
        # Polars streams from a file, but not from an iterator on the calling thread.
        spool = Path(scratch, "rows.jsonl")
        with spool.open("wb") as lines:
            lines.writelines(encode(dict(zip(columns, row, strict=True))) + b"\n" for row in rows)
        schema = pl.Schema(columns)
        table = pl.scan_ndjson(spool, schema=schema) if spool.stat().st_size else pl.LazyFrame(schema=schema)
        table.sink_parquet(file)
