import asyncio
import threading
import time

from rubrika import Document
from rubrika.desk.web.batching import Batcher


class Echo:
    """Stands for a model: notes each call's size and thread, and answers with the ids."""

    def __init__(self):
        self.calls = []

    def classify(self, documents, *_, **__):
        self.calls.append((len(documents), threading.current_thread() is threading.main_thread()))
        return [document.id for document in documents]


def test_requests_share_a_call_and_a_long_one_never_holds_up_the_loop(monkeypatch):
    monkeypatch.setattr(time, "thread_time", lambda: 0.0)  # as on Windows, for a quick call
    batcher, model = Batcher(), Echo()

    async def ask(id_, text="wheat"):
        return await batcher.classify(model, [Document(id_, text)], 10)

    async def requests():
        assert [await ask("first"), await ask("alone")] == [["first"], ["alone"]]
        assert await asyncio.gather(*map(ask, "abc")) == [["a"], ["b"], ["c"]]
        await ask("long", "wheat " * 200_000)

    asyncio.run(requests())
    assert model.calls == [(1, False), (1, True), (3, True), (1, False)]
