"""Importing files."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir
from itertools import groupby
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from rubrika.corpus.corpus import Document, batches
from rubrika.corpus.implied import asked_profile
from rubrika.corpus.options import ReadOptions
from rubrika.corpus.reading import read_documents, source_format
from rubrika.desk.jobs.classifying import classify_stale
from rubrika.desk.jobs.work import BATCH_DOCUMENTS, Work
from rubrika.desk.store import documents
from rubrika.desk.store.intake import Intake
from rubrika.desk.store.project import Project
from rubrika.desk.store.sources import Source, survey
from rubrika.errors import InputError
from rubrika.progress import track

_BATCH_CHARACTERS = 1_000_000
_ONE_DOCUMENT = (None, "text", "html", "pdf", "docx")
_MOST_UNREADABLE_NAMED = 20
_STAGE = "Importing"


def import_files(work: Work) -> None:
    """Store the documents with their labels in each scheme, and classify those that have none."""
    done = store_files(work)
    # A scheme that had no place in a record takes the one that was named for it.
    scheme = work.project.rubrics.scheme
    if scheme.profile is None and (options := work.request.read_options).get("vocabulary"):
        with chdir(work.request.folder):
            profile = asked_profile(ReadOptions.parse(options))
        work.project.set_scheme(scheme.with_rubrics(scheme, profile), edited=False)
    for sibling in work.project.siblings():
        classify_stale(work, sibling)
    work.advance(_STAGE, done, done)


def store_files(work: Work) -> int:
    """Return the number of documents. A restart reads them all again; those that are stored cost little."""
    request = work.request
    with chdir(request.folder):
        paths, files = [*map(Path, request.paths)], _Files(work.project, request.read_options)
        done = _import(work, files, paths, Counter(work.job.counts))
        for sibling in work.project.others():
            columns = request.other_labels.get(sibling.id, [])
            # A MARC record has its headings under every scheme. A table must say where they are.
            if labelled := paths if columns else [*files.catalogues]:
                _import(
                    work, _Files(sibling, for_another_scheme(request.read_options, columns)), labelled, None
                )
    return done


def for_another_scheme(options: dict[str, Any], columns: Sequence[str] = ()) -> dict[str, Any]:
    """Return the options that read the same documents with the labels of another scheme."""
    own = ("vocabulary", "depth") if columns else ("vocabulary", "depth", "empty_labels")
    return {name: value for name, value in options.items() if name not in own} | {"label_columns": columns}


def _import(work: Work, files: "_Files", paths: list[Path], counts: Counter[str] | None) -> int:
    """Without `counts`, the documents are there already, and only their labels are wanted."""
    project, again = files.project, counts is None
    intake = Intake(project, work.job.person, overwrite=work.request.overwrite and not again)
    counts = Counter() if counts is None else counts
    done, counted, notes = 0, counts.total(), list[str]()
    work.advance(_STAGE, counted, None)
    total, unreadable = files.count(paths), list[str]()
    for batch in files.batches(track(files.read(*paths, notes=notes), _STAGE, total)):
        if work.request.unlabelled and not again:
            batch = [replace(each, labels=None) for each in batch]
        prepared = intake.prepare(batch, [files.source_of(each) for each in batch])
        with project.database.writing():
            files.drop_mended()
            receipts = intake.store(prepared)
            counts.update(receipt.outcome for receipt in receipts[max(0, counted - done) :])
            done += len(batch)
            work.advance(_STAGE, max(done, counted), total, None if again else counts)
        unreadable += [each.error for each in batch if each.error][: _MOST_UNREADABLE_NAMED - len(unreadable)]
    if not done:
        raise InputError(f"{', '.join(work.request.paths)}: no documents.")
    if again:
        work.notes += [f"{project.id}: {counts['decided']:,} filed by people.", *intake.notes()]
    else:
        work.notes += [*notes, *intake.notes(), *(f"Unreadable: {error}" for error in unreadable)]
    return done


class _Files:
    """Surveys each file when its first document comes."""

    def __init__(self, project: Project, options: dict[str, Any]) -> None:
        self.project = project
        self.catalogues: dict[Path, None] = {}
        """The files that have held MARC records, in order."""
        self._options = options
        self._sources: dict[str, Source] = {}
        self._mended: list[int] = []
        self._labels_of_copies: dict[int, tuple[str, ...]] = {}

    def read(self, *paths: Path, notes: list[str] | None = None) -> Iterator[Document]:
        return read_documents(
            *paths, notes=notes, keep_records=True, scheme=self.project.rubrics.scheme, **self._options
        )

    def count(self, paths: list[Path]) -> int | None:
        """Return the number of documents in a lone file, which must be surveyed anyway."""
        if len(paths) > 1 or source_format(paths[0], **self._options) in _ONE_DOCUMENT:
            return None
        source = self._survey(str(paths[0]), self.read(paths[0]))
        return source.rows - len(source.repeats)

    def batches(self, stream: Iterable[Document]) -> Iterator[list[Document]]:
        """A batch ends with a file of several rows, so that the next file's survey finds them stored."""
        part, row = 0, 0

        def part_of(document: Document) -> int:
            nonlocal part, row
            assert document.origin is not None
            part, row = part + (document.origin.row <= 1 < row), document.origin.row
            return part

        for _, some in groupby(stream, part_of):
            yield from batches(self._united(some), BATCH_DOCUMENTS, _BATCH_CHARACTERS)

    def source_of(self, document: Document) -> Source:
        assert document.origin is not None
        path, row, _ = document.origin
        return self._sources.get(path) or self._survey(path, self.read(Path(path)) if row else [document])

    def _united(self, stream: Iterable[Document]) -> Iterator[Document]:
        """Give a document the labels of all its rows, and a file those of its copies in other folders."""
        for document in stream:
            assert document.origin is not None
            source, row = self.source_of(document), document.origin.row
            if document.record is not None:
                self.catalogues[Path(document.origin.path)] = None
            if not row and document.labels:
                labels = (*self._labels_of_copies.get(source.checksum, ()), *document.labels)
                document.labels = self._labels_of_copies[source.checksum] = labels
            if row not in source.repeats:
                document.labels = source.labels.get(row, document.labels)
                yield document

    def drop_mended(self) -> None:
        for stored in documents.by_keys(self.project, self._mended, characters=0):
            if stored.status == "unreadable":
                self.project.next_revision()
                documents.erase(self.project, stored.key)
        self._mended.clear()

    def _survey(self, path: str, rows: Iterable[Document]) -> Source:
        source = self._sources[path] = survey(self.project, Path(path), rows, self._options)
        self._mended += source.mended
        return source
