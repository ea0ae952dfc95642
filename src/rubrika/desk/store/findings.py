"""What the audit doubts in people's labels, and settling each doubt."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import msgspec

from rubrika._util.wording import some
from rubrika.desk.errors import DeskError, NotFoundError
from rubrika.desk.store import decisions, documents
from rubrika.desk.store.database import as_json
from rubrika.desk.store.project import Project

_PLACE = "project = ? AND document = ? AND rubric = ?"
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
            place = project.key, document, finding.rubric
            database.run(
                f"DELETE FROM findings WHERE {_PLACE} AND settled IS NULL AND kind != ?", *place, finding.kind
            )
            database.run(
                "INSERT INTO findings (project, document, rubric, kind, score, reason) "
                "VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (document, project, rubric) "
                "DO UPDATE SET score = excluded.score, reason = excluded.reason",
                *(*place, finding.kind, finding.score, finding.reason),
            )
            kept.append(database.value(f"SELECT key FROM findings WHERE {_PLACE}", *place))
        database.run(
            "DELETE FROM findings "
            "WHERE project = ? AND settled IS NULL AND key NOT IN (SELECT value FROM json_each(?))",
            *(project.key, as_json(kept)),
        )


def open_findings(project: Project) -> list[Finding]:
    return by_keys(project, open_keys(project))


def unsettled(project: Project) -> int:
    """Return quickly how many findings wait at most. Some may have become idle."""
    sql = "SELECT count(*) FROM findings WHERE project = ? AND settled IS NULL"
    return project.database.value(sql, project.key)


def open_keys(project: Project, among: int | None = None) -> list[int]:
    """Return the numbers of the findings that wait, most suspect document first.

    With `among`, only the documents of so many of the strongest are looked at.
    """
    strongest = (
        "document IN (SELECT document FROM findings WHERE project = ?1 AND settled IS NULL "
        "ORDER BY score DESC LIMIT ?)"
    )
    worst: dict[int, float] = {}
    found: dict[tuple[int, str, str], int] = {}
    for key, document, rubric, kind, score in (
        _open(project, strongest, among) if among else _open(project, "1")
    ):
        worst[document] = max(score, worst.get(document, score))
        found.setdefault((document, kind, rubric), key)
    # A wrong rubric and the one that is missing in its place come together.
    return [found[place] for place in sorted(sorted(found), key=lambda place: -worst[place[0]])]


def by_keys(project: Project, keys: Sequence[int]) -> list[Finding]:
    """Return findings with their rubrics as today's scheme has them."""
    rows = project.database.rows(
        "SELECT findings.key, items.id, rubric, kind, score, reason FROM json_each(?) AS wanted "
        "CROSS JOIN findings ON findings.key = value CROSS JOIN items ON items.key = document "
        "ORDER BY wanted.key",
        as_json(keys),
    )
    merged = project.rubrics.merged
    return [Finding(key, id_, merged.get(rubric, rubric), *rest) for key, id_, rubric, *rest in rows]


def settle(
    project: Project, key: int, person: str, *, agree: bool, sample: float, successor: str = ""
) -> decisions.Decision:
    """Mend the label, or confirm it. Either is logged as a decision, and can be undone.

    To add a rubric that has been split, name the `successor` that applies.
    """
    rubrics = project.rubrics
    with project.database.writing():
        of_its_document = _open(project, "document = (SELECT document FROM findings WHERE key = ?)", key)
        found = by_keys(project, [each for each, *_ in of_its_document])
        if (finding := next((each for each in found if each.id == key), None)) is None:
            raise NotFoundError("That finding is no longer open, so nothing was changed.")
        stored, rubric = documents.find(project, finding.document), finding.rubric
        accepted = rubrics.current(stored.rubrics)
        rejected = [rubric] if (finding.kind == "wrong") == agree else []
        if finding.kind == "missing" and agree:
            choices = rubrics.successors(rubric)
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


def _open(project: Project, condition: str, *values: Any) -> Iterator[tuple[int, int, str, str, float]]:
    """Yield the key, document, rubric, kind and score of each finding that still holds.

    A later decision may have mended the label, and a new scheme may have made the doubt idle.
    """
    merged, successors = project.rubrics.merged, cache(project.rubrics.successors)
    rows = project.database.rows(
        "SELECT key, document, rubric, kind, score, rubrics FROM findings "
        "CROSS JOIN filings USING (project, document) "
        f"WHERE project = ? AND settled IS NULL AND status = 'decided' AND {condition}",
        *(project.key, *values),
    )
    wanted = {
        (row["document"], merged.get(row["rubric"], row["rubric"]))
        for row in rows
        if row["kind"] == "missing"
    }
    for key, document, audited, kind, score, stored in rows:
        rubric, labels = merged.get(audited, audited), [merged.get(id_, id_) for id_ in _decode_ids(stored)]
        if kind == "wrong":
            # Another label that was merged with it justifies their successor, and so does a missing one.
            holds = labels.count(rubric) == 1 and (document, rubric) not in wanted
        else:
            holds = bool(choices := successors(rubric)) and {rubric, *choices}.isdisjoint(labels)
        if holds:
            yield key, document, rubric, kind, score
