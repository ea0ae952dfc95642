"""A stored document's MARC record, with what people have decided under each scheme."""

from collections.abc import Sequence

import msgspec

from rubrika.desk.headings import apply_decision
from rubrika.desk.store import records
from rubrika.desk.store.documents import Stored
from rubrika.desk.store.project import Project
from rubrika.export.marc import brief_record
from rubrika.inputs.marc.record import MarcRecord

_decode_ids = msgspec.json.Decoder(list[str]).decode


def decided_record(projects: Sequence[Project], filings: Sequence[Stored]) -> MarcRecord:
    """Return the record that it was imported from, or a brief one. `filings` has one for each project."""
    record = records.find(projects[0], filings[0].key) or brief_record(filings[0].document())
    for project, stored in zip(projects, filings, strict=True):
        log = project.database.rows(
            "SELECT kind, accepted, rejected FROM decisions "
            "WHERE document = ? AND +project = ? AND undone_at IS NULL",
            *(stored.key, project.key),
        )
        if log:
            # A heading that people once gave it, and no longer do, is as good as rejected.
            judged = {id_ for _, *lists in log for ids in lists for id_ in _decode_ids(ids)}
            imported = all(kind == "import" for kind, _, _ in log)
            apply_decision(record, project.rubrics, stored.accepted, judged, imported=imported)
    return record
