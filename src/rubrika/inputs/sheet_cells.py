"""Where the filled cells of a zipped sheet stand, and how its numbers are shown. Calamine tells neither."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

Padding = tuple[int, int]
"""The least digits that a number is shown with, before and after its point."""


class Cell(NamedTuple):
    sheet: int
    """Its table's number in a part that holds several."""
    row: int
    column: int
    """Both count from 1."""
    span: tuple[int, int]
    """Its bytes in the part."""
    padding: Padding | None = None
    rows: int = 1
    columns: int = 1
    """How often OpenDocument repeats it."""


_REFERENCE = re.compile(rb' r=["\']([A-Z]*)(\d+)')
_FAR_REFERENCE = re.compile(rb'=["\'](?:[G-Z][A-Z]\d|[A-Z]{3}\d|[A-Z]{0,2}\d{6})')
_XLSX_CELL = re.compile(rb"<((?:\w+:)?c)( [^<>]*+)(?<!/)>.*?</\1>", re.DOTALL)
_XLSX_ERROR = re.compile(rb'(<(?:\w+:)?c(?: [^<>]*)?) t="e"')
_STYLE = re.compile(rb' s=["\'](\d+)')
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)( [^<>]*+|/)?>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,9})')
_ODS_NUMBER = re.compile(rb"\s*<text:p>(\d+)(?:[.,](\d+))?</text:p>")
_XLSB_ROW, _XLSB_BLANK, _XLSB_LAST_VALUE = 0, 1, 11


def xlsx_may_be_large(part: bytes) -> bool:
    """Tell, in one quick pass, whether a sheet may reach column GA or row 100,000."""
    return bool(_FAR_REFERENCE.search(part))


def errors_as_texts(part: bytes, *, is_ods: bool) -> bytes:
    """Calamine gives a cell such as #N/A as empty, but a formula's text as it is."""
    if is_ods:
        return part.replace(b' office:string-value="" calcext:value-type="error"', b"")
    return _XLSX_ERROR.sub(rb'\1 t="str"', part) if b' t="e"' in part else part


def xlsx_extent(part: bytes) -> tuple[int, int, int]:
    """Return bounds on the last row, the last column and the number of cells."""
    references = _REFERENCE.findall(part)
    last_row = max(map(int, {row for _, row in references}), default=0)
    return last_row, max(map(column_number, {column for column, _ in references}), default=0), len(references)


def xlsx_cells(part: bytes, paddings: dict[bytes, Padding]) -> Iterator[Cell]:
    for cell in _XLSX_CELL.finditer(part):
        if reference := _REFERENCE.search(cell[2]):
            padding = paddings.get(style[1]) if paddings and (style := _STYLE.search(cell[2])) else None
            yield Cell(0, int(reference[2]), column_number(reference[1]), cell.span(), padding)


def xlsx_paddings(styles: bytes) -> dict[bytes, Padding]:
    """Return the styles whose format is all zeros, such as 00.00, by their numbers."""
    codes = {b"2": b"0.00"}
    for tag in re.findall(rb"<(?:\w+:)?numFmt [^<>]*", styles):
        if (id_ := re.search(rb'numFmtId="(\d+)', tag)) and (named := re.search(rb'Code="([^"]*)', tag)):
            codes[id_[1]] = named[1]
    listed = re.split(rb"</?(?:\w+:)?cellXfs", styles)[1:2]
    paddings = {}
    for number, tag in enumerate(re.findall(rb"<(?:\w+:)?xf\b[^<>]*", b"".join(listed))):
        code = codes.get(id_[1], b"") if (id_ := re.search(rb'numFmtId="(\d+)', tag)) else b""
        if zeros := re.fullmatch(rb"#*(0{1,20})(?:\.(0{1,20}))?", code):
            paddings[b"%d" % number] = len(zeros[1]), len(zeros[2] or b"")
    return paddings


def ods_cells(part: bytes) -> Iterator[Cell]:
    sheet, row, rows, column = -1, 1, 0, 1
    for tag in _ODS_TAG.finditer(part):
        kind, attributes = tag[1], tag[2] or b""
        repeats = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
        if kind == b"table":
            sheet, row, rows = sheet + 1, 1, 0
        elif kind == b"table-row":
            row, rows, column = row + rows, repeats, 1
        else:
            if b"value-type=" in attributes:
                shown = _ODS_NUMBER.match(part, tag.end()) if b'"float"' in attributes else None
                padding = (len(shown[1]), len(shown[2] or b"")) if shown else None
                yield Cell(sheet, row, column, tag.span(), padding, rows, repeats)
            column += repeats


def xlsb_cells(part: bytes) -> Iterator[Cell]:
    """Walk the records, each a type and a size in groups of seven bits, and then its content."""
    at, row = 0, 0
    while at < len(part):
        start = at
        kind, at = _seven_bit_number(part, at)
        size, at = _seven_bit_number(part, at)
        if kind <= _XLSB_LAST_VALUE and kind != _XLSB_BLANK:
            place = int.from_bytes(part[at : at + 4], "little") + 1
            if kind == _XLSB_ROW:
                row = place
            else:
                yield Cell(0, row, place, (start, at + size))
        at += size


def _seven_bit_number(part: bytes, at: int) -> tuple[int, int]:
    number = 0
    for size, byte in enumerate(part[at : at + 4]):
        number |= (byte & 0x7F) << 7 * size
        if byte < 0x80:
            return number, at + size + 1
    return number, len(part)


@lru_cache(1024)
def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:8])))


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column:
        column, last = divmod(column - 1, 26)
        letters = chr(ord("A") + last) + letters
    return f"{letters}{row}"
