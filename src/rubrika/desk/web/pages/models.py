"""The Models page: retraining, swapping, rolling back, and the rubrics that the policy names."""

from fastapi import APIRouter, Response

from rubrika.desk.errors import DeskError
from rubrika.desk.store import documents, jobs, versions
from rubrika.desk.web import transfers
from rubrika.desk.web.pages.importing import shown_jobs
from rubrika.desk.web.pages.visit import ThisVisit
from rubrika.desk.web.preview import for_page
from rubrika.desk.web.requests import Offset, fields

router = APIRouter(prefix="/p/{project}")

_LISTS = {"never_suggest": "Never suggest", "always_review": "Always review"}


@router.get("/models")
def models(visit: ThisVisit) -> Response:
    project = visit.project
    current, stored = project.current.version, versions.listing(project.database, project.key)
    candidate = stored[0] if stored[0].used is None else None
    return visit.page(
        "models",
        current=current,
        candidate=candidate,
        notes=[*map(for_page, candidate.report.notes)] if candidate else [],
        others=[each for each in stored if each.key != current.key and each is not candidate],
        fewest_compared=versions.FEWEST_COMPARED,
        decided=documents.tallies(project)["decided"],
        jobs=shown_jobs(project, "retrain", "requeue", most=3),
        lists=_LISTS,
        policy=project.policy,
    )


@router.post("/retrain")
def retrain(visit: ThisVisit) -> Response:
    jobs.submit(visit.project, "retrain", visit.account.name)
    return visit.go("models")


@router.post("/restrict")
def restrict(visit: ThisVisit) -> Response:
    """Add a rubric to one of the policy's lists, or take one off it."""
    if (setting := visit.field("setting")) not in _LISTS:
        raise DeskError(f"The form's field 'setting' must be one of: {', '.join(_LISTS)}.")
    kept = [id_ for id_ in visit.project.policy.get(setting, ()) if id_ != visit.field("remove")]
    added = [] if visit.field("remove") else fields(visit.form, "rubric")
    visit.served.set_policy(visit.account.name, **{setting: kept + added})
    return visit.go("models")


@router.post("/discard-model")
def discard(visit: ThisVisit) -> Response:
    versions.discard(visit.desk.database, visit.project.key, visit.number("model"))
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
        project, name, project.terms.imposed_on(versions.load(project.database, version)).save
    )
