"""The Export page, with the backup."""

from fastapi import APIRouter, Response

from rubrika.desk.errors import DeskError
from rubrika.desk.exporting import Selection, count
from rubrika.desk.store.documents import STATUSES
from rubrika.desk.web import transfers
from rubrika.desk.web.pages.importing import other_schemes
from rubrika.desk.web.pages.visit import ThisVisit, Visit
from rubrika.errors import RubrikaError
from rubrika.export.writing import FORMATS

router = APIRouter(prefix="/p/{project}")


@router.get("/export")
def export_page(visit: ThisVisit) -> Response:
    return _page(visit)


@router.get("/download")
def download(visit: ThisVisit, format: str = "csv") -> Response:
    try:
        if not (selection := _selection(visit)).only:
            raise DeskError("No status is ticked, so there is nothing to export. Tick at least one.")
        return transfers.download_export(visit.project, format, selection)
    except RubrikaError as error:
        return _page(visit, str(error))


@router.post("/backup")
def back_up(visit: ThisVisit) -> Response:
    """An editor gets everything but the other people's password hashes."""
    name = transfers.dated("desk", ".sqlite")
    return transfers.download(
        visit.project, name, lambda path: visit.desk.database.back_up(path, accounts=False)
    )


def _selection(visit: Visit) -> Selection:
    query = visit.request.query_params
    return Selection(
        since=query.get("since", ""),
        only=query.getlist("status"),
        texts=bool(query.get("texts")),
        suggestions=bool(query.get("suggestions")),
        schemes=query.getlist("scheme"),
    )


def _page(visit: Visit, fault: str = "") -> Response:
    """Show the form as it was sent, or else with everything ticked."""
    others, query = other_schemes(visit.project), visit.request.query_params
    selection = _selection(visit) if query else Selection(only=STATUSES, schemes=others)
    return visit.page(
        "export",
        400 if fault else 200,
        fault=fault,
        formats=FORMATS,
        format=query.get("format", "xlsx"),
        selection=selection,
        others=others,
        counts=count(visit.project, selection),
    )
