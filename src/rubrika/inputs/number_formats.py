"""What a spreadsheet shows around a number, as in 004, 510.10 or ID-0007. Calamine gives only its value."""

import io
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rubrika.inputs.sheets import cell_text


class Padding(NamedTuple):
    before: int
    after: int
    """The least digits that a number is shown with, before and after its point."""
    literals: tuple[str, ...] = ()
    """The text around and between those digits, where a whole number serves as a code."""


Paddings = dict[tuple[int, int], Padding]
"""By row and column, which count from 1."""

# A workbook does not list the formats that every spreadsheet knows.
_BUILT_IN = dict.fromkeys((2, 4, 39, 40), "0.00")
# A colour, a locale, a gap as wide as some sign, or a fill.
_LAYOUT = r"\[(?:[A-Za-z]+ ?\d*|\$-[^\]]*)\]|[_*]."
_NOT_SHOWN = re.compile(rf'{_LAYOUT}|\\? |" *"')
_CODE_PART = re.compile(rf'(0)|"([^"]*)"|\\(.)|([-+(): ])|{_LAYOUT}')
_CODE_FORMAT = re.compile(rf"(?:{_CODE_PART.pattern}){{1,60}}(?=;|$)")
_DIGITS = re.compile(r"[#?,]*+([0,]{0,30})(?:\.(0{0,30})[#?]*+)?")


def padded_styles(formats: Iterable[int], codes: Mapping[int, str]) -> dict[int, Padding]:
    """Given each style's format, and the codes of the formats, return the styles that add zeros."""
    paddings = {id_: _padding(code) for id_, code in {**_BUILT_IN, **codes}.items()}
    return {style: padding for style, id_ in enumerate(formats) if (padding := paddings.get(id_))}


def _padding(code: str) -> Padding | None:
    if padding := code_padding(_literals(code)):
        return padding
    if not (digits := _DIGITS.fullmatch(_NOT_SHOWN.sub("", code).partition(";")[0])):
        return None
    before, after = digits[1].count("0"), len(digits[2] or "")
    return Padding(before, after) if before > 1 or after else None


def _literals(code: str) -> list[str]:
    """The text around each 0 of a format that has no other place for a digit."""
    literals = [""]
    for zero, *text in _CODE_PART.findall(found[0] if (found := _CODE_FORMAT.match(code)) else ""):
        if zero:
            literals.append("")
        literals[-1] += "".join(text)
    return literals


def code_padding(literals: list[str]) -> Padding | None:
    """Given the text around each digit. Spaces at the ends only align a number."""
    if len(literals) < 2:
        return None
    trimmed = (literals[0].lstrip(), *literals[1:-1], literals[-1].rstrip())
    return Padding(len(trimmed) - 1, 0, trimmed) if any(trimmed) else None


def xls_paddings(workbook: bytes, sheet: int) -> Paddings:
    """The sheet is read a second time, by xlrd, only if the workbook has a style that adds zeros."""
    import xlrd

    with xlrd.open_workbook(
        file_contents=workbook,
        logfile=io.StringIO(),
        encoding_override="latin-1",  # Only digits matter here, and old files name unknown code pages.
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
    ) as book:
        codes = {id_: one.format_str or "" for id_, one in book.format_map.items()}
        if not (styles := padded_styles((style.format_key for style in book.xf_list), codes)):
            return {}
        cells = book.sheet_by_index(sheet)
        return {
            (row + 1, column + 1): padding
            for row in range(cells.nrows)
            for column, kind in enumerate(cells.row_types(row))
            if kind == xlrd.XL_CELL_NUMBER and (padding := styles.get(cells.cell_xf_index(row, column)))
        }


def shown(value: float, padding: Padding | None) -> str:
    """Spell a number with the zeros and the text that its format shows, but never round it."""
    # A spreadsheet keeps 15 digits, and what follows them is the noise of binary arithmetic.
    text = cell_text(float(f"{value:.15g}")) if value % 1 else str(int(value))
    if not padding or "e" in text:
        return text
    if padding.literals:
        return _as_code(text, padding) if text.isdigit() else text
    whole, _, fraction = text.partition(".")
    fraction = fraction.ljust(padding.after, "0")
    return whole.zfill(padding.before + (value < 0)) + (f".{fraction}" if fraction else "")


def _as_code(digits: str, padding: Padding) -> str:
    """Digits that find no place go into the first."""
    digits = digits.zfill(padding.before)
    first = len(digits) - padding.before + 1
    places = ("", digits[:first], *digits[first:])
    return "".join(place + literal for place, literal in zip(places, padding.literals, strict=True))
