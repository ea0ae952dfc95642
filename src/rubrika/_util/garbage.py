"""Keeping the garbage collector away from work that it would only slow."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """For making many small containers without cycles, which the collector would search again and again."""
    # Only a thread that found it on turns it off, so no order of threads can leave it off.
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
