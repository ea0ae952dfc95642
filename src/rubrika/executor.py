"""The one seam for parallel work: blocks go in, their results come out in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, TypeVar

from rubrika.errors import RecipeError
from rubrika.progress import track

T = TypeVar("T")


class Executor:
    """Runs blocks of work on threads. Kernels release the interpreter's lock, so threads scale."""

    def __init__(self, threads: int | None = None) -> None:
        if threads is not None and threads < 1:
            raise RecipeError(f"The number of threads must be at least 1, not {threads}.")
        self.workers = threads or _usable_cores()

    def map(
        self, function: Callable[..., T], blocks: Iterable[Any], *shared: Any, stage: str | None = None
    ) -> Iterator[T]:
        """Yield `function(*shared, block)` for each block, in order, reading only a few blocks ahead.

        So that any executor gives the same result, `function` is defined at module level and returns
        what it makes without changing `shared`, and blocks are cut without regard to `workers`.
        """
        results = self._run(function, _releasing(blocks), shared)
        if stage is None:
            return results
        return track(results, stage, len(blocks) if isinstance(blocks, Sized) else None)

    def everywhere(self, function: Callable[..., T], *arguments: Any) -> list[T]:
        """Call a function once in each process that runs blocks."""
        return [function(*arguments)]

    def _run(self, function: Callable[..., T], blocks: Iterator[Any], shared: tuple[Any, ...]) -> Iterator[T]:
        first = list(islice(blocks, 2))
        if self.workers == 1 or len(first) < 2:
            yield from (function(*shared, block) for block in chain(first, blocks))
            return
        pool = ThreadPoolExecutor(self.workers)
        try:
            yield from self._in_order(pool.submit(function, *shared, block) for block in chain(first, blocks))
        finally:
            pool.shutdown(cancel_futures=True)

    def _in_order(self, submitted: Iterable[Future[T]]) -> Iterator[T]:
        running: deque[Future[T]] = deque()
        for future in submitted:
            running.append(future)
            if len(running) > 2 * self.workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def spans(count: int, size: int) -> list[slice]:
    """Cut `range(count)` into consecutive blocks of at most `size`. A count of 0 gives one empty block."""
    return [slice(start, min(start + size, count)) for start in range(0, max(count, 1), size)]


def _releasing(blocks: Iterable[T]) -> Iterator[T]:
    """A block reads only a part of the large arrays, so the rest need not stay in memory."""
    from rubrika.kernels.spilling import spilled

    for block in blocks:
        spilled.release()
        yield block


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
