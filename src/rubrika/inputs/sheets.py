"""Rows of strings from the typed formats: Excel, OpenDocument and Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

import msgspec

from rubrika.errors import InputError, offer_choices
from rubrika.inputs.delimited import Row
from rubrika.inputs.opening import Input, open_zip

PARQUET_START = b"PAR1"
ZIP_START = b"PK\x03\x04"
XLS_START = b"\xd0\xcf\x11\xe0"
_BATCH_ROWS = 4096


def cell_text(value: Any) -> str:
    """Spell a typed value as a person would have typed it. A list or a mapping becomes JSON."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        return msgspec.json.encode(value, enc_hook=str).decode()
    return str(value)


def workbook_sheets(file: Input, wanted: str | None) -> Iterator[tuple[str, list[Row]]]:
    """Yield the name and rows of each visible sheet that holds anything, or of the wanted one."""
    import fastexcel

    data = file.stream.read()
    if data.startswith(ZIP_START):
        open_zip(data, file.name)
    try:
        book = fastexcel.read_excel(data)
        if wanted is not None and wanted not in book.sheet_names:
            raise InputError(
                f"{file.name}: no sheet is called {wanted!r}. {offer_choices(wanted, book.sheet_names)}"
            )
        for name in book.sheet_names if wanted is None else [wanted]:
            sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.width and (wanted or sheet.visible == "visible"):
                rows = sheet.to_polars().fill_null("").iter_rows()
                yield name, [Row(number, list(cells)) for number, cells in enumerate(rows, 1)]
    except BaseException as error:
        # An XLS that is cut off makes the Rust parser panic, and that exception's class cannot be imported.
        if not isinstance(error, fastexcel.FastExcelError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{file.name}: the workbook is damaged or protected by a password. Save it again as XLSX."
        ) from None


def parquet_rows(file: Input) -> Iterator[Row]:
    """Yield the names of the columns as row 0, then the rows, a batch at a time."""
    with scan_parquet(file.path or file.stream.read(), file.name) as frame:
        yield Row(0, frame.collect_schema().names())
        batches = frame.collect_batches(chunk_size=_BATCH_ROWS)
        for number, values in enumerate((row for batch in batches for row in batch.iter_rows()), 1):
            yield Row(number, list(map(cell_text, values)))


@contextmanager
def scan_parquet(source: Path | bytes, name: str) -> Iterator[Any]:
    """Yield a lazy Polars frame. Damage that shows inside the block is an error that names the file."""
    import polars as pl

    try:
        yield pl.scan_parquet(source.resolve() if isinstance(source, Path) else source, glob=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(f"{name}: the Parquet data is cut off or damaged. Export it again.") from None
