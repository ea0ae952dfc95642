"""Serving a desk, or model files alone, until the process is told to stop."""

import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from multiprocessing import current_process
from pathlib import Path
from tempfile import TemporaryDirectory

from rubrika._util.files import StrPath
from rubrika.desk.errors import DeskError
from rubrika.desk.options import REQUEST_BYTES, Options
from rubrika.desk.service.server import Server, Worker, listen

_MEMORY_FOLDER = "/dev/shm"
_INDEXED_AT_ONCE = 5000
_UNENCRYPTED = "Passwords and tokens travel unencrypted unless a proxy in front adds HTTPS."


def serve(models: Sequence[StrPath], database: StrPath, options: Options, tell: Callable[..., None]) -> None:
    from rubrika.desk.desk import Desk
    from rubrika.desk.library import indexing
    from rubrika.desk.web.app import create_app

    is_new = not Path(database).exists()
    desk = Desk(models, database, options)
    if is_new:
        tell(f"Started a new desk in {desk.database.path}.")
    with listen(options) as listener:
        for served in desk.projects.values():
            if (due := indexing.due(served.project)) > _INDEXED_AT_ONCE:
                tell(f"{served.project.id}: indexing {due:,} documents for search. This is done only once.")
            served.warm()
        server = Server(create_app(desk))
        # The models never become garbage, so no collection need pause to look through them.
        gc.freeze()
        address = _address(options, listener)
        tell(*desk.notes, *_cautions(options))
        tell(f"The desk is at {address}/ and Annif's API at {address}/v1/. Stop it with Ctrl-C.")
        server.run([listener])


def serve_suggestions(
    models: Sequence[Path],
    options: Options,
    tell: Callable[..., None],
    *,
    workers: int = 1,
    tokens: str = "",
    token_file: Path | None = None,
) -> None:
    """Answer Annif's API and `classify` from model files, taking each up again when it is replaced."""
    if workers > 1 and not hasattr(os, "fork"):
        raise DeskError("This system cannot share a model between processes. Leave out --workers.")
    log = logging.getLogger("rubrika.serve")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    _keep_off_the_disk()
    with _as_parent() if workers > 1 else nullcontext():
        from rubrika.desk.service.model_files import ModelFiles
        from rubrika.desk.service.workers import Workers
        from rubrika.desk.web.app import create_suggesting_app

        files = ModelFiles(models, options, tokens, token_file)
        app = create_suggesting_app(files, workers)
        with listen(options) as listener:
            if workers > 1:
                run = Workers(workers, lambda: Worker(app).run([listener]), files.refresh).run
            else:
                run = partial(Server(app).run, [listener])
                gc.freeze()
            tell(*_cautions(options))
            tell(f"Annif's API is at {_address(options, listener)}/v1/. Stop it with Ctrl-C.")
            run()


def _keep_off_the_disk() -> None:
    """Starlette would write a long upload to a temporary file."""
    from starlette.formparsers import MultiPartParser

    MultiPartParser.spool_max_size = REQUEST_BYTES


@contextmanager
def _as_parent() -> Iterator[None]:
    """Workers count in mapped files. Prometheus's client reads their place when it is first imported."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    place = _MEMORY_FOLDER if os.access(_MEMORY_FOLDER, os.W_OK) else None
    try:
        temporary = TemporaryDirectory(prefix="rubrika-metrics-", dir=place)
    except OSError:
        raise DeskError(
            f"--workers counts requests in {_MEMORY_FOLDER} or the temporary folder, but both are read-only. "
            "Name a writable folder in TMPDIR, or leave out --workers."
        ) from None
    with temporary as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        from prometheus_client import values

        # Files named by process ids would pile up, since each changed model brings new workers.
        values.ValueClass = values.MultiProcessValue(lambda: current_process().name)
        yield


def _address(options: Options, listener: socket.socket) -> str:
    host = f"[{options.host}]" if ":" in options.host else options.host
    return f"http://{host}:{listener.getsockname()[1]}{options.path_prefix}"


def _cautions(options: Options) -> list[str]:
    return [_UNENCRYPTED] if options.exposed and not options.trusted_proxies else []
