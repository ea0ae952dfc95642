"""How a desk is served, and its limits. docs/guide/desk.md states them."""

from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from rubrika.desk.errors import DeskError
from rubrika.inputs.limits import MEGABYTE

REQUEST_BYTES = 64 * MEGABYTE
UPLOAD_BYTES = 2048 * MEGABYTE
SIGN_IN_BYTES = 16 * 1024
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

    def __post_init__(self) -> None:
        for origin in self.origins:
            scheme, _, place = origin.partition("://")
            if scheme not in ("http", "https") or not place or "/" in place or "*" in place:
                raise DeskError(f"{origin!r} is not an origin. Name one site, as in https://example.org.")
        for name in self.allowed_hosts:
            if not host_name(name) or "/" in name or "*" in name:
                raise DeskError(f"{name!r} is not a host's name. Give one such as desk.example.org.")

    @property
    def exposed(self) -> bool:
        """Whether other machines are meant to reach the desk."""
        return not all(map(is_loopback, (self.host, *map(host_name, self.allowed_hosts))))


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
