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
from starlette.datastructures import FormData, UploadFile
from starlette.responses import FileResponse

from rubrika.corpus.options import ReadOptions
from rubrika.desk.errors import DeskError
from rubrika.desk.exporting import export
from rubrika.desk.store import jobs
from rubrika.desk.store.project import Project
from rubrika.desk.web.requests import field, fields, uploads
from rubrika.errors import offer_choices
from rubrika.export.writing import FORMATS

_ONE_VALUE = (
    "id_column",
    "title_column",
    "label_separator",
    "empty_labels",
    "input_format",
    "encoding",
    "sheet",
)
_NAME_BYTES = 200
_NOT_IN_A_NAME = re.compile(r"(?s).*[/\\]|[\x00-\x1f:]" + ('|[*?"<>|]' if os.name == "nt" else ""))


@contextmanager
def transfer_folder(project: Project) -> Iterator[Path]:
    """Yield a new folder, which is removed only if the block fails."""
    folder = Path(mkdtemp(prefix="transfer-", dir=project.database.folder))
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


def submit_upload(project: Project, kind: jobs.Kind, form: FormData, person: str) -> jobs.Job:
    if not uploads(form):
        raise DeskError("Choose at least one file.")
    options: dict[str, object] = {name: value for name in _ONE_VALUE if (value := field(form, name))}
    options |= {
        f"{name}s": given for name in ("text_column", "label_column") if (given := fields(form, name))
    }
    ReadOptions.parse(options)
    overwrite = field(form, "overwrite").lower() in ("on", "true", "1")
    with transfer_folder(project) as folder:
        names = [save(upload, folder).name for upload in uploads(form)]
        return jobs.submit(project, kind, person, jobs.Request(names, str(folder), True, options, overwrite))


def download(project: Project, name: str, write: Callable[[Path], object]) -> FileResponse:
    with transfer_folder(project) as folder:
        write(path := folder / name)
    cleaning = BackgroundTask(shutil.rmtree, folder)
    return FileResponse(path, media_type="application/octet-stream", filename=name, background=cleaning)


def dated(stem: str, suffix: str) -> str:
    return f"{stem}-{datetime.now(UTC):%Y-%m-%d}{suffix}"


def download_export(project: Project, format_: str, since: str, only: list[str], texts: bool) -> FileResponse:
    if format_ not in FORMATS:
        raise DeskError(f"Unknown format {format_[:100]!r}. {offer_choices(format_, FORMATS)}")
    name = dated(project.id, FORMATS[format_][2][0])
    return download(
        project, name, lambda path: export(project, path, format_, since=since, only=only, texts=texts)
    )
