"""Cutting JSON Lines and Parquet into partitions that give, one after another, what the whole file gives.

An id or a message may hold a row's number, and a late record may bring a new column. So the partitions are
surveyed first, side by side, and each then learns what came before it.
"""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from rubrika._util.wording import some
from rubrika.corpus.corpus import Document, blocks_of
from rubrika.corpus.formats import format_of
from rubrika.corpus.options import ReadContext, ReadOptions
from rubrika.corpus.readers.json_files import json_lines, line_records, place_of_line
from rubrika.corpus.reading import read_in_turn, refuse_unreadable
from rubrika.corpus.records import SAMPLE_RECORDS, Earlier, Record, read_records
from rubrika.errors import InputError, import_extra
from rubrika.executor import Executor, spans
from rubrika.inputs import limits
from rubrika.inputs.class_names import ClassNames
from rubrika.inputs.decoding import utf8_lines
from rubrika.inputs.opening import Input, open_input, wrap_stream
from rubrika.inputs.sheets import PARQUET_START, cell_text, parquet_batch_rows, scan_parquet
from rubrika.inputs.tables import distinct_names

PARTITION_BYTES = 16 * limits.MEGABYTE
PARTITION_ROWS = 16_384
_LARGEST_PACKED = 64 * limits.MEGABYTE
_MOST_KEYS = 10_000

T = TypeVar("T")
Stamp = tuple[int, int]


class Partition(NamedTuple):
    name: str
    """The file as the user named it."""
    path: str
    stamp: Stamp
    is_parquet: bool
    span: slice | None
    """Its rows of Parquet, or the bytes in which its lines begin. None for the whole of a gzipped file."""
    lines_before: int = 0
    records_before: int = 0
    keys_before: tuple[str, ...] = ()
    records: int = 0
    is_last: bool = False


class _Survey(NamedTuple):
    lines: int
    records: int
    keys: tuple[str, ...]


class _Work(NamedTuple):
    source: int
    documents: Partition | list[Document]
    """What a worker is to read, or what the coordinator has read for it."""
    skip: int = 0


def walk(
    sources: Sequence[Any],
    reading: ReadContext,
    executor: Executor,
    function: Callable[..., T],
    *shared: Any,
    skip: int = 0,
    stage: str | None = None,
) -> Iterator[tuple[int, T]]:
    """Yield `function(*shared, block)` for each block of documents in order, with its source's number.

    Workers read the partitions of JSON Lines and Parquet; anything else is read here and sent to them.
    The documents, the notes and the first error are those that reading from start to end gives.
    """
    files = partitions_of(sources, reading.options, executor)
    here = [one for one, parts in zip(sources, files, strict=True) if not parts and isinstance(one, str)]
    if here and reading.backlog:
        reading.note(
            f"Read here and sent to the workers: {some(here)}. They read for themselves only Parquet and "
            "JSON Lines in UTF-8 that they see under the same path, and that fill several partitions."
        )
    # Later sources are read ahead, so each keeps its notes apart until its turn.
    readings = [replace(reading, notes=[]) for _ in sources]
    work, told = _work(sources, files, readings, skip), 0
    for source, made, found in executor.map(_do, work, function, reading.fresh(), *shared, stage=stage):
        reading.note(*(note for one in readings[told : source + 1] for note in one.notes), *found.notes)
        reading.cell_labels |= found.cell_labels
        told = source
        yield from ((source, one) for one in made)
    reading.note(*(note for one in readings[told:] for note in one.notes))


def _work(
    sources: Sequence[Any], files: list[list[Partition]], readings: list[ReadContext], skip: int
) -> Iterator[_Work]:
    for number, (source, partitions, reading) in enumerate(zip(sources, files, readings, strict=True)):
        for partition in partitions:
            if skip < partition.records or not skip:
                yield _Work(number, partition, skip)
            skip = max(skip - partition.records, 0)
        if partitions:
            continue
        try:
            documents = read_in_turn(source, reading, sources)
            skip -= sum(1 for _ in islice(documents, skip))
            yield from (_Work(number, block) for block in blocks_of(documents))
        except InputError as error:
            if reading.backlog:
                raise
            # It waits its turn, since a partition before it may hold the first fault.
            yield _Work(number, [Document("", "", error=str(error))])
            return


def _do(
    function: Callable[..., T], template: ReadContext, *arguments: Any
) -> tuple[int, list[T], ReadContext]:
    *shared, (source, piece, skip) = arguments
    reading = template.fresh()
    documents = piece if isinstance(piece, list) else islice(read_partition(piece, reading), skip, None)
    blocks = blocks_of(documents if reading.backlog else refuse_unreadable(documents))
    return source, [function(*shared, block) for block in blocks], reading


def partitions_of(sources: Sequence[Any], options: ReadOptions, executor: Executor) -> list[list[Partition]]:
    """Return each source's partitions, ready to read; none where the workers cannot read for themselves."""
    files = [cut(source, options) for source in sources]
    # A lone partition would be one block of work, while a stream of its documents keeps every worker busy.
    if sum(map(len, files)) < 2:
        return [[] for _ in files]
    stamps = {parts[0].path: parts[0].stamp for parts in files if parts}
    unseen = {path for paths in executor.everywhere(_unseen, stamps) for path in paths}
    return survey(
        [parts if parts and parts[0].path not in unseen else [] for parts in files], options, executor
    )


def _unseen(stamps: dict[str, Stamp]) -> list[str]:
    return [path for path, stamp in stamps.items() if stamp_of(path) != tuple(stamp)]


def stamp_of(path: str) -> Stamp | None:
    """Return what tells whether two machines see the same file."""
    try:
        facts = Path(path).stat()
    except OSError:
        return None
    return facts.st_size, int(facts.st_mtime)


def cut(source: Any, options: ReadOptions) -> list[Partition]:
    """Return a source's partitions, not yet surveyed; none if it can only be read from start to end."""
    if (
        not isinstance(source, str | os.PathLike)
        or not Path(source).is_file()
        or options.split
        or options.record_path
    ):
        return []
    name, path = os.fspath(source), str(Path(source).resolve())
    if name == "-" or (stamp := stamp_of(path)) is None or options.encoding not in (None, "utf-8"):
        return []
    try:
        with open_input(source) as file:
            format_ = format_of(file, options)
            if format_ == "table" and file.path and file.head.startswith(PARQUET_START):
                with scan_parquet(file.path, name) as (frame, _):
                    rows = frame.select(import_extra("polars", "parquet").len()).collect().item()
                return [Partition(name, path, stamp, True, span) for span in spans(rows, PARTITION_ROWS)]
            if format_ != "json" or b"\0" in file.head or json_lines(file, options.encoding)[1]:
                return []
            if file.path is None:
                return [Partition(name, path, stamp, False, None)] if stamp[0] <= _LARGEST_PACKED else []
    except InputError:
        return []  # The ordinary reader reports it, in its place.
    return [Partition(name, path, stamp, False, span) for span in spans(stamp[0], PARTITION_BYTES)]


def survey(
    files: Sequence[list[Partition]], options: ReadOptions, executor: Executor
) -> list[list[Partition]]:
    """Tell each file's partitions what comes before them. A file that proves unfit is left with none."""
    everything = [partition for partitions in files for partition in partitions]
    surveys = iter(list(executor.map(_survey, everything, options, stage="Surveying the files")))
    return [_placed(partitions, list(islice(surveys, len(partitions)))) for partitions in files]


def read_partition(partition: Partition, reading: ReadContext) -> Iterator[Document]:
    if stamp_of(partition.path) != partition.stamp:
        raise InputError(
            f"{partition.name}: it has changed during the run, or a new worker cannot see it. Run again."
        )
    records = _rows(partition) if partition.is_parquet else _line_records(partition, reading.options)
    return _documents(records, partition, reading)


def _placed(partitions: list[Partition], surveys: list[_Survey | None]) -> list[Partition]:
    placed, lines, records, keys = [], 0, 0, dict[str, None]()
    for partition, found in zip(partitions, surveys, strict=True):
        if found is None or len(keys) > _MOST_KEYS:
            return []
        is_last = partition is partitions[-1]
        placed.append(Partition(*partition[:5], lines, records, tuple(keys), found.records, is_last))
        lines, records = lines + found.lines, records + found.records
        keys |= dict.fromkeys(found.keys)
    return placed if records else []


def _survey(options: ReadOptions, partition: Partition) -> _Survey | None:
    try:
        if partition.span is None or partition.span.start == 0:
            list(_documents(iter(()), partition, ReadContext(options, backlog=True)))  # checks the columns
        if partition.is_parquet:
            return _Survey(0, _count_filled(*_table(partition)), ())
        lines, records, keys = count(), 0, dict[str, Any]()
        checked = (_in_utf8(line) for line, _ in zip(_lines(partition), lines, strict=False))
        for _, fields in line_records(checked, partition.name, options):
            records += 1
            if isinstance(fields, dict):
                keys |= fields
        return _Survey(next(lines), records, tuple(keys))
    except (InputError, UnicodeDecodeError):
        return None


def _in_utf8(line: bytes) -> bytes:
    """Another encoding is guessed from the first accents of the whole file, so such a file cannot be cut."""
    if not line.isascii():
        line.decode()
    return line


def _count_filled(table: Any, classes: ClassNames) -> int:
    """Count the rows that `_rows` yields. The first column mostly settles it."""
    blank = list(range(len(table)))
    for column in table.iter_columns():
        cells = classes.applied({column.name: column.gather(blank).to_list() if blank else []})[column.name]
        blank = [row for row, cell in zip(blank, cells, strict=True) if not cell_text(cell).strip()]
    return len(table) - len(blank)


def _documents(records: Iterator[Record], partition: Partition, reading: ReadContext) -> Iterator[Document]:
    name, header = partition.name, None
    if partition.is_parquet:
        sample = list(islice(_rows(partition._replace(span=slice(0, 10 * SAMPLE_RECORDS))), SAMPLE_RECORDS))
        with scan_parquet(Path(partition.path), name) as (frame, _):
            header = distinct_names(frame.collect_schema().names())
    else:
        with open_input(partition.path) as file:
            sample = list(
                islice(line_records(utf8_lines(file, "utf-8"), name, reading.options), SAMPLE_RECORDS)
            )
    if not any(isinstance(fields, dict) and fields for _, fields in sample):
        raise InputError(f"{name}: its first records show no columns.")
    place = (lambda row: f"{name}, row {row}") if partition.is_parquet else place_of_line(name)
    earlier = Earlier(sample, partition.records_before, partition.keys_before, partition.is_last)
    return read_records(records, name, place, reading, header, earlier)


def _line_records(partition: Partition, options: ReadOptions) -> Iterator[Record]:
    return line_records(_lines(partition), partition.name, options, partition.lines_before)


def _lines(partition: Partition) -> Iterator[bytes]:
    with _opened(partition) as file:
        yield from utf8_lines(file, "utf-8") if file else ()


@contextmanager
def _opened(partition: Partition) -> Iterator[Input | None]:
    if partition.span is None:
        with open_input(partition.path) as whole:
            yield whole
        return
    with Path(partition.path).open("rb") as file:
        if partition.span.start:
            file.seek(partition.span.start - 1)
            file.readline(partition.span.stop - partition.span.start + 1)
        data = file.read(max(partition.span.stop - file.tell(), 0))
        if data and not data.endswith(b"\n"):
            data += (rest := file.readline(limits.DOCUMENT_BYTES + 1))
            limits.check_document_size(len(rest), partition.name)
    yield wrap_stream(io.BytesIO(data), partition.name) if data else None


def _table(partition: Partition) -> tuple[Any, ClassNames]:
    assert partition.span is not None
    with scan_parquet(Path(partition.path), partition.name) as (frame, classes):
        return frame.slice(
            partition.span.start, partition.span.stop - partition.span.start
        ).collect(), classes


def _rows(partition: Partition) -> Iterator[Record]:
    assert partition.span is not None
    table, classes = _table(partition)
    header = distinct_names(table.columns)
    for number, cells, *_ in parquet_batch_rows([table], classes, partition.span.start + 1):
        if any(map(str.strip, cells)):
            yield number, dict(zip(header, cells, strict=True))
