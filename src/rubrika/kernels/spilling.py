"""Large arrays in temporary files, so that the parts which are not in use take no memory."""

import mmap
import os
import time
from contextlib import suppress
from tempfile import TemporaryFile
from typing import Any
from weakref import WeakSet

import numpy as np

from rubrika.kernels.arrays import Array

_LEAST_BYTES = 128 << 20
_SECONDS_BETWEEN_RELEASES = 2.0
_CAN_SPILL = hasattr(os, "posix_fallocate") and hasattr(mmap, "MADV_DONTNEED")


class _Spilled:
    def __init__(self) -> None:
        self._maps: WeakSet[mmap.mmap] = WeakSet()
        self._released = 0.0

    def empty(self, count: int, kind: Any) -> Array:
        """Return an array to fill. A small one is in memory, as is one that the disk has no room for."""
        size = int(count) * np.dtype(kind).itemsize
        if size >= _LEAST_BYTES and _CAN_SPILL:
            with suppress(OSError), TemporaryFile() as file:
                os.posix_fallocate(file.fileno(), 0, size)  # or a full disk would kill the process later
                self._maps.add(mapped := mmap.mmap(file.fileno(), size))
                return np.frombuffer(mapped, kind)
        return np.empty(count, kind)

    def release(self) -> None:
        """Now and then, hand their pages back to the system. It keeps them cached while it has room."""
        if self._maps and time.monotonic() - self._released > _SECONDS_BETWEEN_RELEASES:
            self._released = time.monotonic()
            for mapped in list(self._maps):
                mapped.madvise(mmap.MADV_DONTNEED)


spilled = _Spilled()
