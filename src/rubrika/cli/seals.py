"""Telling a command's own earlier output from every other file.

A command seals what it wrote by setting the microseconds of the file's time of change to a checksum of the
command and the file's size. Saving the file in any program breaks the seal, and nothing else is stored.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from zlib import crc32

_SECOND = 10**9
_SHARED_KINDS = {".html": "report", ".htm": "report", ".png": "picture", ".svg": "picture"}
"""What several commands write alike."""

_running: ContextVar[tuple[str, dict[Path, tuple[int, int] | None]]] = ContextVar("running")


@contextmanager
def sealing(command: str) -> Iterator[None]:
    """At the end of the block, seal each file that `claim` allowed and that has been written since."""
    claimed: dict[Path, tuple[int, int] | None] = {}
    token = _running.set((command, claimed))
    try:
        yield
    finally:
        _running.reset(token)
        for path, before in claimed.items():
            if (now := _version(path)) and now != before:
                changed = now[1]
                with suppress(OSError):  # the output is whole, though it cannot be replaced later
                    os.utime(path, ns=(changed, changed - (changed - _seal(command, path)) % _SECOND))


def claim(path: Path) -> bool:
    """Tell whether the running command may write here, and have what it writes sealed."""
    command, claimed = _running.get()
    claimed[path] = version = _version(path)
    return version is None or not path.stat().st_size or version[1] % _SECOND == _seal(command, path)


def _version(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.is_file() else None


def _seal(command: str, path: Path) -> int:
    kind = _SHARED_KINDS.get(path.suffix.lower(), command)
    # Never 0, which is what a file system with coarse times gives to every file.
    return (crc32(f"{kind} {path.stat().st_size}".encode()) % 999_999 + 1) * 1000
