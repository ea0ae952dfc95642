"""Reading a scheme from one file or several."""

import os
import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from rubrika._util.garbage import collector_paused
from rubrika._util.wording import counted, some
from rubrika.errors import SchemeError
from rubrika.inputs.opening import suffix_of
from rubrika.scheme.labels import Finder
from rubrika.scheme.merging import in_order, merge
from rubrika.scheme.scheme import Rubric, Scheme, base_language
from rubrika.scheme.tables import bare, read_scheme_table, split_cell

RDF_SUFFIXES = (".ttl", ".rdf", ".xml", ".owl", ".skos", ".nt", ".n3", ".nq", ".trig", ".jsonld")
_LANGUAGE_IN_NAME = re.compile(r"[-_.]([a-z]{2})\.\w+(?:\.gz)?$")
_NO_LINK = {"0", "-1", "-", "null", "none", "nan", "na", "n/a", "root"}
_LINKS = {"parents": "parent", "replaced_by": "replacement", "related": "related rubric"}


def as_scheme(source: Any) -> Scheme | None:
    """Return the scheme that an argument stands for: None, a `Scheme`, or what `read_scheme` takes."""
    if source is None or isinstance(source, Scheme):
        return source
    paths = isinstance(source, list | tuple) and source and all(isinstance(s, os.PathLike) for s in source)
    return read_scheme(*source) if paths else read_scheme(source)


@collector_paused()
def read_scheme(*paths: Any, language: str | None = None) -> Scheme:
    """Read SKOS, an Annif vocabulary, or a table with the columns `id`, `name` and `parent`.

    Several files are merged by id: later ones add synonyms, translations and rubrics to the first.
    `language` is that of the names which state none; a later file may state it as `names-cs.tsv` does.
    What was left out is told in the scheme's `notes`.
    """
    if not paths:
        raise SchemeError("No scheme file was given. Name one or more.")
    notes: list[str] = []
    rdf = [path for path in paths if _is_path(path) and suffix_of(path) in RDF_SUFFIXES]
    records: list[Rubric] = []
    for position, path in enumerate(paths):
        stated = _LANGUAGE_IN_NAME.search(os.fspath(path)) if position and _is_path(path) else None
        tag = stated[1] if stated else base_language(language or "")
        if not _is_path(path):
            from rubrika.scheme.objects import read_scheme_object

            records += read_scheme_object(path, tag, notes)
        elif path not in rdf:
            rows = read_scheme_table(path, tag, notes)
            if position and (added := sorted({row.id for row in rows} - {record.id for record in records})):
                notes.append(f"{path} adds {counted(len(added), 'rubric')}: {some(added)}.")
            records += rows
        elif path == rdf[0]:
            from rubrika.scheme.rdf import read_skos

            # One graph, since a file's statements may be about the concepts of another.
            records += read_skos(rdf, tag, notes)
    try:
        scheme = Scheme(_linked(_merged(records), notes))
    except SchemeError as error:
        raise SchemeError(
            f"{', '.join(map(str, filter(_is_path, paths))) or 'The scheme'}: {error}"
        ) from None
    unnamed = [repr(rubric.id) for rubric in scheme if not rubric.names and not rubric.retired]
    if unnamed and any(rubric.names for rubric in scheme):
        notes.append(f"No name is given for {counted(len(unnamed), 'rubric')}: {some(unnamed)}.")
    scheme.notes = notes
    return scheme


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _merged(records: list[Rubric]) -> dict[str, Rubric]:
    rubrics = {record.id: record for record in records}
    if len(rubrics) == len(records):
        return rubrics
    parts: dict[str, list[Rubric]] = {}
    for record in records:
        parts.setdefault(record.id, []).append(record)
    return {id_: merge(records) for id_, records in parts.items()}


def _linked(rubrics: dict[str, Rubric], notes: list[str]) -> list[Rubric]:
    """Turn links that were typed as names, notations or lists into ids."""
    known = rubrics.keys()
    loose = [
        rubric
        for rubric in rubrics.values()
        if (links := rubric.parents + rubric.related + rubric.replaced_by) and not known >= set(links)
    ]
    if not loose:
        return list(rubrics.values())
    finder = Finder(Scheme(replace(rubric, parents=()) for rubric in rubrics.values()))
    strays = []
    for rubric in loose:
        fields = {}
        for field, noun in _LINKS.items():
            targets = [
                target
                for cell in getattr(rubric, field)
                for target in _targets(cell, finder.find, rubric, noun)
            ]
            if field != "parents":
                strays += [f"{rubric.id!r} to {target!r}" for target in targets if target not in rubrics]
                targets = [target for target in targets if target in rubrics]
            fields[field] = in_order(targets)
        rubrics[rubric.id] = replace(rubric, **fields)
    if strays:
        notes.append(f"Left out {counted(len(strays), 'link')} to a missing rubric: {some(sorted(strays))}.")
    return list(rubrics.values())


def _targets(cell: str, find: Callable[[str], list[str]], rubric: Rubric, noun: str) -> list[str]:
    targets = []
    for typed in [cell] if find(cell) else split_cell(cell):
        # A column of whole numbers with gaps comes out of pandas as 12.0.
        found = find(typed) or find(typed.removesuffix(".0"))
        found = [id_ for id_ in found if id_ != rubric.id] or found
        if len(found) > 1:
            raise SchemeError(
                f"Rubric {rubric.id!r} has the {noun} {typed!r}, which fits {some(map(repr, found))}. "
                "Give its id instead."
            )
        if found or typed.lower() not in _NO_LINK:
            targets.append(found[0] if found else bare(typed))
    return targets
