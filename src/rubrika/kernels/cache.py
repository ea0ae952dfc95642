"""Where compiled kernels are kept, and when what is kept can be trusted.

Numba notices only an edit to a kernel's own file, and runs whatever machine code it finds. So the folder is
named after all the files that hold kernels, and each kernel's files are checked before they are loaded.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from numba import config
from numba.core.caching import UserProvidedCacheLocator
from numba.core.compiler_lock import global_compiler_lock

PACKAGE = Path(__file__).parents[1]
_CHECKSUM = "checksum"


def kernel_sources() -> list[Path]:
    """Return the files that compiled code comes from: this folder's, and the private modules."""
    sources = []
    for folder, subfolders, names in os.walk(PACKAGE):
        subfolders[:] = [name for name in subfolders if name != "__pycache__"]
        own = folder == str(PACKAGE / "kernels")
        chosen = (name for name in names if own or (name[0] == "_" and name[1] != "_"))
        sources += [Path(folder, name) for name in chosen if name.endswith(".py")]
    return sorted(sources)


class Cache(NamedTuple):
    folder: Path | None
    is_writable: bool


@cache
def find_cache() -> Cache:
    """Return a folder for this version of the kernels, and remove those of other versions.

    One that is filled but read-only is copied to a writable place or, where there is none, used as it is.
    """
    version = _digest(*(source.read_bytes() for source in kernel_sources()))
    filled = None
    for base in _bases():
        folder = base / f"rubrika-{_digest(bytes(PACKAGE))}" / version
        try:
            if not folder.is_dir():
                for other in folder.parent.glob("*"):
                    if other != folder:
                        shutil.rmtree(other, ignore_errors=True)
                folder.mkdir(parents=True, exist_ok=True)
                if filled:
                    _copy_kernels(filled, folder)
            TemporaryFile(dir=folder).close()
            return Cache(folder, is_writable=True)
        except OSError:
            filled = filled or (folder if os.path.isdir(folder) else None)  # noqa: PTH112 (it never raises)
    return Cache(filled, is_writable=False)


class Locator(UserProvidedCacheLocator):
    """Numba's own refuses a folder that it cannot write to, and finds that out anew for each kernel."""

    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> "Locator | None":
        return cls(py_func, py_file) if Path(py_file).exists() else None


def is_sound(folder: Path) -> bool:
    return _checksum(folder) == _recorded(folder)


@global_compiler_lock  # or another thread would take files that are being written for damaged ones
def compile_checked(compile_: Callable[[Any], Any], folder: Path, signature: Any) -> Any:
    """Load or compile a kernel whose files are in `folder`. Trouble with the files only costs time."""
    checksum = _checksum(folder)
    if checksum != _recorded(folder):
        shutil.rmtree(folder, ignore_errors=True)
        checksum = ""
    try:
        compiled = compile_(signature)
    except OSError:
        # The code could not be saved, but Numba now has it in memory.
        shutil.rmtree(folder, ignore_errors=True)
        return compile_(signature)
    if (now := _checksum(folder)) != checksum:
        with suppress(OSError):
            (folder / _CHECKSUM).write_text(now)
    return compiled


def _copy_kernels(source: Path, target: Path) -> None:
    """Unlike `copytree`, this leaves the folders writable."""
    with suppress(OSError):
        for path in [*source.glob("*/*/*.nb[ic]"), *source.glob(f"*/{_CHECKSUM}")]:
            (copy := target / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)


def user_cache() -> Path:
    from platformdirs import user_cache_path

    try:
        return user_cache_path("rubrika", appauthor=False)
    except RuntimeError as error:  # A container's user may have no home.
        raise FileNotFoundError(error) from error


def _bases() -> Iterator[Path]:
    if config.CACHE_DIR:
        yield Path(config.CACHE_DIR)
    yield PACKAGE / "__pycache__"
    with suppress(OSError):
        yield user_cache()


def _checksum(folder: Path) -> str:
    """Return "" for an empty folder."""
    try:
        contents = [path.read_bytes() for path in sorted(folder.glob("*/*.nb[ic]"))]
    except OSError:
        return "unreadable"
    return _digest(*contents) if contents else ""


def _recorded(folder: Path) -> str:
    try:
        return (folder / _CHECKSUM).read_text(errors="replace")
    except OSError:
        return ""


def _digest(*parts: bytes) -> str:
    return sha256(b"".join(parts)).hexdigest()[:12]
