"""A folder of documents: its tree is the hierarchy, unless files beside the documents list their subjects."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from rubrika.corpus.corpus import Document
from rubrika.corpus.formats import FORMATS, format_of, is_collection, read_as
from rubrika.corpus.options import ReadContext, printable_name
from rubrika.corpus.readers.reuters import is_reuters_name
from rubrika.corpus.records import NoTextError
from rubrika.corpus.values import as_labels, as_text
from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import open_input
from rubrika.progress import track
from rubrika.scheme.scheme import Rubric

_LITTER = {"thumbs.db", "desktop.ini", "__macosx"}
_SUBJECT_SUFFIXES = (".tsv", ".key")
_RECORD_FORMATS = ("xml", "ris", "medline", "wos", "endnote", "bibtex")
_MOST_NAMED = 20


class _Entry(NamedTuple):
    path: Path
    folders: tuple[str, ...]
    """The folders that it is filed under, outermost first."""
    subjects: Path | None
    """The file that lists its subjects, in Annif's way."""


class _Copies:
    """Makes one document, with several labels, of a file that was copied into several folders."""

    def __init__(self) -> None:
        self.firsts: dict[tuple[str, str], Document] = {}
        self.merged = 0

    def absorb(self, name: str, document: Document) -> bool:
        """If the document is a copy, give its labels to the first one and say so."""
        first = self.firsts.setdefault((name, document.full_text), document)
        if first is not document:
            first.labels = tuple(dict.fromkeys([*(first.labels or ()), *(document.labels or ())]))
            self.merged += 1
        return first is not document


def read_folder(root: Path, reading: ReadContext) -> Iterator[Document]:
    """Yield the documents in the order of their paths. Without a backlog, unreadable files are only named."""
    left_out: list[str] = []
    waiting: list[Document] = []
    copies, found = _Copies(), 0
    entries = _entries(root, (), {root.resolve()})
    for entry in entries if reading.backlog else track(entries, "Reading files"):
        id_ = printable_name((entry.path if reading.several else entry.path.relative_to(root)).as_posix())
        started = False
        try:
            for document in _documents(entry, replace(reading, several=True, name=id_)):
                started, found = True, found + 1
                may_be_copy = not reading.backlog and entry.folders and document.id == id_ and document.text
                if may_be_copy and copies.absorb(entry.path.name, document):
                    continue
                # A copy in the last folder may yet add a label, so from the first such file on, all wait.
                if copies.firsts and not document.error:
                    waiting.append(document)
                else:
                    yield document
        except InputError as error:
            if reading.backlog:
                found += 1
                yield reading.placed(Document(id_, "", error=printable_name(str(error))), str(entry.path), 0)
            elif started or (is_collection(entry.path.name) and not isinstance(error, NoTextError)):
                raise
            else:
                left_out.append(printable_name(str(error)))
    yield from waiting
    if not found:
        cause = (
            f"none of its files can be read. {left_out[0]}" if left_out else "the folder holds no documents."
        )
        raise InputError(f"{root}: {cause}")
    for error_text in left_out[:_MOST_NAMED]:
        reading.note(f"Left out {error_text}")
    if len(left_out) > _MOST_NAMED:
        reading.note(f"Left out {len(left_out) - _MOST_NAMED:,} more files that cannot be read.")
    if merged := copies.merged:
        reading.note(f"{root}: copies of a file in other folders ({merged:,}) count as more labels for it.")


def _entries(folder: Path, above: tuple[str, ...], ancestors: set[Path]) -> Iterator[_Entry]:
    if len(above) > limits.NESTING:
        raise limits.too_deep(str(folder))
    with os.scandir(folder) as listing:
        is_folder = {
            item.name: item.is_dir()
            for item in listing
            # A pipe or a device would block; a broken link is reported when it is opened.
            if not _is_litter(item.name) and (item.is_dir() or item.is_file() or item.is_symlink())
        }
    files = sorted(name for name in is_folder if not is_folder[name])
    # The distribution of Reuters-21578 also holds its manual and lists of names.
    files = list(filter(is_reuters_name, files)) or files
    stems = {
        _stem(name) for name in files if not name.endswith(_SUBJECT_SUFFIXES) and not is_collection(name)
    }
    subjects = {name for name in files if name.endswith(_SUBJECT_SUFFIXES) and _stem(name) in stems}
    for name in files:
        if name not in subjects:
            beside = [
                folder / own for suffix in _SUBJECT_SUFFIXES if (own := _stem(name) + suffix) in subjects
            ]
            yield _Entry(folder / name, () if subjects else above, beside[0] if beside else None)
    for name in sorted(filter(is_folder.__getitem__, is_folder)):
        if (real := (folder / name).resolve()) not in ancestors:
            yield from _entries(folder / name, (*above, as_text(printable_name(name))), ancestors | {real})


def _is_litter(name: str) -> bool:
    # Annif's `index`, and ours, write results beside the documents.
    return name.startswith((".", "~$")) or name.endswith(".annif") or name.lower() in _LITTER


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def _documents(entry: _Entry, reading: ReadContext) -> Iterator[Document]:
    with open_input(entry.path) as file:
        format_ = "text" if entry.subjects and file.suffix == ".txt" else format_of(file, reading.options)
        documents = read_as(format_, file, reading)
        # A news item or a reference may have an id of its own, and a file to itself.
        first = list(islice(documents, 2 if format_ in _RECORD_FORMATS else 0))
        for document in chain(first, documents):
            is_whole_file = document.id == reading.name or len(first) == 1
            if document.labels is None and (is_whole_file or not FORMATS[format_].holds_labels):
                document.labels = _labels(entry, reading)
            yield document


def _labels(entry: _Entry, reading: ReadContext) -> tuple[str, ...] | None:
    if entry.subjects:
        reading.note("Labels come from the .tsv or .key file beside each document.")
        return _listed_subjects(entry.subjects, reading) or reading.no_labels
    if not entry.folders:
        return reading.no_labels
    parents: tuple[str, ...] = ()
    for depth, name in enumerate(entry.folders, 1):
        id_ = "/".join(entry.folders[:depth])
        if id_ not in reading.rubrics:
            reading.rubrics[id_] = Rubric(id_, {"": name}, parents)
        parents = (id_,)
    if not reading.backlog:
        reading.note("Each folder is a rubric, and the folder that holds it is its parent.")
    return parents


def _listed_subjects(path: Path, reading: ReadContext) -> tuple[str, ...]:
    """Read one subject a line: `<uri>` TAB name, or either alone."""
    if not path.stat().st_size:
        return ()
    with open_input(path) as file:
        lines = decode(file.read_document(), file.name, reading.options.encoding).splitlines()
    return tuple(dict.fromkeys(as_labels([line.strip().partition("\t")[0] for line in lines]) or ()))
