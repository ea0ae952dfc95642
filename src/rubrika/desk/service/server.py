"""One process that answers requests, and how it stops without dropping any."""

import asyncio
import errno
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from rubrika.desk.errors import DeskError
from rubrika.desk.options import Options

_SECONDS_TO_FINISH = 10
_SECONDS_OF_NOTICE, _SECONDS_KEPT_ALIVE = 1, 5
_SECONDS_BETWEEN_THREAD_TURNS = 0.001


def listen(options: Options) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        listener = socket.create_server((options.host, options.port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        option = "--port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "--host"
        raise DeskError(
            f"Cannot listen on {options.host}:{options.port}: {cause}. Try another {option}."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server(uvicorn.Server):
    """After SIGTERM it answers for another second, while `/ready` tells a load balancer to look elsewhere."""

    def __init__(self, app: ASGIApp, lifespan: bool = True) -> None:
        async def telling_its_state(scope: Scope, receive: Receive, send: Send) -> None:
            scope["stopping"] = self._stopping
            await app(scope, receive, send)

        config = uvicorn.Config(
            telling_its_state,
            interface="asgi3",
            lifespan="on" if lifespan else "off",
            ws="none",
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=_SECONDS_KEPT_ALIVE,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        super().__init__(config)
        self._stopping = False
        # A suggestion then waits less behind a thread that renders a page.
        sys.setswitchinterval(_SECONDS_BETWEEN_THREAD_TURNS)
        # Uvicorn raises a signal again when it has stopped, which would end the process as a failure.
        signal.signal(signal.SIGTERM, self.handle_exit)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._stopping = True
        self.config.timeout_lame_duck = _SECONDS_OF_NOTICE if sig == signal.SIGTERM else 0
        super().handle_exit(sig, frame)


class Worker(Server):
    """A forked server. SIGHUP says that newer ones listen on the same socket."""

    def __init__(self, app: ASGIApp) -> None:
        super().__init__(app, lifespan=False)
        self._parent = os.getppid()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Ctrl-C is the parent's to pass on."""
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGHUP, lambda *_: setattr(self, "should_exit", True))
        signal.pthread_sigmask(signal.SIG_SETMASK, ())
        yield

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or os.getppid() != self._parent

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if not self._stopping:
            # Each open connection is closed with its next reply, or when it would have been for idling.
            for server in self.servers:
                server.close()
            await asyncio.sleep(0.1)
            self.config.timeout_lame_duck = _SECONDS_KEPT_ALIVE if self.server_state.connections else 0
        await super().shutdown(sockets)
