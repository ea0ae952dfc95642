"""Writing a file so that a failure leaves the old one intact."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

StrPath = str | os.PathLike[str]
_MODEL_HEADER = b'{"__metadata__":{"rubrika":'


@contextmanager
def atomic_path(destination: StrPath) -> Iterator[Path]:
    """Yield a path to write to; it replaces `destination` only if the block ends well.

    A symlink is followed, the old file's permissions are kept, and a device or pipe is written in place.
    """
    if Path(destination).exists() and not Path(destination).is_file():
        yield Path(destination)
        return
    target = Path(destination).resolve()
    draft = target.with_name(f".{os.urandom(4).hex()}.{target.name}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = os.fspath(destination)
        raise
    finally:
        draft.unlink(missing_ok=True)


def is_model_file(path: StrPath) -> bool:
    """Whether a file starts as a model does, whole or not: its header's length in eight bytes, then JSON."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(8 + len(_MODEL_HEADER))[8:] == _MODEL_HEADER
