"""The Quality page, on which an editor sets the promise, and the audit's findings."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from fastapi import APIRouter, Response

from rubrika.desk.errors import DeskError
from rubrika.desk.quality import measure, sufficient_sample
from rubrika.desk.store import actions, documents, findings, jobs, versions
from rubrika.desk.store.documents import Stored
from rubrika.desk.store.findings import Finding
from rubrika.desk.store.project import Project
from rubrika.desk.web.pages import reading
from rubrika.desk.web.pages.paging import PageNumber, Paging
from rubrika.desk.web.pages.undoing import banner
from rubrika.desk.web.pages.visit import ThisVisit
from rubrika.desk.web.requests import Offset
from rubrika.studies.reports.trade_off import trade_off_svg

router = APIRouter(prefix="/p/{project}")

_FIRST_FINDINGS, _FINDINGS_ON_A_PAGE, _FINDINGS_COUNTED = 3, 20, 1000
_CITED = re.compile(r"(?<= it) \((.*?)\)(?=\.)", re.DOTALL)


class Shown(NamedTuple):
    finding: Finding
    stored: Stored
    remedies: list[str]
    reason: str
    like: list[Stored]


@router.get("/quality")
def quality(visit: ThisVisit, undone: Offset = 0) -> Response:
    project, sample = visit.project, visit.served.queue.sample
    version, model, _ = project.current
    measured = measure(project, sample)
    too_small = measured.verdict == "sample_too_small"
    estimated = (each for each in versions.listing(project.database, project.key) if each.report.weakest)
    in_reach = (precision for precision, filing in model.trade_off.points.items() if filing.headings)
    doubts = findings.open_keys(project, _FINDINGS_COUNTED)
    return visit.page(
        "quality",
        quality=measured,
        version=version,
        model=model,
        sample=sample,
        larger_sample=sufficient_sample(project, measured, sample) if too_small else None,
        best_promise=max(in_reach, default=None),
        picture=trade_off_svg(model.trade_off),
        estimated=next(estimated, None),
        classifying=any(job.is_open for job in jobs.listing(project, "requeue", most=1)),
        banner=banner(visit, "quality", undone),
        findings=_shown(project, doubts[:_FIRST_FINDINGS]),
        more_findings=findings.unsettled(project) > _FINDINGS_COUNTED,
        finding_count=len(doubts),
    )


@router.get("/findings")
def all_findings(visit: ThisVisit, page: PageNumber = 1, undone: Offset = 0) -> Response:
    paging = Paging.of(findings.open_keys(visit.project), page, _FINDINGS_ON_A_PAGE)
    shown = {"paging": paging, "findings": _shown(visit.project, paging.items)}
    return visit.page("findings", banner=banner(visit, "findings", undone, page=page), **shown)


@router.post("/settle")
def settle(visit: ThisVisit) -> Response:
    with actions.acting(visit.desk.database, visit.seat):
        findings.settle(
            visit.project,
            visit.number("finding"),
            visit.account.name,
            agree=bool(visit.field("agree") or visit.field("successor")),
            sample=visit.served.queue.sample,
            successor=visit.field("successor"),
        )
    if visit.field("page"):
        return visit.go("findings", page=visit.number("page"))
    response = visit.go("quality")
    response.headers["location"] += "#findings"
    return response


@router.post("/promise")
def set_promise(visit: ThisVisit) -> Response:
    precision = None if visit.field("withdraw") else _share(visit.field("percent"), "The promised precision")
    visit.served.set_policy(visit.account.name, precision=precision)
    return visit.go("quality")


@router.post("/sample")
def enlarge_sample(visit: ThisVisit) -> Response:
    visit.served.queue.enlarge_sample(_share(visit.field("percent"), "The sample"))
    return visit.go("quality")


def _share(percent: str, what: str) -> float:
    try:
        if 1 <= float(percent) <= 100:
            return round(float(percent) / 100, 6)
    except ValueError:
        pass
    raise DeskError(f"{what} must be a percentage from 1 to 100, such as 90.")


def _shown(project: Project, keys: Sequence[int]) -> list[Shown]:
    """The ids that a reason cites are taken out of it, to be shown as titles."""
    shown = []
    for finding in findings.by_keys(project, keys):
        ids = cited[1].split(", ") if (cited := _CITED.search(finding.reason)) else []
        like = reading.stored_examples(project, finding.rubric, ids)
        stored, remedies = (
            documents.find(project, finding.document),
            project.rubrics.successors(finding.rubric),
        )
        shown.append(Shown(finding, stored, remedies, _CITED.sub("", finding.reason), like))
    return shown
