"""Bytes to text, whole or as a stream of lines."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, repeat

from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.opening import HEAD_BYTES, Input

BAD_BYTES = "some bytes do not fit the encoding of the rest. Save the file as UTF-8, or give --encoding."
_WIDE = ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
# With every code page allowed, a short file is too often taken for an exotic one.
_CODE_PAGES = ["cp1250", "cp1251", "cp1252", "cp1253", "iso-8859-2", "koi8-r"]


class DamagedLine(str):
    """A line in which bytes that could not be decoded were replaced."""


def detect_encoding(data: bytes, name: str) -> str:
    """Return the encoding of some text. Bytes that are not text are an error."""
    wide = _may_be_wide(data)
    if not wide and _is_utf8(data):
        return "utf-8"
    import chardet

    sample = data[:HEAD_BYTES]
    if not wide and (accent := re.search(rb"[\x80-\xff]", data)):
        # Only lines with accents tell code pages apart; English ones around them would drown them.
        lines = data[max(accent.start() - 200, 0) :][: limits.MEGABYTE].splitlines()
        sample = b"\n".join(line for line in lines if not line.isascii())[:HEAD_BYTES]
    encoding = chardet.detect(sample, include_encodings=["utf-8", *_WIDE, *_CODE_PAGES])["encoding"]
    if encoding is None:
        raise InputError(f"{name}, line 1: this is binary data, not text in a format that Rubrika reads.")
    return codecs.lookup(encoding).name


def _may_be_wide(data: bytes) -> bool:
    return data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:HEAD_BYTES]


def _is_utf8(data: bytes) -> bool:
    """Spares UTF-8 the detector's start-up, and keeps one damaged byte from garbling all the rest."""
    text = data.decode(errors="replace")
    damaged = text.count("\ufffd")
    return not damaged or 2 * damaged < len(text) - len(text.encode("ascii", "ignore"))


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Return a whole document's text, with plain line ends and no byte-order mark."""
    text = data.decode(encoding or detect_encoding(data, name), "replace").removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def utf8_lines(file: Input, encoding: str | None = None, *, any_length: bool = False) -> Iterator[bytes]:
    """Yield a file's lines in UTF-8, in constant memory. Bytes that do not fit stay invalid.

    A line may be as long as a document, or of `any_length` if it holds many documents.
    """
    lines = chain.from_iterable(map(io.BytesIO, _utf8_blocks(file, encoding, any_length)))
    # Files that were joined have a byte-order mark at the start of each part.
    return map(bytes.removeprefix, lines, repeat(codecs.BOM_UTF8))


def _utf8_blocks(file: Input, encoding: str | None, any_length: bool) -> Iterator[bytes]:
    chunks: Iterator[bytes] = iter(partial(file.stream.read, limits.MEGABYTE), b"")
    # A name such as utf-16 leaves the order of bytes open.
    if (encoding and codecs.lookup(encoding).name in ("utf-16", "utf-32")) or (
        not encoding and _may_be_wide(file.head)
    ):
        encoding = detect_encoding(file.head, file.name)
    if encoding and codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
        chunks, encoding = map(str.encode, codecs.iterdecode(chunks, encoding, "replace")), "utf-8"
    for block in _whole_lines(chunks, file.name, any_length):
        if encoding is None and not block.isascii():
            encoding = detect_encoding(block, file.name)
            if encoding != "utf-8":
                file.notes.append(f"{file.name}: read as {encoding}. If letters look wrong, give --encoding.")
        if encoding not in (None, "utf-8"):
            block = block.decode(encoding, "surrogateescape").encode(errors="surrogateescape")
        yield block


def text_lines(file: Input, encoding: str | None = None) -> Iterator[str]:
    """Yield a file's lines, each with its newline, in constant memory."""
    for line in utf8_lines(file, encoding):
        try:
            yield line.decode()
        except UnicodeDecodeError:
            yield DamagedLine(line.decode(errors="replace"))


def _whole_lines(chunks: Iterator[bytes], name: str, any_length: bool) -> Iterator[bytes]:
    """Regroup chunks so that each ends with a line, and make every line end a newline."""

    def joined() -> bytes:
        if b"\r" not in (block := b"".join(pending)):
            return block
        # Splitting at one byte is several times as fast as replacing a pair.
        first, *rest = block.split(b"\r")
        return b"\n".join([first, *(part.removeprefix(b"\n") for part in rest)])

    pending: list[bytes] = []
    for chunk in chunks:
        # A carriage return at the very end may be half of a pair.
        if end := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1:
            pending.append(chunk[:end])
            yield joined()
            pending.clear()
        pending.append(chunk[end:])
        if not any_length:
            limits.check_document_size(sum(map(len, pending)), f"{name}, one of its lines")
    # A DOS program ends a file with Ctrl-Z.
    yield joined().removesuffix(b"\x1a")
