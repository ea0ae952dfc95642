"""Uploaded files, which wait while someone says how they are to be read."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from starlette.datastructures import FormData, UploadFile

from rubrika.corpus.options import ReadOptions
from rubrika.desk.errors import DeskError, NotFoundError
from rubrika.desk.store import jobs
from rubrika.desk.store.database import Database
from rubrika.desk.web.requests import field, fields
from rubrika.desk.web.transfers import save, transfer_folder
from rubrika.scheme.profile import shipped_profiles

_SCHEME_FOLDER = "scheme files"
_ONE_VALUE = (
    "id_column",
    "title_column",
    "label_separator",
    "empty_labels",
    "input_format",
    "encoding",
    "sheet",
    "record_path",
    "vocabulary",
)
_RECIPES = ("", "default", "fast", "thorough")
_LANGUAGE = re.compile(r"([a-zA-Z]{2,3}([-_]\w{2,8})*)?")
_FOLDER_NAME = re.compile(r"transfer-\w{1,40}")


@dataclass(frozen=True)
class Upload:
    folder: Path

    @classmethod
    def received(cls, database: Database, form: FormData) -> "Upload":
        """Save a form's records, sent as `file`, and its scheme, sent as `scheme`."""
        with transfer_folder(database) as folder:
            (folder / _SCHEME_FOLDER).mkdir()
            for name, place in (("file", folder), ("scheme", folder / _SCHEME_FOLDER)):
                for sent in form.getlist(name):
                    if isinstance(sent, UploadFile) and sent.filename:
                        save(sent, place)
            if not ((upload := cls(folder)).paths or upload.scheme_paths):
                raise DeskError("Choose at least one file.")
        return upload

    @classmethod
    def named(cls, database: Database, name: str) -> "Upload":
        if not (_FOLDER_NAME.fullmatch(name) and (database.folder / name / _SCHEME_FOLDER).is_dir()):
            raise NotFoundError("These files are no longer here: they were imported, or waited for an hour.")
        (database.folder / name).touch()
        return cls(database.folder / name)

    @property
    def paths(self) -> list[Path]:
        return sorted(path for path in self.folder.iterdir() if path.is_file())

    @property
    def scheme_paths(self) -> list[Path]:
        return sorted((self.folder / _SCHEME_FOLDER).iterdir())

    def request(self, form: FormData, others: list[str]) -> jobs.Request:
        """Return the job's request, by a form's fields. `others` are the collection's other projects."""
        recipe, language = field(form, "recipe"), field(form, "language").strip()
        if recipe not in _RECIPES:
            raise DeskError(f"Unknown recipe {recipe[:100]!r}. Choose from: {', '.join(_RECIPES[1:])}.")
        if not _LANGUAGE.fullmatch(language):
            raise DeskError("Give the language as a code, such as en or cs.")
        return jobs.Request(
            paths=[path.name for path in self.paths],
            folder=str(self.folder),
            uploaded=True,
            read_options=read_options(form),
            overwrite=field(form, "overwrite").lower() in ("on", "true", "1"),
            other_labels={id_: columns for id_ in others if (columns := fields(form, f"labels_of_{id_}"))},
            unlabelled=bool(fields(form, "found_label_column")) and not fields(form, "label_column"),
            scheme_paths=[str(path.relative_to(self.folder)) for path in self.scheme_paths],
            recipe=recipe,
            language=language,
        )


def read_options(form: FormData) -> dict[str, Any]:
    options: dict[str, Any] = {name: value for name in _ONE_VALUE if (value := field(form, name))}
    for name in ("text_column", "label_column"):
        # Columns that the preview found by itself are not forced on other files.
        if (given := fields(form, name)) and set(given) != set(fields(form, f"found_{name}")):
            options[f"{name}s"] = given
    if depth := field(form, "depth"):
        options["depth"] = int(depth) if depth.isascii() and depth.isdigit() and len(depth) < 4 else depth
    # Anything else would be taken for a file on the server.
    if options.get("vocabulary", "") not in ("", *shipped_profiles()):
        raise DeskError(f"Unknown vocabulary. Choose from: {', '.join(shipped_profiles())}.")
    ReadOptions.parse(options)
    return options
