"""What an operator watches: health, readiness, Prometheus's metrics and the access log."""

import os
import sys
import time
from collections import Counter as Tally
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec
from fastapi import APIRouter, Request, Response
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rubrika.desk.service.offers import Service
from rubrika.desk.store.database import now
from rubrika.desk.web.description import described
from rubrika.desk.web.replies import problem, reply
from rubrika.desk.web.requests import service_of
from rubrika.policy.results import Result

router = APIRouter(tags=["Rubrika"])

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
_METHODS = frozenset(("GET", "HEAD", "POST", "DELETE", "OPTIONS"))


@router.get("/health", **described(dict))
def health(request: Request) -> Response:
    """Whether the server answers, and can read its database if it has one. It needs no token."""
    service_of(request).check()
    return reply({"status": "ok"})


@router.get("/ready", **described(dict))
def ready(request: Request) -> Response:
    """As `/health`, but 503 once the server has been told to stop. It needs no token."""
    if request.scope.get("stopping"):
        return problem(503, "The server is stopping.")
    return health(request)


@router.get("/metrics", **described())
def metrics(request: Request) -> Response:
    """Requests, their times, documents' statuses, the queue and the observed precision, for Prometheus."""
    encode, media_type = choose_encoder(request.headers.get("accept", ""))
    return Response(encode(request.scope["monitor"].registry), media_type=media_type)


class Monitor:
    """Counts, times and logs each request. It never looks at a body or a query, which hold users' texts."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self.app = app
        self.service = service
        self.registry = CollectorRegistry()
        self.registry.register(self)
        if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
            MultiProcessCollector(self.registry)
            own = None
        else:
            ProcessCollector(registry=(own := self.registry))
        self._requests = Counter(
            "rubrika_requests", "Requests answered.", ["route", "method", "status"], registry=own
        )
        self._seconds = Histogram(
            "rubrika_request_seconds", "The time to answer.", ["route"], buckets=_SECONDS, registry=own
        )
        self._classified = Counter(
            "rubrika_classified_documents", "Documents classified.", ["project", "status"], registry=own
        )
        self._log = _open_log(service.options.access_log) if service.options.access_log else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        scope["monitor"] = self
        start, status = time.perf_counter(), 500

        async def noting_the_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self.app(scope, receive, noting_the_status)
        finally:
            self._record(scope, status, time.perf_counter() - start)

    def count(self, project: str, results: Iterable[Result]) -> None:
        for status, count in Tally(result.status for result in results).items():
            self._classified.labels(project, status).inc(count)

    def collect(self) -> Iterator[Metric]:
        yield from self.service.collect()
        meaning = "When the model in use was made."
        made = GaugeMetricFamily("rubrika_model_timestamp_seconds", meaning, labels=["project"])
        for offer in self.service.offers().values():
            made.add_metric([offer.id], datetime.fromisoformat(offer.modified).timestamp())
        yield made

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # Labels come from short lists, so that no caller can make the metrics grow.
        route = getattr(scope.get("route"), "path", "other")
        self._requests.labels(
            route, scope["method"] if scope["method"] in _METHODS else "other", status
        ).inc()
        self._seconds.labels(route).observe(seconds)
        if self._log is not None:
            line = {
                "time": now(),
                "client": (scope.get("client") or [None])[0],
                "account": scope["account"].name if scope.get("admitted") else None,
                "method": scope["method"],
                "path": scope["path"],
                "status": status,
                "seconds": round(seconds, 5),
            }
            # One write a line keeps workers' lines apart. A full disk is no reason to fail the request.
            with suppress(OSError):
                os.write(self._log, msgspec.json.encode(line) + b"\n")


def _open_log(path: Path) -> int:
    if str(path) == "-":
        return sys.stdout.fileno()
    return os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
