"""What every page needs: who asks, the project, forms that are checked against forgery, and templates."""

import hmac
import re
import secrets
from collections.abc import AsyncIterator
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, urlencode

import jinja2
from fastapi import Depends, Request, Response
from starlette.datastructures import FormData
from starlette.responses import HTMLResponse, RedirectResponse

from rubrika._util.wording import counted
from rubrika.desk.desk import Served
from rubrika.desk.errors import DeskError, ForbiddenError
from rubrika.desk.service.whole_desk import cookie_name
from rubrika.desk.store.actions import stamp
from rubrika.desk.store.decisions import title_of
from rubrika.desk.store.intake import OUTCOMES
from rubrika.desk.store.project import Project
from rubrika.desk.web.description import type_name
from rubrika.desk.web.requests import account_of, desk_of, field, read_form

STATUS_NAMES = {
    "decided": "Decided",
    "filed": "Filed",
    "review": "To review",
    "out_of_domain": "Out of domain",
    "unreadable": "Unreadable",
}
_YEAR = 365 * 24 * 3600
_LONGEST_NUMBER = 15

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parents[1] / "templates"),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals.update(STATUS_NAMES=STATUS_NAMES, OUTCOMES=OUTCOMES, stamp=stamp, title_of=title_of)
_templates.filters.update(
    number="{:,}".format,
    percent=lambda share, digits=0: "–" if share is None else f"{share:.{digits}%}",
    # No model is ever certain, whatever rounding says.
    chance=lambda score: "<1%" if score < 0.005 else f"{min(score, 0.99):.0%}",
    counted=counted,
    type_name=type_name,
)


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.desk = desk_of(request)
        self.account = account_of(request)
        self.root: str = request.scope.get("root_path", "")
        """The path under which a proxy serves the desk, such as /rubrika."""
        self.form = FormData()
        self._known_browser = request.cookies.get(cookie_name(self.desk, "browser"))
        self.browser = self._known_browser or secrets.token_urlsafe(24)
        self.session = request.cookies.get(cookie_name(self.desk, "session"), "")

    @property
    def served(self) -> Served:
        return self.desk.served(self.request.path_params["project"])

    @property
    def project(self) -> Project:
        return self.served.project

    @property
    def project_id(self) -> str | None:
        """The project that the page's menu leads to; none before signing in, or for a refused request."""
        if not self.request.scope.get("admitted"):
            return None
        named = self.request.scope.get("path_params", {}).get("project")
        return named if named in self.desk.projects else next(iter(self.desk.projects), None)

    @property
    def token(self) -> str:
        """What a form must send back. Another site can neither read nor compute it."""
        return hmac.new(self.desk.secret, self.browser.encode(), "sha256").hexdigest()

    @property
    def seat(self) -> str:
        """Tells apart reviewers who share a name, as all do without accounts. It hides the cookie."""
        return sha256(f"{self.browser} {self.account.name}".encode()).hexdigest()[:16]

    @property
    def siblings(self) -> list[Served]:
        """The page's project, and then the others that share its documents."""
        own = self.served
        return [own, *(each for each in self.desk.siblings(own) if each is not own)]

    @property
    def way_back(self) -> str:
        """The desk's page that the request came from, or else the first one."""
        site = re.escape(self.request.headers.get("host", ""))
        own = re.fullmatch(rf"https?://{site}(/\w.*)", self.request.headers.get("referer", ""))
        return own[1] if own else f"{self.root}/"

    def field(self, name: str) -> str:
        return field(self.form, name)

    def number(self, name: str) -> int:
        return as_number(self.field(name), name)

    def url(self, page: str, project: str | None = None, /, **query: Any) -> str:
        given = urlencode({name: value for name, value in query.items() if value}, doseq=True)
        path = f"{self.root}/p/{quote(project or self.project_id or '', safe='')}/{page}"
        return f"{path}?{given}" if given else path

    def go(self, page: str, /, **query: Any) -> Response:
        return RedirectResponse(self.url(page, **query), 303)

    def need_editor(self) -> None:
        if not self.account.edits:
            raise ForbiddenError("This is for editors.")

    def page(self, name: str, status: int = 200, /, **values: Any) -> Response:
        served = self.desk.projects.get(self.project_id or "")
        common = {
            "visit": self,
            "url": self.url,
            "page": name,
            "rubrics": served and served.project.current.rubrics,
            "waiting": sum(served.queue.waiting()) if served and name != "error" else 0,
        }
        response = HTMLResponse(_templates.get_template(f"{name}.html").render(common | values), status)
        if not self._known_browser:
            self.set_cookie(response, "browser", self.browser, _YEAR)
        return response

    def set_cookie(self, response: Response, purpose: str, value: str, seconds: int) -> None:
        name, secure = cookie_name(self.desk, purpose), self.request.scope["scheme"] == "https"
        response.set_cookie(name, value, seconds, path=self.root or "/", httponly=True, secure=secure)


def as_number(value: str, name: str) -> int:
    if not (value.isascii() and value.isdigit() and len(value) <= _LONGEST_NUMBER):
        raise DeskError(f"The form's field {name!r} must be a number.")
    return int(value)


async def _visit(request: Request) -> AsyncIterator[Visit]:
    visit = Visit(request)
    if "project" in request.path_params:
        visit.desk.served(request.path_params["project"])
    try:
        if request.method == "POST":
            visit.form = await read_form(request)
            if not hmac.compare_digest(visit.field("token").encode(), visit.token.encode()):
                raise ForbiddenError(
                    "This form is out of date, or cookies are off. Go back, reload and try again."
                )
        yield visit
    finally:
        await request.close()


ThisVisit = Annotated[Visit, Depends(_visit)]
