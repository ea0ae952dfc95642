"""Rows written as an Excel workbook. The sheets' XML is written directly, which is several times quicker."""

import math
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import chain, islice
from numbers import Integral, Real
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from rubrika.errors import InputError
from rubrika.inputs.sheets import cell_text

EXCEL_CHARACTERS = 32_767
EXCEL_COLUMNS = 16_384
_EXCEL_ROWS = 1_048_576
_EXACT_DIGITS = 10**15
_EPOCH = datetime(1899, 12, 30)
# Excel takes 1900 for a leap year, so earlier days have no sure number.
_FIRST_DAY = datetime(1900, 3, 1)

_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
# A style's number is its position here, after the plain one and the bold one.
_DATE, _MOMENT, _TIME, _DURATION = range(2, 6)
_FORMATS = ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "hh:mm:ss", "[h]:mm:ss")
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><numFmts count="{len(_FORMATS)}">'
    + "".join(f'<numFmt numFmtId="{at}" formatCode="{code}"/>' for at, code in enumerate(_FORMATS, 164))
    + '</numFmts><fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>'
    '<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills><borders count="1"><border/></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    f'<cellXfs count="{2 + len(_FORMATS)}"><xf numFmtId="0" fontId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="1" xfId="0" applyFont="1"/>'
    + "".join(f'<xf numFmtId="{164 + at}" fontId="0" xfId="0" applyNumberFormat="1"/>' for at in range(4))
    + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
# Excel spells a character that XML forbids as _x0001_, and so must escape that spelling too.
_SPECIAL = re.compile("[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@cache
def column_letters(position: int) -> str:
    """Return A for 0, and AA for 26."""
    return (column_letters(position // 26 - 1) if position >= 26 else "") + chr(ord("A") + position % 26)


def cells_xml(row: Iterable[Any], line: int, letters: Iterable[str], style: str = "") -> str:
    """Return a row's cells. A text is always a text, and never a formula."""
    cells, number = [], str(line)
    for column, value in zip(letters, row, strict=False):
        if value is None:
            continue
        if type(value) is not str:
            if type(value) is float and value - value == 0:
                cells.append(f'<c r="{column}{number}"><v>{repr(value).removesuffix(".0")}</v></c>')
                continue
            if (typed := _typed(value)) is not None:
                cells.append(f'<c r="{column}{number}"{typed}</v></c>')
                continue
            value = value.isoformat() if isinstance(value, date | time) else cell_text(value)
        if value:
            if len(value) > EXCEL_CHARACTERS:
                raise _too_long(value, column, line)
            value = value if value.isalnum() else _SPECIAL.sub(_escaped, value)
            text = f'<is><t xml:space="preserve">{value}</t></is>'
            cells.append(f'<c r="{column}{number}"{style} t="inlineStr">{text}</c>')
    return "".join(cells)


def _escaped(special: re.Match[str]) -> str:
    return _ESCAPES.get(special[0]) or f"_x{ord(special[0]):04X}_"


def _too_long(text: str, column: str, line: int) -> InputError:
    return InputError(
        f"Cell {column}{line} has {len(text):,} characters, and an Excel cell holds {EXCEL_CHARACTERS:,}. "
        "Write CSV or Parquet instead."
    )


def _typed(value: Any) -> str | None:
    """Return a cell's XML from its type to its value; None if Excel would change the value."""
    if isinstance(value, bool):
        return ' t="b"><v>1' if value else ' t="b"><v>0'
    if isinstance(value, Integral):
        return f"><v>{value}" if abs(int(value)) < _EXACT_DIGITS else None
    if isinstance(value, Real | Decimal):
        exact = math.isfinite(value) and (isinstance(value, Real) or Decimal(repr(float(value))) == value)
        return f"><v>{float(value)!r}" if exact else None
    if isinstance(value, timedelta):
        style, span = _DURATION, value
    elif getattr(value, "tzinfo", None) or not isinstance(value, date | time):
        return None
    elif isinstance(value, time):
        style, span = _TIME, datetime.combine(_EPOCH, value) - _EPOCH
    else:
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        if moment < _FIRST_DAY:
            return None
        style, span = _MOMENT if moment is value else _DATE, moment - _EPOCH
    return f' s="{style}"><v>{span / timedelta(days=1)!r}'


@contextmanager
def packing(file: IO[bytes]) -> Iterator[tuple[ZipFile, Path]]:
    """Yield a new workbook's archive, and a path for a sheet to wait at. Only a whole one reaches `file`."""
    with TemporaryDirectory() as scratch:
        with ZipFile(Path(scratch, "book"), "w", ZIP_DEFLATED, compresslevel=2) as book:
            yield book, Path(scratch, "sheet")
        with Path(scratch, "book").open("rb") as packed:
            shutil.copyfileobj(packed, file)


def write_excel(file: IO[bytes], columns: Iterable[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a workbook. Rows past Excel's limit go on to a further sheet."""
    header, remaining = list(columns), iter(rows)
    if len(header) > EXCEL_COLUMNS:
        raise InputError(f"Excel holds {EXCEL_COLUMNS:,} columns, not {len(header):,}. Write CSV instead.")
    letters = [column_letters(position) for position in range(len(header))]
    with packing(file) as (book, path):
        count, first = 0, list(islice(remaining, 1))
        while first or not count:
            with path.open("w", encoding="utf-8", errors="replace", newline="") as sheet:
                sheet.write(
                    f'{_DECLARATION}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0">'
                    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView>'
                    f'</sheetViews><cols><col min="1" max="{len(header) or 1}" width="20" customWidth="1"/>'
                    '</cols><sheetData><row r="1">' + cells_xml(header, 1, letters, ' s="1"') + "</row>"
                )
                for line, row in enumerate(chain(first, islice(remaining, _EXCEL_ROWS - 2)), 2):
                    sheet.write(f'<row r="{line}">{cells_xml(row, line, letters)}</row>')
                sheet.write("</sheetData></worksheet>")
            book.write(path, f"xl/worksheets/sheet{(count := count + 1)}.xml")
            first = list(islice(remaining, 1))
        for name, content in _other_parts(range(1, count + 1)).items():
            book.writestr(name, _DECLARATION + content)


def _other_parts(sheets: range) -> dict[str, str]:
    def relationships(*targets: tuple[str, str]) -> str:
        listed = (
            f'<Relationship Id="rId{number}" Type="{_OFFICE}/{kind}" Target="{target}"/>'
            for number, (kind, target) in enumerate(targets, 1)
        )
        return f'<Relationships xmlns="{_PACKAGE}/relationships">{"".join(listed)}</Relationships>'

    parts = [*(("worksheet", f"worksheets/sheet{number}.xml") for number in sheets), ("styles", "styles.xml")]
    types = "".join(
        f'<Override PartName="/xl/{target}" ContentType="{_TYPE}.{kind}+xml"/>'
        for kind, target in [("sheet.main", "workbook.xml"), *parts]
    )
    names = "".join(
        f'<sheet name="Sheet{number}" sheetId="{number}" r:id="rId{number}"/>' for number in sheets
    )
    return {
        "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types"><Default Extension="rels" '
        'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
        "_rels/.rels": relationships(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_OFFICE}">'
        f"<bookViews><workbookView/></bookViews><sheets>{names}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": relationships(*parts),
        "xl/styles.xml": _STYLES,
    }
