"""Files on their way in and out. They wait beside the database, where a restart finds them."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import mkdtemp

from starlette.background import BackgroundTask
from starlette.datastructures import UploadFile
from starlette.responses import FileResponse

from rubrika.desk.errors import DeskError
from rubrika.desk.exporting import Selection, export
from rubrika.desk.store.database import Database
from rubrika.desk.store.project import Project
from rubrika.errors import offer_choices
from rubrika.export.writing import FORMATS

_NAME_BYTES = 200
_NOT_IN_A_NAME = re.compile(r"(?s).*[/\\]|[\x00-\x1f:]" + ('|[*?"<>|]' if os.name == "nt" else ""))


@contextmanager
def transfer_folder(owner: Project | Database) -> Iterator[Path]:
    """Yield a new folder, which is removed only if the block fails."""
    database = owner.database if isinstance(owner, Project) else owner
    folder = Path(mkdtemp(prefix="transfer-", dir=database.folder))
    try:
        yield folder
    except BaseException:
        shutil.rmtree(folder)
        raise


def save(upload: UploadFile, folder: Path) -> Path:
    """Keep the last part of the file's name: it tells the format, and may become a document's id."""
    name = _NOT_IN_A_NAME.sub("", upload.filename or "")
    name = name.encode(errors="replace")[-_NAME_BYTES:].decode(errors="ignore")
    path = folder / (name if name.strip(".-") else "upload")
    if path.exists():
        raise DeskError(f"Two files are named {path.name!r}. Send them one at a time.")
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path


def download(project: Project, name: str, write: Callable[[Path], object]) -> FileResponse:
    with transfer_folder(project) as folder:
        write(path := folder / name)
    cleaning = BackgroundTask(shutil.rmtree, folder)
    return FileResponse(path, media_type="application/octet-stream", filename=name, background=cleaning)


def dated(stem: str, suffix: str) -> str:
    return f"{stem}-{datetime.now(UTC):%Y-%m-%d}{suffix}"


def download_export(project: Project, format_: str, selection: Selection) -> FileResponse:
    if format_ not in FORMATS:
        raise DeskError(f"Unknown format {format_[:100]!r}. {offer_choices(format_, FORMATS)}")
    name = dated(project.id, FORMATS[format_][2][0])
    return download(project, name, lambda path: export(project, path, format_, selection))
