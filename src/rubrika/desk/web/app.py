"""The application: the guard, then the shortcut for suggestions, then FastAPI."""

import logging
import mimetypes
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from rubrika.desk.desk import Desk
from rubrika.desk.web import annif, api
from rubrika.desk.web.guard import Guard
from rubrika.desk.web.pages import importing, library, models, quality, reference, review, sign_in, trying
from rubrika.desk.web.pages.visit import Visit
from rubrika.desk.web.replies import problem
from rubrika.desk.web.requests import is_api
from rubrika.errors import RubrikaError

_REFUSALS = (RubrikaError, HTTPException, RequestValidationError, MultiPartException, ClientDisconnect)
_log = logging.getLogger(__name__)


def create_app(desk: Desk) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with desk.working():
            yield

    app = FastAPI(
        title="Rubrika",
        version=version("rubrika"),
        summary="The desk's own API, and Annif's under /v1.",
        lifespan=lifespan,
        openapi_url=None,
        redirect_slashes=False,
    )
    for kind in (*_REFUSALS, sqlite3.OperationalError):
        app.add_exception_handler(kind, _refuse)
    app.state.attempts = sign_in.Attempts()
    for router in (api.top, api.router, annif.router):
        app.include_router(router)
    for page in (trying, importing, review, library, quality, models, reference, sign_in):
        app.include_router(page.router, include_in_schema=False)
    # Windows' registry may call scripts plain text, which a browser then refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    guarded = Guard(annif.Shortcut(app, _refuse), desk, _refuse)
    if not desk.options.origins:
        return guarded
    shared = CORSMiddleware(guarded, desk.options.origins, ["GET", "POST", "DELETE"], ["Authorization"])

    async def by_path(scope: Scope, receive: Receive, send: Send) -> None:
        await (shared if is_api(scope.get("path", "")) else guarded)(scope, receive, send)

    return by_path


def _refuse(request: Request, error: Exception) -> Response:
    """Answer with a problem or a page. Anything that is no refusal is raised again."""
    status, title, headers = getattr(error, "status", 400), getattr(error, "title", None), None
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, str(error.detail), error.headers
        detail = "The requested URL was not found on the server." if status == 404 else detail
    elif isinstance(error, RequestValidationError):
        detail = "; ".join(f"{fault['msg']} - '{fault['loc'][-1]}'" for fault in error.errors()[:5])
    elif isinstance(error, sqlite3.OperationalError):
        _log.error("The database failed: %s", error)
        status, title, detail = 503, "Service unavailable", f"Nothing was changed: {error}."
    elif isinstance(error, _REFUSALS):
        detail = str(getattr(error, "message", error))
    else:
        raise error
    if is_api(request.scope["path"]):
        return problem(status, detail, title, headers)
    return Visit(request).page("error", status, status_code=status, detail=detail)
