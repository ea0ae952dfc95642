"""The text of a word processor's file: DOCX or ODT."""

import zlib
from collections.abc import Iterator
from typing import Any
from zipfile import BadZipFile, ZipFile

from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadContext
from rubrika.corpus.values import as_text
from rubrika.errors import InputError
from rubrika.inputs.opening import Input, open_zip
from rubrika.inputs.xml import local_name, xml_elements

_PARTS = ("word/document.xml", "word/document2.xml", "content.xml", "word/footnotes.xml", "word/endnotes.xml")
_SPACES = {"tab": "\t", "br": "\n", "cr": "\n", "line-break": "\n", "s": " ", "noBreakHyphen": "-"}
# Formatting, field codes, deleted text, and the second copy that Word keeps of a text box.
_UNSEEN = {"pPr", "rPr", "instrText", "del", "moveFrom", "Fallback", "tracked-changes", "drawing"}


def read_word(file: Input, reading: ReadContext) -> Iterator[Document]:
    with open_zip(file.read_document(), file.name) as archive:
        parts = [part for part in _PARTS if part in archive.namelist()]
        if not parts:
            raise InputError(f"{file.name}: this is not a DOCX or ODT document. Save it as one.")
        try:
            paragraphs = [text for part in parts for text in _paragraphs(archive, part, file.name)]
        except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
            raise InputError(f"{file.name}: the file is damaged. Save it again.") from None
    yield Document(reading.file_id(file.name), as_text(paragraphs))


def _paragraphs(archive: ZipFile, part: str, name: str) -> Iterator[str]:
    with archive.open(part) as stream:
        for paragraph in xml_elements(stream, f"{name}, {part}", ("p", "h")):
            if next(paragraph.iterancestors("{*}Fallback", "{*}tracked-changes"), None) is None:
                yield "".join(_pieces(paragraph)).strip()


def _pieces(element: Any) -> Iterator[str]:
    yield element.text or _SPACES.get(local_name(element), "")
    for child in element:
        if local_name(child) not in _UNSEEN:
            yield from _pieces(child)
        yield child.tail or ""
