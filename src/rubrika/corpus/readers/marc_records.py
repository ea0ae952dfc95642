"""The records of a MARC 21 or MARCXML file, as pymarc objects."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

from pymarc import Field, Indicators, Leader, Record, Subfield
from pymarc.exceptions import PymarcException

from rubrika._util.files import StrPath
from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.decoding import detect_encoding
from rubrika.inputs.opening import HEAD_BYTES, Input, open_input
from rubrika.inputs.xml import local_name, xml_elements

_RECORD_END = b"\x1d"
_LEADER_LENGTH = 24
# MARC-8 has no such bytes or runs, while Czech and Russian code pages are full of them.
_NOT_MARC8 = re.compile(rb"[\x80-\x87\x8a-\x8c\x8f-\x9f]|[\xc0-\xff]{4}|[\xe0-\xfe][\x1d-\x1f ,.]")


def marc_records(path: StrPath, encoding: str | None = None) -> Iterator[Record | None]:
    """Yield a file's records, one for each document read from it, in order; None for a damaged one."""
    with open_input(path) as file:
        yield from records_of(file, encoding)


def is_marcxml(file: Input) -> bool:
    return b"<" in file.head[:_LEADER_LENGTH]


def records_of(file: Input, encoding: str | None) -> Iterator[Record | None]:
    return _xml_records(file) if is_marcxml(file) else _binary_records(file, encoding)


def _binary_records(file: Input, encoding: str | None) -> Iterator[Record | None]:
    if not file.head.lstrip()[:5].isdigit():
        raise InputError(f"{file.name}, record 1: this is not MARC 21. Export it as ISO 2709 or MARCXML.")
    # Splitting at the terminator, not by the stated length, lets reading go on after a damaged record.
    pending = bytearray()
    while chunk := file.stream.read(HEAD_BYTES):
        pending += chunk
        limits.check_document_size(len(pending), file.name)
        if _RECORD_END in chunk:
            block = bytes(pending)
            if encoding is None and not block.isascii():
                encoding = _encoding_despite_leader(block, file)
            *whole, rest = block.split(_RECORD_END)
            yield from (_parse(data.lstrip() + _RECORD_END, encoding) for data in whole)
            pending = bytearray(rest)
    if pending.strip(b" \r\n\0\x1a"):
        yield None


def _encoding_despite_leader(block: bytes, file: Input) -> str:
    """Many catalogues leave the leader saying MARC-8, and write UTF-8 or a code page."""
    encoding = detect_encoding(re.sub(rb"[\0-\x1f]\w?", b" ", block), file.name)
    if encoding != "utf-8":
        encoding = encoding if b"\x1b" not in block and _NOT_MARC8.search(block) else "MARC-8"
        file.notes.append(f"{file.name}: read as {encoding}. If letters look wrong, give --encoding.")
    return encoding


def _parse(data: bytes, encoding: str | None) -> Record | None:
    # pymarc decodes MARC-8 when it is told Latin-1, and UTF-8 whenever the leader says so.
    marc8 = encoding in (None, "MARC-8") or b"\x1b" in data
    try:
        with warnings.catch_warnings(action="ignore"):
            record = Record(data, file_encoding="iso8859-1" if marc8 else encoding, hide_utf8_warnings=True)  # type: ignore[arg-type]
    except (PymarcException, ValueError, IndexError):
        return None
    return record


def _xml_records(file: Input) -> Iterator[Record | None]:
    for element in xml_elements(file.stream, file.name, ("record",)):
        # OAI-PMH and SRU wrap each record in one of their own.
        if any(local_name(child) in ("leader", "controlfield", "datafield") for child in element):
            yield _xml_record(element)


def _xml_record(element: Any) -> Record:
    record = Record(force_utf8=True)
    for child in element:
        kind, tag = local_name(child), child.get("tag", "")
        if kind == "leader":
            record.leader = Leader((child.text or "").ljust(_LEADER_LENGTH)[:_LEADER_LENGTH])
        elif kind == "controlfield":
            field = Field(tag)
            field.data = child.text or ""
            record.add_field(field)
        elif kind == "datafield":
            indicators = Indicators(child.get("ind1") or " ", child.get("ind2") or " ")
            subfields = [Subfield(part.get("code", ""), part.text or "") for part in child]
            record.add_field(Field(tag, indicators, subfields))
    return record
