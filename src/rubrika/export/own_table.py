"""The user's own table, with columns added. Each cell comes back with its value and its type."""

import csv
from codecs import BOM_UTF8, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import IO, Any

from rubrika.corpus.readers.tabular import open_source_table
from rubrika.errors import import_extra
from rubrika.export.job import Job, Results
from rubrika.export.own_workbook import add_columns, is_plain_workbook
from rubrika.inputs.decoding import text_lines
from rubrika.inputs.delimited import Row
from rubrika.inputs.opening import open_input
from rubrika.inputs.sheets import PARQUET_START, XLS_START, ZIP_START, cell_text
from rubrika.inputs.spreadsheets import (
    Columns,
    csv_cell,
    guard,
    unguard,
    write_lines,
    write_parquet,
    write_sheet,
)
from rubrika.inputs.tables import Table, distinct_names

_Added = Iterable[tuple[Row, list[Any]]]


def write_own_table(
    job: Job, added: Columns, cells_of: Callable[[Results], list[Any]], file: IO[bytes]
) -> None:
    source = job.sources[0]
    with open_input(source) as opened, open_source_table(source, **job.read_options) as (table, rows):
        start = opened.head[:4]
        if table.delimiter not in ("", "\t"):
            restore = _spaces_restorer(text_lines(opened, job.read_options.get("encoding")), table.delimiter)
            table.header_row, rows = table.header_row and restore(table.header_row), map(restore, rows)
        if not table.has_header:
            # Its widest row, which may come last, decides how many columns there are.
            with open_source_table(source, **job.read_options) as (_, all_rows):
                table.widen(max((len(row.cells) for row in all_rows), default=0))
        pairs = ((row, cells_of(results)) for results, row in job.beside(rows))
        if job.format == "xlsx" and table.header_row and not job.only and is_plain_workbook(Path(source)):
            add_columns(Path(source), table, list(added), ((row.line, cells) for row, cells in pairs), file)
        elif job.format == "parquet" and start == PARQUET_START:
            _join_parquet(source, added, pairs, file)
        elif job.format in ("csv", "tsv"):
            # A table that came from Excel opens there again only with its delimiter and a byte-order mark.
            marked = table.delimiter == ";" or start.startswith(
                (BOM_UTF8, BOM_UTF16_LE, ZIP_START, XLS_START)
            )
            file.write(BOM_UTF8 if marked and job.format == "csv" else b"")
            _write_delimited(table, added, pairs, job.format, file)
        else:
            _write_typed(table, added, pairs, job.format, file)


def _spaces_restorer(lines: Iterator[str], delimiter: str) -> Callable[[Row], Row]:
    """The reader skips the spaces that a cell starts with. Rows must be given back in their order."""
    passed = 0

    def restore(row: Row) -> Row:
        nonlocal passed
        height = 1 + "".join(row.cells).count("\n")
        own = list(islice(lines, skipped := max(row.line - 1 - passed, 0), skipped + height))
        passed += skipped + height
        if not row.fault and any(f"{delimiter} " in line or line[:1] == " " for line in own):
            cells = next(csv.reader(own, delimiter=delimiter))[: len(row.cells)]
            if all(
                exact.lstrip(" ") == read.lstrip(" ") for exact, read in zip(cells, row.cells, strict=False)
            ):
                return row._replace(cells=[*cells, *row.cells[len(cells) :]])
        return row

    return restore


def _kept(table: Table, added: Columns) -> tuple[list[int], list[str]]:
    """Return the positions and names of the user's columns. Those of an earlier run give way."""
    typed = table.header_row.cells if table.header_row else table.header
    positions = [position for position, name in enumerate(table.header) if name not in added]
    return positions, [typed[position] for position in positions]


def _write_delimited(table: Table, added: Columns, pairs: _Added, format: str, file: IO[bytes]) -> None:
    """What stood in a text file goes back as it stood. A text from any other table must not turn formula."""
    kept, header = _kept(table, added)

    def line(row: Row, cells: list[Any]) -> list[Any]:
        if table.delimiter:
            own = _texts(table, row, kept)
        else:
            own = [_spelt(_value(row, at), row.cells[at]) for at in kept]
        return [*own, *map(csv_cell, cells)]

    separator = "\t" if format == "tsv" else ";" if table.delimiter == ";" else ","
    names = header if table.delimiter else map(guard, header)
    write_lines(file, [*names, *map(guard, added)], (line(*pair) for pair in pairs), separator)


def _texts(table: Table, row: Row, kept: list[int]) -> list[str]:
    """What a broken row has beyond the last column stays in that column."""
    cells = [row.cells[at] for at in kept]
    if row.values:
        cells[-1] = table.delimiter.join([cells[-1], *row.values[len(table.header) :]])
    return cells


def _value(row: Row, position: int) -> Any:
    return row.values[position] if row.values and position < len(row.values) else row.cells[position]


def _spelt(value: Any, shown: str) -> str:
    """A number keeps the zeros that it showed, as in 007, and all its digits."""
    if isinstance(value, str):
        return guard(value)
    if isinstance(value, float) and (not shown or float(shown) != value):
        return repr(value)
    if isinstance(value, timedelta) and value.days > 0:
        hours, _, rest = str(value - timedelta(value.days)).partition(":")
        return f"{int(hours) + 24 * value.days}:{rest}"
    return str(value).lower() if isinstance(value, bool) else shown


def _write_typed(table: Table, added: Columns, pairs: _Added, format: str, file: IO[bytes]) -> None:
    kept, header = _kept(table, added)

    def line(row: Row, cells: list[Any]) -> list[Any]:
        if not table.delimiter:
            return [*(_value(row, at) for at in kept), *cells]
        return [*map(unguard, _texts(table, row, kept)), *cells]

    rows: Iterator[list[Any]] = (line(*pair) for pair in pairs)
    if format == "xlsx":
        write_sheet(file, format, [*header, *added], rows)
    elif table.delimiter:
        write_parquet(file, {**dict.fromkeys(distinct_names(header), str), **added}, rows)
    else:
        _write_workbook_as_parquet(distinct_names(header), added, list(rows), file)


def _write_workbook_as_parquet(
    header: list[str], added: Columns, rows: list[list[Any]], file: IO[bytes]
) -> None:
    """A column of Parquet has one type, so one that mixes them holds texts."""
    pl = import_extra("polars", "parquet")
    columns = []
    for position, name in enumerate([*header, *added]):
        cells = [row[position] for row in rows]
        if position < len(header):
            cells = [None if cell == "" else cell for cell in cells]
            kinds = {type(cell).__name__ for cell in cells if cell is not None}
            if kinds <= {"int", "float"} and all(c is None or (c % 1 == 0 and abs(c) < 2**53) for c in cells):
                cells = [None if cell is None else int(cell) for cell in cells]
            elif len(kinds) > 1 and kinds not in ({"int", "float"}, {"date", "datetime"}):
                cells = [None if cell is None else cell_text(cell) for cell in cells]
        columns.append(pl.Series(name, cells, dtype=added.get(name), strict=False))
    pl.DataFrame(columns).write_parquet(file)


def _join_parquet(source: Any, added: Columns, pairs: _Added, file: IO[bytes]) -> None:
    """Join by row number, so that the user's columns keep their types."""
    from tempfile import TemporaryDirectory

    pl, number = import_extra("polars", "parquet"), "rubrika_row"
    with TemporaryDirectory() as scratch, open_input(source) as opened:
        path = Path(scratch, "added.parquet")
        with path.open("wb") as spool:
            write_parquet(spool, {number: int, **added}, ([row.line, *cells] for row, cells in pairs))
        own = pl.scan_parquet(opened.path.resolve() if opened.path else opened.stream.read(), glob=False)
        numbered = own.drop(list(added), strict=False).with_row_index(number, 1).cast({number: pl.Int64})
        joined = numbered.join(pl.scan_parquet(path), on=number, maintain_order="left")
        joined.drop(number).sink_parquet(file)
