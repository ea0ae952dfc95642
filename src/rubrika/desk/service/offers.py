"""What the REST API needs of whatever is behind it: a desk, or bare model files."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple, Protocol

from rubrika.desk.options import Options
from rubrika.desk.store.accounts import Account

if TYPE_CHECKING:
    from prometheus_client import Metric

    from rubrika.model.model import Model


class Offer(NamedTuple):
    """A project's model. A request takes it once, so that a swap cannot change it half way."""

    id: str
    model: "Model"
    modified: str


class Credentials(NamedTuple):
    """What a request says about its sender."""

    token: str = ""
    session: str = ""
    user: str = ""
    groups: tuple[str, ...] = ()
    """The last two are a trusted proxy's word."""


class Service(Protocol):
    options: Options
    session_cookie: str
    any_name: bool
    """Whether it answers to any `Host`."""
    public: tuple[str, ...]
    """Further paths that need no token."""
    remedy: str
    """How to let in those who come through a proxy."""

    @property
    def closed(self) -> bool:
        """Whether callers must say who they are."""

    def identify(self, credentials: Credentials) -> Account | None: ...

    def offers(self) -> Mapping[str, Offer]: ...

    def check(self) -> None:
        """Raise if requests cannot be answered."""

    def collect(self) -> "Iterator[Metric]":
        """Yield the figures of its own state, for Prometheus."""

    def working(self) -> AbstractContextManager[None]:
        """Do what goes on behind the requests, for the length of the block."""
