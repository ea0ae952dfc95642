"""Results as Annif's `index` command writes them."""

import re
from pathlib import Path
from typing import IO, Any

import msgspec

from rubrika._util.escaping import one_line
from rubrika._util.files import atomic_path
from rubrika.errors import InputError
from rubrika.export.job import Job
from rubrika.policy.results import Broader, Result, Suggestion

_DOCUMENT_SUFFIXES = (".txt", ".json")
_RESULTS = re.compile(rb"(?:<[^\n]*\t[\d.]+\r?\n)*+")


def write_annif(job: Job, file: IO[bytes]) -> None:
    """Write a JSON line for each document: the document itself, and its `results`."""
    for (result,), document in job.with_documents():
        line: dict[str, Any] = {"text": document.text, "document_id": result.id}
        if metadata := document.metadata | ({"title": document.title} if document.title else {}):
            line["metadata"] = metadata
        if document.labels:
            line["subjects"] = [_subject(label, job) for label in document.labels]
        line["results"] = _suggestions(result, job)
        line["broader"] = [_scored(each, job) for each in result.broader]
        line["confidence"] = result.confidence
        if result.error:
            line["error"] = result.error
        file.write(msgspec.json.encode(line) + b"\n")


def write_annif_folder(job: Job, folder: Path) -> None:
    """Write `x.annif` for the document `x.txt`: a rubric to a line, with URI, name, notation and score."""
    written: set[Path] = set()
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
            [f"<{each['uri']}>", each["label"], each["notation"], f"{each['score']:.4f}"]
            for each in _suggestions(result, job)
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


def _suggestions(result: Result, job: Job) -> list[dict[str, Any]]:
    return [_scored(each, job, filed=each.filed) for each in result.rubrics]


def _scored(each: Suggestion | Broader, job: Job, filed: bool = True) -> dict[str, Any]:
    rubric = job.models[0].rubric(each.id)
    return {
        "uri": rubric.uri or each.id,
        "label": each.name,
        "notation": rubric.notation or None,
        "score": each.score,
        "filed": filed,
    }
