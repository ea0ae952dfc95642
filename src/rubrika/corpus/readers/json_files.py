"""JSON Lines and JSON, Annif's among them."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, tee
from typing import Any

import msgspec

from rubrika.corpus.columns import TEXTS, TITLES, base_key
from rubrika.corpus.corpus import Document
from rubrika.corpus.nested import Fields, Flattener, dig
from rubrika.corpus.options import ReadContext, ReadOptions
from rubrika.corpus.readers.record_paths import is_ninjs, ninjs_fields
from rubrika.corpus.records import Record, read_records, unreadable
from rubrika.corpus.values import decode_json
from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.decoding import BAD_BYTES, utf8_lines
from rubrika.inputs.opening import Input

# White space and byte-order marks, in any encoding.
_BEFORE_TEXT = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"


def read_json(file: Input, reading: ReadContext) -> Iterator[Document]:
    """Read JSON Lines or one JSON value, whichever the file holds; people name both either way."""
    lines, is_one_value = json_lines(file, reading.options.encoding)
    if is_one_value or reading.options.record_path:
        return _read_value(b"".join(lines), file.name, reading)
    records = line_records(lines, file.name, reading.options)
    return read_records(records, file.name, place_of_line(file.name), reading)


def json_lines(file: Input, encoding: str | None) -> tuple[Iterator[bytes], bool]:
    """Return a file's lines, and whether together they are one value."""
    is_array = file.head.lstrip(_BEFORE_TEXT).startswith(b"[")
    lines, ahead = tee(utf8_lines(file, encoding, any_length=is_array))
    first, second = islice(chain(filter(None, map(bytes.strip, ahead)), (b"", b"")), 2)
    looks_like_lines = first.endswith(b"}") and second.startswith(b"{")
    return lines, is_array or first == b"{" or (file.suffix == ".json" and not looks_like_lines)


def place_of_line(name: str) -> Callable[[int], str]:
    return lambda line: f"{name}, line {line}"


def line_records(
    lines: Iterable[bytes], name: str, options: ReadOptions, lines_before: int = 0
) -> Iterator[Record]:
    place, flatten = place_of_line(name), Flattener(options)
    for number, line in enumerate(lines, lines_before + 1):
        if line and not line.isspace():
            try:
                yield number, flat_record(_parse(line, name, number), flatten, place, number)
            except InputError as error:
                yield number, Document("", "", error=str(error))


def _read_value(data: bytes, name: str, reading: ReadContext) -> Iterator[Document]:
    def place(number: int) -> str:
        return f"{name}, item {number}"

    value = _parse(data, name, 1)
    if path := reading.options.record_path:
        if not (found := dig(value, path)):
            raise InputError(f"{name}: there is nothing at {path!r}. Check --record-path.")
        items = [item for each in found for item in unwrap_records(each)]
    else:
        items = unwrap_records(value)
    if len(items) == 1 and items[0] is value:
        reading = reading.for_one_document()
    flatten = Flattener(reading.options)
    records = ((number, flat_record(item, flatten, place, number)) for number, item in enumerate(items, 1))
    return read_records(records, name, place, reading)


def unwrap_records(value: Any) -> list[Any]:
    """Find the records in a value: a list, one record, columns of values, or records under a key or by id."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if is_ninjs(value) or ("annotations" in value and isinstance(value.get("data"), dict)):
        return [value]
    texts = [cell for key, cell in value.items() if base_key(str(key)) in TEXTS | TITLES]
    if value.keys() - {"index"} == {"columns", "data"} and _are_rows(value["data"], value["columns"]):
        return [dict(zip(map(str, value["columns"]), row, strict=True)) for row in value["data"]]
    lists = _lists_of_objects(value)
    # The answer of a search engine has its records one level down.
    below = [] if texts else [cell for one in value.values() for cell in _lists_of_objects(one)]
    if wrapped := list(filter(_holds_texts, lists)) or list(filter(_holds_texts, below)):
        # Several lists of one kind are parts of a corpus, such as its sides for training and for testing.
        return [item for cell in wrapped if cell[0].keys() == wrapped[0][0].keys() for item in cell]
    if not texts and len(lists) == 1 and "metadata" not in value:
        return lists[0]
    if texts and all(isinstance(cell, list) and len(cell) == len(texts[0]) for cell in value.values()):
        return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    if value and "metadata" not in value and all(isinstance(cell, dict) for cell in value.values()):
        if texts:  # Columns, as pandas writes them.
            return [{key: column.get(row) for key, column in value.items()} for row in texts[0]]
        return [{"id": key} | fields for key, fields in value.items()]
    return [value]


def _are_rows(rows: Any, columns: Any) -> bool:
    lists = [columns, *rows] if isinstance(rows, list) else [None]
    return all(isinstance(cells, list) and len(cells) == len(columns) for cells in lists)


def _lists_of_objects(value: Any) -> list[list[Any]]:
    cells = value.values() if isinstance(value, dict) else ()
    return [cell for cell in cells if isinstance(cell, list) and cell and isinstance(cell[0], dict)]


def _holds_texts(records: list[Any]) -> bool:
    first = records[0]
    return "_source" in first or is_ninjs(first) or any(base_key(str(key)) in TEXTS for key in first)


def flat_record(
    value: Any, flatten: Flattener, place: Callable[[int], str], number: int
) -> Fields | Document:
    if type(value) is dict:
        try:
            return flatten(
                ninjs_fields(value, flatten.paths) if "uri" in value and is_ninjs(value) else value
            )
        except RecursionError:
            return Document("", "", error=str(limits.too_deep(place(number))))
    if type(value) is str:
        return {"text": value}
    if type(value) is list and list(map(type, value)) == [str, dict]:  # as spaCy's examples are
        return {"text": value[0], "labels": value[1]}
    return unreadable(place(number), 'this is no JSON object. Write {"text": "...", "labels": ["..."]}.')


def _parse(data: bytes, name: str, line: int) -> Any:
    try:
        try:
            return decode_json(data)
        except msgspec.DecodeError:
            # Python's own parser names the line, and takes the NaN and half emoji that Python writes.
            value = json.loads(
                data.decode().rstrip(), parse_float=str, parse_constant=lambda _: None, strict=False
            )
            return decode_json(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{name}, line {line + error.lineno - 1}: broken JSON at column {error.colno} "
            f"({error.msg.removesuffix(' at').removesuffix(' starting')}). Mend or remove it."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{name}, line {line + _first_damaged_line(data)}: {BAD_BYTES}") from None
    except RecursionError:
        raise limits.too_deep(f"{name}, line {line}") from None
    except ValueError:
        raise InputError(f"{name}, line {line}: a number is too long. Put it in quotes.") from None


def _first_damaged_line(data: bytes) -> int:
    return data.decode(errors="replace").partition("\ufffd")[0].count("\n")
