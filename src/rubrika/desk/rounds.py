"""Work that is repeated in the background."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def repeating(name: str, seconds: float, round_: Callable[[], float | None]) -> Iterator[None]:
    """Run a round every so many seconds for the length of the block. A round may return a longer pause."""
    stopped = threading.Event()

    def repeat() -> None:
        pause = seconds
        while not stopped.wait(pause):
            pause = round_() or seconds

    thread = threading.Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()
