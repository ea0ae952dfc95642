"""How the library reports long work. Outside a notebook it is silent until someone watches."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from rubrika._util.notebook_progress import NotebookProgress

T = TypeVar("T")

Watcher = Callable[[str, int, int | None], None]
"""Called with a stage's name, the steps done and the steps in all. A stage ends when the two are equal."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher")


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    """Send this thread's progress to `watcher` for the length of the block."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def track(steps: Iterable[T], stage: str, total: int | None = None) -> Iterator[T]:
    """Yield the steps, reporting each to the watcher."""
    watcher = _watcher.get(NotebookProgress.if_in_notebook())
    if watcher is None:
        yield from steps
        return
    done = 0
    watcher(stage, done, total)
    for done, step in enumerate(steps, 1):
        yield step
        watcher(stage, done, total)
    if done != total:
        watcher(stage, done, done)
