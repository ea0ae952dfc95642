"""Classifying files whose partitions the workers read for themselves."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec

from rubrika._util.wording import some
from rubrika.corpus.corpus import Document, blocks_of
from rubrika.corpus.options import ReadContext
from rubrika.corpus.partitions import Partition, partitions_of, read_partition
from rubrika.corpus.reading import prepare, read_on
from rubrika.errors import InputError
from rubrika.executor import Executor
from rubrika.model.classifying import Request, classify_block
from rubrika.model.model import Model
from rubrika.model.pipeline import Pipeline
from rubrika.policy.drift import DriftCounts, drift_warning
from rubrika.policy.policy import Policy
from rubrika.policy.results import Result

_Work = tuple[Partition, int] | list[Document]
"""A partition and how many of its documents to skip, or documents that the coordinator has read."""


def classify_files(
    model: Model,
    *sources: Any,
    executor: Executor,
    top: int = 0,
    explain: bool = False,
    language: str | None = None,
    notes: list[str] | None = None,
    skip: int = 0,
    **options: Any,
) -> Iterator[Result]:
    """Yield what `model.stream(read_documents(*sources, **options))` does, less the first `skip` results.

    Workers read JSON Lines and Parquet themselves, if they see the files under the same paths. Anything
    else is read here and sent to them.
    """
    if top < 0:
        raise InputError(f"The number of best rubrics must be 0 or more, not {top}.")
    sources, reading = prepare(sources, options, backlog=True)
    reading.notes = [] if notes is None else notes
    files = partitions_of(sources, reading.options, executor)
    if here := [str(s) for s, parts in zip(sources, files, strict=True) if not parts and isinstance(s, str)]:
        reading.note(
            f"Read here and sent to the workers: {some(here)}. They read for themselves only Parquet and "
            "JSON Lines in UTF-8 that they see under the same path, and that fill several partitions."
        )
    shared = model.pipeline, model.policy, Request(top, explain, language or model.language)
    decode, signs = msgspec.msgpack.Decoder(list[Result]).decode, DriftCounts()
    work = _work(sources, files, reading, skip)
    for blocks, more, remarks in executor.map(_classify, work, *shared, reading.fresh()):
        signs = signs.plus(more)
        reading.note(*remarks)
        for block in blocks:
            yield from decode(block)
    reading.notes += drift_warning(signs, model.policy.usual_confidence_)


def _work(
    sources: tuple[Any, ...], files: list[list[Partition]], reading: ReadContext, skip: int
) -> Iterator[_Work]:
    for source, partitions in zip(sources, files, strict=True):
        for partition in partitions:
            if skip < partition.records:
                yield partition, skip
            skip = max(skip - partition.records, 0)
        if not partitions:
            documents = read_on(source, reading, sources)
            skip -= sum(1 for _ in islice(documents, skip))
            yield from blocks_of(documents)


def _classify(
    pipeline: Pipeline, policy: Policy, request: Request, template: ReadContext, work: _Work
) -> tuple[list[bytes], DriftCounts, list[str]]:
    reading = template.fresh()
    documents = work if isinstance(work, list) else islice(read_partition(work[0], reading), work[1], None)
    blocks, signs = [], DriftCounts()
    for block in blocks_of(documents):
        results, more = classify_block(pipeline, policy, request, block)
        # The coordinator handles every result, and decodes MessagePack several times as fast as a pickle.
        blocks.append(msgspec.msgpack.encode(results))
        signs = signs.plus(more)
    return blocks, signs, reading.notes
