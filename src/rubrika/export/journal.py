"""Resuming an interrupted backlog. Results go to a hidden journal beside the output as they are made."""

import glob
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

import msgspec
from filelock import FileLock, Timeout

from rubrika._util.files import StrPath
from rubrika.corpus.corpus import Document
from rubrika.errors import InputError
from rubrika.export.destinations import BUFFER_BYTES
from rubrika.export.job import Results
from rubrika.policy.results import Result

Classify = Callable[[Iterable[Document]], Iterable[Results]]


class Journal:
    """The results so far, a JSON line for each document."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._decode = msgspec.json.Decoder(list[Result]).decode
        self.done = self._keep_whole_lines()

    def results(self, documents: Iterable[Document], classify: Classify) -> Iterator[Results]:
        """Yield the results of every document: first those that were kept, then new ones."""
        remaining = iter(documents)
        self._file.seek(0)
        for line, document in zip(islice(self._file, self.done), remaining, strict=False):
            results: Results = self._decode(line)
            if results[0].id != document.id:
                raise InputError(
                    "The input has changed since the interrupted run. Run again to start afresh."
                )
            yield results
        self._file.seek(0, os.SEEK_END)
        encode, write = msgspec.json.Encoder().encode_lines, self._file.write
        for results in classify(remaining):
            write(encode((results,)))
            yield results

    def _keep_whole_lines(self) -> int:
        """Cut off what a killed run left half written, and count the rest."""
        count = size = 0
        self._file.seek(0)
        with suppress(ValueError, msgspec.DecodeError):
            for line in self._file:
                if not line.endswith(b"\n"):
                    break
                self._decode(line)
                count, size = count + 1, size + len(line)
        self._file.truncate(size)
        return count


@contextmanager
def open_journal(destination: StrPath, sources: Iterable[StrPath], settings: Any) -> Iterator[Journal]:
    """Open the journal of this output, these inputs and these settings. It goes when the block ends well.

    `settings` is whatever else decides the results, the model's fingerprint included, in JSON types.
    """
    target = Path(destination).resolve()
    path = target.with_name(f".{target.name}.{_key(sources, settings)}.partial")
    with _sole_writer(target, destination):
        name = glob.escape(target.name)
        # A killed run also leaves its draft of the output behind.
        for pattern in f".{name}.{'[0-9a-f]' * 16}.partial", f".{'[0-9a-f]' * 8}.{name}":
            for stale in set(target.parent.glob(pattern)) - {path}:
                stale.unlink()
        keep = False
        try:
            with open(
                path, "a+b", BUFFER_BYTES, opener=lambda name, flags: os.open(name, flags, 0o600)
            ) as file:
                yield Journal(file)
        except BaseException as error:
            keep = not isinstance(error, InputError) and path.exists() and path.stat().st_size > 0
            raise
        finally:
            if not keep:
                path.unlink(missing_ok=True)


@contextmanager
def _sole_writer(target: Path, name: StrPath) -> Iterator[None]:
    path = target.with_name(f".{target.name}.lock")
    lock = FileLock(path, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{name}: another run is writing this file. Wait for it, or choose another name."
        ) from None
    except OSError as error:
        error.filename = os.fspath(name)
        raise
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            path.unlink()


def _key(sources: Iterable[StrPath], settings: Any) -> str:
    digest = hashlib.sha256(msgspec.json.encode(settings, order="sorted"))
    for source in sources:
        digest.update(os.fsencode(source))
        for path in _files(Path(source).resolve()):
            with suppress(OSError):
                facts = path.stat()
                digest.update(repr((path, facts.st_size, facts.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


def _files(source: Path) -> Iterator[Path]:
    if not source.is_dir():
        yield source
    # As in the reader, hidden files do not count; the journal may be among them.
    for folder, folders, names in os.walk(source):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))
