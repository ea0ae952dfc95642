"""What Calamine does not tell of XLSB: where the cells stand, and their formats. See [MS-XLSB], 2.4."""

import struct
from collections.abc import Iterator

from rubrika.inputs.number_formats import Padding, padded_styles
from rubrika.inputs.sheet_cells import Cell

_ROW, _BLANK, _LAST_VALUE = 0, 1, 11
# These leave out their column, which is the one after the last.
_SHORT_BLANK, _LAST_SHORT_VALUE = 12, 18
_FORMAT, _STYLE, _SHEET, _CELL_STYLES, _CELL_STYLES_END = 44, 47, 156, 617, 618


def cells(part: bytes, paddings: dict[int, Padding]) -> Iterator[Cell]:
    row = column = 0
    for kind, start, at, end in _records(part):
        if kind == _ROW:
            row, column = _integer(part, at, 4) + 1, 0
        elif kind <= _LAST_SHORT_VALUE:
            column, at = (_integer(part, at, 4) + 1, at + 4) if kind <= _LAST_VALUE else (column + 1, at)
            if kind not in (_BLANK, _SHORT_BLANK):
                padding = paddings.get(_integer(part, at, 3)) if paddings else None
                yield Cell(0, row, column, (start, end), padding)


def styles(part: bytes) -> dict[int, Padding]:
    """Return the styles that add zeros to a number."""
    formats, codes, is_for_cells = [], {}, False
    for kind, _, at, _ in _records(part):
        if kind == _FORMAT:
            codes[_integer(part, at, 2)] = _text(part, at + 2)[0]
        elif kind in (_CELL_STYLES, _CELL_STYLES_END):
            is_for_cells = kind == _CELL_STYLES
        elif kind == _STYLE and is_for_cells:
            formats.append(_integer(part, at + 2, 2))
    return padded_styles(formats, codes)


def sheet_links(workbook: bytes) -> dict[str, str]:
    """Return, for each sheet's name, the id of the link to its part."""
    links = (_text(workbook, at + 8) for kind, _, at, _ in _records(workbook) if kind == _SHEET)
    return {_text(workbook, end)[0]: id_ for id_, end in links}


def _records(part: bytes) -> Iterator[tuple[int, int, int, int]]:
    """Yield each record's type, and where it starts, where its content starts, and where it ends."""
    start = 0
    while start < len(part):
        kind, at = _seven_bit_number(part, start)
        size, at = _seven_bit_number(part, at)
        yield kind, start, at, at + size
        start = at + size


def _seven_bit_number(part: bytes, at: int) -> tuple[int, int]:
    number = 0
    for size, byte in enumerate(part[at : at + 4]):
        number |= (byte & 0x7F) << 7 * size
        if byte < 0x80:
            return number, at + size + 1
    return number, len(part)


def _integer(part: bytes, at: int, size: int) -> int:
    return int.from_bytes(part[at : at + size], "little")


def _text(part: bytes, at: int) -> tuple[str, int]:
    """Return a text and where it ends. One that is missing has the length -1."""
    end = at + 4 + 2 * max(struct.unpack_from("<i", part, at)[0], 0)
    return part[at + 4 : end].decode("utf-16-le", "replace"), end
