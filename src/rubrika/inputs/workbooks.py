"""The rows of Excel and OpenDocument workbooks.

Calamine holds the whole rectangle that a sheet's cells span, and ends the process if it cannot. So each
zipped workbook is looked through first, and a few cells that stand far from the table are taken out.
"""

import io
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import pairwise, product
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from rubrika._util.files import StrPath
from rubrika._util.wording import some
from rubrika.errors import InputError, offer_choices
from rubrika.inputs import limits, sheet_cells, xlsb
from rubrika.inputs.delimited import Row
from rubrika.inputs.number_formats import Padding, Paddings, shown, xls_paddings
from rubrika.inputs.opening import Input, open_input, open_zip
from rubrika.inputs.sheet_cells import Cell, cell_name
from rubrika.inputs.sheets import XLS_START, ZIP_START, cell_text
from rubrika.inputs.workbook_parts import link_target, unpack, xlsx_sheet_links

_TEXT = {str}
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
        self.file, self.data = file, file.stream.read()
        self.paddings: dict[str | int, Paddings] = defaultdict(dict)
        """For each part of XLSX or XLSB, or table of OpenDocument, the cells that are shown with zeros."""
        self.index: dict[str, bytes] = {}
        with self._damage_named():
            data = self._made_safe(self.data) if self.data.startswith(ZIP_START) else self.data
            self.book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    def sheets(self, wanted: str | None) -> Iterator[tuple[str, list[Row]]]:
        """Yield the name and rows of each visible sheet that holds anything, or of the wanted one."""
        if wanted is not None and wanted not in self.book.sheet_names:
            offer = offer_choices(wanted, self.book.sheet_names)
            raise InputError(f"{self.file.name}: no sheet is called {wanted!r}. {offer}")
        for number, sheet in enumerate(self.book.sheets_metadata):
            is_shown = sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
            if sheet.name == wanted or (wanted is None and is_shown):
                paddings = cache(partial(self._paddings_of, number, sheet.name))
                if rows := [_row(line, values, paddings) for line, values in self._values(sheet.name)]:
                    yield sheet.name, rows

    def _values(self, name: str) -> Iterator[tuple[int, list[Any]]]:
        """Yield the number and the values, from column A on, of each row that holds anything."""
        with self._damage_named():
            sheet: Any = self.book.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.start is not None:
                margin: list[Any] = [""] * sheet.start[1]
                for line, values in enumerate(sheet.iter_rows(preserve_errors=True), 1):
                    if values.count("") < len(values):
                        yield line, margin + values if margin else values

    def _paddings_of(self, number: int, name: str) -> Paddings:
        if self.data.startswith(ZIP_START):
            if number in self.paddings or not self.paddings:
                return self.paddings.get(number, {})
            with self._damage_named():
                return self.paddings.get(self._part_of(name), {})
        kinds = [sheet.typ for sheet in self.book.sheets_metadata[:number]]
        try:
            return xls_paddings(self.data, kinds.count(SheetTypeEnum.WorkSheet))
        except ImportError:
            raise
        except Exception:  # xlrd has no one class for the damage that it meets.
            raise InputError(
                f"{self.file.name}: the number formats of the sheet {name!r} cannot be read, so 004 could be "
                "taken for 4. Save the workbook as XLSX."
            ) from None

    def _part_of(self, sheet: str) -> str:
        if "workbook.bin" in self.index:
            links, targets = xlsb.sheet_links(self.index["workbook.bin"]), self.index.get("workbook.bin.rels")
        else:
            links = xlsx_sheet_links(self.index.get("workbook.xml", b"<none/>"), self.file.name)
            targets = self.index.get("workbook.xml.rels")
        return link_target(targets or b"<none/>", links.get(sheet), self.file.name).rpartition("/")[2]

    def _made_safe(self, data: bytes) -> bytes:
        """Return the workbook without its stray cells."""
        from zipfile import ZipFile

        with open_zip(data, self.file.name) as packed:
            parts = {part.filename: part for part in packed.infolist()}
        for path, part in parts.items():
            if (name := path.rpartition("/")[2]).startswith(("workbook.", "styles.")):
                self.index[name] = unpack(data, part)
        styles = sheet_cells.xlsx_styles(self.index.get("styles.xml", b""))
        styles |= xlsb.styles(self.index.get("styles.bin", b""))
        sheets = (path for path in parts if not _NO_SHEET.search(path))
        mended = {path: self._mended(path, unpack(data, parts[path]), styles) for path in sheets}
        if not any(mended.values()):
            return data
        with ZipFile(copy := io.BytesIO(), "w") as archive:
            for path, part in parts.items():
                archive.writestr(path, mended.get(path) or unpack(data, part))
        return copy.getvalue()

    def _mended(self, name: str, original: bytes, styles: dict[int, Padding]) -> bytes | None:
        """Return None if the part can stay as it is."""
        part = original
        cells: Iterable[Cell] = ()
        if name == _ODS_CONTENT:
            cells = sheet_cells.ods_cells(part, self.index.get("styles.xml", b""))
        elif name.endswith(".bin") and "sheets/" in name:
            cells = xlsb.cells(part, styles)
        elif b"sheetData" in part:
            if styles:
                self.paddings[name.rpartition("/")[2]] = sheet_cells.xlsx_paddings(part, styles)
            if sheet_cells.xlsx_may_be_large(part):
                rows, columns, count = sheet_cells.xlsx_extent(part)
                if columns > _FAR_COLUMNS or _is_too_sparse(rows * columns, count):
                    cells = sheet_cells.xlsx_cells(part)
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


def _before_gap(places: set[int], gap: int) -> int:
    ordered = sorted(places)
    return next((one for one, after in pairwise(ordered) if after - one > gap), ordered[-1])


def _area(cells: list[Cell]) -> int:
    height = max(cell.row + cell.rows for cell in cells) - min(cell.row for cell in cells)
    return height * (max(cell.column + cell.columns for cell in cells) - 1)


def _is_too_sparse(area: int, cells: int) -> bool:
    return area > max(limits.SHEET_CELLS, limits.SHEET_SPARSENESS * cells)


def _row(line: int, values: list[Any], paddings: Callable[[], Paddings]) -> Row:
    """A row's values keep their types, except that an error such as #N/A is its text."""
    cells = values[:]
    if not _TEXT.issuperset(map(type, values)):
        for at, value in enumerate(values):
            if (kind := type(value)) is str:
                continue
            if kind is CellError:
                cells[at] = values[at] = value.value
            elif kind is float or kind is int:
                cells[at] = shown(value, paddings().get((line, at + 1)))
            else:
                cells[at] = str(value).lower() if kind is bool else cell_text(value)
    return Row(line, cells, None, values)
