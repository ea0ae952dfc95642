"""Undo, and the banner that offers it or says what it did."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs

from fastapi import APIRouter, Response

from rubrika.desk.errors import DeskError
from rubrika.desk.store import actions, documents
from rubrika.desk.web.pages.visit import ThisVisit, Visit

router = APIRouter(prefix="/p/{project}")

_KINDS: dict[str, Sequence[str]] = {
    "review": ["review"],
    "by-rubric": ["ruling"],
    "quality": ["audit"],
    "findings": ["audit"],
    "document": ["review", "ruling", "audit"],
}
"""The pages that offer Undo, and what each offers to undo."""


def banner(
    visit: Visit, page: str, undone: int = 0, document: int | None = None, /, **query: Any
) -> dict[str, Any]:
    """Return what the template's banner needs. `query` leads back to the page after an undo."""
    projects = [served.project for served in visit.siblings]
    taken_back = actions.find(projects, visit.seat, undone) if undone else None
    return {
        "last": actions.latest(projects, visit.seat, _KINDS[page], document),
        "undone": taken_back if taken_back and taken_back.first.undone_at else None,
        "page": page,
        "query": visit.url(page, **query).partition("?")[2],
    }


@router.post("/undo")
def undo(visit: ThisVisit) -> Response:
    page, siblings = visit.field("page"), visit.siblings
    if page not in _KINDS:
        raise DeskError("The form's field 'page' must name a page with an Undo button.")
    projects = [served.project for served in siblings]
    action = actions.undo(projects, visit.seat, visit.number("action"), visit.account.name)
    if page == "review":
        key = documents.find(visit.project, action.first.document or "").key
        for served in siblings:
            served.queue.give(visit.seat, key)
    return visit.go(page, **parse_qs(visit.field("query")) | {"undone": action.id})
