"""Review by rubric: the headings in doubt, and people's rulings on them one heading at a time."""

from collections import Counter
from collections.abc import Collection

from rubrika.desk.errors import ConflictError
from rubrika.desk.store import decisions
from rubrika.desk.store.database import as_json
from rubrika.desk.store.documents import Stored
from rubrika.desk.store.project import Project

_AMONG = "IN (SELECT value FROM json_each(?))"


def counts(project: Project) -> Counter[str]:
    """Return in how many documents each rubric is in doubt."""
    sql = "SELECT rubric, count(*) FROM doubts WHERE project = ? GROUP BY rubric"
    merged, found = project.rubrics.merged, Counter[str]()
    for id_, count in project.database.run(sql, project.key):
        found[merged.get(id_, id_)] += count
    return found


def in_doubt(project: Project, rubric: str, passed_over: Collection[int]) -> list[int]:
    """Return the keys of the documents in which a rubric is in doubt, likeliest first."""
    merged = [id_ for id_, successor in project.rubrics.merged.items() if successor == rubric]
    rows = project.database.run(
        f"SELECT document FROM doubts WHERE project = ? AND rubric {_AMONG} AND document NOT {_AMONG} "
        "ORDER BY score DESC, document",
        *(project.key, as_json([rubric, *merged]), as_json(list(passed_over))),
    )
    return list(dict.fromkeys(key for (key,) in rows))


def doubts(project: Project, stored: Stored) -> list[str]:
    """Return the suggested headings of a document that wait for a person, as the model named them."""
    sql = f"SELECT rubric FROM doubts WHERE project = ? AND rubric {_AMONG} AND document = ?"
    suggested = as_json([each.id for each in stored.suggestions])
    return [id_ for (id_,) in project.database.rows(sql, project.key, suggested, stored.key)]


def rule(project: Project, stored: Stored, rubric: str, person: str, *, applies: bool, sample: float) -> None:
    """Accept or reject one heading. That decides the document if it was the last in doubt and one stands.

    Where each document has one rubric, accepting it leaves nothing in doubt.
    A document of the sample stays in the queue, since its filed headings are yet to be checked.
    """
    rubrics = project.rubrics
    with project.database.writing():
        waiting = doubts(project, stored)
        if not (ruled := [id_ for id_ in waiting if rubrics.current([id_]) == [rubric]]):
            title = decisions.title_of(stored.title, stored.text) or stored.id
            raise ConflictError(f"{rubrics.name(rubric)} is no longer in doubt for “{title[:100]}”.")
        project.next_revision()
        for id_ in ruled:
            accepted, rejected = ([id_], []) if applies else ([], [id_])
            decisions.record(
                project, stored.key, "ruling", person, accepted, rejected=rejected, model=stored.model
            )
            stored.rulings[id_] = applies
        decisions.leave_undecided(project, stored)
        broader = dict(stored.broader)
        headings = [id_ for id_ in stored.standing if id_ not in broader]
        settles = ruled == waiting
        if applies and project.current.model.summary.single_label:
            headings, broader, settles = ruled, {}, True
        if headings and settles and not stored.in_sample(sample):
            implied = decisions.with_ancestors(project, headings)
            kept = [*headings, *(id_ for id_ in broader if id_ not in implied)]
            decisions.decide(project, stored.id, rubrics.current(kept), person)
