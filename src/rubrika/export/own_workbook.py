"""Adding columns inside the user's own workbook, so that formats, formulas and other sheets stay.

The cells are put into the sheet's XML, and all else is copied. No library can do that: those that write make
a new workbook, and openpyxl, which edits one, drops the values of its formulas and its shapes.
"""

import posixpath
import re
import shutil
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

from rubrika.errors import InputError
from rubrika.inputs.excel import EXCEL_COLUMNS, cell_string
from rubrika.inputs.sheet_cells import cell_name
from rubrika.inputs.tables import Table
from rubrika.inputs.workbook_parts import link_target, xlsx_sheet_links

_ROW = re.compile(rb"<((?:\w+:)?)row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
_CELL = re.compile(rb"<((?:\w+:)?)c\b([^>]*?)(?:/>|>.*?</\1c>)", re.DOTALL)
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
    width = max([len(table.header), *(_position(letters) + 1 for letters in set(_FORMULA.findall(sheet)))])
    fresh = iter(range(width, width + len(names)))
    positions = [table.header.index(name) if name in table.header else next(fresh) for name in names]
    if max(positions) >= EXCEL_COLUMNS:
        raise InputError(f"{table.name}: the sheet has no room for more columns. Write CSV instead.")
    line, end, wanted = 0, 0, (table.header_row.line, names)
    for row in _ROW.finditer(sheet):
        prefix, attributes, content = row.groups(b"")
        line = int(number[1]) if (number := _NUMBER.search(attributes)) else line + 1
        yield sheet[end : row.start()] if end else _DIMENSION.sub(b"", sheet[: row.start()])
        end = row.end()
        if line != wanted[0]:
            yield row[0]
            continue
        content = _extended(
            content, prefix, line, dict(zip(positions, wanted[1], strict=True)), wanted[1] is names
        )
        yield b"<%srow%s>%s</%srow>" % (prefix, _SPANS.sub(b"", attributes), content, prefix)
        wanted = next(rows, (0, []))
    if wanted[0]:
        raise InputError(f"{table.name}: the sheet's rows are out of order. Save it again in Excel.")
    yield sheet[end:]


def _extended(content: bytes, prefix: bytes, line: int, added: dict[int, Any], is_header: bool) -> bytes:
    """Return a row's cells with those that are added, which are given by their positions."""

    def xml(positions: list[int], style: str = "") -> bytes:
        filled = (position for position in positions if added[position] not in (None, ""))
        cells = "".join([_cell(f"{_letters(at)}{line}", added[at], style) for at in filled]).encode()
        return re.sub(rb"</?", rb"\g<0>" + prefix, cells) if prefix else cells

    last = _CELL.match(content, max(content.rfind(b"<%sc " % prefix), 0))
    letters = last and last.end() == len(content) and _LETTERS.search(last[2])
    if letters and _position(letters[1]) < min(added) and not is_header:
        return content + xml(sorted(added))
    cells, position = {}, -1
    for cell in _CELL.finditer(content):
        position = _position(letters[1]) if (letters := _LETTERS.search(cell[2])) else position + 1
        cells[position] = cell[0]
    # The new names look like the one before them.
    like = _STYLE.search(cells.get(min(added) - 1, b"")) if is_header else None
    cells |= {position: xml([position], like[0].decode() if like else "") for position in added}
    return b"".join([cells[position] for position in sorted(cells)])


def _cell(name: str, value: str | float, style: str) -> str:
    if not isinstance(value, str):
        return f'<c r="{name}"><v>{value}</v></c>'
    text = _SPECIAL.sub(lambda found: _ESCAPES.get(found[0]) or f"_x{ord(found[0]):04X}_", cell_string(value))
    return f'<c r="{name}"{style} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


@cache
def _letters(position: int) -> str:
    return cell_name(1, position + 1).removesuffix("1")


@cache
def _position(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1
