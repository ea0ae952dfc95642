"""Keeping a collection up to date with an OAI-PMH feed."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
from msgspec.structs import replace

from rubrika.corpus.corpus import Document
from rubrika.corpus.harvesting import Feed, Page, Progress, write_records
from rubrika.corpus.reading import read_documents
from rubrika.desk.store import documents
from rubrika.desk.store.database import as_json
from rubrika.desk.store.intake import Intake
from rubrika.desk.store.project import Project


class DeskHarvest:
    """A document's id is its OAI identifier, since no other repository has it and a deletion names it."""

    def __init__(self, project: Project, feed: Feed, person: str, read_options: dict[str, Any]) -> None:
        self.project = project
        self.counts: Counter[str] = Counter()
        self.intake = Intake(project, person, overwrite=True)
        self._key, self._read_options = (project.collection, str(feed)), read_options
        stored = project.database.value(
            "SELECT progress FROM harvests WHERE collection = ? AND feed = ?", *self._key
        )
        self.progress = msgspec.json.decode(stored or "{}", type=Progress)

    def store(self, page: Page) -> None:
        """Store a page together with how far the harvest has come."""
        database = self.project.database
        prepared = self.intake.prepare(list(self._documents(page)))
        with database.writing():
            self.counts.update(receipt.outcome for receipt in self.intake.store(prepared))
            gone = [id_ for id_, record in page.records.items() if record is None]
            self.counts["deleted"] += documents.remove_many(self.project, gone)
            database.run("REPLACE INTO harvests VALUES (?, ?, ?)", *self._key, as_json(page.progress))

    def close(self) -> None:
        self.project.database.purge()

    def _documents(self, page: Page) -> Iterator[Document]:
        with TemporaryDirectory(dir=self.project.database.folder) as folder:
            for id_, record in page.records.items():
                if record is not None:
                    with (path := Path(folder, "record.xml")).open("wb") as file:
                        write_records(file, [record])
                    for document in list(read_documents(path, keep_records=True, **self._read_options))[:1]:
                        yield replace(document, id=id_, origin=None)
