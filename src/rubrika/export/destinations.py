"""Where results go: a file that appears whole or not at all, or a stream."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from rubrika._util.escaping import printable_data
from rubrika._util.files import StrPath, atomic_path
from rubrika.errors import InputError

BUFFER_BYTES = 1 << 17
"""After each call of the system, a writer must wait to get the interpreter back from the workers."""


def refuse_to_overwrite(destination: StrPath, inputs: Iterable[StrPath]) -> None:
    """Raise if `destination` is one of the inputs by any name, or a file in an input folder."""
    target = Path(destination)
    if not target.is_file():
        return
    for source in map(Path, inputs):
        if source.exists() and (target.samefile(source) or target.resolve().is_relative_to(source.resolve())):
            raise InputError(
                f"{destination}: this is among the inputs, and would be overwritten. Write elsewhere."
            )


@contextmanager
def open_destination(destination: StrPath | IO[Any]) -> Iterator[IO[bytes]]:
    """Yield a binary file. A name that ends in `.gz` is gzipped."""
    if isinstance(destination, str | os.PathLike):
        with atomic_path(destination) as draft, draft.open("wb", BUFFER_BYTES) as file:
            if os.fspath(destination).lower().endswith(".gz"):
                from gzip import GzipFile

                packed: Any = GzipFile("", "wb", 6, file, mtime=0)
                with io.BufferedWriter(packed) as buffered:
                    yield buffered
            else:
                yield file
        return
    destination.flush()
    stream: Any = destination
    if isinstance(stream, io.TextIOBase):
        stream = stream.buffer if hasattr(stream, "buffer") and not stream.isatty() else _AsText(stream)
    yield stream
    stream.flush()


class _AsText(io.RawIOBase):
    """Passes whole UTF-8 strings on to a text stream; to a terminal, with control characters spelt out."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        text = bytes(data).decode(errors="replace")
        self._stream.write(printable_data(text.replace("\r\n", "\n")) if self._stream.isatty() else text)
        return len(data)
