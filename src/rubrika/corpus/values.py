"""From a cell or a JSON value to text, labels or a date."""

import ast
import re
import warnings
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import msgspec

from rubrika.inputs import limits
from rubrika.inputs.sheets import cell_text

_URI = r"(?:<[^<>\s]+>|(?:https?://|urn:)[^<>\s|;]+)"
_URIS = re.compile(rf"{_URI}(?:\s+{_URI})*+")
_LIST = re.compile(r"""\[\s*(?:["'{\d].*)?\]""", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_PLACEHOLDERS = {"-", "–", "—", "n/a", "N/A", "#N/A", "NULL", "null", "NaN", "\\N", "<NA>"}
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
        if (items := _items(value)) is not None:
            return between.join(filter(None, (as_text(item, between, depth + 1) for item in items)))
        value = cell_text(value)
    return normalize("NFC", value)


def _items(value: Any) -> Iterable[Any] | None:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, Mapping):
        return value.values()
    return value.tolist() if getattr(value, "ndim", 0) else None


def as_labels(value: Any, separator: str | None = None) -> list[str] | None:
    """Return the labels in a value. An empty list says that none applies; None says nothing."""
    if type(value) is str:
        cell = value.strip()
        if (value := _spelt_list(cell) if cell[:1] == "[" else None) is None:
            return list(filter(None, map(_tidy, _split(cell, separator)))) or None
    elif type(value) is not list:
        items = [value] if isinstance(value, Mapping) else _items(value)
        return as_labels(cell_text(value) if items is None else list(items), separator)
    # Rubrika's own results also list rubrics that were not assigned.
    names = [
        _tidy(item if type(item) is str else _name(item))
        for item in value
        if type(item) is not dict or item.get("assigned", True)
    ]
    return list(filter(None, names)) or (None if names else [])


def _spelt_list(cell: str) -> list[Any] | None:
    """Read a list that was saved into a cell: as JSON, or as Python or NumPy print it."""
    if not _LIST.fullmatch(cell):
        return None
    try:
        return list(decode_json(cell))
    except msgspec.DecodeError:
        if _QUOTED.sub("", cell).strip("[], \n"):
            return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return [ast.literal_eval(item) for item in _QUOTED.findall(cell)]
    except (SyntaxError, ValueError):
        return None


def _split(cell: str, separator: str | None) -> list[str]:
    if separator:
        return cell.split(None if separator == " " else separator)
    if _URIS.fullmatch(cell):
        return cell.split()
    return cell.replace("\n", "|").split("|") if "|" in cell else cell.replace("\n", ";").split(";")


def _name(item: Any) -> str:
    if type(item) is dict:
        names = (item.get(key) for key in ("uri", "id", "label", "name", "notation"))
        item = next((name for name in names if name not in (None, "")), None)
    return as_text(item)


@lru_cache(1 << 15)
def _tidy(label: str) -> str:
    """Drop what cannot be seen, the brackets of a URI, and what only fills an empty cell."""
    label = " ".join(normalize("NFC", label).translate(_INVISIBLE).split())
    if label[:1] == "<" and _URIS.fullmatch(label):
        return label[1:-1]
    return "" if label in _PLACEHOLDERS else label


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
