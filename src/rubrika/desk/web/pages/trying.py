"""The Try page. Nothing that is tried is stored."""

import shutil
from itertools import islice

from fastapi import APIRouter, Response
from starlette.datastructures import UploadFile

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
    return visit.go("try")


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
    suggestions = [] if result.status == "out_of_domain" else result.rubrics
    shown = reading.read(current, document, result, suggestions, result.assigned)
    tree = reading.hierarchy(current.rubrics, shown.choices)
    text = "" if shown.left_out else document.full_text
    return visit.page("try", text=text, note=note, reading=shown, status=result.status, tree=tree)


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
