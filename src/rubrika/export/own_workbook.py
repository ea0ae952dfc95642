"""Adding columns inside the user's own workbook, so that formats, formulas and other sheets stay.

The cells are put into the sheet's XML, and all else is copied. No library can do that: those that write make
a new workbook, and openpyxl, which edits one, drops the values of its formulas and its shapes.
"""

import posixpath
import re
import shutil
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from rubrika.errors import InputError
from rubrika.inputs.excel import EXCEL_CHARACTERS, EXCEL_COLUMNS, cell_string
from rubrika.inputs.sheet_cells import cell_name, column_number
from rubrika.inputs.tables import Table
from rubrika.inputs.workbook_parts import link_target, xlsx_sheet_links

_ROW = re.compile(rb"<((?:\w+:)?)row\b([^>]*+)>")
_CELL = re.compile(rb"<((?:\w+:)?)c\b([^>]*+)(?:(?<=/)>|>[^<]*+(?><(?!/\1c>)[^<]*+)*+</\1c>)")
_FORMULA = re.compile(rb"\sr=[\"']([A-Z]{1,2})\d+[\"'][^<>/]*><(?:\w+:)?f[ >]")
_NUMBER = re.compile(rb"\sr=[\"'](\d+)")
_LETTERS = re.compile(rb"\sr=[\"']([A-Z]+)")
_STYLE = re.compile(rb"\ss=[\"']\d+[\"']")
# These only say how far the cells reach, and a reader does without them.
_SPANS = re.compile(rb"\sspans=[\"'][^\"']*[\"']")
_DIMENSION = re.compile(rb"<((?:\w+:)?)dimension\b[^>]*?(?:/>|>\s*</\1dimension>)")
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
# Excel spells a character that XML forbids as _x0001_, and so must escape that spelling too.
_SPECIAL = re.compile("[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def is_plain_workbook(path: Path) -> bool:
    """Tell XLSX from OpenDocument, templates and workbooks with macros, which cannot go by its name."""
    if not is_zipfile(path):
        return False
    with ZipFile(path) as book:
        has_parts = {"[Content_Types].xml", "xl/workbook.xml"} <= set(book.namelist())
        return has_parts and b"spreadsheetml.sheet.main+xml" in book.read("[Content_Types].xml")


def add_columns(
    source: Path, table: Table, names: list[str], rows: Iterable[tuple[int, list[Any]]], file: IO[bytes]
) -> None:
    """`rows` are the numbers of the sheet's rows, in order, each with its new cells."""
    # Only a whole workbook reaches the file, which may be a pipe.
    with ZipFile(source) as own, TemporaryDirectory() as scratch:
        part, waiting, packed = _part_of(own, table), Path(scratch, "sheet"), Path(scratch, "book")
        with waiting.open("wb") as sheet:
            sheet.writelines(_with_columns(own.read(part), table, names, iter(rows)))
        with ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=2) as book:
            for name in dict.fromkeys(own.namelist()):
                if name == part:
                    book.write(waiting, name)
                else:
                    book.writestr(name, own.read(name))
        with packed.open("rb") as whole:
            shutil.copyfileobj(whole, file)


def _part_of(book: ZipFile, table: Table) -> str:
    link = xlsx_sheet_links(book.read("xl/workbook.xml"), table.name)[table.sheet]
    target = link_target(book.read("xl/_rels/workbook.xml.rels"), link, table.name)
    wanted = posixpath.normpath(posixpath.join("/xl", target))[1:].lower()
    return next(name for name in book.namelist() if name.replace("\\", "/").lower() == wanted)


def _with_columns(
    sheet: bytes, table: Table, names: list[str], rows: Iterator[tuple[int, list[Any]]]
) -> Iterator[bytes]:
    assert table.header_row is not None
    # A formula that shows nothing is not seen by the reader.
    formulas = set(_FORMULA.findall(sheet)) if b"<f" in sheet or b"<sheetData" not in sheet else ()
    fresh = count(max([len(table.header), *map(column_number, formulas)]))
    positions = [table.header.index(name) if name in table.header else next(fresh) for name in names]
    if max(positions) >= EXCEL_COLUMNS:
        raise InputError(f"{table.name}: the sheet has no room for more columns. Write CSV instead.")
    added, wanted = _AddedColumns(positions), (table.header_row.line, names)
    line = end = 0
    while row := _ROW.search(sheet, end):
        prefix, attributes = row.groups()
        line = int(number[1]) if (number := _NUMBER.search(attributes)) else line + 1
        yield sheet[end : row.start()] if end else _DIMENSION.sub(b"", sheet[: row.start()])
        if attributes.endswith(b"/"):
            yield row[0]
            end = row.end()
            continue
        end = sheet.index(b"</%srow" % prefix, row.end())
        if line != wanted[0]:
            yield sheet[row.start() : end]
            continue
        content = added.put(sheet[row.end() : end], prefix, line, wanted[1], is_header=wanted[1] is names)
        yield b"<%srow%s>%s" % (prefix, _SPANS.sub(b"", attributes), content)
        wanted = next(rows, (0, []))
    if wanted[0]:
        raise InputError(f"{table.name}: the sheet's rows are out of order. Save it again in Excel.")
    yield sheet[end:]


class _AddedColumns:
    """Puts cells into a row at these positions, which count from 0, in place of any that stand there."""

    def __init__(self, positions: list[int]) -> None:
        self.positions, self.first = positions, min(positions)
        self.letters = [cell_name(1, position + 1).removesuffix("1") for position in positions]
        self.are_in_a_run = positions == list(range(self.first, self.first + len(positions)))
        self.earlier = re.compile(rb' r="(?:%s)\d' % "|".join(self.letters).encode())

    def put(self, content: bytes, prefix: bytes, line: int, values: list[Any], *, is_header: bool) -> bytes:
        if not is_header and (own := self._before(content, prefix)):
            return own + _xml(zip(self.letters, values, strict=True), prefix, str(line))
        cells, position = {}, -1
        for cell in _CELL.finditer(content):
            position = column_number(named[1]) - 1 if (named := _LETTERS.search(cell[2])) else position + 1
            cells[position] = cell[0]
        # The new names look like the one before them.
        like = _STYLE.search(cells.get(self.first - 1, b"")) if is_header else None
        for position, letters, value in zip(self.positions, self.letters, values, strict=True):
            cells[position] = _xml([(letters, value)], prefix, str(line), like[0].decode() if like else "")
        return b"".join([cells[position] for position in sorted(cells)])

    def _before(self, content: bytes, prefix: bytes) -> bytes | None:
        """Return the user's cells if all stand before the added ones. They need not be taken apart then."""
        if not self.are_in_a_run or (last := _last_position(content, prefix)) > self.positions[-1]:
            return None
        if last >= self.first and (earlier := self.earlier.search(content)):
            content = content[: content.rfind(b"<", 0, earlier.start())]
            last = _last_position(content, prefix)
        return content if last < self.first else None


def _last_position(content: bytes, prefix: bytes) -> int:
    """Return that of a row's last cell, or one past any if the cell does not tell it."""
    last = _CELL.match(content, max(content.rfind(b"<%sc " % prefix), 0))
    letters = last and last.end() == len(content) and _LETTERS.search(last[2])
    return column_number(letters[1]) - 1 if letters else EXCEL_COLUMNS


def _xml(cells: Iterable[tuple[str, str | float | None]], prefix: bytes, line: str, style: str = "") -> bytes:
    """Spell cells, each given with the letters of its column."""
    xml = "".join(
        [
            f'<c r="{letters}{line}"{style} t="inlineStr">'
            f'<is><t xml:space="preserve">{_escaped(value)}</t></is></c>'
            if isinstance(value, str)
            else f'<c r="{letters}{line}"><v>{value}</v></c>'
            for letters, value in cells
            if value is not None and value != ""
        ]
    ).encode()
    return re.sub(rb"</?", rb"\g<0>" + prefix, xml) if prefix else xml


def _escaped(text: str) -> str:
    if text.isprintable() and len(text) <= EXCEL_CHARACTERS and "_x" not in text:
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return _SPECIAL.sub(lambda found: _ESCAPES.get(found[0]) or f"_x{ord(found[0]):04X}_", cell_string(text))
