"""A request as its sender made it, before a proxy passed it on."""

import re
from ipaddress import ip_address, ip_network

from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from rubrika.desk.options import Options, is_address

_LOOPBACK = "127.0.0.1", "::1"
_NOBODY = "(null)"
"""What Apache writes into a header for a variable that is not set."""
_FORWARDING = frozenset(
    (b"forwarded", b"x-forwarded-for", b"x-forwarded-host", b"x-forwarded-proto", b"x-real-ip")
)
_NAMING_A_DOCUMENT = re.compile(r"/api/projects/[^/]+/documents/.")


class Proxying:
    """Restores the sender's address, scheme and host, and notes whom a trusted proxy vouches for.

    Until proxies are named, one on this machine may give the address and the scheme, but nothing more.
    """

    def __init__(self, app: ASGIApp, options: Options) -> None:
        self.app = app
        self.options = options
        self._forwarded = ProxyHeadersMiddleware(app, list(options.trusted_proxies or _LOOPBACK))  # type: ignore[arg-type]
        self._networks = [ip_network(proxy) for proxy in options.trusted_proxies]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            self._place(scope)
            scope["proxied"] = any(name in _FORWARDING for name, _ in scope["headers"])
            if scope["proxied"] and "https" in _values(scope, "x-forwarded-proto"):
                scope["scheme"] = "https"  # from anyone, since it only makes cookies stricter
            if self._networks and self._is_trusted(scope):
                self._believe(scope)
        await self._forwarded(scope, receive, send)  # type: ignore[arg-type]

    def _place(self, scope: Scope) -> None:
        """One proxy passes the prefix on and another cuts it off. A trailing slash means nothing."""
        prefix, path = self.options.path_prefix, scope["path"]
        if f"{path}/".startswith(f"{prefix}/"):
            path = path.removeprefix(prefix)
        if not _NAMING_A_DOCUMENT.match(path):
            path = path.removesuffix("/") or "/"
        scope["root_path"], scope["path"] = prefix, prefix + path

    def _is_trusted(self, scope: Scope) -> bool:
        peer = (scope.get("client") or [""])[0]
        return is_address(peer) and any(ip_address(peer) in network for network in self._networks)

    def _believe(self, scope: Scope) -> None:
        if hosts := _values(scope, "x-forwarded-host"):
            host = hosts[0].partition(",")[0].strip().encode()
            scope["headers"] = [*(each for each in scope["headers"] if each[0] != b"host"), (b"host", host)]
        users, groups = _values(scope, self.options.user_header), _values(scope, self.options.role_header)
        # Of two such headers, one is the sender's own: the proxy has added to them instead of replacing them.
        if len(users) == 1 and len(groups) <= 1 and users[0].isprintable() and users[0] != _NOBODY:
            scope["vouched"] = users[0], _names("".join(groups))


def _names(groups: str) -> tuple[str, ...]:
    """oauth2-proxy joins groups by commas. Shibboleth uses semicolons, and LDAP's names have commas."""
    return tuple(name for part in (*groups.split(";"), *re.split("[,;]", groups)) if (name := part.strip()))


def _values(scope: Scope, header: str) -> list[str]:
    wanted = header.lower().encode()
    return [value.decode(errors="replace").strip() for name, value in scope["headers"] if name == wanted]
