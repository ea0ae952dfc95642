"""Keeping a collection up to date with an OAI-PMH feed."""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from msgspec.structs import replace

from rubrika.corpus.corpus import Document
from rubrika.corpus.oai.harvesting import Feed, Page, Progress, write_records
from rubrika.corpus.reading import read_documents
from rubrika.desk.jobs.importing import for_another_scheme
from rubrika.desk.store import documents, jobs
from rubrika.desk.store.database import as_json
from rubrika.desk.store.intake import Intake
from rubrika.desk.store.project import Project
from rubrika.errors import InputError


class DeskHarvest:
    """A document's id is its OAI identifier, since no other repository has it and a deletion names it."""

    def __init__(self, project: Project, feed: Feed, person: str, read_options: dict[str, Any]) -> None:
        self.project = project
        self.counts: Counter[str] = Counter()
        self.kept: list[str] = []
        """Deleted in the repository, but reviewed here: only a person may erase that work."""
        self.intake = Intake(project, person, overwrite=True)
        self._others = [Intake(each, person) for each in project.others()]
        self._key, self._read_options = (project.collection, str(feed)), read_options
        stored = project.database.value(
            "SELECT progress FROM harvests WHERE collection = ? AND feed = ?", *self._key
        )
        self.progress = msgspec.json.decode(stored or "{}", type=Progress)

    def store(self, page: Page) -> None:
        """Store a page together with how far the harvest has come."""
        database = self.project.database
        records = {id_: record for id_, record in page.records.items() if record}
        read = _read(self.project, records, self._read_options)
        # A MARC record has its headings under every scheme.
        marc = {each.id: records[each.id] for each in read if each.record is not None}
        options = for_another_scheme(self._read_options)
        elsewhere = [(intake, _read(intake.project, marc, options)) for intake in self._others]
        # At the start, that tells of the wrong format. Later it must not keep the rest from coming.
        if read and all(each.error for each in read) and self.progress == Progress():
            raise InputError(f"None of the first records can be read. {read[0].error}")
        prepared = self.intake.prepare(read)
        with database.writing():
            self.counts.update(receipt.outcome for receipt in self.intake.store(prepared))
            for intake, headed in elsewhere:
                intake.store(intake.prepare(headed))
            gone = [id_ for id_, record in page.records.items() if record is None]
            kept = [id_ for id_ in gone if _reviewed(self.project, id_)]
            self.counts["deleted"] += documents.remove_many(self.project, set(gone).difference(kept))
            database.run("REPLACE INTO harvests VALUES (?, ?, ?)", *self._key, as_json(page.progress))
        self.progress = page.progress
        self.kept += kept

    def close(self) -> None:
        for intake in self._others:
            jobs.requeue_if_stale(intake.project, intake.person)
        self.project.database.purge()


def _reviewed(project: Project, id_: str) -> bool:
    """Under any scheme of the collection, since erasing a document takes it from them all."""
    sql = "SELECT 1 FROM decisions WHERE document = ? AND kind != 'import' AND undone_at IS NULL"
    return bool(project.database.value(sql, documents.key_of(project, id_)))


def _read(project: Project, records: dict[str, bytes], options: dict[str, Any]) -> list[Document]:
    """Each record is read alone, since a reader may give it another id, or pass it over."""
    options = options | {"scheme": project.rubrics.scheme}
    with TemporaryDirectory(dir=project.database.folder) as folder:
        return [
            _read_one(id_, record, Path(folder, "record.xml"), options) for id_, record in records.items()
        ]


def _read_one(id_: str, record: bytes, path: Path, options: dict[str, Any]) -> Document:
    with path.open("wb") as file:
        write_records(file, [record])
    try:
        found = list(read_documents(path, keep_records=True, **options))
    except InputError as error:
        found = [Document(id_, "", error=str(error))]
    document = found[0] if found else Document(id_, "", error=f"{path}: the record is empty.")
    return replace(
        document, id=id_, origin=None, error=document.error and document.error.replace(str(path), id_)
    )
