"""The MARC records that documents were imported from."""

from io import StringIO
from typing import TYPE_CHECKING

from rubrika.desk.store.database import as_json
from rubrika.desk.store.project import Project

if TYPE_CHECKING:
    from pymarc import Record


def keep(project: Project, document: int, record: "Record", *, overwrite: bool) -> bool:
    """Store a document's record, unless it has one and that is not to be overwritten. Say whether it did."""
    stored = project.database.run(
        "INSERT INTO records VALUES (?, ?) "
        "ON CONFLICT (document) DO UPDATE SET content = excluded.content "
        "WHERE ? AND content != excluded.content",
        *(document, as_json(record.as_dict()), overwrite),
    ).rowcount
    return bool(stored)


def find(project: Project, document: int) -> "Record | None":
    from pymarc import JSONReader

    content = project.database.value("SELECT content FROM records WHERE document = ?", document)
    return None if content is None else next(iter(JSONReader(StringIO(content))))  # type: ignore[arg-type]
