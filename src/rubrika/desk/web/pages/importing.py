"""The Import page, and the preview between an upload and its import."""

import shutil
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, Response
from msgspec.structs import replace
from starlette.datastructures import FormData
from starlette.responses import RedirectResponse

from rubrika.corpus.formats import FORMATS
from rubrika.desk.store import jobs
from rubrika.desk.store.project import Project
from rubrika.desk.web.pages.visit import ThisVisit, Visit
from rubrika.desk.web.preview import for_page, look_at
from rubrika.desk.web.uploads import Upload
from rubrika.scheme.profile import shipped_profiles

router = APIRouter(prefix="/p/{project}")


class ShownJob(NamedTuple):
    job: jobs.Job
    upload: str
    """The name of its files, if it has failed and they are still here."""


@router.get("/import")
def import_page(visit: ThisVisit) -> Response:
    visit.need_editor()
    return visit.page("import", jobs=shown_jobs(visit.project, "import", "start"))


@router.post("/import")
def upload(visit: ThisVisit) -> Response:
    return visit.go("preview", upload=Upload.received(visit.desk.database, visit.form).folder.name)


@router.get("/preview")
def preview(visit: ThisVisit) -> Response:
    return preview_page(visit, visit.project, visit.url("preview"))


@router.post("/preview")
def confirm(visit: ThisVisit) -> Response:
    if answer := change_or_discard(visit, visit.url("preview"), visit.url("import")):
        return answer
    project, files = visit.project, Upload.named(visit.desk.database, visit.field("upload"))
    jobs.submit(project, "import", visit.account.name, files.request(visit.form, other_schemes(project)))
    return visit.go("import")


@router.post("/cancel")
def cancel(visit: ThisVisit) -> Response:
    job = jobs.find(visit.project, visit.number("job"))
    jobs.end(visit.desk.database, job.id, "cancelled", [])
    return visit.go("import" if job.kind in ("import", "start") else "models")


def preview_page(visit: Visit, project: Project | None, action: str, **more: Any) -> Response:
    """Show an upload as the address's options read it, for a project or for one that is to be started."""
    visit.need_editor()
    chosen = FormData([*visit.request.query_params.multi_items()])
    files = Upload.named(visit.desk.database, str(chosen.get("upload")))
    others = other_schemes(project) if project else []
    request = files.request(chosen, others)
    return visit.page(
        "preview",
        preview=look_at(files, request, project.rubrics if project else None),
        request=request,
        chosen=chosen,
        others=others,
        action=action,
        starting=project is None,
        formats=FORMATS,
        vocabularies=shipped_profiles(),
        **more,
    )


def change_or_discard(visit: Visit, preview_address: str, back: str) -> Response | None:
    """Answer the preview's buttons, other than the one that goes ahead."""
    if visit.field("go"):
        return None
    if visit.field("discard"):
        files = Upload.named(visit.desk.database, visit.field("upload"))
        if str(files.folder) not in jobs.folders_in_use(visit.desk.database):
            shutil.rmtree(files.folder)
        return RedirectResponse(back, 303)
    chosen = [(name, value) for name, value in visit.form.multi_items() if value and name != "token"]
    return RedirectResponse(f"{preview_address}?{urlencode(chosen)}", 303)


def other_schemes(project: Project) -> list[str]:
    return [each.id for each in project.others()]


def shown_jobs(project: Project, *kinds: jobs.Kind, most: int = 10) -> list[ShownJob]:
    shown = []
    for job in jobs.listing(project, *kinds, most=most):
        request = jobs.request_of(project.database, job.id)
        kept = request.uploaded and request.paths and not job.is_open and Path(request.folder).is_dir()
        worded = replace(job, notes=[*map(for_page, job.notes)], error=job.error and for_page(job.error))
        shown.append(ShownJob(worded, Path(request.folder).name if kept else ""))
    return shown
