"""Typed values as text, and the rows of Parquet."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from pathlib import Path
from typing import Any

import msgspec

from rubrika.errors import InputError, import_extra
from rubrika.inputs.class_names import ClassNames
from rubrika.inputs.delimited import Row
from rubrika.inputs.opening import Input

PARQUET_START = b"PAR1"
ZIP_START = b"PK\x03\x04"
XLS_START = b"\xd0\xcf\x11\xe0"
_BATCH_ROWS = 4096


def cell_text(value: Any) -> str:
    """Spell a typed value as a person would have typed it. A list or a mapping becomes JSON."""
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | dict):
        return msgspec.json.encode(value, enc_hook=str).decode()
    return str(value)


def parquet_rows(file: Input) -> Iterator[Row]:
    """Yield the names of the columns as row 0, then the rows, a batch at a time."""
    with scan_parquet(file.path or file.stream.read(), file.name) as (frame, classes):
        yield Row(0, frame.collect_schema().names())
        batches = frame.collect_batches(chunk_size=_BATCH_ROWS)
        yield from parquet_batch_rows(batches, classes)


def parquet_batch_rows(batches: Iterable[Any], classes: ClassNames, first: int = 1) -> Iterator[Row]:
    columns = (classes.applied(batch.to_dict(as_series=False)).values() for batch in batches)
    for number, values in enumerate((row for batch in columns for row in zip(*batch, strict=True)), first):
        yield Row(number, list(map(cell_text, values)), None, values)


@contextmanager
def scan_parquet(source: Path | bytes, name: str) -> Iterator[tuple[Any, ClassNames]]:
    """Yield a lazy Polars frame and the names of its classes. Damage that shows is an error with its name."""
    pl = import_extra("polars", "parquet")
    try:
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
            classes = ClassNames.stored(pl.read_parquet_metadata(stream).get("huggingface"))
        yield pl.scan_parquet(source.resolve() if isinstance(source, Path) else source, glob=False), classes
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
        raise InputError(f"{name}: the Parquet data is cut off or damaged. Export it again.") from None
