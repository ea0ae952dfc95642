"""A table of strings from CSV, TSV, Excel or Parquet, as offices save them."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from rubrika._util.files import StrPath
from rubrika._util.unicode import normalise
from rubrika.errors import InputError
from rubrika.inputs.decoding import text_lines
from rubrika.inputs.delimited import DELIMITERS, TOP_ROWS, Row, delimited_rows
from rubrika.inputs.opening import Input, open_input
from rubrika.inputs.sheets import PARQUET_START, XLS_START, ZIP_START, parquet_rows

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".parquet", *_WORKBOOK_SUFFIXES)
_LONGEST_NAME = 100
_MARKUP_START = re.compile(rb"\W*<(?:\?xml|!doctype|html|head|meta|style|table)", re.IGNORECASE)


@dataclass
class Table:
    """Cells as they were typed. Empty rows are left out; every row is as wide as the header."""

    name: str
    header: list[str]
    """The columns' names, trimmed. Without a header row they are "1", "2" and so on."""
    has_header: bool = True
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    """For each row, the line of the file or the row of the sheet on which it starts."""
    unit: str = "line"
    delimiter: str = ""
    header_row: Row | None = None
    """The header as it stood."""
    sheet: str = ""
    """The name of the sheet that was read, if it is a workbook's."""
    notes: list[str] = field(default_factory=list)

    def widen(self, width: int) -> None:
        """Number further columns of a table that has no header."""
        self.header += map(str, range(len(self.header) + 1, width + 1))

    def place(self, row: int) -> str:
        """Name `rows[row]` in a message: "filed.csv, line 7"."""
        return self.place_of_line(self.lines[row])

    def place_of_line(self, line: int) -> str:
        return f"{self.name}, {self.unit} {line}"


def column_key(name: str) -> str:
    """Reduce a column's name to its letters and digits: `Název_díla ` becomes `nazevdila`."""
    return re.sub(r"[\W_]+", "", normalise("NFKD", name[:_LONGEST_NAME]).casefold())


def distinct_names(header: Iterable[str]) -> list[str]:
    """Name the unnamed columns, and number those that repeat."""
    names: dict[str, None] = {}
    for position, name in enumerate(header, 1):
        name = name or f"column {position}"
        while name in names:
            name = f"{name} {position}"
        names[name] = None
    return list(names)


def read_table(
    path: StrPath,
    *,
    header: bool | None = True,
    names: Collection[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read a whole table. A malformed row is an error.

    `names` are column names to expect. They help to find the delimiter, the sheet, and a header that
    stands under a title. With `header=None`, the table has a header only if a row holds one of them.
    """
    with open_input(path) as file:
        table, rows = open_table(file, header=header, names=names, encoding=encoding, sheet=sheet)
        for row in rows:
            if row.fault:
                raise InputError(f"{table.place_of_line(row.line)}: {row.fault}")
            table.rows.append(row.cells)
            table.lines.append(row.line)
    for cells in table.rows:
        cells += [""] * (len(table.header) - len(cells))
    return table


def open_table(
    file: Input,
    *,
    header: bool | None = True,
    names: Collection[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> tuple[Table, Iterator[Row]]:
    """Find the header as `read_table` does, and return the table without rows, and the rows as a stream."""
    keys = set(map(column_key, names)) - {""}

    def count_names(cells: list[str]) -> int:
        return len(keys & set(map(column_key, cells)))

    table = Table(file.name, [], unit="row", notes=file.notes)
    rows: Iterator[Row]
    if file.head.startswith(PARQUET_START):
        rows = parquet_rows(file)
        table.header = next(rows).cells
        return table, (row for row in rows if _is_filled(row))
    if file.head.startswith((ZIP_START, XLS_START)):
        rows = _best_sheet(file, sheet, count_names, table)
    elif file.suffix in _WORKBOOK_SUFFIXES and _MARKUP_START.match(file.head):
        raise InputError(
            f"{file.name}: this is HTML or XML under a workbook's name. Open it in Excel and save it as XLSX."
        )
    else:
        usual = "\t" if file.suffix in (".tsv", ".tab", ".txt") else ","
        table.unit = "line"
        table.delimiter, rows = delimited_rows(text_lines(file, encoding), usual, count_names)
    rows = filter(_is_filled, rows)
    top = list(islice(rows, TOP_ROWS))
    if not top:
        raise InputError(f"{file.name}: the table is empty. Check the export that made it.")
    position = _find_header(top, header, count_names)
    if position is None:
        table.has_header = False
        table.header = [str(number + 1) for number in range(max(len(row.cells) for row in top))]
    else:
        table.header = [normalise("NFC", cell).strip() for cell in top[position].cells]
        table.header_row = top[position]
        if position:
            table.notes.append(
                f"{table.place_of_line(top[position].line)} is the header; what stands above it was left out."
            )
        del top[: position + 1]
    return table, _fitted(chain(top, rows), table)


def _is_filled(row: Row) -> bool:
    return any(map(str.strip, row.cells))


def _best_sheet(
    file: Input, wanted: str | None, count_names: Callable[[list[str]], int], table: Table
) -> Iterator[Row]:
    from rubrika.inputs.workbooks import Workbook

    sheets = dict(Workbook(file).sheets(wanted))
    if not sheets:
        return iter(())
    best = max(
        sheets,
        key=lambda name: max((count_names(row.cells) for row in sheets[name][:TOP_ROWS]), default=0),
    )
    if others := [name for name in sheets if name != best]:
        table.notes.append(f"{file.name}: read the sheet {best!r}, and not {', '.join(map(repr, others))}.")
    table.sheet = best
    return iter(sheets[best])


def _find_header(top: list[Row], header: bool | None, count_names: Callable[[list[str]], int]) -> int | None:
    if header is False:
        return None
    filled = [sum(bool(cell.strip()) for cell in row.cells) for row in top]
    # A title fills few cells. The first row that fills most is the header, or already data.
    first_full = next(position for position, count in enumerate(filled) if count == max(filled))
    named = [count_names(row.cells) for row in top[: first_full + 1]]
    if any(named):
        return max(range(len(named)), key=lambda position: (named[position], filled[position]))
    if header is None:
        return None
    return next(position for position, count in enumerate(filled) if 2 * count > max(filled))


def _fitted(rows: Iterator[Row], table: Table) -> Iterator[Row]:
    for row in rows:
        cells, width = row.cells, len(table.header)
        if table.has_header and cells == table.header:
            continue  # Exports that were joined repeat it.
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        elif len(cells) > width and not table.has_header:
            table.widen(len(cells))
        elif len(cells) > width:
            if not row.fault and any(cell.strip() for cell in cells[width:]):
                marks = DELIMITERS.get(table.delimiter, "delimiters")
                fault = f"{len(cells)} cells under a header of {width}. Quote a cell that holds {marks}."
                row = row._replace(fault=fault, values=row.values or cells[:])
            del cells[width:]
        yield row
