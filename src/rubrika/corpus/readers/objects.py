"""Documents that are already in memory: lists, series and frames."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import msgspec

from rubrika.corpus.corpus import Corpus, Document, is_missing
from rubrika.corpus.label_objects import items_of
from rubrika.corpus.nested import Fields, Flattener
from rubrika.corpus.options import ReadContext
from rubrika.corpus.readers.json_files import flat_record, unwrap_records
from rubrika.corpus.records import read_records, unreadable
from rubrika.errors import InputError
from rubrika.inputs.frames import frame_batches, is_frame, library_of, series_values


def read_objects(source: Any, name: str, reading: ReadContext) -> Iterator[Document]:
    def place(number: int) -> str:
        return f"{name}, item {number}"

    if isinstance(source, Corpus) and source.scheme:
        reading.rubrics.update((rubric.id, rubric) for rubric in source.scheme)
    flatten, fields_of = Flattener(reading.options), flat_record if is_frame(source) else _fields
    records = (
        (number, fields_of(item, flatten, place, number)) for number, item in enumerate(_items(source), 1)
    )
    # Only a file has a place to give as an origin.
    plain = replace(reading, options=msgspec.structs.replace(reading.options, keep_records=False))
    return read_records(records, name, place, plain)


def _items(source: Any) -> Iterable[Any]:
    if is_frame(source):
        batches = frame_batches(source)
        return (
            dict(zip(batch, row, strict=True))
            for batch in batches
            for row in zip(*batch.values(), strict=True)
        )
    if library_of(source):
        return series_values(source)
    if isinstance(source, Mapping):
        return unwrap_records(dict(source))
    if isinstance(source, Document):
        return [source]
    if not isinstance(source, Iterable) or isinstance(source, bytes) or hasattr(source, "readline"):
        raise InputError(
            f"Cannot read documents from a {type(source).__name__}. Give a path, a list or a frame."
        )
    return source


def _fields(item: Any, flatten: Flattener, place: Callable[[int], str], number: int) -> Fields | Document:
    if isinstance(item, Document):
        return item if item.id else msgspec.structs.replace(item)
    if (cells := items_of(item)) is not None and not hasattr(item, "_asdict"):
        item = cells[0] if len(cells) == 1 else cells  # a row of an array
    if isinstance(item, str) or is_missing(item):
        return {"text": item if isinstance(item, str) else ""}
    if isinstance(item, Mapping) or hasattr(item, "_asdict"):
        fields = item if isinstance(item, Mapping) else item._asdict()
        return flat_record({str(key): value for key, value in fields.items()}, flatten, place, number)
    if isinstance(item, tuple | list) and len(item) == 2:
        return {"text": item[0], "labels": item[1]}
    return unreadable(place(number), "give a string, a (text, labels) pair, a dictionary or a Document.")
