"""The MARC records that documents were imported from."""

import msgspec

from rubrika.desk.store.database import as_json
from rubrika.desk.store.project import Project
from rubrika.inputs.marc.record import MarcRecord


def keep(project: Project, document: int, record: MarcRecord, *, overwrite: bool) -> bool:
    """Store a document's record, unless it has one and that is not to be overwritten. Say whether it did."""
    stored = project.database.run(
        "INSERT INTO records VALUES (?, ?) "
        "ON CONFLICT (document) DO UPDATE SET content = excluded.content "
        "WHERE ? AND content != excluded.content",
        *(document, as_json(record.as_dict()), overwrite),
    ).rowcount
    return bool(stored)


def find(project: Project, document: int) -> MarcRecord | None:
    content = project.database.value("SELECT content FROM records WHERE document = ?", document)
    return None if content is None else MarcRecord.from_dict(msgspec.json.decode(content))
