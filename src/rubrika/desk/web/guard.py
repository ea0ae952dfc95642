"""What every request passes first: its host, its origin, its account and role, and its size."""

import re
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from urllib.parse import urlencode

from starlette.requests import Request, cookie_parser
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rubrika.desk import options as limits
from rubrika.desk.desk import Desk
from rubrika.desk.errors import DeskError, ForbiddenError, SignInError, TooLargeError
from rubrika.desk.options import host_name, is_address, is_loopback
from rubrika.desk.store import accounts
from rubrika.desk.store.accounts import Account
from rubrika.desk.web.requests import is_api
from rubrika.inputs.limits import MEGABYTE

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_PUBLIC = re.compile(r"/(health|sign-in|static/[\w.-]+)")
_SUGGESTING = re.compile(
    r"/v1(/(vocabs|detect-language|projects(/[^/]+(/suggest(-batch)?)?)?))?|/api/projects/[^/]+/classify"
)
_READERS_POST = re.compile(r"/sign-out|/p/[^/]+/try")
_UPLOADING = re.compile(r"/(p|api/projects)/[^/]+/imports?")
_NAMING_A_DOCUMENT = re.compile(r"/api/projects/[^/]+/documents/.")
_PROXY_HEADERS = (b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-real-ip")
_ANONYMOUS = Account("anonymous", "reader")

_API_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_STATIC_HEADERS = [_API_HEADERS[0], (b"cache-control", b"no-cache")]
_PAGE_HEADERS = [*_API_HEADERS, (b"content-security-policy", _POLICY), (b"referrer-policy", b"same-origin")]


def cookie_name(desk: Desk, purpose: str) -> str:
    """Cookies ignore ports, so two desks on one machine need different names."""
    return f"rubrika_{purpose}_{sha256(desk.secret).hexdigest()[:6]}"


class Guard:
    """Anything that changes the desk needs an editor, unless it is listed above."""

    def __init__(self, app: ASGIApp, desk: Desk, refuse: Callable[[Request, Exception], Response]) -> None:
        self.app = app
        self.desk = desk
        self.refuse = refuse
        self._names = {desk.options.host, *map(host_name, desk.options.allowed_hosts)}
        self._origins = {origin.lower() for origin in desk.options.origins}
        self._exposed = desk.options.exposed
        self._session_cookie = cookie_name(desk, "session")
        self._local = accounts.local_account()
        self._last_host = ""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        if not _NAMING_A_DOCUMENT.match(scope["path"]):
            scope["path"] = scope["path"].removesuffix("/") or "/"
        path = scope["path"]
        headers = dict(scope["headers"])
        scope["desk"], scope["account"] = self.desk, _ANONYMOUS
        added = (
            _API_HEADERS
            if is_api(path)
            else _STATIC_HEADERS
            if path.startswith("/static/")
            else _PAGE_HEADERS
        )

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            await send(message)

        app = self.app
        try:
            self._check_site(scope, path, headers)
            scope["account"] = self._admit(scope["method"], path, headers)
            scope["admitted"] = scope["account"] is not _ANONYMOUS
            receive = _limited(receive, _largest(path), headers)
        except DeskError as error:
            if isinstance(error, SignInError) and not is_api(path):
                wanted = (
                    f"{path}?{scope['query_string'].decode('latin-1')}" if scope["method"] == "GET" else "/"
                )
                app = RedirectResponse(f"/sign-in?{urlencode({'next': wanted.removesuffix('?')})}", 303)
            else:
                app = self.refuse(Request(scope), error)
        await app(scope, receive, send_with_headers)

    def _check_site(self, scope: Scope, path: str, headers: dict[bytes, bytes]) -> None:
        host = headers.get(b"host", b"").decode("latin-1").lower()
        if host != self._last_host or not host:
            # Another site can point its own name at this machine, but it cannot be a bare address.
            name = host_name(host)
            if not (is_loopback(name) or name in self._names or (self._exposed and is_address(name))):
                raise ForbiddenError(
                    f"The desk does not answer to the name {name!r}. Add it with --allow-host."
                )
            self._last_host = host
        if not self.desk.has_accounts and not headers.keys().isdisjoint(_PROXY_HEADERS):
            raise ForbiddenError(
                "Behind a proxy the desk needs accounts. Add one with `rubrika account add`."
            )
        if b"origin" in headers:
            origin = headers[b"origin"].decode("latin-1").lower()
            if origin.partition("://")[2] != host and not (is_api(path) and origin in self._origins):
                raise ForbiddenError(
                    "Pages of other sites may not use the desk. Name the site with --allow-origin."
                )
        elif headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
            is_link = headers.get(b"sec-fetch-dest") == b"document" and scope["method"] == "GET"
            if not is_link:
                raise ForbiddenError("Pages of other sites may link to the desk, but not load from it.")

    def _admit(self, method: str, path: str, headers: dict[bytes, bytes]) -> Account:
        if not self.desk.has_accounts:
            return self._local
        token = _token(headers.get(b"authorization", b"").decode("latin-1"))
        if not token and (method in _SAFE_METHODS or not is_api(path)):
            # Only the pages' forms carry a CSRF token, so a cookie changes nothing through the API.
            token = cookie_parser(headers.get(b"cookie", b"").decode("latin-1")).get(self._session_cookie, "")
        account = accounts.token_holder(self.desk.database, token) if token else None
        suggesting = _SUGGESTING.fullmatch(path)
        if _PUBLIC.fullmatch(path) or (suggesting and self.desk.options.anonymous_suggestions):
            return account or _ANONYMOUS
        if account is None:
            raise SignInError("Send a valid API token, as `Authorization: Bearer TOKEN`.")
        if not (account.edits or method in _SAFE_METHODS or suggesting or _READERS_POST.fullmatch(path)):
            raise ForbiddenError("Only an editor may change the desk.")
        return account


def _token(authorization: str) -> str:
    """Take a bearer token, or one given as a password: annif-client can send only that, in its address."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(value).decode().partition(":")[2]
    return value.strip() if scheme.lower() == "bearer" else ""


def _largest(path: str) -> int:
    if path == "/sign-in":
        return limits.SIGN_IN_BYTES
    return limits.UPLOAD_BYTES if _UPLOADING.fullmatch(path) else limits.REQUEST_BYTES


def _limited(receive: Receive, most: int, headers: dict[bytes, bytes]) -> Receive:
    def check(size: int) -> None:
        if size > most:
            limit = f"{most // MEGABYTE:,} MB" if most >= MEGABYTE else f"{most:,} bytes"
            raise TooLargeError(f"The request is over the limit of {limit}. Send less at once.")

    check(int(headers.get(b"content-length", 0)))
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return counting
