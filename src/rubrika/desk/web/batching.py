"""Classifying the documents of simultaneous requests in one call, which costs little more than one."""

import asyncio
import time
from typing import NamedTuple
from weakref import WeakKeyDictionary

from starlette.concurrency import run_in_threadpool

from rubrika.corpus.corpus import Document
from rubrika.executor import Executor
from rubrika.model.model import Model
from rubrika.model.results import Result

_LONGEST_PAUSE = 0.03
"""Work expected to take fewer seconds runs in the event loop: handing it to a thread would cost more."""
_CALL_CHARACTERS, _DOCUMENT_CHARACTERS = 8000, 500
"""What a call and a document cost in themselves, as so many characters."""
_ONE_THREAD = Executor(1)


class _Order(NamedTuple):
    model: Model
    top: int
    language: str | None

    def classify(self, documents: list[Document]) -> list[Result]:
        return self.model.classify(documents, self.top, language=self.language, executor=_ONE_THREAD)


class _Batch(NamedTuple):
    documents: list[Document]
    results: asyncio.Future[list[Result]]


class Batcher:
    def __init__(self) -> None:
        self._gathering: dict[_Order, _Batch] = {}
        self._pace: WeakKeyDictionary[Model, float] = WeakKeyDictionary()
        """Each model's seconds for a character."""

    async def classify(
        self, model: Model, documents: list[Document], top: int, language: str | None = None
    ) -> list[Result]:
        order = _Order(model, top, language)
        batch = self._gathering.get(order)
        if not self._is_quick(model, documents):
            return await run_in_threadpool(self._timed, order, documents)
        if batch is None or not self._is_quick(model, batch.documents + documents):
            loop = asyncio.get_running_loop()
            batch = self._gathering[order] = _Batch([], loop.create_future())
            loop.call_soon(self._finish, order, batch)
        start = len(batch.documents)
        batch.documents.extend(documents)
        return (await asyncio.shield(batch.results))[start : start + len(documents)]

    def _is_quick(self, model: Model, documents: list[Document]) -> bool:
        return self._pace.get(model, 1) * _size(documents) < _LONGEST_PAUSE

    def _finish(self, order: _Order, batch: _Batch) -> None:
        if self._gathering.get(order) is batch:
            del self._gathering[order]
        try:
            batch.results.set_result(self._timed(order, batch.documents))
        except Exception as error:
            batch.results.set_exception(error)

    def _timed(self, order: _Order, documents: list[Document]) -> list[Result]:
        start = time.thread_time()
        results = order.classify(documents)
        self._pace[order.model] = (time.thread_time() - start) / _size(documents)
        return results


def _size(documents: list[Document]) -> int:
    return _CALL_CHARACTERS + sum(
        len(each.text) + len(each.title) + _DOCUMENT_CHARACTERS for each in documents
    )
