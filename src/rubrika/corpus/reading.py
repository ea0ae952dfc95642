"""`read_corpus` and `read_documents`: any source to documents."""

import os
from collections.abc import Iterator
from typing import Any

import msgspec

from rubrika.corpus.corpus import Corpus, Document
from rubrika.corpus.options import ReadOptions as ReadOptions
from rubrika.inputs.decoding import text_lines
from rubrika.inputs.opening import open_input, suffix_of
from rubrika.inputs.tables import TABLE_SUFFIXES, read_table


def read_corpus(*sources: Any, **options: Any) -> Corpus:
    """Read filed documents from files, folders, lists or frames."""
    return Corpus(list(read_documents(*sources, **options)))


def read_documents(*sources: Any, notes: list[str] | None = None, **options: Any) -> Iterator[Document]:
    """Yield the documents of a backlog one at a time."""
    ReadOptions.parse(options)
    for source in sources:
        for number, item in enumerate(_items(source), 1):
            if isinstance(item, Document):
                yield item
                continue
            if isinstance(item, str):
                item = {"text": item}
            elif isinstance(item, tuple):
                item = {"text": item[0], "labels": item[1]}
            labels = item.get("labels")
            if isinstance(labels, str):
                labels = labels.replace(";", "|").split("|") if labels else None
            labels = None if labels is None else tuple(labels)
            yield Document(str(item.get("id", number)), item["text"], labels, item.get("title", ""))


def _items(source: Any) -> Iterator[Any]:
    if not isinstance(source, str | os.PathLike):
        yield from source
    elif suffix_of(source) in TABLE_SUFFIXES:
        table = read_table(source)
        yield from (dict(zip(table.header, row, strict=True)) for row in table.rows)
    else:
        with open_input(source) as file:
            if file.head.startswith(b"{"):
                yield from map(msgspec.json.decode, file.stream)
            else:
                yield "".join(text_lines(file))
