"""The records of a file in ISO 2709 or MARCXML."""

import io
import re
from collections.abc import Iterator
from typing import Any

from rubrika._util.files import StrPath
from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.marc.charsets import Charsets
from rubrika.inputs.marc.record import LEADER_LENGTH, MARK, MarcRecord
from rubrika.inputs.opening import HEAD_BYTES, Input, open_input
from rubrika.inputs.xml import local_name, xml_elements

_RECORD_END, _FIELD_END = b"\x1d", b"\x1e"
_ENTRY = re.compile(r"([ -~]{3})\d{4}(\d{5})", re.ASCII)
_ENTRY_LENGTH = 12
_FIELDS = ("leader", "controlfield", "datafield")
_DECLARATION = re.compile(r"^\s*<\?xml[^>]*>")


def marc_records(path: StrPath, encoding: str | None = None) -> Iterator[MarcRecord | None]:
    """Yield all of a file's records, in order; None for a damaged one."""
    with open_input(path) as file:
        yield from records_of(file, encoding)


def records_of(file: Input, encoding: str | None) -> Iterator[MarcRecord | None]:
    is_xml = b"<" in file.head.lstrip()[:LEADER_LENGTH]
    return _xml_records(file.stream, file.name) if is_xml else _binary_records(file, encoding)


def _binary_records(file: Input, encoding: str | None) -> Iterator[MarcRecord | None]:
    if not _unpadded(file.head)[:5].isdigit():
        raise InputError(f"{file.name}, record 1: this is not MARC. Export it as ISO 2709 or MARCXML.")
    charsets = Charsets(file, encoding)
    # Splitting at the terminator, not by the stated length, lets reading go on after a damaged record.
    pending = bytearray()
    while chunk := file.stream.read(HEAD_BYTES):
        pending += chunk
        limits.check_document_size(len(pending), file.name)
        if _RECORD_END in chunk:
            block, _, rest = bytes(pending).rpartition(_RECORD_END)
            charsets.look_at(block)
            records = filter(None, map(_unpadded, block.split(_RECORD_END)))
            yield from (_parse(data, charsets) for data in records)
            pending = bytearray(rest)
    if pending.strip(b" \r\n\0\x1a"):
        yield None


def _unpadded(data: bytes) -> bytes:
    return data.lstrip(b" \t\r\n\0\xef\xbb\xbf")


def _parse(data: bytes, charsets: Charsets) -> MarcRecord | None:
    """Go by the terminators: some systems count a field's length in characters, not in bytes."""
    head, _, body = data.partition(_FIELD_END)
    text = head.decode("ascii", "replace")
    entries = _ENTRY.findall(text, LEADER_LENGTH)
    if not entries or len(text) != LEADER_LENGTH + _ENTRY_LENGTH * len(entries):
        return None
    try:
        contents = charsets.decode(body, text[9]).split("\x1e")
    except (ValueError, IndexError, TypeError):
        return None
    if contents.pop() or len(contents) != len(entries):
        return None
    tags, starts = zip(*entries, strict=True)
    if (ascending := sorted(starts)) != list(starts):
        by_start = dict(zip(ascending, contents, strict=True))
        contents = [by_start[start] for start in starts]
    return MarcRecord(text[:LEADER_LENGTH], list(zip(tags, contents, strict=True)))


def _xml_records(stream: Any, name: str) -> Iterator[MarcRecord | None]:
    for element in xml_elements(stream, name, ("record", "recordData")):
        if local_name(element) == "recordData":
            # SRU may pack a record as a string.
            if (packed := _DECLARATION.sub("", element.text or "").strip()).startswith("<"):
                yield from _xml_records(io.BytesIO(packed.encode()), name)
        # OAI-PMH and SRU wrap each record in one of their own.
        elif any(local_name(child) in _FIELDS for child in element):
            yield _xml_record(element)


def _xml_record(element: Any) -> MarcRecord | None:
    leader, fields = "", []
    for child in element:
        kind, tag = local_name(child), child.get("tag", "")
        if kind == "datafield":
            parts = [(child.get("ind1") or " ")[0] + (child.get("ind2") or " ")[0]]
            for part in child:
                if len(code := part.get("code") or " ") > 1:
                    return None
                parts.append(code + (part.text or ""))
            fields.append((tag.zfill(3), MARK.join(parts)))
        elif kind == "controlfield":
            fields.append((tag.zfill(3), child.text or ""))
        elif kind == "leader":
            leader = child.text or ""
    if any(len(tag) > 3 for tag, _ in fields):
        return None
    return MarcRecord(leader.ljust(LEADER_LENGTH)[:LEADER_LENGTH], fields)
