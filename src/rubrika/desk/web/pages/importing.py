"""The Import and Export pages."""

from fastapi import APIRouter, Response

from rubrika.corpus.formats import FORMATS as INPUT_FORMATS
from rubrika.desk.store import documents, jobs
from rubrika.desk.web import transfers
from rubrika.desk.web.pages.visit import ThisVisit
from rubrika.export.writing import FORMATS

router = APIRouter(prefix="/p/{project}")


@router.get("/import")
def import_page(visit: ThisVisit) -> Response:
    visit.need_editor()
    return visit.page("import", jobs=jobs.listing(visit.project, "import"), formats=INPUT_FORMATS)


@router.post("/import")
def upload(visit: ThisVisit) -> Response:
    transfers.submit_upload(visit.project, "import", visit.form, visit.account.name)
    return visit.go("import")


@router.post("/cancel")
def cancel(visit: ThisVisit) -> Response:
    job = jobs.find(visit.project, visit.number("job"))
    jobs.end(visit.desk.database, job.id, "cancelled", [])
    return visit.go("import" if job.kind == "import" else "models")


@router.get("/export")
def export_page(visit: ThisVisit) -> Response:
    return visit.page("export", formats=FORMATS, counts=documents.tallies(visit.project))


@router.get("/download")
def download(visit: ThisVisit, format: str = "csv", since: str = "", texts: bool = False) -> Response:
    statuses = visit.request.query_params.getlist("status")
    in_table = FORMATS.get(format, ("",))[0] == "tables"
    return transfers.download_export(visit.project, format, since, statuses, texts and in_table)


@router.post("/backup")
def back_up(visit: ThisVisit) -> Response:
    """An editor gets everything but the other people's password hashes."""
    name = transfers.dated("desk", ".sqlite")
    return transfers.download(
        visit.project, name, lambda path: visit.desk.database.back_up(path, accounts=False)
    )
