"""The first documents of an upload as they would be read, before anything is stored."""

import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from rubrika.corpus.corpus import Corpus, Document
from rubrika.corpus.minus_one import settle_minus_one
from rubrika.corpus.options import Layout
from rubrika.corpus.outcome import check_joined
from rubrika.corpus.reading import layout_of, prepare, read_in_turn, source_format
from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store import jobs
from rubrika.desk.store.identity import given_id
from rubrika.desk.vocabularies import check_one_vocabulary
from rubrika.desk.web.uploads import Upload
from rubrika.errors import RubrikaError
from rubrika.inputs.workbooks import sheet_names
from rubrika.scheme.reading import read_scheme
from rubrika.scheme.scheme import Scheme

_FIELD_NAMES = {
    "id-column": "Id",
    "title-column": "Title",
    "text-column": "Text",
    "label-column": "Labels",
    "input-format": "Format",
    "recipe": "Method",
}
"""Where a field is not simply named as the command line's option is."""
_OPTION = re.compile(
    r"(?:\b([Gg]ive|[Aa]dd) )?(?<![\w'\"-])--([a-z]+(?:-[a-z]+)*)( (?!with\b|or\b|and\b|to\b))?"
)
_SHOWN, _LOOKED_AT, _FILES_LOOKED_AT = 6, 300, 6


class Label(NamedTuple):
    name: str
    known: bool


class Row(NamedTuple):
    id: str
    document: Document
    labels: list[Label] | None


@dataclass
class Preview:
    layout: Layout | None = None
    format: str | None = None
    sheets: list[str] = field(default_factory=list)
    rubrics: Rubrics | None = None
    rows: list[Row] = field(default_factory=list)
    looked_at: int = 0
    labelled: int = 0
    unknown: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    fault: str = ""
    """Why the files cannot be imported as the options stand."""

    @property
    def scheme(self) -> Scheme | None:
        return self.rubrics.scheme if self.rubrics else None


def look_at(upload: Upload, request: jobs.Request, rubrics: Rubrics | None) -> Preview:
    """Without `rubrics`, labels are held against the upload's own scheme, if it has one."""
    preview, paths = Preview(rubrics=rubrics), upload.paths[:_FILES_LOOKED_AT]
    try:
        if upload.scheme_paths and rubrics is None:
            preview.rubrics = _read_rubrics(request.language, *upload.scheme_paths)
        options: dict[str, Any] = request.read_options | {"scheme": preview.scheme}
        layouts = (layout_of(path, **options | {"text_columns": (), "label_columns": ()}) for path in paths)
        preview.format, preview.layout = source_format(paths[0], **options), next(filter(None, layouts), None)
        preview.sheets = sheet_names(paths[0]) if preview.format == "table" else []
        sources, reading = prepare(paths, options | {"keep_records": True}, backlog=True)
        read = (each for source in sources for each in read_in_turn(source, reading, sources))
        first = list(islice(read, _LOOKED_AT))
        settle_minus_one(Corpus(first), reading)
        _describe(preview, first, request)
        check_one_vocabulary(reading)
    except RubrikaError as error:
        preview.fault = str(error)
    preview.fault = for_page(preview.fault, upload)
    preview.unreadable = [for_page(each, upload) for each in preview.unreadable]
    preview.rows = [row._replace(id=for_page(row.id, upload)) for row in preview.rows]
    return preview


def for_page(message: str, upload: Upload | None = None) -> str:
    """Name the page's fields in place of the command line's options, and files without their folder."""

    def worded(option: re.Match[str]) -> str:
        verb, name, has_value = option.groups()
        shown = f"“{_FIELD_NAMES.get(name, name.replace('-', ' ').capitalize())}”"
        if not verb:
            return f"{shown}{has_value or ''}"
        return f"{'S' if verb.istitle() else 's'}et {shown}{' to ' if has_value else ''}"

    message = message.replace(f"{upload.folder}{os.sep}", "") if upload else message
    return _OPTION.sub(worded, message).replace("” with its name or number", "”")


@lru_cache(1)
def _read_rubrics(language: str, *paths: Path) -> Rubrics:
    """A large scheme is read once, however often the options change."""
    return Rubrics(read_scheme(*paths), language)


def _describe(preview: Preview, read: list[Document], request: jobs.Request) -> None:
    rubrics, readable = preview.rubrics, [each for each in read if not each.error]

    def label(typed: str) -> Label:
        found = rubrics.current(rubrics.finder.find(typed)) if rubrics else []
        return (
            Label(rubrics.name(found[0]), True) if rubrics and len(found) == 1 else Label(typed, not rubrics)
        )

    labels = [
        None if request.unlabelled or each.labels is None else [*map(label, each.labels)] for each in readable
    ]
    preview.looked_at, preview.labelled = len(readable), sum(each is not None for each in labels)
    preview.rows = [
        Row(given_id(each), each, own) for each, own in zip(readable[:_SHOWN], labels, strict=False)
    ]
    preview.unreadable = [each.error for each in read if each.error]
    preview.unknown = list(dict.fromkeys(name for own in labels for name, known in own or () if not known))
    if preview.layout and not (request.unlabelled or "label_separator" in request.read_options):
        check_joined((typed for each in readable for typed in each.labels or ()), preview.scheme, readable)
