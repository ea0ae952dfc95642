"""Review by rubric: many documents in which one rubric is in doubt, accepted or rejected together."""

from typing import NamedTuple

from fastapi import APIRouter, Response

from rubrika.desk.errors import DeskError
from rubrika.desk.exporting import suggestions_of
from rubrika.desk.store import actions, documents, rulings
from rubrika.desk.store.documents import Stored
from rubrika.desk.store.project import Project
from rubrika.desk.web.pages.paging import PageNumber, Paging
from rubrika.desk.web.pages.undoing import banner
from rubrika.desk.web.pages.visit import ThisVisit, as_number
from rubrika.desk.web.requests import Offset, fields

router = APIRouter(prefix="/p/{project}")

_RUBRICS_SHOWN, _DOCUMENTS_SHOWN, _CHARACTERS_SHOWN = 60, 20, 2000


class Row(NamedTuple):
    stored: Stored
    score: float
    other_doubts: list[str]


@router.get("/by-rubric")
def by_rubric(visit: ThisVisit, rubric: str = "", page: PageNumber = 1, undone: Offset = 0) -> Response:
    visit.need_editor()
    project = visit.project
    (rubric,) = project.rubrics.current([rubric])
    common = {"banner": banner(visit, "by-rubric", undone, rubric=rubric, page=page)}
    if not rubric:
        counted = Paging.of(rulings.counts(project).most_common(), page, _RUBRICS_SHOWN)
        return visit.page("doubted_rubrics", paging=counted, **common)
    keys = rulings.in_doubt(project, rubric, visit.served.queue.held_by_others(visit.seat))
    paging = Paging.of(keys, page, _DOCUMENTS_SHOWN)
    rows = [
        _row(project, each, rubric) for each in documents.by_keys(project, paging.items, _CHARACTERS_SHOWN)
    ]
    return visit.page("by_rubric", rubric=project.rubrics.view(rubric), rows=rows, paging=paging, **common)


@router.post("/by-rubric")
def rule(visit: ThisVisit) -> Response:
    project, rubric, answer = visit.project, visit.field("rubric"), visit.field("answer")
    if answer not in ("accept", "reject") or not (ticked := fields(visit.form, "document")):
        raise DeskError("No document is ticked. Tick some, and then accept or reject the rubric for them.")
    sample = visit.served.queue.sample
    with actions.acting(project.database, visit.seat):
        for key, _, stamp in (each.partition(" ") for each in ticked):
            stored = actions.as_shown(project, as_number(key, "document"), stamp)
            rulings.rule(
                project, stored, rubric, visit.account.name, applies=answer == "accept", sample=sample
            )
    return visit.go("by-rubric", rubric=rubric, page=visit.number("page"))


def _row(project: Project, stored: Stored, rubric: str) -> Row:
    score = next((each.score for each in suggestions_of(stored, project.rubrics) if each.id == rubric), 0)
    doubts = project.rubrics.current(rulings.doubts(project, stored))
    return Row(stored, score, [id_ for id_ in doubts if id_ != rubric])
