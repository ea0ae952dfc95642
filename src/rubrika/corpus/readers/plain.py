"""Plain text: a file as one document, one document a line, and fastText's lines."""

import re
from collections.abc import Iterator
from functools import lru_cache

from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadContext
from rubrika.corpus.values import as_text
from rubrika.inputs.decoding import BAD_BYTES, DamagedLine, decode, text_lines
from rubrika.inputs.opening import Input

_MARK = "__label__"
_LABELS = re.compile(r"((?>__label__(?<!\S__label__)\S++\s*+)++)")
_LABEL_SETS_REMEMBERED = 4096


def read_text(file: Input, reading: ReadContext) -> Iterator[Document]:
    text = decode(file.read_document(), file.name, reading.options.encoding)
    yield Document(reading.file_id(file.name), as_text(text))


def read_lines(file: Input, reading: ReadContext) -> Iterator[Document]:
    for number, line in enumerate(text_lines(file, reading.options.encoding), 1):
        if text := line.strip():
            error = f"{file.name}, line {number}: {BAD_BYTES}" if isinstance(line, DamagedLine) else None
            yield Document(reading.row_id(file.name, number), as_text(text), error=error)


def read_fasttext(file: Input, reading: ReadContext) -> Iterator[Document]:
    """Read lines in which each word that begins with `__label__` is a label."""
    reading.note(f"{file.name}: fastText lines.")
    separator = reading.options.label_separator

    @lru_cache(_LABEL_SETS_REMEMBERED)
    def labels_in(words: str) -> tuple[str, ...] | None:
        # One word may hold several, as in __label__a,__label__b.
        labels = [label.rstrip().rstrip(",;|") for label in words.split(_MARK)[1:]]
        labels = separator.join(labels).split(separator) if separator else labels
        if not reading.backlog:
            reading.cell_labels.update(labels)
        return tuple(dict.fromkeys(filter(None, labels))) or reading.no_labels

    for document in read_lines(file, reading):
        # Labels mostly stand first, and then the text need not be taken apart.
        text = document.text
        words = first[0] if (first := _LABELS.match(text)) else ""
        if _MARK in (text := text[len(words) :]):
            parts = _LABELS.split(text)
            text, words = "".join(parts[::2]).strip(), words + "".join(parts[1::2])
        document.text, document.labels = text, labels_in(words)
        yield document
