"""The review queue, a single document, and the log of decisions."""

from typing import Any

from fastapi import APIRouter, Response

from rubrika.desk.errors import ConflictError, DeskError
from rubrika.desk.library.likeness import similar
from rubrika.desk.store import actions, decisions, documents
from rubrika.desk.store.queue import next_of
from rubrika.desk.web.pages import filing_form, reading
from rubrika.desk.web.pages.undoing import banner
from rubrika.desk.web.pages.visit import ThisVisit, Visit
from rubrika.desk.web.requests import Offset

router = APIRouter(prefix="/p/{project}")

_LOGGED = 50


@router.get("/review")
def review(visit: ThisVisit, undone: Offset = 0) -> Response:
    visit.need_editor()
    stored = next_of([served.queue for served in visit.siblings], visit.seat)
    return _review_page(visit, stored.key if stored else None, undone)


@router.post("/review")
def decide_in_queue(visit: ThisVisit) -> Response:
    key = visit.number("key")
    try:
        filing_form.decide(visit)
    except ConflictError as error:
        return _document_page(visit, key, refusal=error)
    except DeskError as error:
        return _review_page(visit, key, refusal=error)
    # A scheme that the reviewer left open is left to others.
    for served in visit.siblings:
        if any(map(served.queue.waits, documents.by_keys(served.project, [key], characters=0))):
            served.queue.skip(visit.seat, key)
    return visit.go("review")


@router.post("/skip")
def skip(visit: ThisVisit) -> Response:
    for served in visit.siblings:
        served.queue.skip(visit.seat, visit.number("key"))
    return visit.go("review")


@router.post("/unskip")
def bring_back(visit: ThisVisit) -> Response:
    for served in visit.siblings:
        served.queue.forget_skips(visit.seat)
    return visit.go("review")


@router.get("/document")
def document(visit: ThisVisit, id: str, undone: Offset = 0, unchanged: bool = False) -> Response:
    return _document_page(visit, documents.find(visit.project, id).key, undone, unchanged=unchanged)


@router.post("/document")
def decide_in_library(visit: ThisVisit) -> Response:
    key = visit.number("key")
    try:
        changed = filing_form.decide(visit)
    except DeskError as error:
        return _document_page(visit, key, refusal=error)
    ids = [stored.id for stored in documents.by_keys(visit.project, [key], characters=0)]
    return visit.go("document", id=ids, unchanged=not changed)


@router.post("/remove")
def remove(visit: ThisVisit) -> Response:
    stored = actions.as_shown(visit.project, visit.number("key"), visit.field("stamp"))
    documents.remove(visit.project, stored.id)
    return visit.go("library")


@router.get("/log")
def log(visit: ThisVisit, before: Offset = 0) -> Response:
    entries = decisions.log(visit.project, before, _LOGGED + 1)
    return visit.page("log", entries=entries[:_LOGGED], more=len(entries) > _LOGGED, before=before)


def _review_page(
    visit: Visit, key: int | None, undone: int = 0, refusal: DeskError | None = None
) -> Response:
    return visit.page(
        "review",
        refusal.status if refusal else 200,
        counts={served.project.id: served.queue.waiting() for served in visit.siblings},
        banner=banner(visit, "review", undone),
        **_form(visit, key, refusal),
    )


def _document_page(
    visit: Visit, key: int, undone: int = 0, refusal: DeskError | None = None, *, unchanged: bool = False
) -> Response:
    form = _form(visit, key, refusal)
    if not form["sections"]:
        raise refusal or ConflictError("This document has just been removed.")
    stored = form["sections"][0].stored
    history = [
        (section.project, decision)
        for section in form["sections"]
        for decision in decisions.history(section.project, key)
    ]
    return visit.page(
        "document",
        refusal.status if refusal else 200,
        stored=stored,
        history=sorted(history, key=lambda entry: -entry[1].id),
        similar=similar(visit.served.index, stored),
        banner=banner(visit, "document", undone, key, id=stored.id),
        unchanged=unchanged,
        **form,
    )


def _form(visit: Visit, key: int | None, refusal: DeskError | None) -> dict[str, Any]:
    """After a conflict the form shows how things now stand; after any other refusal, what was sent."""
    as_sent = refusal is not None and not isinstance(refusal, ConflictError)
    sections = filing_form.sections(visit, key, as_sent=as_sent) if key else []
    listed = [choice for section in sections for choice in section.choices]
    shown = reading.read(visit.project.current, sections[0].stored.document(), listed) if sections else None
    return {"sections": sections, "reading": shown, "refusal": refusal}
