"""Signing in and out."""

import re
import threading
import time
from collections import deque

from fastapi import APIRouter, Response
from starlette.responses import RedirectResponse

from rubrika.desk.errors import TooOftenError
from rubrika.desk.store import accounts
from rubrika.desk.web.pages.visit import ThisVisit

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
def page(visit: ThisVisit, next: str = "/") -> Response:
    if not visit.desk.has_accounts:
        return RedirectResponse("/", 303)
    return visit.page("sign_in", next=next, name="", wrong=False)


@router.post("/sign-in")
def sign_in(visit: ThisVisit) -> Response:
    request, name, wanted = visit.request, visit.field("name").strip(), visit.field("next")
    attempt = request.client.host if request.client else "", name.casefold()
    request.app.state.attempts.begin(*attempt)
    account = accounts.check_password(visit.desk.database, name, visit.field("password"))
    if account is None:
        return visit.page("sign_in", 401, next=wanted, name=name, wrong=True)
    request.app.state.attempts.succeed(*attempt)
    response = RedirectResponse(wanted if _OWN_PATH.fullmatch(wanted) else "/", 303)
    session = accounts.issue_token(visit.desk.database, account.name, accounts.SESSION)
    visit.set_cookie(response, "session", session, int(accounts.SESSION.total_seconds()))
    return response


@router.post("/sign-out")
def sign_out(visit: ThisVisit) -> Response:
    accounts.revoke_token(visit.desk.database, visit.session)
    response = RedirectResponse("/sign-in", 303)
    visit.set_cookie(response, "session", "", 0)
    return response
