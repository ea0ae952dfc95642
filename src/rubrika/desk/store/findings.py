"""What the audit doubts in people's labels, and settling each doubt."""

from collections.abc import Iterable

import msgspec

from rubrika.desk.errors import NotFoundError
from rubrika.desk.store import decisions, documents
from rubrika.desk.store.project import Project

MOST = 1000
_OPEN = (
    "FROM findings JOIN documents ON documents.key = document WHERE findings.project = ? AND settled IS NULL"
)
# A later decision may have mended the label, or an undo may have taken the labels away.
_STILL_TRUE = (
    "status = 'decided' AND (kind = 'wrong') = EXISTS (SELECT 1 FROM json_each(rubrics) WHERE value = rubric)"
)


class Finding(msgspec.Struct):
    """A rubric that seems to be missing from a decided document, or wrong on it."""

    id: int
    document: str
    rubric: str
    kind: str
    score: float
    reason: str


def replace_open(project: Project, findings: Iterable[Finding]) -> None:
    """Store a new audit's findings. Those that people have settled are not raised again."""
    with project.database.writing():
        project.database.run("DELETE FROM findings WHERE project = ? AND settled IS NULL", project.key)
        for finding in findings:
            project.database.run(
                "INSERT OR IGNORE INTO findings (project, document, rubric, kind, score, reason) "
                "SELECT project, key, ?, ?, ?, ? FROM documents WHERE project = ? AND id = ?",
                *(finding.rubric, finding.kind, finding.score, finding.reason, project.key, finding.document),
            )


def open_findings(project: Project) -> list[Finding]:
    """Return the findings that wait, most suspect document first."""
    # A wrong rubric and the one that is missing in its place then come together.
    worst = "SELECT max(score) FROM findings AS other WHERE other.document = findings.document"
    sql = (
        f"SELECT findings.key, id, rubric, kind, score, reason {_OPEN} AND {_STILL_TRUE} "
        f"ORDER BY ({worst}) DESC, document, kind"
    )
    return [Finding(*row) for row in project.database.rows(sql, project.key)]


def settle(project: Project, key: int, person: str, *, agree: bool, sample: float) -> decisions.Decision:
    """Mend the label, or confirm it. Either is logged as a decision, and can be undone."""
    with project.database.writing():
        sql = f"SELECT id, rubric, kind {_OPEN} AND {_STILL_TRUE} AND findings.key = ?"
        if (row := project.database.row(sql, project.key, key)) is None:
            raise NotFoundError("That finding is no longer open.")
        stored, rubric = documents.find(project, row["id"]), row["rubric"]
        others = [id_ for id_ in project.current.rubrics.current(stored.rubrics) if id_ != rubric]
        applies = (row["kind"] == "missing") == agree
        decision = decisions.decide(
            project,
            stored.id,
            [*others, rubric] if applies else others,
            person,
            rejected=[] if applies else [rubric],
            replaces=stored.decision,
            sample=sample,
            kind="audit",
        )
        project.database.run("UPDATE findings SET settled = ? WHERE key = ?", decision.id, key)
    return decision
