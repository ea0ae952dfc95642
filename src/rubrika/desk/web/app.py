"""The application. A request passes the monitor, the proxy's headers and the guard, and then FastAPI."""

import logging
import mimetypes
import pkgutil
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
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
from rubrika.desk.service.offers import Service
from rubrika.desk.service.whole_desk import WholeDesk
from rubrika.desk.web import annif, api, monitoring, pages, suggesting
from rubrika.desk.web.batching import Batcher
from rubrika.desk.web.guard import Guard
from rubrika.desk.web.pages.sign_in import Attempts
from rubrika.desk.web.pages.visit import Visit
from rubrika.desk.web.proxying import Proxying
from rubrika.desk.web.replies import problem
from rubrika.desk.web.requests import is_api, own_path, service_of
from rubrika.errors import RubrikaError

_REFUSALS = (RubrikaError, HTTPException, RequestValidationError, MultiPartException, ClientDisconnect)
_log = logging.getLogger(__name__)


def create_app(desk: Desk) -> ASGIApp:
    service = WholeDesk(desk)
    app = _suggesting(service, "The desk's own API, and Annif's under /v1.")
    app.state.attempts = Attempts()
    app.include_router(api.top)
    app.include_router(api.router)
    for module in pkgutil.iter_modules(pages.__path__, f"{pages.__name__}."):
        if router := getattr(import_module(module.name), "router", None):
            app.include_router(router, include_in_schema=False)
    # Windows' registry may call scripts plain text, which a browser then refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    return _guarded(app, service)


def create_suggesting_app(service: Service, processes: int = 1) -> ASGIApp:
    return _guarded(
        _suggesting(service, "Rubrika's `classify`, and Annif's API under /v1.", processes), service
    )


def _suggesting(service: Service, summary: str, processes: int = 1) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with service.working():
            yield

    app = FastAPI(
        title="Rubrika",
        version=version("rubrika"),
        summary=summary,
        lifespan=lifespan,
        openapi_url=None,
        redirect_slashes=False,
    )
    for kind in (*_REFUSALS, sqlite3.OperationalError):
        app.add_exception_handler(kind, _refuse)
    app.state.batcher = Batcher(processes)
    # Routes are tried in order, so the busiest come first.
    for router in (annif.router, suggesting.router, monitoring.router):
        app.include_router(router)
    return app


def _guarded(app: FastAPI, service: Service) -> ASGIApp:
    guarded = Guard(app, service, _refuse)
    shared = CORSMiddleware(guarded, service.options.origins, ["GET", "POST", "DELETE"], ["Authorization"])

    async def by_path(scope: Scope, receive: Receive, send: Send) -> None:
        is_shared = scope["type"] == "http" and is_api(own_path(scope))
        await (shared if is_shared else guarded)(scope, receive, send)

    inner = by_path if service.options.origins else guarded
    return monitoring.Monitor(Proxying(inner, service.options), service)


def _refuse(request: Request, error: Exception) -> Response:
    """Answer with a problem, or on a desk's page with a page."""
    status, title, headers = getattr(error, "status", 400), getattr(error, "title", None), None
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, str(error.detail), error.headers
        detail = "The requested URL was not found on the server." if status == 404 else detail
    elif isinstance(error, RequestValidationError):
        detail = "; ".join(f"{fault['msg']} - '{fault['loc'][-1]}'" for fault in error.errors()[:5])
    elif isinstance(error, sqlite3.OperationalError):
        _log.error("The database failed: %s", error)
        status, title, detail = 503, "Service unavailable", f"Nothing was changed: {error}."
    else:
        detail = str(getattr(error, "message", error))
    if is_api(own_path(request.scope)) or not isinstance(service_of(request), WholeDesk):
        return problem(status, detail, title, headers)
    return Visit(request).page("error", status, status_code=status, detail=detail)
