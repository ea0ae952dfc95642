"""BibTeX and BibLaTeX: an entry is a document, and its keywords are its labels."""

import logging
import re
from collections.abc import Iterator
from typing import Any

import bibtexparser
from bibtexparser.model import Entry, ParsingFailedBlock
from pylatexenc.latex2text import LatexNodes2Text

from rubrika.corpus.corpus import Document
from rubrika.corpus.nested import Fields
from rubrika.corpus.options import ReadContext
from rubrika.corpus.records import Record, read_records, unreadable
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import Input

_MEANINGS = {
    name: name
    for name in ("id", "title", "abstract", "author", "journal", "publisher", "year", "date", "language")
}
_MEANINGS |= {
    "keywords": "subjects",
    "keyword": "subjects",
    "author_keywords": "keywords",
    "journaltitle": "journal",
}
_TO_TEXT = LatexNodes2Text(math_mode="text")
# Exports leave these bare, where LaTeX would take them for a comment or a table's column.
_BARE_SIGN = re.compile(r"(?<!\\)([%&#])")
_COMMAND = re.compile(r"\\[^%&#_$]")
_PLAIN = re.compile(r"\\([%&#_$])|[{}]")

# A broken entry is told in its place.
for library in ("bibtexparser", "pylatexenc"):
    logging.getLogger(library).addHandler(logging.NullHandler())


def read_bibtex(file: Input, reading: ReadContext) -> Iterator[Document]:
    def place(line: int) -> str:
        return f"{file.name}, line {line}"

    def records() -> Iterator[Record]:
        text = decode(file.read_document(), file.name, reading.options.encoding)
        for block in bibtexparser.parse_string(text).blocks:
            line = (block.start_line or 0) + 1
            # An entry that only repeats a key or a field is whole.
            entry = block.ignore_error_block if isinstance(block, ParsingFailedBlock) else block
            if isinstance(entry, Entry):
                yield line, _fields(entry, reading.options.label_separator)
            elif entry is None:
                yield line, unreadable(place(line), "the entry is broken. Check its braces and commas.")

    reading.note(f"{file.name}: BibTeX.")
    return read_records(records(), file.name, place, reading, meanings=_MEANINGS)


def _fields(entry: Any, separator: str | None) -> Fields:
    fields: Fields = {"id": entry.key, "title": ""}
    for field in entry.fields:
        name, text = field.key.lower(), _plain(str(field.value))
        if name == "author":
            text = text.replace(" and ", "; ")
        elif name in ("keywords", "keyword") and ";" not in text and not separator:
            text = text.replace(",", ";")
        if name != "id":
            fields[name] = f"{fields[name]}\n{text}" if fields.get(name) else text
    return fields


def _plain(latex: str) -> str:
    if _COMMAND.search(latex):
        try:
            return " ".join(_TO_TEXT.latex_to_text(_BARE_SIGN.sub(r"\\\1", latex)).split())
        except (LookupError, ValueError, TypeError, AttributeError, RecursionError):
            pass  # pylatexenc lets such errors out on a command that lacks its argument.
    return " ".join(_PLAIN.sub(r"\1", latex).replace("~", " ").split())
