"""The Models page: retraining, a new scheme, swapping and rolling back."""

from fastapi import APIRouter, Response

from rubrika.desk.store import documents, jobs, versions
from rubrika.desk.web import transfers
from rubrika.desk.web.pages.visit import ThisVisit
from rubrika.desk.web.requests import Offset

router = APIRouter(prefix="/p/{project}")


@router.get("/models")
def models(visit: ThisVisit) -> Response:
    project = visit.project
    current, stored = project.current.version, versions.listing(project.database, project.key)
    candidate = stored[0] if stored[0].used is None else None
    return visit.page(
        "models",
        current=current,
        candidate=candidate,
        others=[each for each in stored if each.key != current.key and each is not candidate],
        fewest_compared=versions.FEWEST_COMPARED,
        decided=documents.tallies(project)["decided"],
        jobs=jobs.listing(project, "retrain", "revise", "requeue", most=3),
    )


@router.post("/retrain")
def retrain(visit: ThisVisit) -> Response:
    jobs.submit(visit.project, "retrain", visit.account.name)
    return visit.go("models")


@router.post("/scheme")
def revise_scheme(visit: ThisVisit) -> Response:
    transfers.submit_upload(visit.project, "revise", visit.form, visit.account.name)
    return visit.go("models")


@router.post("/use")
def use(visit: ThisVisit) -> Response:
    visit.served.swap(
        visit.number("model"), visit.account.name, despite_warnings=bool(visit.field("confirmed"))
    )
    return visit.go("models")


@router.get("/model-file")
def model_file(visit: ThisVisit, number: Offset) -> Response:
    visit.need_editor()
    project = visit.project
    version = versions.numbered(project.database, project.key, number)
    name = f"{project.id}-{number}.rubrika"
    return transfers.download(
        project, name, lambda path: versions.write_file(project.database, version, path)
    )
