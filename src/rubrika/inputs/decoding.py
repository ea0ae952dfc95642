"""Bytes to text."""

import io
from collections.abc import Iterator

from rubrika.errors import InputError
from rubrika.inputs.opening import Input

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1250", "cp1251", "cp1252"]


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Return the text of a whole file, with plain line ends and no byte-order mark."""
    from charset_normalizer import from_bytes

    if encoding is None:
        best = from_bytes(data, cp_isolation=_ENCODINGS).best()
        if best is None:
            raise InputError(f"{name}: this is not text.")
        encoding = best.encoding
    return data.decode(encoding).removeprefix("\ufeff").replace("\r\n", "\n")


def text_lines(file: Input, encoding: str | None = None) -> Iterator[str]:
    """Yield the lines of a file in constant memory, each with its newline."""
    yield from io.StringIO(decode(file.stream.read(), file.name, encoding), newline=None)
