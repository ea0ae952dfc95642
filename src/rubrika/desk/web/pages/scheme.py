"""The Scheme page. An editor's changes gather in a revision, which is put to use or discarded whole."""

import os
import shutil
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from rubrika.desk.errors import ConflictError, DeskError, NotFoundError
from rubrika.desk.library import drafts
from rubrika.desk.library.drafts import Draft
from rubrika.desk.rubrics import Rubrics, plain
from rubrika.desk.store import revisions
from rubrika.desk.web import transfers
from rubrika.desk.web.pages.paging import PageNumber, Paging
from rubrika.desk.web.pages.visit import ThisVisit, Visit
from rubrika.desk.web.replies import reply
from rubrika.desk.web.requests import uploads
from rubrika.errors import RubrikaError
from rubrika.scheme import editing
from rubrika.scheme.reading import read_scheme
from rubrika.scheme.scheme import Rubric, Scheme
from rubrika.scheme.writing import write_scheme

router = APIRouter(prefix="/p/{project}/scheme")

_PAGE = 100


@router.get("")
def browse(visit: ThisVisit, id: str = "", page: PageNumber = 1) -> Response:
    return _browsing(visit, id, page)


@router.get("/rubrics")
def search(visit: ThisVisit, q: Annotated[str, Query(max_length=200)]) -> Response:
    return reply(_shown(visit).search(q))


@router.get("/file")
def download(
    visit: ThisVisit, format: Literal["xlsx", "csv", "tsv"] = "xlsx", revised: bool = False
) -> Response:
    scheme = (_shown(visit) if revised else visit.project.current.rubrics).scheme
    name = transfers.dated(f"{visit.project.id}-scheme", f".{format}")
    return transfers.download(visit.project, name, lambda path: write_scheme(scheme, path))


@router.get("/changes")
def changes(visit: ThisVisit, kind: str = "", page: PageNumber = 1) -> Response:
    visit.need_editor()
    if (draft := drafts.waiting(visit.project)) is None:
        return visit.go("scheme")
    listed, facets = [each for each in draft.changes if kind in ("", each.kind)], visit.served.index.fresh()
    paging = Paging.of(listed, page, _PAGE)
    told = [draft.told(change, facets) for change in paging.items]
    return visit.page("scheme_changes", draft=draft, kind=kind, told=told, paging=paging)


@router.post("/add")
def add(visit: ThisVisit) -> Response:
    def edit(rubrics: Rubrics, parent: str) -> Scheme:
        id_, notation, note = (visit.field(name).strip() for name in ("new_id", "notation", "note"))
        names, notes = {rubrics.language: visit.field("new_name")}, {rubrics.language: note} if note else {}
        rubric = Rubric(id_, names, (parent,) if parent else (), notation=notation, scope_notes=notes)
        return editing.add(rubrics.scheme, rubric, rubrics.language)

    return _edited(visit, edit, at_the_top=True)


@router.post("/rename")
def rename(visit: ThisVisit) -> Response:
    return _edited(
        visit, lambda rubrics, id_: editing.rename(rubrics.scheme, id_, visit.field("name"), rubrics.language)
    )


@router.post("/move")
def move(visit: ThisVisit) -> Response:
    def edit(rubrics: Rubrics, id_: str) -> Scheme:
        parent = None if visit.field("top") else _chosen(visit, rubrics, "parent")
        return editing.move(rubrics.scheme, id_, parent, visit.field("leaving"), rubrics.language)

    return _edited(visit, edit)


@router.post("/merge")
def merge(visit: ThisVisit) -> Response:
    return _edited(
        visit, lambda rubrics, id_: editing.merge(rubrics.scheme, id_, _chosen(visit, rubrics, "heir"))
    )


@router.post("/upload")
def upload(visit: ThisVisit) -> Response:
    project = visit.project
    try:
        scheme = _uploaded(visit)
    except RubrikaError as error:
        return _browsing(visit, "", fault=str(error))
    with project.changing:
        _seen(visit)
        revisions.propose(project, scheme, visit.account.name)
        if (draft := drafts.waiting(project)) is None:
            return _browsing(visit, "", fault="That scheme is the same as the one in use.")
        draft.notes = scheme.notes
    return visit.go("scheme/changes")


@router.post("/apply")
def apply(visit: ThisVisit) -> Response:
    with visit.project.changing:
        if (draft := _seen(visit)) and draft.retires_many and not visit.field("confirmed"):
            raise ConflictError("This revision retires many rubrics. Confirm to use it.")
        visit.served.apply_revision(visit.account.name)
    return visit.go("scheme", done="applied")


@router.post("/discard")
def discard(visit: ThisVisit) -> Response:
    with visit.project.changing:
        _seen(visit)
        revisions.discard(visit.project)
    return visit.go("scheme", done="discarded")


def _shown(visit: Visit) -> Rubrics:
    """Editors see the scheme with the changes that wait, and readers the one in use."""
    draft = drafts.waiting(visit.project) if visit.account.edits else None
    return draft.rubrics if draft else visit.project.current.rubrics


def _browsing(visit: Visit, id_: str, page: int = 1, fault: str = "") -> Response:
    shown = _shown(visit)
    if id_ and id_ not in shown.scheme:
        raise NotFoundError(f"The scheme has no rubric {id_[:200]!r}.")
    paging = Paging.of(_in_order(shown, id_), page, _PAGE)
    return visit.page(
        "scheme",
        400 if fault else 200,
        shown=shown,
        draft=drafts.waiting(visit.project) if visit.account.edits else None,
        rubric=shown.scheme[id_] if id_ else None,
        below=paging.items,
        retired=sum(rubric.retired for rubric in shown.scheme),
        facets=visit.served.index.fresh(),
        fault=fault,
        done=visit.request.query_params.get("done"),
        paging=paging,
    )


def _edited(visit: Visit, edit: Callable[[Rubrics, str], Scheme], at_the_top: bool = False) -> Response:
    """Make a change to the rubric that the form names, on top of the changes that wait."""
    project, id_ = visit.project, visit.field("id")
    with project.changing:
        rubrics = _shown(visit)
        if (id_ or not at_the_top) and (id_ not in rubrics.scheme or rubrics.scheme[id_].retired):
            raise ConflictError("This rubric is no longer in the scheme. Someone has changed it meanwhile.")
        try:
            scheme = edit(rubrics, id_)
        except RubrikaError as error:
            return _browsing(visit, id_, fault=str(error))
        if scheme is not rubrics.scheme:
            revisions.propose(project, scheme, visit.account.name)
    return visit.go("scheme", id=next(iter(scheme.successors(id_))) if id_ else "")


def _chosen(visit: Visit, rubrics: Rubrics, field: str) -> str:
    if not (label := visit.field(field).strip()):
        raise DeskError("Choose the other rubric first.")
    return rubrics.resolve([label])[0]


def _seen(visit: Visit) -> Draft | None:
    draft = drafts.waiting(visit.project)
    if visit.field("seen") != (draft.stamp if draft else ""):
        raise ConflictError("The changes that wait are no longer those that you saw. Look at them again.")
    return draft


def _uploaded(visit: Visit) -> Scheme:
    if not (files := uploads(visit.form)):
        raise DeskError("Choose the scheme's file first.")
    with transfers.transfer_folder(visit.project) as folder:
        paths = [transfers.save(file, folder) for file in files]
        try:
            scheme = read_scheme(*paths)
        except RubrikaError as error:
            raise DeskError(str(error).replace(f"{folder}{os.sep}", "")) from None
    shutil.rmtree(folder)
    scheme.notes = [note.replace(f"{folder}{os.sep}", "") for note in scheme.notes]
    return scheme


@lru_cache(8)
def _in_order(rubrics: Rubrics, parent: str) -> list[str]:
    """Return the rubrics below one, or at the top: by notation and then by name, with the retired last."""

    def place(id_: str) -> tuple[bool, bool, str, str]:
        rubric = rubrics.scheme[id_]
        return rubric.retired, not rubric.notation, rubric.notation, plain(rubrics.name(id_))

    return sorted(rubrics.scheme.children(parent) if parent else rubrics.roots, key=place)
