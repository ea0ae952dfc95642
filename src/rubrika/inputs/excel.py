"""Rows written as a new Excel workbook."""

import math
import shutil
from collections.abc import Iterable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from rubrika.errors import InputError
from rubrika.inputs.sheets import cell_text

EXCEL_CHARACTERS = 32_767
EXCEL_COLUMNS = 16_384
_EXCEL_ROWS = 1_048_576
_EXACT_DIGITS = 10**15
# Excel takes 1900 for a leap year, so earlier days have no sure number.
_FIRST_DAY = date(1900, 3, 1).toordinal()
_FORMATS = {"Date": "yyyy-mm-dd", "DateTime": "yyyy-mm-dd hh:mm:ss", "Time": "hh:mm:ss"}


def write_excel(file: IO[bytes], columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
    """A text is never a formula. Rows past Excel's limit go on to a further sheet."""
    from fastxlsxio import ColTypeHint, XIOWOptions, XIOWWorkbook

    header = list(columns)
    if len(header) > EXCEL_COLUMNS:
        raise InputError(f"Excel holds {EXCEL_COLUMNS:,} columns, not {len(header):,}. Write CSV instead.")
    # A column of the user's may mix types.
    options = XIOWOptions(cache_col_formats=False, cache_typehints_write_optimization=False)
    book = XIOWWorkbook(options=options)
    for kind, shape in _FORMATS.items():
        book.add_format({"num_format": shape}, getattr(ColTypeHint, kind))
    bold, duration = book.add_format({"bold": True}), book.add_format({"num_format": "[h]:mm:ss"})

    def new_sheet() -> Any:
        sheet = book.add_worksheet(f"Sheet{len(book.sheetnames) + 1}")
        for column in range(len(header)):
            sheet.set_column_width(column, 20)
        sheet.write_row(0, 0, map(_cell, header), [bold] * len(header))
        return sheet

    sheet, line = new_sheet(), 0
    for row in rows:
        if (line := line + 1) == _EXCEL_ROWS:
            sheet, line = new_sheet(), 1
        formats = None
        if timedelta in map(type, row):
            formats = [duration if isinstance(value, timedelta) else None for value in row]
        try:
            sheet.write_row(line, 0, [value if value is None else _cell(value) for value in row], formats)
        except InputError as error:
            raise InputError(f"Row {line + 1:,}: {error}") from None
    with TemporaryDirectory() as scratch:
        book.save(str(path := Path(scratch, "book.xlsx")))
        with path.open("rb") as packed:
            shutil.copyfileobj(packed, file)


def cell_string(text: str) -> str:
    """Return a text as a cell can hold it, or refuse it."""
    if len(text) > EXCEL_CHARACTERS:
        raise InputError(
            f"A text has {len(text):,} characters, and an Excel cell holds {EXCEL_CHARACTERS:,}. "
            "Write CSV or Parquet instead."
        )
    return text if text.isascii() else text.encode(errors="replace").decode()


def _cell(value: Any) -> Any:
    """What Excel would change, such as an id of 19 digits or a time with a zone, becomes a text."""
    if type(value) is str:
        return cell_string(value)
    if type(value) is bool or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if isinstance(value, date | time):
        is_early = isinstance(value, date) and value.toordinal() < _FIRST_DAY
        return (
            value.isoformat() if is_early or (isinstance(value, datetime | time) and value.tzinfo) else value
        )
    if isinstance(value, Integral):
        return int(value) if abs(int(value)) < _EXACT_DIGITS else str(value)
    is_exact = isinstance(value, Real) or (
        isinstance(value, Decimal) and Decimal(repr(float(value))) == value
    )
    return float(value) if is_exact and math.isfinite(value) else cell_string(cell_text(value))
