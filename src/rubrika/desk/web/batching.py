"""Classifying the documents of simultaneous requests in one call, which costs little more than one."""

import asyncio
import time
from collections import deque
from typing import NamedTuple
from weakref import WeakKeyDictionary

from starlette.concurrency import run_in_threadpool

from rubrika.corpus.corpus import Document
from rubrika.executor import Executor
from rubrika.model.model import Model
from rubrika.policy.results import Result

_LONGEST_BATCH = 0.1
"""A request that is expected to take more seconds has a thread to itself, and delays no other."""
_LONGEST_PAUSE = 0.005
"""A lone batch that takes fewer runs in the event loop: handing it to a thread would cost more."""
_MOST_DOCUMENTS = 16
_CALL_CHARACTERS, _DOCUMENT_CHARACTERS = 8000, 500
"""What a call and a document cost in themselves, as so many characters."""
_BEST_PACE = 2e-8
"""Windows counts a thread's time in steps of 16 ms, so there most calls seem to take none."""
_ONE_THREAD = Executor(1)


class _Order(NamedTuple):
    model: Model
    top: int
    language: str | None


class _Batch(NamedTuple):
    order: _Order
    documents: list[Document]
    results: asyncio.Future[list[Result]]


class Batcher:
    """Runs one batch on each core. Meanwhile new requests gather into the next ones."""

    def __init__(self, processes: int = 1) -> None:
        self._waiting: deque[_Batch] = deque()
        self._cores = max(Executor().workers // processes, 1)
        self._running = 0
        self._pace: WeakKeyDictionary[Model, float] = WeakKeyDictionary()
        """Each model's seconds for a character."""

    async def classify(
        self, model: Model, documents: list[Document], top: int, language: str | None = None
    ) -> list[Result]:
        order = _Order(model, top, language)
        if self._seconds(model, documents) > _LONGEST_BATCH:
            return await run_in_threadpool(self._timed, order, documents)
        room = _MOST_DOCUMENTS - len(documents)
        batch = next(
            (each for each in self._waiting if each.order == order and len(each.documents) <= room), None
        )
        if batch is None:
            loop = asyncio.get_running_loop()
            self._waiting.append(batch := _Batch(order, [], loop.create_future()))
            loop.call_soon(self._start)
        start = len(batch.documents)
        batch.documents.extend(documents)
        # Others may join during one turn of the loop. A lone batch is done by then, and needs no waking.
        await asyncio.sleep(0)
        return (await asyncio.shield(batch.results))[start : start + len(documents)]

    def _seconds(self, model: Model, documents: list[Document]) -> float:
        return self._pace.get(model, 1) * _size(documents)

    def _start(self) -> None:
        while self._waiting and self._running < self._cores:
            batch = self._waiting.popleft()
            alone = not (self._running or self._waiting)
            if alone and self._seconds(batch.order.model, batch.documents) < _LONGEST_PAUSE:
                try:
                    batch.results.set_result(self._timed(batch.order, batch.documents))
                except Exception as error:
                    batch.results.set_exception(error)
            else:
                self._hand_over(batch)

    def _hand_over(self, batch: _Batch) -> None:
        def finish(work: asyncio.Future[list[Result]]) -> None:
            self._running -= 1
            if error := work.exception():
                batch.results.set_exception(error)
            else:
                batch.results.set_result(work.result())
            self._start()

        self._running += 1
        work = asyncio.get_running_loop().run_in_executor(None, self._timed, batch.order, batch.documents)
        work.add_done_callback(finish)

    def _timed(self, order: _Order, documents: list[Document]) -> list[Result]:
        start = time.thread_time()
        results = order.model.classify(documents, order.top, language=order.language, executor=_ONE_THREAD)
        self._pace[order.model] = max((time.thread_time() - start) / _size(documents), _BEST_PACE)
        return results


def _size(documents: list[Document]) -> int:
    return _CALL_CHARACTERS + sum(
        len(each.text) + len(each.title) + _DOCUMENT_CHARACTERS for each in documents
    )
