"""Starting a project in the browser: its files, their preview, and the first training."""

from importlib.util import find_spec
from urllib.parse import urlencode

from fastapi import APIRouter, Response
from starlette.responses import RedirectResponse

from rubrika.desk.errors import NotFoundError
from rubrika.desk.store import documents, jobs, starting
from rubrika.desk.store.project import Project
from rubrika.desk.web.pages.importing import change_or_discard, preview_page, shown_jobs
from rubrika.desk.web.pages.visit import ThisVisit, Visit
from rubrika.desk.web.uploads import Upload
from rubrika.errors import RubrikaError

router = APIRouter(prefix="/start")

_CARRIED = ("name", "beside", "recipe", "language")


@router.get("")
def start_page(visit: ThisVisit) -> Response:
    return _form(visit)


@router.post("")
def upload(visit: ThisVisit) -> Response:
    try:
        starting.check_name(visit.desk.database, visit.field("name").strip())
        files = Upload.received(visit.desk.database, visit.form)
        if not files.paths:
            return _start(visit, files)
    except RubrikaError as error:
        return _form(visit, str(error))
    carried = {name: visit.field(name).strip() for name in _CARRIED}
    return _go(visit, "/preview", upload=files.folder.name, **carried)


@router.get("/preview")
def preview(visit: ThisVisit) -> Response:
    return preview_page(visit, None, f"{visit.root}/start/preview", carried=_CARRIED)


@router.post("/preview")
def confirm(visit: ThisVisit) -> Response:
    answer = change_or_discard(visit, f"{visit.root}/start/preview", f"{visit.root}/start")
    return answer or _start(visit, Upload.named(visit.desk.database, visit.field("upload")))


@router.get("/progress")
def progress(visit: ThisVisit, name: str) -> Response:
    visit.need_editor()
    project = Project.named(visit.desk.database, name)
    if not (found := shown_jobs(project, "start")):
        raise NotFoundError(f"{name} was started from a model file.")
    request = jobs.request_of(visit.desk.database, found[0].job.id)
    sharing = [each.id for each in project.others()]
    again = {"upload": found[0].upload, "name": name, "beside": next(iter(sharing), "")}
    again |= {"recipe": request.recipe, "language": request.language}
    visit.desk.catch_up()
    ready = name in visit.desk.projects and not found[0].job.is_open
    return visit.page(
        "progress",
        name=name,
        shown=found[0],
        again=f"{visit.root}/start/preview?{urlencode(again)}",
        report=visit.desk.served(name).project.current.version.report if ready else None,
        counts=documents.tallies(project),
    )


@router.post("/cancel")
def cancel(visit: ThisVisit) -> Response:
    project = Project.named(visit.desk.database, visit.field("name"))
    jobs.end(visit.desk.database, jobs.find(project, visit.number("job")).id, "cancelled", [])
    return _go(visit, "/progress", name=project.id)


@router.post("/abandon")
def abandon(visit: ThisVisit) -> Response:
    starting.abandon(Project.named(visit.desk.database, visit.field("name")))
    return _go(visit, "")


def _form(visit: Visit, fault: str = "") -> Response:
    unstarted = [project.id for project in starting.unstarted(visit.desk.database)]
    values = {"unstarted": unstarted, "has_encoder": find_spec("sentence_transformers") is not None}
    return visit.page("start", 400 if fault else 200, fault=fault, **values)


def _start(visit: Visit, files: Upload) -> Response:
    name, beside = visit.field("name").strip(), visit.field("beside")
    sharing = visit.desk.served(beside).project if beside else None
    starting.start(visit.desk.database, name, sharing, visit.account.name, files.request(visit.form, []))
    return _go(visit, "/progress", name=name)


def _go(visit: Visit, page: str, /, **query: str) -> Response:
    given = urlencode({name: value for name, value in query.items() if value})
    return RedirectResponse(f"{visit.root}/start{page}?{given}".removesuffix("?"), 303)
