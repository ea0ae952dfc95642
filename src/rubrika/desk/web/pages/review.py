"""The review queue, a single document, and the log of decisions."""

from typing import Any

from fastapi import APIRouter, Response

from rubrika.desk.exporting import suggestions_of
from rubrika.desk.library.likeness import similar
from rubrika.desk.store import decisions, documents
from rubrika.desk.store.documents import Stored
from rubrika.desk.web.pages import reading
from rubrika.desk.web.pages.visit import ThisVisit, Visit
from rubrika.desk.web.requests import Offset, fields

router = APIRouter(prefix="/p/{project}")

_LOGGED = 50


@router.get("/review")
def review(visit: ThisVisit, last: Offset = 0) -> Response:
    visit.need_editor()
    queue = visit.served.queue
    stored = queue.next(visit.browser)
    doubtful, sampled = queue.waiting()
    values = {"doubtful": doubtful, "sampled": sampled, "last": undoable(visit, last), "stored": stored}
    return visit.page("review", **values, **(_reading(visit, stored) if stored else {}))


@router.post("/review")
def decide_in_queue(visit: ThisVisit) -> Response:
    return visit.go("review", last=_decide(visit).id)


@router.post("/skip")
def skip(visit: ThisVisit) -> Response:
    visit.served.queue.skip(visit.browser)
    return visit.go("review")


@router.post("/unskip")
def bring_back(visit: ThisVisit) -> Response:
    visit.served.queue.forget_skips(visit.browser)
    return visit.go("review")


@router.post("/undo")
def undo(visit: ThisVisit) -> Response:
    project = visit.project
    undone = decisions.undo(project, visit.number("decision"), visit.account.name)
    if visit.field("from") == "document":
        return visit.go("document", id=undone.document)
    if visit.field("from") == "quality":
        return visit.go("quality")
    visit.served.queue.give(visit.browser, documents.find(project, undone.document or "").key)
    earlier = (each for each in decisions.log(project, undone.id, _LOGGED) if each.kind == "review")
    own = (each.id for each in earlier if each.person == undone.person and not each.undone_at)
    return visit.go("review", last=next(own, 0))


@router.get("/document")
def document(visit: ThisVisit, id: str, last: Offset = 0) -> Response:
    stored = documents.find(visit.project, id)
    history = decisions.history(visit.project, stored.key)
    values = {"stored": stored, "history": history, "similar": similar(visit.served.index, stored)}
    return visit.page("document", last=undoable(visit, last), **values, **_reading(visit, stored))


@router.post("/document")
def decide_in_library(visit: ThisVisit) -> Response:
    decision = _decide(visit)
    return visit.go("document", id=decision.document, last=decision.id)


@router.post("/remove")
def remove(visit: ThisVisit) -> Response:
    documents.remove(visit.project, _named(visit).id)
    return visit.go("library")


@router.get("/log")
def log(visit: ThisVisit, before: Offset = 0) -> Response:
    entries = decisions.log(visit.project, before, _LOGGED + 1)
    return visit.page("log", entries=entries[:_LOGGED], more=len(entries) > _LOGGED)


def undoable(visit: Visit, key: int) -> decisions.Decision | None:
    decision = decisions.find(visit.project, key) if key else None
    return decision if decision and decision.person == visit.account.name and not decision.undone_at else None


def _named(visit: Visit) -> Stored:
    """Forms name a document by its key, since browsers rewrite the line breaks that an id may have."""
    found = documents.by_keys(visit.project, [visit.number("key")], characters=0)
    return found[0] if found else documents.find(visit.project, "")


def _decide(visit: Visit) -> decisions.Decision:
    return decisions.decide(
        visit.project,
        _named(visit).id,
        fields(visit.form, "rubric") + fields(visit.form, "typed"),
        visit.account.name,
        replaces=visit.number("replaces") or None,
        sample=visit.served.queue.sample,
    )


def _reading(visit: Visit, stored: Stored) -> dict[str, Any]:
    current, text = visit.project.current, stored.document()
    explained = reading.explain(current, text)
    suggestions = suggestions_of(stored, current.rubrics) if stored.model else explained.rubrics
    ticked = current.rubrics.current(stored.rubrics if stored.status == "decided" else stored.proposed)
    rejected = decisions.find(visit.project, stored.decision).rejected if stored.decision else []
    shown = reading.read(current, text, explained, suggestions, ticked)
    return {"reading": shown, "rejected": current.rubrics.current(rejected)}
