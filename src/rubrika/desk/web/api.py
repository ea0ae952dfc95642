"""Rubrika's own API: statuses and reasons, the stored documents, decisions, models and jobs."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response
from starlette.datastructures import FormData

from rubrika.desk import exporting, quality
from rubrika.desk.desk import Served
from rubrika.desk.errors import DeskError, TooLargeError
from rubrika.desk.exporting import broader_of, suggestions_of
from rubrika.desk.library.browsing import Filter, Selection
from rubrika.desk.options import BATCH
from rubrika.desk.rubrics import RubricView
from rubrika.desk.store import decisions, documents, findings, jobs, starting, versions
from rubrika.desk.store.intake import Intake
from rubrika.desk.store.project import Project
from rubrika.desk.web import api_shapes as shapes
from rubrika.desk.web import transfers
from rubrika.desk.web.description import described
from rubrika.desk.web.replies import reply
from rubrika.desk.web.requests import (
    Limit,
    Many,
    Number,
    Offset,
    ServedProject,
    account_of,
    desk_of,
    field,
    read_form,
    read_json,
    uploads,
)
from rubrika.desk.web.uploads import Upload
from rubrika.policy.settings import PolicySettings
from rubrika.settings import parse_settings

top = APIRouter(tags=["Rubrika"])
router = APIRouter(prefix="/api/projects/{project}", tags=["Rubrika"])


def _body(shape: type) -> Any:
    async def read(request: Request) -> Any:
        body: Any = await read_json(request, shape)
        if len(getattr(body, "documents", ())) > BATCH:
            raise TooLargeError(f"A call takes at most {BATCH:,} documents. Split them, or import a file.")
        return body

    return Depends(read)


async def _form(request: Request) -> AsyncIterator[FormData]:
    try:
        yield await read_form(request)
    finally:
        await request.close()


async def _person(request: Request) -> str:
    return account_of(request).name


def _owner_of_jobs(request: Request, project: str) -> Project:
    """A project that is being started has jobs, though it is not served yet."""
    desk = desk_of(request)
    unstarted = (each for each in starting.unstarted(desk.database) if each.id == project)
    if found := next(unstarted, None):
        return found
    desk.catch_up()
    return desk.served(project).project


Person = Annotated[str, Depends(_person)]
OwnerOfJobs = Annotated[Project, Depends(_owner_of_jobs)]


@top.get("/api/projects", **described(list[shapes.ProjectState]))
def projects(request: Request) -> Response:
    """The projects, with their documents counted by status."""
    states = []
    for id_, served in desk_of(request).projects.items():
        version, model, _ = served.project.current
        counts = dict(+documents.tallies(served.project))
        sharing = [each.project.id for each in desk_of(request).siblings(served) if each is not served]
        states.append(
            shapes.ProjectState(id_, model.language, len(model.scheme), version.number, counts, sharing)
        )
    return reply(states)


@top.post("/api/projects", **described(jobs.Job, shapes.Start, status=202, sent_as="multipart/form-data"))
def start_project(request: Request, person: Person, form: Annotated[FormData, Depends(_form)]) -> Response:
    """Start a project from filed records, a scheme, or both. It is listed once the job has trained it."""
    desk, name, beside = desk_of(request), field(form, "name"), field(form, "beside")
    starting.check_name(desk.database, name)
    sharing = desk.served(beside).project if beside else None
    asked = Upload.received(desk.database, form).request(form, [])
    return reply(starting.start(desk.database, name, sharing, person, asked), 202)


@router.get("/rubrics", **described(list[RubricView]))
def search_rubrics(
    served: ServedProject, q: Annotated[str, Query(max_length=200)], limit: Limit = 10
) -> Response:
    """Search the rubrics by names, synonyms, notations and scope notes."""
    return reply(served.project.current.rubrics.search(q, limit))


@router.post("/documents", **described(shapes.Receipts, shapes.NewDocuments))
def add_documents(
    served: ServedProject, person: Person, body: Annotated[shapes.NewDocuments, _body(shapes.NewDocuments)]
) -> Response:
    """Store documents. Those with labels are decided; the model files or queues the others."""
    intake = Intake(served.project, person, overwrite=body.overwrite)
    given = [each.document(documents.digest(each.document(""))[:16]) for each in body.documents]
    receipts = [shapes.Receipt(*receipt) for receipt in intake.take(given)]
    return reply(shapes.Receipts(receipts, intake.notes()))


@router.get("/documents", **described(shapes.Documents))
def list_documents(
    served: ServedProject,
    rubric: Many,
    field: Many,
    q: str = "",
    status: str = "",
    offset: Offset = 0,
    limit: Limit = 20,
) -> Response:
    """Search with `q`; filter by `rubric` (with those below it), `status` and `field=NAME=VALUE`."""
    selection = Selection(served.index, Filter.parse(q, rubric, status, field))
    found = documents.by_keys(served.project, selection.keys[offset : offset + limit].tolist())
    return reply(shapes.Documents(len(selection), [_shown(served, stored) for stored in found]))


@router.get("/documents/{id:path}", **described(shapes.StoredDocument))
def show_document(served: ServedProject, id: str) -> Response:
    """One document."""
    return reply(_shown(served, documents.find(served.project, id)))


@router.delete("/documents/{id:path}", **described(status=204))
def remove_document(served: ServedProject, id: str) -> Response:
    """Erase a document. Its decisions stay in the log, without its id."""
    documents.remove(served.project, id)
    return Response(status_code=204)


@router.post("/queue/next", **described(shapes.StoredDocument | None))
def next_to_review(served: ServedProject, person: Person, reviewer: str = "", skip: bool = False) -> Response:
    """Take the most useful document that nobody holds; null if none waits. `reviewer` tells people apart."""
    holder = f"{person}\0{reviewer}"
    if skip:
        served.queue.skip(holder)
    stored = served.queue.next(holder)
    return reply(stored and _shown(served, stored))


@router.post("/decisions", **described(decisions.Decision, shapes.NewDecision, status=201))
def decide(
    served: ServedProject, person: Person, body: Annotated[shapes.NewDecision, _body(shapes.NewDecision)]
) -> Response:
    """File a document. The decision is on the disk before the reply; 409 if someone else got there first."""
    details: dict[str, Any] = {
        "rejected": body.rejected,
        "replaces": body.replaces,
        "sample": served.queue.sample,
    }
    return reply(decisions.decide(served.project, body.document, body.accepted, person, **details), 201)


@router.get("/decisions", **described(list[decisions.Decision]))
def list_decisions(
    served: ServedProject, document: str = "", before: Offset = 0, limit: Limit = 100
) -> Response:
    """The log, newest first: all of one document's decisions, or those `before` a decision's id."""
    if document:
        return reply(decisions.history(served.project, documents.find(served.project, document).key))
    return reply(decisions.log(served.project, before, limit))


@router.post("/decisions/{number}/undo", **described(decisions.Decision))
def undo(served: ServedProject, person: Person, number: Number) -> Response:
    """Take back your own decision, if it still stands."""
    return reply(decisions.undo(served.project, number, person))


@router.get("/quality", **described(quality.Quality))
def show_quality(served: ServedProject) -> Response:
    """The share filed, the precision observed in the sample, and the weakest rubrics."""
    return reply(quality.measure(served.project, served.queue.sample))


@router.get("/findings", **described(list[findings.Finding]))
def list_findings(served: ServedProject) -> Response:
    """The labels that the last retraining's audit doubts, most suspect first."""
    return reply(findings.open_findings(served.project))


@router.post("/findings/{number}", **described(decisions.Decision, shapes.Settlement))
def settle(
    served: ServedProject,
    person: Person,
    number: Number,
    body: Annotated[shapes.Settlement, _body(shapes.Settlement)],
) -> Response:
    """Mend the label if you `agree`, or else confirm it."""
    return reply(
        findings.settle(
            served.project,
            number,
            person,
            agree=body.agree,
            sample=served.queue.sample,
            successor=body.successor,
        )
    )


@router.post("/imports", **described(jobs.Job, shapes.Upload, status=202, sent_as="multipart/form-data"))
def import_files(
    served: ServedProject, person: Person, form: Annotated[FormData, Depends(_form)]
) -> Response:
    """Start importing files in any corpus format."""
    project = served.project
    others = [each.id for each in project.others()]
    if not uploads(form):
        raise DeskError("Choose at least one file.")
    return reply(
        jobs.submit(project, "import", person, Upload.received(project.database, form).request(form, others)),
        202,
    )


@router.post("/retrain", **described(jobs.Job, status=202))
def retrain(served: ServedProject, person: Person) -> Response:
    """Start training a model on the decided documents. It is not put to use."""
    return reply(jobs.submit(served.project, "retrain", person), 202)


@router.get("/jobs/{number}", **described(jobs.Job))
def show_job(request: Request, owner: OwnerOfJobs, number: Number) -> Response:
    """A job's state and progress."""
    job = jobs.find(owner, number)
    desk_of(request).catch_up()  # whoever hears that it has ended can use what it made
    return reply(job)


@router.post("/jobs/{number}/cancel", **described(jobs.Job))
def cancel_job(owner: OwnerOfJobs, number: Number) -> Response:
    """Stop a job. What it has imported stays."""
    jobs.end(owner.database, jobs.find(owner, number).id, "cancelled", [])
    return reply(jobs.find(owner, number))


@router.get("/models", **described(list[versions.Version]))
def list_models(served: ServedProject) -> Response:
    """The stored models, newest first, with their comparisons and warnings."""
    return reply(versions.listing(served.project.database, served.project.key))


@router.post("/models/{number}/use", **described(versions.Version, shapes.Swap))
def use_model(
    served: ServedProject, person: Person, number: Number, body: Annotated[shapes.Swap, _body(shapes.Swap)]
) -> Response:
    """Swap or roll back. 409 if the model may be worse, unless `despite_warnings` is set."""
    served.swap(number, person, despite_warnings=body.despite_warnings)
    return reply(served.project.current.version)


@router.delete("/models/{number}", **described(status=204))
def discard_model(served: ServedProject, number: Number) -> Response:
    """Erase a stored model that is not in use."""
    versions.discard(served.project.database, served.project.key, number)
    return Response(status_code=204)


@router.get("/policy", **described(PolicySettings))
def show_policy(served: ServedProject) -> Response:
    """The policy under which each of the project's models is put to use."""
    return reply(msgspec.structs.asdict(served.project.current.model.recipe.policy))


@router.post("/policy", **described(PolicySettings, PolicySettings))
def set_policy(
    served: ServedProject, person: Person, body: Annotated[dict[str, Any], _body(dict)]
) -> Response:
    """Change the settings that are given, and classify the queue again. Null withdraws a promise."""
    parse_settings(PolicySettings, body, "policy")
    served.set_policy(person, **body)
    return show_policy(served)


@router.get("/export", **described())
def export(
    served: ServedProject,
    status: Many,
    scheme: Many,
    format: str = "jsonl",
    since: str = "",
    texts: bool = False,
    suggestions: bool = False,
) -> Response:
    """A file in any result format: everything, or what changed `since` a date. `scheme` adds another's."""
    return transfers.download_export(
        served.project, format, exporting.Selection(since, status, texts, suggestions, scheme)
    )


def _shown(served: Served, stored: documents.Stored) -> shapes.StoredDocument:
    rubrics = served.project.current.rubrics
    current: dict[str, Any] = {
        "rubrics": rubrics.current(stored.rubrics),
        "suggestions": suggestions_of(stored, rubrics),
    }
    current |= {"broader": broader_of(stored, rubrics), "model_labels": rubrics.current(stored.model_labels)}
    return msgspec.convert(msgspec.structs.asdict(stored) | current, shapes.StoredDocument)
