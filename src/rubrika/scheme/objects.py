"""A scheme given in Python: as a list, a dict or a frame."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rubrika.errors import SchemeError
from rubrika.inputs import limits
from rubrika.inputs.frames import frame_columns, is_frame, series_values
from rubrika.inputs.sheets import cell_text
from rubrika.inputs.tables import Table
from rubrika.scheme.columns import understand
from rubrika.scheme.findings import Findings
from rubrika.scheme.scheme import Rubric
from rubrika.scheme.tables import table_rubrics

_MOST_WORDS_IN_A_NAME = 5
_LISTS = (list, tuple, set, frozenset)


def read_scheme_object(source: Any, name: str, language: str, found: Findings) -> list[Rubric]:
    """Whatever its shape, it is read as a table with the same columns would be."""
    if is_frame(source):
        rows = _rows_of_columns(frame_columns(source))
    elif isinstance(source, Mapping):
        rows = _rows_of_columns(source) if _holds_columns(source) else _rows_of_dict(source, found.notes)
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        items = series_values(source)
        if items and all(isinstance(item, Rubric) for item in items):
            return items
        rows = list(map(_row_of_item, items))
    else:
        raise SchemeError(f"A scheme cannot be made of {type(source).__name__}. Give a list, dict or frame.")
    if not rows:
        raise SchemeError(f"{name} is empty. Give at least one rubric.")
    rows = [dict(_by_language(row)) for row in rows]
    header = list(dict.fromkeys(key for row in rows for key in row))
    cells = [[_text(row.get(key)) for key in header] for row in rows]
    table = Table(name, header, rows=cells, lines=list(range(1, len(rows) + 1)), unit="item")
    return table_rubrics(table, understand(header), language, found)


def _text(value: Any) -> str:
    dimensions = getattr(value, "ndim", 0)
    return cell_text(list(value) if isinstance(value, _LISTS) or dimensions else value)


def _by_language(row: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    """Spread `{"name": {"en": "Wheat"}}` into the column `name_en`."""
    for key, value in row.items():
        if isinstance(value, Mapping):
            yield from ((f"{key}_{tag}" if tag else str(key), text) for tag, text in value.items())
        else:
            yield str(key), value


def _roles(keys: Iterable[Any]) -> set[str]:
    return {column.role for column in understand(list(map(str, keys)))}


def _holds_columns(source: Mapping[Any, Any]) -> bool:
    listed = all(isinstance(cells, list | tuple) for cells in source.values())
    same_length = listed and len(set(map(len, source.values()))) == 1
    return same_length and (bool({"id", "uri", "name"} & source.keys()) or len(_roles(source)) == len(source))


def _rows_of_columns(columns: Mapping[Any, Any]) -> list[Mapping[Any, Any]]:
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _row_of_item(item: Any) -> Mapping[Any, Any]:
    if isinstance(item, Mapping):
        return item
    if hasattr(item, "_asdict"):
        return item._asdict()
    if isinstance(item, tuple | list):
        return dict(zip(("id", "name", "parent"), item, strict=False))
    return {"id": item}


def _rows_of_dict(source: Mapping[Any, Any], notes: list[str]) -> list[Mapping[Any, Any]]:
    """A key is a rubric. Its value is a name, a definition, its columns, or the rubrics below it."""
    rows = list(_branches(source, None, 1))
    texts = [row["name"] for row in rows if row.keys() == {"id", "parent", "name"}]
    if 2 * sum(len(str(text).split()) > _MOST_WORDS_IN_A_NAME for text in texts) >= len(texts) > 0:
        notes.append("The texts in the scheme's dict are long, and were taken for definitions.")
        for row in rows:
            if row.keys() == {"id", "parent", "name"}:
                row["definition"] = row.pop("name")
    return [*rows]


def _branches(source: Any, parent: Any, depth: int) -> Iterator[dict[Any, Any]]:
    if depth > limits.NESTING:
        raise limits.too_deep("the scheme's dict")
    if isinstance(source, _LISTS):
        for item in source:
            yield from _branches(item if isinstance(item, Mapping) else {item: None}, parent, depth + 1)
        return
    for key, value in source.items():
        row = {"id": key, "parent": parent}
        if isinstance(value, Mapping) and value and _roles(value) and 2 * len(_roles(value)) >= len(value):
            yield row | dict(value)
        elif isinstance(value, (Mapping, *_LISTS)):
            yield row
            yield from _branches(value, key, depth + 1)
        else:
            yield row if value is None else row | {"name": value}
