"""E-mail: one message, or a mailbox of them."""

import re
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.errors import MessageError
from typing import Any

from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadContext
from rubrika.corpus.values import as_text
from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import Input

_ENVELOPE = re.compile(rb"From \S+ .*\d\d:\d\d")
_HEADERS = {"author": "from", "keywords": "keywords", "language": "content-language"}


def read_mail(file: Input, reading: ReadContext) -> Iterator[Document]:
    """The subject is the title, and the body the text. Attachments are left out."""
    if file.suffix == ".eml" or not _ENVELOPE.match(file.head):
        yield _document(file.read_document(), reading.file_id(file.name), file.name, reading)
        return
    for number, data in enumerate(_mailbox(file), 1):
        id_ = reading.row_id(file.name, number)
        try:
            yield _document(data, id_, f"{file.name}, message {number}", reading)
        except InputError as error:
            yield Document(id_, "", error=str(error))


def _mailbox(file: Input) -> Iterator[bytes]:
    message = bytearray()
    while line := file.stream.readline(limits.DOCUMENT_BYTES):
        if message and _ENVELOPE.match(line):
            yield bytes(message)
            message.clear()
        message += line[1:] if line.startswith(b">From ") else line
        limits.check_document_size(len(message), file.name)
    yield bytes(message)


def _document(data: bytes, id_: str, place: str, reading: ReadContext) -> Document:
    try:
        message: Any = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=policy.default)
        if not message.keys():
            raise InputError(f"{place}: no e-mail headers. If it is plain text, give --input-format text.")
        _decode_raw_headers(message, place)
        metadata = {key: as_text(str(message[name])) for key, name in _HEADERS.items() if message[name]}
        if sent := getattr(message["date"], "datetime", None):
            metadata["date"] = sent.isoformat()
        title, text = str(message["subject"] or "").strip(), _body(message, place, reading)
    except RecursionError:
        raise limits.too_deep(place) from None
    # The parser of headers lets such errors out on malformed addresses.
    except (MessageError, ValueError, IndexError, AttributeError, TypeError):
        raise InputError(f"{place}: the message's headers are damaged. Export it again.") from None
    return Document(id_, as_text(text), title=as_text(title), metadata=metadata)


def _decode_raw_headers(message: Any, place: str) -> None:
    """Old mailers put the body's code page straight into headers."""
    for name, raw in list(message.raw_items()):
        if name.lower() in ("subject", "from", "keywords") and not raw.isascii():
            data = " ".join(raw.split()).encode(errors="surrogateescape")
            message.replace_header(name, " ".join(_decoded(data, message, place).split()))


def _body(message: Any, place: str, reading: ReadContext) -> str:
    for kind in ("plain", "html"):
        if (part := message.get_body((kind,))) is None:
            continue
        text = _decoded(part.get_payload(decode=True) or b"", part, place, reading.options.encoding)
        if kind == "html":
            from rubrika.corpus.readers.html import page_text, parse_page

            text = page_text(parse_page(text, place), keep_all=reading.options.keep_all_html)
        if text.strip():
            return text.strip()
    return ""


def _decoded(data: bytes, part: Any, place: str, encoding: str | None = None) -> str:
    declared = part.get_content_charset("us-ascii")
    try:
        return decode(data, place, encoding or (None if declared == "us-ascii" else declared))
    except LookupError:
        return decode(data, place)
