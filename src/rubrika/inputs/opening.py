"""Opening a plain or gzipped file, a pipe or standard input."""

import io
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from rubrika._util.files import StrPath
from rubrika.errors import InputError
from rubrika.inputs import limits

if TYPE_CHECKING:
    from zipfile import ZipFile

STDIN = "-"
HEAD_BYTES = 1 << 16
_PROBE_BYTES = 4096
_GZIP_MAGIC = b"\x1f\x8b"


class Input(NamedTuple):
    """An open file, unpacked."""

    name: str
    """What messages call it."""
    stream: io.BufferedReader
    head: bytes
    """Its first bytes. The stream still yields them."""
    path: Path | None
    """Where the same bytes lie on disk, for a library that seeks. None for a pipe or a packed file."""
    notes: list[str]
    """What was guessed while reading it, in sentences for the user."""

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    def read_document(self) -> bytes:
        """Read a file that holds one document."""
        if self.path:
            limits.check_document_size(self.path.stat().st_size, self.name)
        parts, size = [], 0
        while part := self.stream.read(limits.MEGABYTE):
            parts.append(part)
            limits.check_document_size(size := size + len(part), self.name)
        return b"".join(parts)


def suffix_of(path: StrPath) -> str:
    """Return the suffix that tells the format: `.csv` for `Export.CSV.gz`."""
    return Path(os.fspath(path).lower().removesuffix(".gz")).suffix


@contextmanager
def open_input(path: StrPath) -> Iterator[Input]:
    """Open a file, or standard input for "-". Gzip is known by its content, not its name."""
    name = os.fspath(path)
    if name == STDIN:
        yield wrap_stream(sys.stdin.buffer, "standard input")
        return
    try:
        file = Path(path).open("rb", buffering=0)  # noqa: SIM115 (errors of the block must not be caught)
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. Check the path.") from None
    with file:
        yield wrap_stream(file, name, Path(path) if Path(path).is_file() else None)


def wrap_stream(stream: Any, name: str, path: Path | None = None) -> Input:
    """Make an `Input` of a binary stream. An empty one is an error."""
    packed = _Counted(stream)
    buffered: io.BufferedReader = io.BufferedReader(packed, HEAD_BYTES)
    if buffered.peek().startswith(_GZIP_MAGIC):
        if path:
            _check_ahead(buffered.peek(), path, name)
        buffered, path = io.BufferedReader(_Unpacked(buffered, packed, name), HEAD_BYTES), None
    if not (head := buffered.peek()):
        raise InputError(f"{name}: the file is empty. Check the export that made it.")
    return Input(name, buffered, head, path, [])


def _check_ahead(head: bytes, path: Path, name: str) -> None:
    """If a file begins past the limit on its ratio, measure it now, before a reader labours through it."""
    most = limits.UNPACKED_RATIO * min(len(head), _PROBE_BYTES)
    with suppress(zlib.error), path.open("rb") as file:
        if len(zlib.decompressobj(wbits=31).decompress(head[:_PROBE_BYTES], most)) == most:
            stream = wrap_stream(file, name).stream
            while stream.read(limits.MEGABYTE):
                pass


def read_bytes(path: StrPath) -> bytes:
    """Return a file's whole content, unpacked."""
    with open_input(path) as file:
        return file.stream.read()


def open_zip(data: bytes, name: str) -> "ZipFile":
    """Open a zipped format such as DOCX or XLSX, if it keeps to the limit on unpacked size."""
    from zipfile import BadZipFile, ZipFile

    try:
        archive = ZipFile(io.BytesIO(data))
    except (BadZipFile, NotImplementedError, ValueError):
        raise InputError(
            f"{name}: damaged, protected by a password, or not what its name says. Save it again."
        ) from None
    limits.check_unpacked_size(sum(part.file_size for part in archive.infolist()), len(data), name)
    return archive


class _Counted(io.RawIOBase):
    """Counts bytes, and fills each read even from a pipe, so that the head is whole."""

    def __init__(self, stream: Any) -> None:
        self.stream = stream
        self.count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        view, filled = memoryview(buffer), 0
        while filled < len(view) and (size := self.stream.readinto(view[filled:])):
            filled += size
        self.count += filled
        return filled


class _Unpacked(_Counted):
    def __init__(self, stream: io.BufferedReader, packed: _Counted, name: str) -> None:
        from isal.igzip import GzipFile

        super().__init__(GzipFile(fileobj=stream))
        self.packed = packed
        self.name = name

    def readinto(self, buffer: Any) -> int:
        from gzip import BadGzipFile

        from isal.igzip_lib import IsalError

        try:
            size = super().readinto(buffer)
        except (EOFError, BadGzipFile, IsalError):  # type: ignore[misc]
            raise InputError(
                f"{self.name}: the gzip data is cut off or damaged near byte {self.packed.count:,}. "
                "Copy or download the file again."
            ) from None
        limits.check_unpacked_size(self.count, self.packed.count, self.name)
        return size
