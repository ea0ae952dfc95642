"""Listening for requests."""

import gc
import socket
import sys
from collections.abc import Callable, Sequence

import uvicorn

from rubrika._util.files import StrPath
from rubrika.desk.desk import Desk
from rubrika.desk.errors import DeskError
from rubrika.desk.options import Options
from rubrika.desk.web.app import create_app

_SECONDS_TO_FINISH = 10
_SECONDS_BETWEEN_THREAD_TURNS = 0.001


def serve(models: Sequence[StrPath], database: StrPath, options: Options, tell: Callable[..., None]) -> None:
    """Serve until the process is interrupted."""
    desk = Desk(models, database, options)
    with listen(options) as listener:
        for served in desk.projects.values():
            served.warm()
        server = create_server(desk)
        # The models never become garbage, so no collection need pause to look through them.
        gc.freeze()
        # A suggestion then waits less behind a thread that renders a page.
        sys.setswitchinterval(_SECONDS_BETWEEN_THREAD_TURNS)
        host = f"[{options.host}]" if ":" in options.host else options.host
        address = f"http://{host}:{listener.getsockname()[1]}"
        tell(*desk.notes, f"The desk is at {address}/ and Annif's API at {address}/v1/. Stop it with Ctrl-C.")
        if options.exposed:
            tell("Passwords and tokens travel unencrypted unless a proxy in front adds HTTPS.")
        server.run([listener])


def listen(options: Options) -> socket.socket:
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        listener = socket.create_server((options.host, options.port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise DeskError(
            f"Cannot listen on {options.host}:{options.port}: {cause}. Try another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_server(desk: Desk) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(desk),
        interface="asgi3",
        lifespan="on",
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)
