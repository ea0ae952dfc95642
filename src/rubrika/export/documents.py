"""Documents written as a corpus that `read_corpus` reads back."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import IO, Any

import msgspec

from rubrika._util.files import StrPath
from rubrika.corpus.arguments import as_documents
from rubrika.corpus.columns import Columns
from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadOptions
from rubrika.errors import InputError
from rubrika.export.destinations import open_destination
from rubrika.inputs.spreadsheets import SHEET_FORMATS, write_sheet
from rubrika.inputs.tables import distinct_names

CORPUS_FORMATS = ("jsonl", *SHEET_FORMATS)
_NEEDS_QUOTING = re.compile(r"[|;,#\n]|^[-+=@[{(<]")


def format_by_name(path: StrPath, formats: Sequence[str]) -> str:
    """Return the format that a file's name ends in, before any `.gz`."""
    ending = os.fspath(path).lower().removesuffix(".gz").rpartition(".")[2]
    if ending not in formats:
        endings = ", ".join(f".{format_}" for format_ in formats)
        raise InputError(f"{path}: the name implies no format. End it in one of: {endings}.")
    return ending


def write_corpus(documents: Iterable[Document] | Any, destination: StrPath, **read_options: Any) -> None:
    """Write documents with their labels and metadata, in the format that the file's name ends in."""
    format_ = format_by_name(destination, CORPUS_FORMATS)
    with open_destination(destination) as file:
        write_documents(file, format_, list(as_documents(documents, **read_options)))


def write_documents(
    file: IO[bytes], format_: str, documents: Iterable[Document], fields: Sequence[str] | None = None
) -> None:
    """The documents are gone through several times, unless `fields` name their metadata beforehand."""
    has_titles = fields is not None or any(document.title for document in documents)
    if fields is None:
        fields = list(dict.fromkeys(field for document in documents for field in document.metadata))
    own = ["id", *(["title"] if has_titles else []), "text", "labels"]
    header = distinct_names([*own, *(metadata_column(field, own) for field in fields)])

    def row(document: Document) -> list[Any]:
        labels = document.labels if format_ == "jsonl" else label_cell(document.labels)
        cells = {"id": document.id, "title": document.title, "text": document.text, "labels": labels}
        return [*map(cells.get, own), *map(document.metadata.get, fields)]

    if format_ != "jsonl":
        write_sheet(file, format_, dict.fromkeys(header, str), map(row, documents))
        return
    for cells in map(row, documents):
        record = {name: cell for name, cell in zip(header, cells, strict=True) if cell is not None}
        file.write(msgspec.json.encode(record) + b"\n")


def metadata_column(field: str, own: list[str]) -> str:
    """Rename a field that the reader would take for the id, the title, the text or the labels."""
    header = distinct_names([*own, field])
    sample = [{header[-1]: "a line that could be a title"}]
    return f"metadata.{field}" if header[-1] in Columns(header, ReadOptions(), sample).used else field


def label_cell(labels: tuple[str, ...] | None) -> str | None:
    """An empty cell means not yet filed, so "no rubric" is an empty JSON list."""
    if labels is None:
        return None
    if not labels or any(map(_NEEDS_QUOTING.search, labels)):
        return msgspec.json.encode(labels).decode()
    return "|".join(labels)
