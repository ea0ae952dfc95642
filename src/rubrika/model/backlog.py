"""Classifying files whose partitions the workers read for themselves."""

from collections.abc import Iterator
from typing import Any

import msgspec

from rubrika.corpus.arguments import split_options
from rubrika.corpus.corpus import Document
from rubrika.corpus.partitions import walk
from rubrika.corpus.reading import prepare
from rubrika.executor import Executor
from rubrika.model.classifying import Request, classify_block
from rubrika.model.model import Model
from rubrika.model.pipeline import Pipeline
from rubrika.model.run import Run
from rubrika.policy.drift import DriftCounts
from rubrika.policy.policy import Policy
from rubrika.policy.results import Result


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
    """Yield what `model.stream(read_documents(*sources))` does, less the first `skip` results.

    `options` are those of `read_documents` and of `Model.with_options`. Workers read JSON Lines and Parquet
    themselves, if they see the files under the same paths. Anything else is read here and sent to them.
    """
    read_options, run_options = split_options(options)
    run = Run.of(model.with_options(**run_options), top, explain, language)
    sources, reading = prepare(sources, read_options, backlog=True)
    reading.notes = [] if notes is None else notes
    decode = msgspec.msgpack.Decoder(list[Result]).decode
    packed = walk(sources, reading, executor, _classify, *run, skip=skip)
    return run.results(((decode(results), counts) for _, (results, counts) in packed), notes)


def _classify(
    pipeline: Pipeline, policy: Policy, request: Request, block: list[Document]
) -> tuple[bytes, DriftCounts]:
    results, counts = classify_block(pipeline, policy, request, block)
    # The coordinator handles every result, and decodes MessagePack several times as fast as a pickle.
    return msgspec.msgpack.encode(results), counts
