"""Large arrays in temporary files, so that the parts which are not in use take no memory."""

import ctypes
import mmap
import os
import time
from contextlib import suppress
from math import prod
from tempfile import TemporaryFile
from typing import IO, Any
from weakref import WeakSet

import numpy as np

from rubrika.kernels.arrays import Array

_LEAST_BYTES = 64 << 20
_SECONDS_BETWEEN_RELEASES = 2.0
_CAN_SPILL = hasattr(os, "posix_fallocate") and hasattr(mmap, "MADV_DONTNEED")


class _Spilled:
    def __init__(self) -> None:
        self._maps: WeakSet[mmap.mmap] = WeakSet()
        self._released = 0.0

    def empty(self, shape: int | tuple[int, ...], kind: Any) -> Array:
        """Return an array to fill. A small one is in memory, as is one that the disk has no room for."""
        size = (prod(shape) if isinstance(shape, tuple) else int(shape)) * np.dtype(kind).itemsize
        if size >= _LEAST_BYTES and _CAN_SPILL:
            with suppress(OSError), TemporaryFile() as file:
                os.posix_fallocate(file.fileno(), 0, size)  # or a full disk would kill the process later
                return self.of_file(file, kind).reshape(shape)
        return np.empty(shape, kind)

    def of_file(self, file: IO[bytes], kind: Any) -> Array:
        self._release()  # A new array starts a new step, which may not read the last one's.
        self._maps.add(mapped := mmap.mmap(file.fileno(), 0))
        return np.frombuffer(mapped, kind)

    def release(self) -> None:
        """Now and then, hand their pages back to the system. It keeps them cached while it has room."""
        if self._maps and time.monotonic() - self._released > _SECONDS_BETWEEN_RELEASES:
            self._release()

    def _release(self) -> None:
        self._released = time.monotonic()
        for mapped in list(self._maps):
            mapped.madvise(mmap.MADV_DONTNEED)
        # glibc would keep the heap in which blocks of the same data were made.
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)


spilled = _Spilled()


class Growing:
    """An array that is made part by part. Once it is large, the parts go to a file as they come."""

    def __init__(self, kind: Any) -> None:
        self._kind = kind
        self._parts: list[Array] = []
        self._bytes = self._written = 0
        self._file: IO[bytes] | None = None
        self._has_room = _CAN_SPILL

    def append(self, part: Array) -> None:
        self._parts.append(part)
        self._bytes += part.nbytes
        if self._has_room and self._bytes >= _LEAST_BYTES:
            self._write()

    def whole(self) -> Array:
        parts, self._parts = self._parts, []
        if self._file is not None:
            with self._file:
                self._file.truncate(self._written)
                if self._written:
                    parts.insert(0, spilled.of_file(self._file, self._kind))
        if len(parts) == 1:
            return parts[0]
        whole = np.empty(sum(map(len, parts)), self._kind)
        # Each part is let go as it is copied, so the whole is never held twice.
        at = len(whole)
        while parts:
            part = parts.pop()
            whole[at - len(part) : at], at = part, at - len(part)
        return whole

    def _write(self) -> None:
        try:
            self._file = self._file or TemporaryFile(buffering=0)  # noqa: SIM115
            while self._parts:
                unwritten = np.ascontiguousarray(self._parts[0]).view(np.uint8)
                while len(unwritten):
                    unwritten = unwritten[self._file.write(unwritten.data) :]
                self._written += self._parts.pop(0).nbytes
        except OSError:
            self._has_room = False
