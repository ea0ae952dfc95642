"""Reading a corpus without holding it: of each block of texts, only what a function makes of it is kept."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from rubrika.corpus.corpus import LABELLED_BY_MODEL, Corpus, Document, blocks_of
from rubrika.corpus.options import ReadContext
from rubrika.corpus.partitions import Partition, partitions_of, read_partition
from rubrika.corpus.reading import conclude, prepare, read_source, refuse_unreadable
from rubrika.corpus.summary import count_blank
from rubrika.errors import InputError
from rubrika.executor import Executor

T = TypeVar("T")


class _Work(NamedTuple):
    source: int
    documents: Partition | list[Document]
    """What a worker is to read, or what the coordinator has read for it."""


class _Done(NamedTuple):
    source: int
    entries: list[Document]
    blank: int
    digests: list[Any]
    reading: ReadContext


def digest_corpus(
    sources: Sequence[Any],
    options: dict[str, Any],
    executor: Executor,
    digest: Callable[[list[Document]], T],
    receive: Callable[[T], None],
) -> Corpus:
    """Return what `read_corpus` does, with its notes and errors, but with only ids, labels and dates.

    `digest` is called on a worker with each block of whole documents, and `receive` here, in order, with
    what it made. Workers read the partitions of JSON Lines and Parquet; anything else is streamed to them.
    """
    sources, reading = prepare(sources, options, backlog=False)
    files = partitions_of(sources, reading.options, executor)
    # Later sources are read ahead, so each keeps its notes apart until the end.
    readings = [replace(reading, notes=[]) for _ in sources]
    work = _work(sources, files, readings)
    entries, blank = [], 0
    for done in executor.map(_digest, work, digest, reading.fresh(), stage="Reading documents"):
        entries += done.entries
        blank += done.blank
        readings[done.source].note(*done.reading.notes)
        reading.cell_labels |= done.reading.cell_labels
        for made in done.digests:
            receive(made)
    reading.note(*(note for one in readings for note in one.notes))
    return conclude(Corpus(entries), blank, sources, reading)


def _work(
    sources: Sequence[Any], files: list[list[Partition]], readings: list[ReadContext]
) -> Iterator[_Work]:
    for number, (source, partitions, reading) in enumerate(zip(sources, files, readings, strict=True)):
        try:
            for piece in partitions or blocks_of(refuse_unreadable(read_source(source, reading, sources))):
                yield _Work(number, piece)
        except InputError as error:
            # It waits its turn, since a partition before it may hold the first fault.
            yield _Work(number, [Document("", "", error=str(error))])
            return


def _digest(digest: Callable[[list[Document]], Any], template: ReadContext, work: _Work) -> _Done:
    reading, documents = template.fresh(), work.documents
    entries: list[Document] = []
    blank, digests = 0, []
    stream = documents if isinstance(documents, list) else read_partition(documents, reading)
    for block in blocks_of(refuse_unreadable(stream)):
        entries += map(_entry, block)
        blank += count_blank(block)
        digests.append(digest(block))
    return _Done(work.source, entries, blank, digests, reading)


def _entry(document: Document) -> Document:
    kept = {key: value for key in ("date", LABELLED_BY_MODEL) if (value := document.metadata.get(key))}
    return Document(document.id, "", document.labels, "", kept)
