"""What the audit doubts in people's labels, and settling each doubt."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from rubrika._util.wording import some
from rubrika.desk.errors import DeskError, NotFoundError
from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store import decisions, documents
from rubrika.desk.store.database import as_json
from rubrika.desk.store.project import Project

_decode_ids = msgspec.json.Decoder(list[str]).decode


class Finding(msgspec.Struct):
    """A rubric that seems to be missing from a decided document, or wrong on it."""

    id: int
    document: str
    rubric: str
    kind: str
    score: float
    reason: str


def replace_open(project: Project, findings: Iterable[Finding]) -> None:
    """Store a new audit's findings. Those that people have settled are not raised again.

    A finding that is raised again keeps its number, and no other ever gets it: an open page may name it.
    """
    database, kept = project.database, []
    with database.writing():
        for finding in findings:
            if (document := documents.key_of(project, finding.document)) is None:
                continue
            place = project.key, document, finding.rubric, finding.kind
            database.run(
                "DELETE FROM findings "
                "WHERE project = ? AND document = ? AND rubric = ? AND kind != ? AND settled IS NULL",
                *place,
            )
            sql = (
                "INSERT INTO findings (project, document, rubric, kind, score, reason) "
                "VALUES (?, ?, ?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET score = excluded.score, reason = excluded.reason RETURNING key"
            )
            kept.append(database.value(sql, *place, finding.score, finding.reason))
        database.run(
            "DELETE FROM findings "
            "WHERE project = ? AND settled IS NULL AND key NOT IN (SELECT value FROM json_each(?))",
            *(project.key, as_json(kept)),
        )


def open_findings(project: Project) -> list[Finding]:
    """Return the findings that wait, most suspect document first, with rubrics as today's scheme has them."""
    by_document: dict[str, dict[str, Finding]] = {}
    for finding in _open(project, "1"):
        by_document.setdefault(finding.document, {}).setdefault(finding.rubric, finding)
    # A wrong rubric and the one that is missing in its place come together.
    return [each for found in by_document.values() for each in sorted(found.values(), key=lambda f: f.kind)]


def remedies(rubrics: Rubrics, rubric: str) -> list[str]:
    """Return what can be added for a missing rubric: itself or, if it has been split, its successors."""
    return rubrics.scheme.successors(rubric) if rubric in rubrics.scheme else []


def settle(
    project: Project, key: int, person: str, *, agree: bool, sample: float, successor: str = ""
) -> decisions.Decision:
    """Mend the label, or confirm it. Either is logged as a decision, and can be undone.

    To add a rubric that has been split, name the `successor` that applies.
    """
    rubrics = project.rubrics
    with project.database.writing():
        found = list(_open(project, "document = (SELECT document FROM findings WHERE key = ?)", key))
        if (finding := next((each for each in found if each.id == key), None)) is None:
            raise NotFoundError("That finding is no longer open, so nothing was changed.")
        stored, rubric = documents.find(project, finding.document), finding.rubric
        accepted = rubrics.current(stored.rubrics)
        rejected = [rubric] if (finding.kind == "wrong") == agree else []
        if finding.kind == "missing" and agree:
            choices = remedies(rubrics, rubric)
            if len(added := [id_ for id_ in choices if successor in (id_, "")]) != 1:
                names = some(map(rubrics.name, choices))
                raise DeskError(f"{rubrics.name(rubric)} has been split. Choose one of: {names}.")
            accepted += added
        decision = decisions.decide(
            project,
            stored.id,
            [id_ for id_ in accepted if id_ not in rejected],
            person,
            rejected=rejected,
            replaces=stored.decision,
            sample=sample,
            kind="audit",
        )
        for each in found:
            if each.rubric == rubric:
                project.database.run("UPDATE findings SET settled = ? WHERE key = ?", decision.id, each.id)
    return decision


def _open(project: Project, condition: str, *values: Any) -> Iterator[Finding]:
    """A later decision may have mended the label, and a new scheme may have made the doubt idle."""
    rubrics = project.rubrics
    rows = project.database.rows(
        "SELECT findings.key, id, rubric, kind, score, reason, rubrics FROM findings "
        "CROSS JOIN filings USING (project, document) CROSS JOIN items ON items.key = document "
        f"WHERE project = ? AND settled IS NULL AND status = 'decided' AND {condition} "
        "ORDER BY score DESC, findings.key",
        *(project.key, *values),
    )
    for key, document, audited, kind, score, reason, stored in rows:
        rubric, labels = rubrics.merged.get(audited, audited), _decode_ids(stored)
        if kind == "wrong":
            # Where two of its labels have been merged, the other one justifies their successor.
            holds = sum(rubrics.merged.get(id_, id_) == rubric for id_ in labels) == 1
        else:
            choices = remedies(rubrics, rubric)
            holds = bool(choices) and {rubric, *choices}.isdisjoint(rubrics.current(labels))
        if holds:
            yield Finding(key, document, rubric, kind, score, reason)
