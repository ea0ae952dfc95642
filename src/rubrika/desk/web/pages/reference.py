"""The OpenAPI description, and the page that is rendered from it."""

from fastapi import APIRouter, Request, Response
from starlette.responses import RedirectResponse

from rubrika.desk.web.description import describe
from rubrika.desk.web.pages.visit import ThisVisit
from rubrika.desk.web.replies import reply

router = APIRouter()


@router.get("/api/openapi.json")
@router.get("/v1/openapi.json")
def description(request: Request) -> Response:
    return reply(describe(request.app))


@router.get("/api")
@router.get("/v1/ui")
def to_page() -> Response:
    return RedirectResponse("/docs")


@router.get("/docs")
def page(visit: ThisVisit) -> Response:
    return visit.page("reference", api=describe(visit.request.app))
