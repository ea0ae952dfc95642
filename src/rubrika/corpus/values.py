"""From a cell or a JSON value to text, labels or a date."""

import ast
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time
from functools import lru_cache
from typing import Any

import msgspec

from rubrika._util.unicode import normalise
from rubrika.corpus.label_objects import items_of, names_in
from rubrika.inputs import limits
from rubrika.inputs.sheets import cell_text

_URI = r"(?:<[^<>\s]+>|(?:https?://|urn:)[^<>\s|;]+)"
_URIS = re.compile(rf"{_URI}(?>\s+{_URI})*+")
_ANGLED = re.compile(r"(?><[^<>]+>\s*)++")
_HASHTAGS = re.compile(r"#\w++(?>\s++#\w++)++")
_NUMPY_ITEM = re.compile(r"""np\.\w+\(('(?>[^'\\]|\\.)*+'|"(?>[^"\\]|\\.)*+"|[\d.]++)\)""")
_CONTAINER = re.compile(
    r"""\[\s*(?:["'{\[\d].*|(?:true|false|True|False)\b.*)?\]|(?:\{|c?\()\s*["'].*[})]""", re.DOTALL
)
_QUOTED = re.compile(r"""'(?>[^'\\\n]|\\.)*+'|"(?>[^"\\\n]|\\.)*+\"""")
_NUMBERS = re.compile(r"\[[\d.,\s]+\]")
_LONGEST_LITERAL = 100_000
# DSpace adds an authority's key and its confidence in it.
_AUTHORITY = re.compile(r"::(?:(?!::).)*::(?:-1|0|[1-6]00)$")
CELL_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"}
_PLACEHOLDERS = {"-", "–", "—", "n/a", "N/A", "NULL", "null", "NaN", "\\N", "<NA>", *CELL_ERRORS}
_NO_TEXT = {*_PLACEHOLDERS, "nan", "[No abstract available]"}
_INVISIBLE = dict.fromkeys(map(ord, "\0\xad\u200b\u200e\u200f\u2060\ufeff"))
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = re.compile(r"(\d{1,4})([-./ ]) ?(\d{1,2}|[a-z]{3,9})\2 ?(\d{1,4})\b", re.IGNORECASE)
# A notation such as 54.10 must not become 54.1.
decode_json = msgspec.json.Decoder(float_hook=str).decode


def as_text(value: Any, between: str = "\n", depth: int = 0) -> str:
    """Return a value as composed Unicode text; a list's items are joined."""
    if type(value) is not str:
        if depth > limits.NESTING:
            raise RecursionError
        if (items := value.values() if isinstance(value, Mapping) else items_of(value)) is not None:
            return between.join(filter(None, (as_text(item, between, depth + 1) for item in items)))
        value = cell_text(value)
    return value if value.isascii() else normalise("NFC", value)


def is_placeholder(text: str) -> bool:
    """Tell whether this only fills an empty cell."""
    return text.strip() in _NO_TEXT


def as_labels(value: Any, separator: str | None = None) -> list[str] | None:
    """Return the labels in a value. An empty list says that none applies; None says nothing."""
    if type(value) is str:
        cell = value.strip()
        if cell[-1:] not in "])}" or (value := spelt_value(cell)) is None:
            return list(filter(None, map(tidy_label, _split(cell, separator)))) or None
    elif type(value) is not list and not isinstance(value, Mapping) and items_of(value) is None:
        return as_labels(cell_text(value), separator)
    if (names := names_in(value)) is None:
        return None
    tidy = [tidy_label(name if type(name) is str else as_text(name)) for name in names]
    return list(filter(None, tidy)) or (None if tidy else [])


def spelt_value(cell: str) -> Any:
    """Read a list or an object that was saved into a cell: as JSON, or as Python, NumPy or R print it."""
    if cell[1:4] == "np.":
        cell = _NUMPY_ITEM.sub(r"\1", cell)
    if not _CONTAINER.fullmatch(cell):
        return None
    try:
        return decode_json(cell)
    except msgspec.DecodeError:
        return _printed_value(cell)


def _printed_value(cell: str) -> Any:
    if _NUMBERS.fullmatch(cell):
        return cell[1:-1].replace(",", " ").split()
    if len(cell) > _LONGEST_LITERAL:
        return None
    with suppress(SyntaxError, ValueError, TypeError, MemoryError), warnings.catch_warnings(action="ignore"):
        if _QUOTED.sub("", cell).removeprefix("c").strip("[](){}, \n"):
            return ast.literal_eval(cell)
        return [ast.literal_eval(item) for item in _QUOTED.findall(cell)]
    return None


def _split(cell: str, separator: str | None) -> list[str]:
    if separator:
        return cell.split() if separator == " " else cell.replace("\n", separator).split(separator)
    if cell[:1] == "<" and _ANGLED.fullmatch(cell) and not is_placeholder(cell):
        return re.findall(r"<([^<>]+)>", cell)
    if (":" in cell and _URIS.fullmatch(cell)) or (cell[:1] == "#" and _HASHTAGS.fullmatch(cell)):
        return cell.split()
    if ";#" in cell and cell[0] != "#":  # SharePoint's lists, in which a name may go with its key
        parts = [part.partition("|")[0] for part in cell.split(";#")]
        names = (parts[1::2], parts[::2])
        keyed = (one for one, keys in zip(names, names[::-1], strict=True) if "".join(keys).isdecimal())
        return next(keyed, parts)
    return cell.replace("\n", "|").split("|") if "|" in cell else cell.replace("\n", ";").split(";")


@lru_cache(1 << 15)
def tidy_label(label: str) -> str:
    """Drop what cannot be seen, a URI's brackets, an authority's key, and what only fills an empty cell."""
    label = " ".join(normalise("NFC", label).translate(_INVISIBLE).split())
    if label[:1] == "<" and _URIS.fullmatch(label):
        return label[1:-1]
    if "::" in label and len(label) < _LONGEST_LITERAL:
        label = _AUTHORITY.sub("", label)
    return "" if label in _PLACEHOLDERS else label


@lru_cache(1 << 12)
def as_date(text: str) -> str:
    """Return a date in ISO 8601, or as it was typed if it is ambiguous, like 01/02/2024."""
    try:
        moment = datetime.fromisoformat(text)
        return (moment.date() if moment.time() == time() else moment).isoformat()
    except ValueError:
        if not (match := _DATE.match(text)):
            return text
    day, mark, month, year = match.groups()
    try:
        if len(day) == 4:
            day, year = year, day
        elif month.isdigit() and mark != "." and int(day) <= 12 and int(day) != int(month):
            if int(month) <= 12:
                return text
            day, month = month, day
        number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        return date(int(year), number, int(day)).isoformat() if len(year) == 4 else text
    except ValueError:
        return text
