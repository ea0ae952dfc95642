"""The Quality page, on which the audit's findings are settled."""

from fastapi import APIRouter, Response

from rubrika.desk.quality import measure
from rubrika.desk.store import documents, findings, versions
from rubrika.desk.web.pages.review import undoable
from rubrika.desk.web.pages.visit import ThisVisit
from rubrika.desk.web.requests import Offset

router = APIRouter(prefix="/p/{project}")

_FINDINGS_SHOWN = 5


@router.get("/quality")
def quality(visit: ThisVisit, last: Offset = 0) -> Response:
    project = visit.project
    doubts = findings.open_findings(project)
    shown = [(finding, documents.find(project, finding.document)) for finding in doubts[:_FINDINGS_SHOWN]]
    estimated = (each for each in versions.listing(project.database, project.key) if each.report.weakest)
    return visit.page(
        "quality",
        quality=measure(project),
        estimated=next(estimated, None),
        findings=shown,
        finding_count=len(doubts),
        last=undoable(visit, last),
    )


@router.post("/settle")
def settle(visit: ThisVisit) -> Response:
    agree, sample = bool(visit.field("agree")), visit.served.queue.sample
    decision = findings.settle(
        visit.project, visit.number("finding"), visit.account.name, agree=agree, sample=sample
    )
    response = visit.go("quality", last=decision.id)
    response.headers["location"] += "#findings"
    return response
