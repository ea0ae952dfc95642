"""The parts of a zipped workbook: which of them holds a sheet, and their bytes."""

import io
import struct
from typing import TYPE_CHECKING

from rubrika.inputs.xml import xml_elements

if TYPE_CHECKING:
    from zipfile import ZipInfo


def xlsx_sheet_links(workbook: bytes, name: str) -> dict[str, str]:
    """Return, for each sheet's name, the id of the link to its part."""
    return {one.get("name", ""): one.get("id", "") for one in _attributes(workbook, name, "sheet")}


def link_target(links: bytes, id_: str | None, name: str) -> str:
    found = _attributes(links, name, "Relationship")
    return next((link.get("Target", "") for link in found if link.get("Id") == id_), "")


def _attributes(part: bytes, name: str, tag: str) -> list[dict[str, str]]:
    found = xml_elements(io.BytesIO(part), name, [tag])
    return [{key.rpartition("}")[2]: value for key, value in one.items()} for one in found]


def unpack(archive: bytes, part: "ZipInfo") -> bytes:
    """ISA-L inflates several times as fast as zipfile."""
    from isal.isal_zlib import crc32, decompressobj, error

    start = part.header_offset + 30 + sum(struct.unpack_from("<HH", archive, part.header_offset + 26))
    packed = memoryview(archive)[start : start + part.compress_size]
    data = decompressobj(-15).decompress(packed, part.file_size + 1) if part.compress_type else bytes(packed)
    if crc32(data) != part.CRC:
        raise error
    return data
