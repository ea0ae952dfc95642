"""Documents that are already in memory: lists, and pandas or Polars frames."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import msgspec

from rubrika.corpus.columns import distinct_names
from rubrika.corpus.corpus import Corpus, Document
from rubrika.corpus.options import ReadContext
from rubrika.corpus.readers.json_files import unwrap_records
from rubrika.corpus.records import Fields, flattened, read_records, unreadable
from rubrika.errors import InputError


def read_objects(source: Any, name: str, reading: ReadContext) -> Iterator[Document]:
    def place(number: int) -> str:
        return f"{name}, item {number}"

    if isinstance(source, Corpus) and source.scheme:
        reading.rubrics.update((rubric.id, rubric) for rubric in source.scheme)
    records = ((number, _fields(item, place, number)) for number, item in enumerate(_items(source), 1))
    for document in read_records(records, name, place, reading):
        document.id = str(document.id)
        yield document


def _items(source: Any) -> Iterable[Any]:
    # Frames are known by their methods, so that neither library is imported for nothing.
    if hasattr(source, "collect_schema"):
        return source.lazy().collect().iter_rows(named=True)
    if hasattr(source, "notna"):
        return _pandas_items(source)
    if isinstance(source, Mapping):
        return unwrap_records(dict(source))
    if isinstance(source, Document):
        return [source]
    if not isinstance(source, Iterable) or isinstance(source, bytes) or hasattr(source, "readline"):
        raise InputError(
            f"Cannot read documents from a {type(source).__name__}. Give a path, a list or a frame."
        )
    return source


def _pandas_items(source: Any) -> Iterable[Any]:
    if source.ndim == 2 and source.index.name is not None and source.index.name not in source.columns:
        source = source.reset_index()
    cells = source.astype(object).where(source.notna(), None)
    if source.ndim == 1:
        return cells.tolist()
    header = distinct_names(map(str, source.columns))
    return (dict(zip(header, row, strict=True)) for row in cells.itertuples(index=False, name=None))


def _fields(item: Any, place: Callable[[int], str], number: int) -> Fields | Document:
    if isinstance(item, Document):
        return item if item.id else msgspec.structs.replace(item)
    if isinstance(item, str) or item is None:
        return {"text": item}
    if isinstance(item, Mapping) or hasattr(item, "_asdict"):
        fields = item if isinstance(item, Mapping) else item._asdict()
        return flattened({str(key): value for key, value in fields.items()}, place, number)
    if isinstance(item, tuple | list) and len(item) == 2:
        return {"text": item[0], "labels": item[1]}
    return unreadable(place(number), "give a string, a (text, labels) pair, a dictionary or a Document.")
