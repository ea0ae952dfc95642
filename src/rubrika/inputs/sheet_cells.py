"""Where the filled cells of a zipped sheet stand, and how its numbers are shown. Calamine tells neither."""

import re
from collections.abc import Iterator
from functools import lru_cache
from html import unescape
from typing import NamedTuple

from rubrika.inputs.number_formats import Padding, Paddings, code_padding, padded_styles
from rubrika.inputs.ods_styles import ColumnStyles, code_styles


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
_LONGEST_TAG = 200
_OPENING_TAG = re.compile(rb"<[^<>]{1,%d}+(?<!/)>" % _LONGEST_TAG)
_STYLE = re.compile(rb' s=["\'](\d{1,9})')
_FORMAT = re.compile(rb'numFmtId=["\'](\d{1,9})')
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-column|(?:covered-)?table-cell)( [^<>]*+|/)?>")
_ODS_REPEATS = re.compile(rb'-repeated="(\d{1,9})')
_ODS_NUMBER = re.compile(
    rb"\s*<text:p>(?><text:s\b[^<>]*>|[ -])*+(\d{1,30}(?:(?:[ ,.']|\xc2\xa0)\d{3}){0,9}?)(?:[.,](\d{1,30}))?"
    rb"(?> |<text:s\b[^<>]*>)*+</text:p>"
)
_ODS_TEXT = re.compile(rb"\s*<text:p>([^<>]{1,60})</text:p>")
_AMOUNT = re.compile(r"\D*[1-9]\d{0,2}(?:[\s,.'\u2019]\d{3})+\D*")
_ODS_VALUE = re.compile(rb'office:value="-?(\d+(?:\.\d+)?)"')


def xlsx_may_be_large(part: bytes) -> bool:
    """Tell, in one quick pass, whether a sheet may reach column GA or row 100,000."""
    return bool(_FAR_REFERENCE.search(part))


def xlsx_extent(part: bytes) -> tuple[int, int, int]:
    """Return bounds on the last row, the last column and the number of cells."""
    references = _REFERENCE.findall(part)
    last_row = max(map(int, {row for _, row in references}), default=0)
    return last_row, max(map(column_number, {column for column, _ in references}), default=0), len(references)


def xlsx_cells(part: bytes) -> Iterator[Cell]:
    for cell in _XLSX_CELL.finditer(part):
        if reference := _REFERENCE.search(cell[2]):
            yield Cell(0, int(reference[2]), column_number(reference[1]), cell.span())


def xlsx_paddings(part: bytes, styles: dict[int, Padding]) -> Paddings:
    """Look only at the tags that name one of the styles. A cell that names none has the first."""
    named = rb' s=["\'](?:%s)["\']' % b"|".join(b"%d" % style for style in styles)
    paddings = {}
    for found in re.finditer(_REFERENCE if 0 in styles else named, part):
        start = part.rfind(b"<", max(found.start() - _LONGEST_TAG, 0), found.start())
        if (tag := _OPENING_TAG.match(part, max(start, 0))) and (place := _REFERENCE.search(tag[0])):
            style = _STYLE.search(tag[0])
            if padding := styles.get(int(style[1]) if style else 0):
                paddings[int(place[2]), column_number(place[1])] = padding
    return paddings


def xlsx_styles(part: bytes) -> dict[int, Padding]:
    """Return the styles that add zeros to a number."""

    def format_of(tag: bytes) -> int:
        return int(found[1]) if (found := _FORMAT.search(tag)) else 0

    # Formats for conditional formatting come later, and may use the same numbers again.
    before, listed, *_ = *re.split(rb"</?(?:\w+:)?cellXfs", part), b""
    codes = {
        format_of(tag): unescape(code[2].decode(errors="replace"))
        for tag in re.findall(rb"<(?:\w+:)?numFmt\s[^<]*", before)
        if (code := re.search(rb"""Code=(["'])(.*?)\1""", tag))
    }
    return padded_styles(map(format_of, re.findall(rb"<(?:\w+:)?xf\b[^<>]*", listed)), codes)


def ods_cells(part: bytes, styles: bytes) -> Iterator[Cell]:
    sheet, row, rows, column = -1, 1, 0, 1
    codes, columns = code_styles(styles, part), ColumnStyles()
    for tag in _ODS_TAG.finditer(part):
        kind, attributes = tag[1], tag[2] or b""
        repeats = int(found[1]) if (found := _ODS_REPEATS.search(attributes)) else 1
        if kind == b"table":
            sheet, row, rows, columns = sheet + 1, 1, 0, ColumnStyles()
        elif kind == b"table-column":
            columns.add(attributes, repeats)
        elif kind == b"table-row":
            row, rows, column = row + rows, repeats, 1
        else:
            if b"value-type=" in attributes:
                is_code = bool(codes) and columns.of_cell(attributes, column) in codes
                padding = _ods_padding(part, tag, is_code) if b'"float"' in attributes else None
                yield Cell(sheet, row, column, tag.span(), padding, rows, repeats)
            column += repeats


def _ods_padding(part: bytes, tag: re.Match[bytes], is_code: bool) -> Padding | None:
    """OpenDocument stores a number as it is shown, too. Its style says whether 1,000 is a code."""
    if not (value := _ODS_VALUE.search(tag[0])):
        return None
    if not is_code and (shown := _ODS_NUMBER.match(part, tag.end())):
        whole, fraction = re.sub(rb"\D", b"", shown[1]), shown[2] or b""
        if abs(float(b"%s.%s" % (whole, fraction)) - float(value[1])) < 1:
            return Padding(len(whole) if whole.startswith(b"0") else 1, len(fraction))
    code = unescape(text[1].decode(errors="replace")) if (text := _ODS_TEXT.match(part, tag.end())) else ""
    same_digits = re.sub("[^0-9]", "", code).lstrip("0") == value[1].decode().lstrip("0")
    is_amount = not is_code and _AMOUNT.fullmatch(code)
    return code_padding(re.split("[0-9]", code)) if same_digits and not is_amount else None


@lru_cache(1024)
def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:8])))


def cell_name(row: int, column: int) -> str:
    letters = ""
    while column:
        column, last = divmod(column - 1, 26)
        letters = chr(ord("A") + last) + letters
    return f"{letters}{row}"
