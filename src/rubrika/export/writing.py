"""`write_results`: results in the form that the next program, or a person, needs."""

import io
import os
from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, get_args

from rubrika._util.files import StrPath
from rubrika.corpus.arguments import as_documents
from rubrika.corpus.corpus import Document
from rubrika.errors import InputError, offer_choices
from rubrika.export.destinations import open_destination, refuse_to_overwrite
from rubrika.export.job import Classifier, Job, in_step
from rubrika.inputs.frames import is_frame
from rubrika.policy.results import Result, Status
from rubrika.scheme.scheme import Scheme

# A format: its module here, its writer, and the endings of a file's name that imply it.
FORMATS = {
    "table": ("listing", "write_listing", (".txt",)),
    "annif": ("annif", "write_annif", (".annif", ".annif.jsonl")),
    "jsonl": ("lines", "write_lines", (".jsonl", ".ndjson")),
    "json": ("lines", "write_array", (".json",)),
    "csv": ("tables", "write_table", (".csv",)),
    "tsv": ("tables", "write_table", (".tsv",)),
    "xlsx": ("tables", "write_table", (".xlsx",)),
    "parquet": ("tables", "write_table", (".parquet",)),
    "marc": ("marc", "write_marc", (".mrc", ".marc")),
    "marcxml": ("marc", "write_marc", (".xml", ".marcxml")),
}
NEED_DOCUMENTS = ("annif", "marc", "marcxml")
_BINARY = ("xlsx", "parquet", "marc")


def write_results(
    results: Iterable[Result] | Mapping[str, Iterable[Result]],
    destination: StrPath | IO[Any],
    format: str | None = None,
    *,
    documents: Iterable[Document] | Any = None,
    scheme: Scheme | Mapping[str, Scheme] | None = None,
    sources: StrPath | Iterable[StrPath] = (),
    read_options: dict[str, Any] | None = None,
    keep_columns: bool = False,
    only: str | Collection[str] = (),
    language: str | None = None,
    marc_source: str | None = None,
    decided: Container[str] | Mapping[str, Container[str]] = (),
    suggestions: bool = False,
    notes: list[str] | None = None,
) -> Counter[str]:
    """Write results as they come, and return how many there were of each status.

    Parameters
    ----------
    results
        One for each document. Those of several models are given by the models' names, and then so are
        `scheme` and `decided`. A document is `filed` if every model has filed it.
    destination
        A file, which is replaced only once it is whole, or an open stream.
    format
        One of `FORMATS`. By default the file's name decides; a stream gets `table`.
    documents
        One for each result, or a frame of them. They give Annif's format its texts, and tables and new
        MARC records their titles.
    scheme
        Gives MARC and Annif's format the rubrics' URIs and notations.
    sources, read_options
        The files that the documents came from, and how they were read. They are never overwritten.
        MARC records in them are written out whole, with headings added.
    keep_columns
        Write the rows of the source table, or else of `documents`, with the results in added columns.
    only
        Write just the documents with these statuses.
    language
        That of the names of the subjects that Annif's format repeats from a document.
    marc_source
        The vocabulary to write the headings as, in place of the scheme's own: a profile or a code for $2.
    decided
        The ids of the documents that a person filed. MARC does not mark their headings as a machine's.
    suggestions
        Let MARC have the assigned headings that are not filed, marked as to be reviewed.
    notes
        What was left out is told here.
    """
    format = choose_format(destination, format, keep_columns)
    paths: Any = [sources] if isinstance(sources, str | os.PathLike) else list(sources)
    statuses = [only] if isinstance(only, str) else list(only)
    for status in set(statuses) - set(get_args(Status)):
        raise InputError(f"Unknown status {status!r}. {offer_choices(status, get_args(Status))}")
    if isinstance(results, Mapping):
        schemes, decisions = (each if isinstance(each, Mapping) else {} for each in (scheme, decided))
        models = [Classifier(name, schemes.get(name), decisions.get(name, ())) for name in results]
        rows = in_step(*results.values())
    else:
        models, rows = [Classifier("", scheme, decided)], zip(results)  # type: ignore[arg-type]
    if len(models) > 1 and format == "annif":
        raise InputError("Annif's format holds the results of one model. Write jsonl instead.")
    if documents is not None:
        documents = as_documents(documents, **(read_options or {}) if is_frame(documents) else {})
    job = Job(
        rows,
        format,
        models,
        documents,
        paths,
        read_options or {},
        keep_columns,
        statuses,
        language,
        marc_source,
        suggestions,
        [] if notes is None else notes,
    )
    module, writer, _ = FORMATS[format]
    writers = import_module(f"rubrika.export.{module}")
    if isinstance(destination, str | os.PathLike):
        if is_folder(destination):
            writers.write_annif_folder(job, Path(destination))
            return job.counts
        refuse_to_overwrite(destination, paths)
    # An input that cannot be read at all fails here, before a header is written.
    job.results = chain(list(islice(rows, 1)), rows)
    with open_destination(destination) as file:
        getattr(writers, writer)(job, file)
    return job.counts


def is_folder(destination: StrPath) -> bool:
    return os.fspath(destination).endswith(("/", os.sep)) or Path(destination).is_dir()


def choose_format(
    destination: StrPath | IO[Any], format: str | None = None, keep_columns: bool = False
) -> str:
    """Return the format that will be written, or say why none can be."""
    if format is not None and format not in FORMATS:
        raise InputError(f"Unknown format {format!r}. {offer_choices(format, FORMATS)}")
    if not isinstance(destination, str | os.PathLike):
        format = format or ("csv" if keep_columns else "table")
        only_text = isinstance(destination, io.TextIOBase) and not hasattr(destination, "buffer")
        if format in _BINARY and (only_text or destination.isatty()):
            raise InputError(f"The format {format} is not text. Write it to a file, with -o.")
    elif is_folder(destination):
        if format != "annif":
            raise InputError(
                f"{destination}: this is a folder, which only --format annif fills. Name a file."
            )
    elif format is None:
        name = os.fspath(destination).lower().removesuffix(".gz")
        format = next((key for key, (_, _, endings) in FORMATS.items() if name.endswith(endings)), None)
        if format is None:
            raise InputError(
                f"{destination}: the name implies no format. Add --format: {', '.join(FORMATS)}."
            )
    assert format is not None
    if keep_columns and FORMATS[format][0] != "tables":
        raise InputError(f"The format {format} has no columns to keep. Write csv, tsv, xlsx or parquet.")
    return format
