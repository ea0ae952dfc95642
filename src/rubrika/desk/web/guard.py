"""What every request passes first: its host, its origin, its account and role, and its size."""

import re
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import quote, urlencode, urlsplit

from starlette.requests import Request, cookie_parser
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rubrika.desk import options as limits
from rubrika.desk.errors import DeskError, ForbiddenError, SignInError, TooLargeError
from rubrika.desk.options import host_name, is_address, is_loopback
from rubrika.desk.service.offers import Credentials, Service
from rubrika.desk.store import accounts
from rubrika.desk.store.accounts import Account
from rubrika.desk.web.requests import URLENCODED, is_api, own_path
from rubrika.inputs.limits import MEGABYTE

Headers = dict[bytes, bytes]

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_PUBLIC = re.compile(r"/(health|ready|sign-in(/again)?|sign-out|static/[\w.-]+)")
_SUGGESTING = re.compile(
    r"/v1(/(vocabs|detect-language|projects(/[^/]+(/suggest(-batch)?)?)?))?|/api/projects/[^/]+/classify"
)
_READERS_POST = re.compile(r"/p/[^/]+/try")
_UPLOADING = re.compile(r"/(p|api/projects)/[^/]+/(imports?|scheme/upload)|/start|/api/projects")
_ANONYMOUS = Account("anonymous", "reader")

_API_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"cache-control", b"no-store")]
_POLICY = (
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    b"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_STATIC_HEADERS = [_API_HEADERS[0], (b"cache-control", b"no-cache")]
_PAGE_HEADERS = [*_API_HEADERS, (b"content-security-policy", _POLICY), (b"referrer-policy", b"same-origin")]


class Guard:
    """Anything that changes the desk needs an editor, unless it is listed above."""

    def __init__(
        self, app: ASGIApp, service: Service, refuse: Callable[[Request, Exception], Response]
    ) -> None:
        self.app = app
        self.service = service
        self.refuse = refuse
        options = service.options
        self._names = {options.host, *map(host_name, options.allowed_hosts)}
        self._origins = {origin.lower() for origin in options.origins}
        self._exposed = options.exposed
        self._local = accounts.local_account()
        self._last_host = ""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        path, headers = own_path(scope), dict(scope["headers"])
        scope["service"], scope["account"] = self.service, _ANONYMOUS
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
            self._check_host(headers)
            self._check_origin(scope, path, headers)
            scope["account"] = self._admit(scope, path, headers)
            scope["admitted"] = scope["account"] is not _ANONYMOUS
            receive = _limited(receive, _largest(path), headers)
        except DeskError as error:
            if isinstance(error, SignInError) and self.service.session_cookie and not is_api(path):
                app = _to_sign_in(scope, headers)
            else:
                app = self.refuse(Request(scope), error)
        await app(scope, receive, send_with_headers)

    def _check_host(self, headers: Headers) -> None:
        """Another site can point its own name at this machine, but it cannot be a bare address."""
        host = _header(headers, b"host").lower()
        if self.service.any_name or (host and host == self._last_host):
            return
        name = host_name(host)
        if not (is_loopback(name) or name in self._names or (self._exposed and is_address(name))):
            raise ForbiddenError(f"The desk does not answer to the name {name!r}. Add it with --allow-host.")
        self._last_host = host

    def _check_origin(self, scope: Scope, path: str, headers: Headers) -> None:
        if b"origin" in headers:
            origin = _header(headers, b"origin").lower()
            is_own = origin.partition("://")[2] == _header(headers, b"host").lower()
            if not (is_own or (is_api(path) and origin in self._origins)):
                raise ForbiddenError(
                    "Pages of other sites may not use the desk. Name the site with --allow-origin."
                )
        elif headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
            is_link = headers.get(b"sec-fetch-dest") == b"document" and scope["method"] == "GET"
            if not is_link:
                raise ForbiddenError("Pages of other sites may link to the desk, but not load from it.")

    def _admit(self, scope: Scope, path: str, headers: Headers) -> Account:
        service, is_safe = self.service, scope["method"] in _SAFE_METHODS
        if not service.closed:
            if scope["proxied"]:
                raise ForbiddenError(service.remedy)
            return self._local
        credentials = Credentials(_token(_header(headers, b"authorization")))
        if is_safe or not is_api(path):
            # A browser sends these unasked, and only the pages' forms carry a CSRF token.
            session = cookie_parser(_header(headers, b"cookie")).get(service.session_cookie, "")
            credentials = Credentials(credentials.token, session, *scope.get("vouched", ()))
        account, suggesting = service.identify(credentials), _SUGGESTING.fullmatch(path)
        is_public = _PUBLIC.fullmatch(path) or path in service.public
        if is_public or (suggesting and service.options.anonymous_suggestions):
            return account or _ANONYMOUS
        if account is None:
            raise SignInError("Send a valid API token, as `Authorization: Bearer TOKEN`.")
        if not (account.edits or is_safe or suggesting or _READERS_POST.fullmatch(path)):
            raise ForbiddenError("Only an editor may change the desk.")
        return account


def _header(headers: Headers, name: bytes) -> str:
    return headers.get(name, b"").decode("latin-1")


def _to_sign_in(scope: Scope, headers: Headers) -> Response:
    """A form goes to the sign-in page, which keeps it. An upload is too large to keep."""
    page = f"{scope['root_path']}/sign-in"
    wanted = f"{quote(scope['path'])}?{scope['query_string'].decode('latin-1')}".removesuffix("?")
    if scope["method"] in _SAFE_METHODS:
        return RedirectResponse(f"{page}?{urlencode({'next': wanted})}", 303)
    is_form = _header(headers, b"content-type").startswith(URLENCODED)
    if is_form and int(headers.get(b"content-length", 0)) <= limits.KEPT_FORM_BYTES:
        return RedirectResponse(f"{page}/again?{urlencode({'next': wanted})}", 307)
    came_from = ""
    with suppress(ValueError):
        came_from = urlsplit(_header(headers, b"referer"))._replace(scheme="", netloc="").geturl()
    return RedirectResponse(f"{page}?{urlencode({'next': came_from, 'lost': 1})}", 303)


def _token(authorization: str) -> str:
    """Take a bearer token, or one given as a password: annif-client can send only that, in its address."""
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(value).decode().partition(":")[2]
    return value.strip() if scheme.lower() == "bearer" else ""


def _largest(path: str) -> int:
    if path.startswith("/sign-"):
        return limits.SIGN_IN_BYTES
    return limits.UPLOAD_BYTES if _UPLOADING.fullmatch(path) else limits.REQUEST_BYTES


def _limited(receive: Receive, most: int, headers: Headers) -> Receive:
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
