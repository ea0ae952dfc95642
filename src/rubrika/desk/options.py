"""How a desk is served, and its limits. docs/reference/serving.md states them."""

import re
from dataclasses import dataclass
from ipaddress import ip_address, ip_network
from pathlib import Path
from urllib.parse import urlsplit

from rubrika.desk.errors import DeskError
from rubrika.inputs.limits import MEGABYTE

REQUEST_BYTES = 64 * MEGABYTE
UPLOAD_BYTES = 2048 * MEGABYTE
KEPT_FORM_BYTES = 256 * 1024
SIGN_IN_BYTES = 4 * KEPT_FORM_BYTES
FORM_FIELDS = 2000
ANNIF_BATCH = 32
BATCH = 1000
QUERY_WORDS = 32
FILTERS = 20


@dataclass(frozen=True, kw_only=True)
class Options:
    host: str = "127.0.0.1"
    port: int = 5000
    allowed_hosts: tuple[str, ...] = ()
    """Further names that people reach the desk by."""
    origins: tuple[str, ...] = ()
    """Sites whose pages may call the API."""
    anonymous_suggestions: bool = False
    allow_learning: bool = False
    sample: float = 0.05
    """The share of filed documents that a person checks."""
    path_prefix: str = ""
    """Where a proxy shows the desk, such as /rubrika."""
    trusted_proxies: tuple[str, ...] = ()
    """The addresses or networks whose forwarded headers are believed."""
    user_header: str = ""
    role_header: str = ""
    """The headers in which a trusted proxy names the person, and that person's groups."""
    editor_groups: tuple[str, ...] = ("editor",)
    access_log: Path | None = None

    def __post_init__(self) -> None:
        for origin in self.origins:
            scheme, _, place = origin.partition("://")
            if scheme not in ("http", "https") or not place or "/" in place or "*" in place:
                raise DeskError(f"{origin!r} is not an origin. Name one site, as in https://example.org.")
        for name in self.allowed_hosts:
            if not host_name(name) or "/" in name or "*" in name:
                raise DeskError(f"{name!r} is not a host's name. Give one such as desk.example.org.")
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", self.path_prefix, re.ASCII):
            raise DeskError(f"{self.path_prefix!r} is not a path prefix. Give one such as /rubrika.")
        self._check_proxies()

    def _check_proxies(self) -> None:
        for proxy in self.trusted_proxies:
            try:
                everyone = ip_network(proxy).prefixlen == 0
            except ValueError:
                raise DeskError(
                    f"{proxy!r} is not a proxy's address. Give one such as 10.0.0.5, or 10.0.0.0/24."
                ) from None
            if everyone:
                raise DeskError(f"{proxy} would trust every machine. Name the proxy's own address.")
        for header in filter(None, (self.user_header, self.role_header)):
            if not re.fullmatch(r"[\w-]+", header, re.ASCII):
                raise DeskError(f"{header!r} is not a header's name. Give one such as X-Forwarded-User.")
        if self.user_header and not self.trusted_proxies:
            raise DeskError("Anyone could send --user-header. Name the proxy that may, with --trusted-proxy.")
        if self.role_header and not self.user_header:
            raise DeskError("--role-header needs --user-header.")

    @property
    def exposed(self) -> bool:
        """Whether other machines are meant to reach the desk."""
        names = self.host, *map(host_name, self.allowed_hosts)
        return bool(self.trusted_proxies) or not all(map(is_loopback, names))

    @property
    def needs_accounts(self) -> bool:
        """Whether nobody could sign in to a desk that has no accounts of its own."""
        return self.exposed and not self.user_header


def host_name(authority: str) -> str:
    """Return the name in `name:port`, or nothing if it has none."""
    try:
        return urlsplit(f"//{authority}").hostname or ""
    except ValueError:
        return ""


def is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False


def is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
