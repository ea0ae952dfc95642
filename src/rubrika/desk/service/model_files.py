"""Model files as a service: suggestions with no database, and nothing written to the disk."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Generic, TypeVar

from prometheus_client.core import GaugeMetricFamily, Metric

from rubrika.desk.errors import DeskError
from rubrika.desk.options import Options
from rubrika.desk.rounds import repeating
from rubrika.desk.service.offers import Credentials, Offer
from rubrika.desk.store.accounts import Account, token_digest
from rubrika.desk.store.database import timestamp
from rubrika.executor import Executor
from rubrika.model.model import load

T = TypeVar("T")

SECONDS_BETWEEN_LOOKS = 1.0
SHORTEST_TOKEN = 16
_log = logging.getLogger("rubrika.serve")


class Watched(Generic[T]):
    """What was read from a file. It is read again when the file changes, and kept if that fails."""

    def __init__(self, path: Path, read: Callable[[Path], T]) -> None:
        self.path, self._read = path, read
        self._tried = self._seen = self._stamp()
        self.value = read(path)
        self.stale = False

    def refresh(self) -> bool:
        """Return whether the value or `stale` has changed."""
        before, self._seen = self._seen, self._stamp()
        # A file that is still being copied differs from one look to the next.
        if self._seen != before or self._seen == self._tried:
            return False
        self._tried = self._seen
        try:
            self.value, self.stale = self._read(self.path), False
            _log.info("%s has changed, and is now in use.", self.path)
        except Exception as error:  # whatever is wrong with the file, the service goes on
            self.stale = True
            _log.error("%s has changed and cannot be used, so the earlier one stays. %s", self.path, error)
        return True

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self.path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class ModelFiles:
    session_cookie = ""
    remedy = "Behind a proxy the service needs tokens, or --anonymous-suggestions."

    def __init__(
        self, models: Sequence[Path], options: Options, tokens: str = "", token_file: Path | None = None
    ) -> None:
        if not models:
            raise DeskError("--suggest-only needs at least one model file.")
        if twice := [path.stem for path in models if [each.stem for each in models].count(path.stem) > 1]:
            raise DeskError(f"Two models would be the project {twice[0]!r}. Rename one of the files.")
        if options.allow_learning or options.user_header:
            option = "--allow-learning" if options.allow_learning else "--user-header"
            raise DeskError(f"{option} needs the desk and its database. Leave out --suggest-only.")
        self.options = options
        self._tokens = _holders(tokens.replace(",", " ").split(), "RUBRIKA_TOKENS")
        self._token_file = Watched(token_file, _read_tokens) if token_file else None
        self.closed = bool(self._tokens or token_file or options.anonymous_suggestions)
        if options.exposed and not self.closed:
            raise DeskError(
                "A service that other machines can reach needs tokens. Give --token-file or RUBRIKA_TOKENS, "
                "or open it to all with --anonymous-suggestions."
            )
        self.public: tuple[str, ...] = () if self._tokens or token_file else ("/metrics",)
        self.any_name = options.exposed and not options.allowed_hosts
        self._models = [Watched(path, _read_offer) for path in models]
        self._files: list[Watched] = [*self._models, *filter(None, [self._token_file])]

    def identify(self, credentials: Credentials) -> Account | None:
        digest = token_digest(credentials.token)
        return self._tokens.get(digest) or (self._token_file.value.get(digest) if self._token_file else None)

    def offers(self) -> dict[str, Offer]:
        return {each.value.id: each.value for each in self._models}

    def check(self) -> None:
        """The models are in memory, so nothing can be missing."""

    def collect(self) -> Iterator[Metric]:
        meaning = "1 if the file has changed and cannot be used, so that an earlier one is."
        stale = GaugeMetricFamily("rubrika_file_stale", meaning, labels=["file"])
        for each in self._files:
            stale.add_metric([each.path.name], each.stale)
        yield stale

    def refresh(self) -> bool:
        """Take up the files that have changed, and return whether any has."""
        changes = [each.refresh() for each in self._files]
        return any(changes)

    @contextmanager
    def working(self) -> Iterator[None]:
        def look() -> None:
            self.refresh()

        with repeating("model files", SECONDS_BETWEEN_LOOKS, look):
            yield


def _read_offer(path: Path) -> Offer:
    model = load(path)
    # No request is to wait for compiled code, and what this builds is shared by the workers.
    names = " ".join(rubric.name(model.language) for rubric in model.scheme.rubrics[:20])
    model.classify(names, top=3, explain=True, executor=Executor(1))
    return Offer(path.stem, model, timestamp(datetime.fromtimestamp(path.stat().st_mtime, UTC)))


def _read_tokens(path: Path) -> dict[str, Account]:
    lines = map(str.strip, path.read_text("utf-8-sig", "replace").splitlines())
    return _holders([line for line in lines if line and not line.startswith("#")], str(path))


def _holders(tokens: list[str], source: str) -> dict[str, Account]:
    """The access log knows a token by the start of its SHA-256."""
    for number, token in enumerate(tokens, 1):
        if len(token) < SHORTEST_TOKEN or not all("!" <= character <= "~" for character in token):
            raise DeskError(
                f"{source}: token {number} must be at least {SHORTEST_TOKEN} ASCII characters with no space. "
                "`openssl rand -hex 24` makes one."
            )
    return {digest: Account(f"token {digest[:8]}", "reader") for digest in map(token_digest, tokens)}
