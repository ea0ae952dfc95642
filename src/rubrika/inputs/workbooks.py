"""The rows of Excel and OpenDocument workbooks.

Calamine holds the whole rectangle that a sheet's cells span, and ends the process if it cannot. So each
zipped workbook is looked through first, and a few cells that stand far from the table are taken out.
"""

import io
import re
import struct
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any

from rubrika._util.files import StrPath
from rubrika._util.wording import some
from rubrika.errors import InputError, offer_choices
from rubrika.inputs import limits, sheet_cells
from rubrika.inputs.delimited import Row
from rubrika.inputs.opening import Input, open_input, open_zip
from rubrika.inputs.sheet_cells import Cell, Padding, cell_name
from rubrika.inputs.sheets import XLS_START, ZIP_START, cell_text
from rubrika.inputs.xml import xml_elements

if TYPE_CHECKING:
    from zipfile import ZipInfo

_FAR_ROWS, _FAR_COLUMNS = 1000, 200
_MOST_STRAYS = 20
_NO_SHEET = re.compile("sharedStrings|media/|Pictures/")
_ODS_CONTENT = "content.xml"


def sheet_names(path: StrPath) -> list[str]:
    """Return the names of a workbook's sheets; none for any other file."""
    with open_input(path) as file:
        return Workbook(file).book.sheet_names if file.head.startswith((ZIP_START, XLS_START)) else []


class Workbook:
    def __init__(self, file: Input) -> None:
        from python_calamine import CalamineWorkbook

        self.file, data = file, file.stream.read()
        self.paddings: dict[str | int, dict[tuple[int, int], Padding]] = defaultdict(dict)
        """For each part of XLSX, or table of OpenDocument, the cells that show more digits than they hold."""
        self.index: dict[str, bytes] = {}
        with self._damage_named():
            data = self._made_safe(data) if data.startswith(ZIP_START) else data
            self.book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def sheets(self, wanted: str | None) -> Iterator[tuple[str, list[Row]]]:
        """Yield the name and rows of each visible sheet that holds anything, or of the wanted one."""
        from python_calamine import SheetTypeEnum, SheetVisibleEnum

        if wanted is not None and wanted not in self.book.sheet_names:
            offer = offer_choices(wanted, self.book.sheet_names)
            raise InputError(f"{self.file.name}: no sheet is called {wanted!r}. {offer}")
        for number, sheet in enumerate(self.book.sheets_metadata):
            is_shown = sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
            if sheet.name == wanted or (wanted is None and is_shown):
                paddings = self.paddings.get(number) or (
                    self.paddings and self.paddings[self._parts[sheet.name]]
                )
                if rows := [_row(line, values, paddings) for line, values in self.typed_rows(sheet.name)]:
                    yield sheet.name, rows

    def typed_rows(self, name: str) -> Iterator[tuple[int, list[Any]]]:
        """Yield the number and the values, from column A on, of each row that holds anything."""
        with self._damage_named():
            sheet = self.book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.start is not None:
                margin: list[Any] = [""] * sheet.start[1]
                for line, values in enumerate(sheet.iter_rows(), 1):
                    if values.count("") < len(values):
                        yield line, margin + values if margin else values

    @cached_property
    def _parts(self) -> dict[str, str]:
        """The part that holds each sheet of XLSX."""

        def attributes(part: str, tag: str) -> list[dict[str, str]]:
            found = xml_elements(io.BytesIO(self.index.get(part, b"<none/>")), self.file.name, [tag])
            return [{key.rpartition("}")[2]: value for key, value in one.items()} for one in found]

        targets = {
            one.get("Id"): one.get("Target", "") for one in attributes("workbook.xml.rels", "Relationship")
        }
        named = {
            one.get("name", ""): targets.get(one.get("id"), "") for one in attributes("workbook.xml", "sheet")
        }
        return defaultdict(str, {name: target.rpartition("/")[2] for name, target in named.items()})

    def _made_safe(self, data: bytes) -> bytes:
        """Return the workbook without its stray cells, and with its errors as texts."""
        from zipfile import ZipFile

        with open_zip(data, self.file.name) as packed:
            parts = {part.filename: part for part in packed.infolist()}
        for path, part in parts.items():
            if (name := path.rpartition("/")[2]).startswith(("workbook.xml", "styles.xml")):
                self.index[name] = _unpack(data, part)
        styles = sheet_cells.xlsx_paddings(self.index.get("styles.xml", b""))
        sheets = (path for path in parts if not _NO_SHEET.search(path))
        mended = {path: self._mended(path, _unpack(data, parts[path]), styles) for path in sheets}
        if not any(mended.values()):
            return data
        with ZipFile(copy := io.BytesIO(), "w") as archive:
            for path, part in parts.items():
                archive.writestr(path, mended.get(path) or _unpack(data, part))
        return copy.getvalue()

    def _mended(self, name: str, original: bytes, styles: dict[bytes, Padding]) -> bytes | None:
        """Return None if the part can stay as it is."""
        part = original
        if name.endswith(".xml"):
            part = sheet_cells.errors_as_texts(original, is_ods=name == _ODS_CONTENT)
        cells: Iterable[Cell] = ()
        if name == _ODS_CONTENT:
            cells = sheet_cells.ods_cells(part)
        elif name.endswith(".bin") and "sheets/" in name:
            cells = sheet_cells.xlsb_cells(part)
        elif b"sheetData" in part and (styles or sheet_cells.xlsx_may_be_large(part)):
            rows, columns, count = sheet_cells.xlsx_extent(part)
            if styles or columns > _FAR_COLUMNS or _is_too_sparse(rows * columns, count):
                cells = sheet_cells.xlsx_cells(part, styles)
        sheets = defaultdict(list)
        for cell in cells:
            sheets[cell.sheet].append(cell)
            if cell.padding:
                key = cell.sheet if name == _ODS_CONTENT else name.rpartition("/")[2]
                places = (
                    product(range(cell.rows), range(cell.columns))
                    if cell.rows * cell.columns < _FAR_ROWS
                    else ()
                )
                self.paddings[key] |= {
                    (cell.row + down, cell.column + right): cell.padding for down, right in places
                }
        strays = [stray for cells in sheets.values() for stray in self._strays(cells)]
        for stray in sorted(strays, key=lambda cell: cell.span, reverse=True):
            start, end = stray.span
            # OpenDocument counts its cells, so there one stays, as empty.
            blank = re.sub(rb' (?:office|calcext):[\w-]+="[^"]*"', b"", part[start:end]) * (
                name == _ODS_CONTENT
            )
            part = part[:start] + blank + part[end:]
        return None if part is original else part

    def _strays(self, cells: list[Cell]) -> list[Cell]:
        """Return the few cells far to the right of the table, and if need be those far below it."""
        last_column = _before_gap({cell.column for cell in cells}, _FAR_COLUMNS)
        strays = [cell for cell in cells if cell.column > last_column]
        if len(strays) > _MOST_STRAYS:
            strays, last_column = [], max(cell.column for cell in strays)
        kept = [cell for cell in cells if cell.column <= last_column]
        if _is_too_sparse(_area(kept), len(kept)):
            last_row = _before_gap({cell.row for cell in kept}, _FAR_ROWS)
            strays += [cell for cell in kept if cell.row > last_row]
            kept = [cell for cell in kept if cell.row <= last_row]
        if len(strays) > 2 * _MOST_STRAYS or _is_too_sparse(_area(kept), len(kept)):
            corner = cell_name(
                max(c.row + c.rows - 1 for c in cells), max(c.column + c.columns - 1 for c in cells)
            )
            raise InputError(
                f"{self.file.name}: a sheet's cells are scattered as far as {corner}, over the limit of "
                f"{limits.SHEET_CELLS:,} mostly empty cells. Delete those that are not part of the table."
            )
        if strays:
            names = some(cell_name(cell.row, cell.column) for cell in strays)
            self.file.notes.append(f"{self.file.name}: left out what stands far from the table, in {names}.")
        return strays

    @contextmanager
    def _damage_named(self) -> Iterator[None]:
        from isal.isal_zlib import error as inflate_error
        from python_calamine import CalamineError

        try:
            yield
        except BaseException as error:
            # An XLS that is cut off makes the Rust parser panic, with a class that cannot be imported.
            is_damage = isinstance(
                error, CalamineError | inflate_error | struct.error | OSError | OverflowError
            )
            if not is_damage and type(error).__name__ != "PanicException":
                raise
            raise InputError(
                f"{self.file.name}: the workbook is damaged or protected by a password. Save it as XLSX."
            ) from None


def _unpack(archive: bytes, part: "ZipInfo") -> bytes:
    """ISA-L inflates several times as fast as zipfile."""
    from isal.isal_zlib import crc32, decompressobj, error

    start = part.header_offset + 30 + sum(struct.unpack_from("<HH", archive, part.header_offset + 26))
    packed = memoryview(archive)[start : start + part.compress_size]
    data = decompressobj(-15).decompress(packed, part.file_size + 1) if part.compress_type else bytes(packed)
    if crc32(data) != part.CRC:
        raise error
    return data


def _before_gap(places: set[int], gap: int) -> int:
    ordered = sorted(places)
    return next((one for one, after in pairwise(ordered) if after - one > gap), ordered[-1])


def _area(cells: list[Cell]) -> int:
    height = max(cell.row + cell.rows for cell in cells) - min(cell.row for cell in cells)
    return height * (max(cell.column + cell.columns for cell in cells) - 1)


def _is_too_sparse(area: int, cells: int) -> bool:
    return area > max(limits.SHEET_CELLS, limits.SHEET_SPARSENESS * cells)


def _row(line: int, values: list[Any], paddings: Any) -> Row:
    if {str}.issuperset(map(type, values)):
        return Row(line, values[:], None, values)
    return Row(
        line,
        [
            value if type(value) is str else _shown(value, paddings and paddings.get((line, column)))
            for column, value in enumerate(values, 1)
        ],
        values=values,
    )


def _shown(value: Any, padding: Padding | None) -> str:
    """Spell a number with the zeros that its format shows, as in 007 or 54.10, but never round it."""
    if type(value) is bool:
        return str(value).lower()
    if type(value) not in (int, float):
        return cell_text(value)
    # A spreadsheet keeps 15 digits, and what follows them is the noise of binary arithmetic.
    text = cell_text(float(f"{value:.15g}") if value % 1 else value)
    whole, _, fraction = text.partition(".")
    if not padding or "e" in text:
        return text
    fraction = fraction.ljust(padding[1], "0")
    return whole.zfill(padding[0]) + (f".{fraction}" if fraction else "")
