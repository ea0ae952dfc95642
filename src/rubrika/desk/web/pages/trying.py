"""The Try page. Nothing that is tried is stored."""

import shutil
from itertools import islice

from fastapi import APIRouter, Response
from starlette.datastructures import UploadFile
from starlette.responses import RedirectResponse

from rubrika.corpus.corpus import Document
from rubrika.corpus.reading import read_documents
from rubrika.desk.errors import DeskError
from rubrika.desk.store.project import Project
from rubrika.desk.web import transfers
from rubrika.desk.web.pages import reading
from rubrika.desk.web.pages.visit import ThisVisit
from rubrika.desk.web.requests import uploads
from rubrika.errors import RubrikaError

router = APIRouter()


@router.get("/")
def home(visit: ThisVisit) -> Response:
    return visit.go("try") if visit.project_id else RedirectResponse(f"{visit.root}/start", 303)


@router.get("/p/{project}")
@router.get("/p/{project}/try")
def blank(visit: ThisVisit) -> Response:
    return visit.page("try", text="", note="", reading=None)


@router.post("/p/{project}/try")
def classify(visit: ThisVisit) -> Response:
    document, note = Document("text", visit.field("text").replace("\r\n", "\n")), ""
    if files := uploads(visit.form):
        try:
            document, note = _first_document(visit.project, files[0])
        except RubrikaError as error:
            return visit.page("try", 400, text=document.text, note=str(error), reading=None)
    current = visit.project.current
    result = reading.explain(current, document)
    broader = {each.id: each.score for each in result.broader}
    likely = [] if result.status == "out_of_domain" else reading.worth_a_look(result.rubrics)
    listed = reading.choices(
        visit.project, [*result.assigned, *likely, *broader], [*result.assigned, *broader], result, broader
    )
    for choice in listed:
        choice.settled = choice.rubric.id in (*result.filed, *broader)
    shown = reading.read(current, document, listed)
    tree = reading.hierarchy(current.rubrics, listed)
    text = "" if shown.left_out else document.full_text
    return visit.page("try", text=text, note=note, reading=shown, result=result, tree=tree)


def _first_document(project: Project, upload: UploadFile) -> tuple[Document, str]:
    with transfers.transfer_folder(project) as folder:
        path = transfers.save(upload, folder)
        try:
            found = list(islice(read_documents(path), 2))
            if not found or found[0].error:
                raise DeskError(found[0].error if found else f"{path.name}: no documents.")
        except RubrikaError as error:
            raise DeskError(str(error).replace(str(path), path.name)) from None
    shutil.rmtree(folder)
    return found[0], f"{path.name} holds several documents; this is the first." if found[1:] else ""
