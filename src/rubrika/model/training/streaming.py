"""Reading a corpus without holding it: of each block of texts, only what a function makes of it is kept."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, TypeVar
from zlib import crc32

import numpy as np

from rubrika.corpus.corpus import LABELLED_BY_MODEL, REJECTED, Corpus, Document
from rubrika.corpus.partitions import walk
from rubrika.corpus.reading import conclude, prepare
from rubrika.corpus.uniting import unite_rows
from rubrika.executor import Executor
from rubrika.kernels.arrays import Array

T = TypeVar("T")


def digest_corpus(
    sources: Sequence[Any],
    options: dict[str, Any],
    executor: Executor,
    digest: Callable[[list[Document]], T],
    receive: Callable[[T], None],
) -> tuple[Corpus, Array]:
    """Return what `read_corpus` does, with its notes and errors, but with a checksum in place of each text.

    `digest` is called on a worker with each block of rows, and `receive` here, in order, with what it made.
    Several rows may be one document, so each filed document's place among the filed rows is returned too.
    """
    sources, reading = prepare(sources, options, backlog=False)
    rows: list[list[Document]] = [[] for _ in sources]
    for source, (entries, made) in walk(
        sources, reading, executor, _digest, digest, stage="Reading documents"
    ):
        rows[source] += entries
        receive(made)
    parts = [unite_rows(part, reading) for part in rows]
    starts = accumulate(map(len, rows), initial=0)
    kept = np.array(
        [start + row for start, part in zip(starts, parts, strict=False) for row in part], np.int64
    )
    is_filed = np.array([row.labels is not None for part in rows for row in part], bool)
    corpus = conclude(parts, sources, reading)
    still_filed = np.array([document.labels is not None for document in corpus], bool)
    return corpus, is_filed.cumsum()[kept[still_filed]] - 1


def _digest(digest: Callable[[list[Document]], T], block: list[Document]) -> tuple[list[Document], T]:
    return list(map(_entry, block)), digest(block)


def _entry(document: Document) -> Document:
    text = document.full_text.encode(errors="replace")
    checksum = "" if document.is_blank else f"{crc32(text):08x}{len(text):x}"
    keys = "date", LABELLED_BY_MODEL, REJECTED
    kept = {key: value for key in keys if (value := document.metadata.get(key))}
    return Document(document.id, checksum, document.labels, "", kept)
