"""The page that is rendered from the OpenAPI description."""

import heapq
import shlex
from urllib.parse import quote

from fastapi import APIRouter, Response
from starlette.responses import RedirectResponse

from rubrika.desk.web.description import describe
from rubrika.desk.web.pages.visit import ThisVisit, Visit

router = APIRouter()

_NAMES_IN_THE_EXAMPLE = 3


@router.get("/api")
@router.get("/v1/ui")
def to_page(visit: ThisVisit) -> Response:
    return RedirectResponse(f"{visit.root}/docs")


@router.get("/docs")
def page(visit: ThisVisit) -> Response:
    needs_token = visit.desk.has_accounts and not visit.desk.options.anonymous_suggestions
    example = visit.project_id and _example(visit, visit.project_id, needs_token)
    api = describe(visit.request.app, visit.root)
    return visit.page("reference", api=api, example=example, needs_token=needs_token)


def _example(visit: Visit, project: str, needs_token: bool) -> str:
    """Return a command that works as it is pasted. Its text is the names of the fullest rubrics."""
    _, model, rubrics = visit.desk.served(project).project.current
    fullest = heapq.nlargest(_NAMES_IN_THE_EXAMPLE, model.rubric_sizes.items(), key=lambda pair: pair[1])
    text = " ".join(" ".join(rubrics.name(id_) for id_, _ in fullest).split())
    url = visit.request.url
    address = f"{url.scheme}://{url.netloc}{visit.root}/v1/projects/{quote(project, safe='')}/suggest"
    asking = ["--user", "token"] if needs_token else []
    return shlex.join(["curl", *asking, address, "--data-urlencode", f"text={text}", "-d", "limit=3"])
