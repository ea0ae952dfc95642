"""What a call that takes documents makes of its argument: texts, `Document`s, a frame or a path."""

import os
from collections.abc import Iterable, Mapping, Sized
from itertools import chain, count, islice
from typing import Any

from rubrika.corpus.corpus import Corpus, Document, as_document, is_missing
from rubrika.corpus.label_objects import as_flag
from rubrika.corpus.options import ReadOptions
from rubrika.errors import InputError
from rubrika.inputs.frames import frame_columns, is_frame, library_of, series_values
from rubrika.scheme.scheme import Scheme


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Divide a call's keywords into those of `read_corpus` and its own."""
    reading = {key: value for key, value in options.items() if key in ReadOptions.__struct_fields__}
    return reading, {key: value for key, value in options.items() if key not in reading}


def as_corpus(source: Any, scheme: Scheme | None = None, **options: Any) -> Corpus:
    """Return a Corpus as it is, and read anything else. `scheme` is the one that the labels are for."""
    if isinstance(source, Corpus):
        _refuse_options(options)
        return source
    from rubrika.corpus.reading import read_corpus

    return read_corpus(source, scheme=scheme, **options)


def as_documents(source: Any, notes: list[str] | None = None, **options: Any) -> Iterable[Document]:
    """Return a document for each row, lazily. A string is a text; a file is named by a `Path`."""
    if isinstance(source, str | Document):
        source = [source]
    if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes) and not library_of(source):
        items = iter(source)
        first = list(islice(items, 1))
        if all(isinstance(item, str | Document) or is_missing(item) for item in first):
            _refuse_options(options)
            return map(as_document, count(1), chain(first, items))
        source = [*first, *items] if isinstance(first[0], os.PathLike) else chain(first, items)
    from rubrika.corpus.reading import read_documents

    return read_documents(source, notes=notes, **options)


def gives_labels(source: Any, second: Any) -> bool:
    """Tell whether the second argument of `train` holds each document's labels, rather than a scheme."""
    if second is None or isinstance(second, Scheme | Mapping | str | os.PathLike):
        return False
    if isinstance(source, Corpus | Mapping | str | os.PathLike):
        return False
    if is_frame(source):
        if is_frame(second):
            cells = (cell for column in frame_columns(second).values() for cell in column)
            return all(as_flag(cell) is not None for cell in cells)
        # A scheme lists each rubric once.
        values = series_values(second)
        is_as_long = isinstance(source, Sized) and len(values) == len(source)
        return is_as_long or len(set(map(repr, values))) < len(values)
    first = series_values(source)[:1]
    return bool(first) and (isinstance(first[0], str) or is_missing(first[0]))


def labelled(texts: Any, labels: Any, **options: Any) -> list[dict[str, Any]]:
    """Pair texts, or the rows of a frame, with labels: a value for each, or a matrix or frame of flags."""
    if is_frame(labels):
        columns = frame_columns(labels)
        rows = zip(*columns.values(), strict=True)
        values = [row[0] if len(row) == 1 else dict(zip(columns, row, strict=True)) for row in rows]
    else:
        values = series_values(labels)
    documents = list(as_documents(texts, **options))
    if len(documents) != len(values):
        raise InputError(
            f"There are {len(documents):,} documents and {len(values):,} labels. Give the labels of each "
            "document, in order. If these are the rubrics, give them as scheme=."
        )
    return [
        {
            "metadata": one.metadata,
            "document_id": one.id,
            "title": one.title,
            "text": one.text,
            "labels": value,
        }
        for one, value in zip(documents, values, strict=True)
    ]


def _refuse_options(options: dict[str, Any]) -> None:
    if options:
        ReadOptions.parse(options)  # names a keyword that is misspelt
    if given := [key for key, value in options.items() if value is not None]:
        raise InputError(f"These documents are already read, so {given[0]}= does nothing. Leave it out.")
