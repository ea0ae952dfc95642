"""Signing in and out."""

import re
import threading
import time
from collections import deque
from urllib.parse import urlencode

from fastapi import APIRouter, Response
from starlette.responses import RedirectResponse

from rubrika.desk.errors import TooOftenError
from rubrika.desk.store import accounts
from rubrika.desk.web.pages.visit import ThisVisit, Visit
from rubrika.desk.web.requests import KEPT

router = APIRouter()

TRIES_FOR_A_NAME, TRIES_FROM_AN_ADDRESS, WINDOW_SECONDS = 10, 50, 600
_OWN_PATH = re.compile(r"/(?![/\\])[^\x00-\x1f\\]*")


class Attempts:
    """The attempts of the last minutes that have not succeeded."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._recent: deque[tuple[float, str, str]] = deque()

    def begin(self, address: str, name: str) -> None:
        with self._lock:
            while self._recent and self._recent[0][0] < time.monotonic() - WINDOW_SECONDS:
                self._recent.popleft()
            names = [tried for _, source, tried in self._recent if source == address]
            if names.count(name) >= TRIES_FOR_A_NAME or len(names) >= TRIES_FROM_AN_ADDRESS:
                raise TooOftenError(f"Too many wrong passwords. Wait {WINDOW_SECONDS // 60} minutes.")
            self._recent.append((time.monotonic(), address, name))

    def succeed(self, address: str, name: str) -> None:
        with self._lock:
            self._recent = deque(each for each in self._recent if each[1:] != (address, name))


@router.get("/sign-in")
def page(visit: ThisVisit, next: str = "", lost: bool = False) -> Response:
    if visit.request.scope["admitted"]:
        return RedirectResponse(_own(visit, next), 303)
    return _form(visit, next=next, lost=lost)


@router.post("/sign-in/again")
def keep(visit: ThisVisit, next: str = "") -> Response:
    """The guard sends here a form whose sender is no longer signed in. Its token has been checked."""
    return _form(visit, 401, next=next, kept=urlencode(visit.form.multi_items()))


@router.post("/sign-in")
def sign_in(visit: ThisVisit) -> Response:
    request, database = visit.request, visit.desk.database
    name, wanted, kept = visit.field("name").strip(), visit.field("next"), visit.field(KEPT)
    attempt = request.client.host if request.client else "", accounts.caseless(name[:200])
    try:
        request.app.state.attempts.begin(*attempt)
    except TooOftenError as error:
        return _form(visit, error.status, next=wanted, kept=kept, name=name, fault=str(error))
    if (account := accounts.check_password(database, name, visit.field("password"))) is None:
        return _form(
            visit, 401, next=wanted, kept=kept, name=name, fault="The name or the password is wrong."
        )
    request.app.state.attempts.succeed(*attempt)
    # After a 307 the browser posts this form again, and `read_form` takes the kept one out of it.
    response = RedirectResponse(_own(visit, wanted), 307 if kept and wanted == _own(visit, wanted) else 303)
    accounts.revoke_token(database, visit.session)
    session = accounts.issue_token(database, account.name, accounts.SESSION)
    visit.set_cookie(response, "session", session, int(accounts.SESSION.total_seconds()))
    return response


@router.post("/sign-out")
def sign_out(visit: ThisVisit) -> Response:
    accounts.revoke_token(visit.desk.database, visit.session)
    response = RedirectResponse(f"{visit.root}/sign-in", 303)
    visit.set_cookie(response, "session", "", 0)
    return response


def _form(visit: Visit, status: int = 200, **values: object) -> Response:
    return visit.page("sign_in", status, **{"name": "", "kept": "", "lost": False, "fault": ""} | values)


def _own(visit: Visit, wanted: str) -> str:
    """Return an address if it is the desk's, and else the desk's first page."""
    is_own = (
        _OWN_PATH.fullmatch(wanted)
        and wanted.startswith(f"{visit.root}/")
        and "/.." not in wanted.partition("?")[0]
    )
    return wanted if is_own else f"{visit.root}/"
