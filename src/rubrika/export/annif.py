"""Results as Annif's `index` command writes them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import msgspec

from rubrika._util.escaping import one_line
from rubrika._util.files import atomic_path
from rubrika.errors import InputError
from rubrika.export.job import Job
from rubrika.policy.results import Broader, Suggestion

_DOCUMENT_SUFFIXES = (".txt", ".json")
_RESULTS = re.compile(rb"(?><[^\n]*\t[\d.]+\r?\n)*+")


class _Scored(msgspec.Struct, gc=False):
    uri: str
    label: str
    notation: str | None
    score: float
    filed: bool


class _Marks(dict[str, tuple[str, str | None]]):
    """Each rubric's URI and notation, looked up once."""

    def __init__(self, job: Job) -> None:
        self._model = job.models[0]

    def __missing__(self, id_: str) -> tuple[str, str | None]:
        rubric = self._model.rubric(id_)
        return self.setdefault(id_, (rubric.uri or id_, rubric.notation or None))

    def scored(self, rubrics: Sequence[Suggestion | Broader]) -> list[_Scored]:
        scored = []
        for each in rubrics:
            uri, notation = self[each.id]
            scored.append(_Scored(uri, each.name, notation, each.score, getattr(each, "filed", True)))
        return scored


def write_annif(job: Job, file: IO[bytes]) -> None:
    """Write a JSON line for each document: the document itself, and its `results`."""
    scored, encode = _Marks(job).scored, msgspec.json.Encoder().encode_lines
    for (result,), document in job.with_documents():
        line: dict[str, Any] = {"text": document.text, "document_id": result.id}
        if metadata := document.metadata | ({"title": document.title} if document.title else {}):
            line["metadata"] = metadata
        if document.labels:
            line["subjects"] = [_subject(label, job) for label in document.labels]
        line["results"] = scored(result.rubrics)
        line["broader"] = scored(result.broader)
        line["confidence"] = result.confidence
        if result.error:
            line["error"] = result.error
        file.write(encode((line,)))


def write_annif_folder(job: Job, folder: Path) -> None:
    """Write `x.annif` for the document `x.txt`: a rubric to a line, with URI, name, notation and score."""
    written: set[Path] = set()
    scored = _Marks(job).scored
    for (result,) in job:
        if result.error:
            continue
        path = _path_of(result.id, folder)
        if path in written:
            raise InputError(
                f"Two documents would be written to {path}. Give each its own id, or write one file."
            )
        written.add(path)
        if path.exists() and not _RESULTS.fullmatch(path.read_bytes()):
            raise InputError(
                f"{path}: this file holds something other than results, and would be lost. Move it."
            )
        lines = [
            [f"<{each.uri}>", each.label, each.notation, f"{each.score:.4f}"]
            for each in scored(result.rubrics)
        ]
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as draft:
            draft.write_bytes(
                "".join("\t".join(map(one_line, filter(None, cells))) + "\n" for cells in lines).encode()
            )


def _path_of(id_: str, folder: Path) -> Path:
    stem = id_.rpartition(".")[0] if id_.endswith(_DOCUMENT_SUFFIXES) else id_
    path = folder / f"{stem}.annif"
    if "\0" in id_ or not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"The id {id_!r} does not name a file inside {folder}. Write one file instead.")
    return path


def _subject(label: str, job: Job) -> dict[str, str]:
    rubric = job.models[0].rubric(label)
    if rubric.names or "://" in label:
        return {"uri": rubric.uri or label, "label": rubric.name(job.language)}
    return {"label": label}
