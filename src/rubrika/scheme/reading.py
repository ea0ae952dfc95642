"""Reading a scheme from one file or several."""

import os
import re
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from rubrika._util.files import StrPath
from rubrika._util.garbage import collector_paused
from rubrika._util.wording import counted, some
from rubrika.errors import SchemeError
from rubrika.inputs.opening import open_input, suffix_of
from rubrika.scheme.deriving import hung_by_number
from rubrika.scheme.findings import Findings
from rubrika.scheme.labels import Finder
from rubrika.scheme.merging import in_order, merge
from rubrika.scheme.profile import find_profile, profile_of_code
from rubrika.scheme.scheme import Rubric, Scheme, base_language
from rubrika.scheme.tables import bare, read_scheme_table, split_cell

_PUBLISHED = (
    *(".ttl", ".rdf", ".xml", ".owl", ".skos", ".nt", ".n3", ".nq", ".trig", ".jsonld"),
    *(".json", ".jsonl", ".ndjson", ".jskos", ".mrc", ".marc", ".marcxml"),
)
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
def read_scheme(*sources: Any, language: str | None = None, vocabulary: StrPath | None = None) -> Scheme:
    """Read a published vocabulary, or a table with the columns `id`, `name` and `parent`.

    A source is a file, a list, a dict or a frame. Several are merged by id: later ones add synonyms,
    translations and rubrics to the first. `language` is that of the names which state none; a later file
    may state it as `names-cs.tsv` does. `vocabulary` names the scheme's profile, where its files do not.
    What was left out is told in the scheme's `notes`.
    """
    if not sources:
        raise SchemeError("No scheme file was given. Name one or more.")
    found, records = Findings(), list[Rubric]()
    contents = list(map(_content, sources))
    published = [each for each in contents if _is_path(each) and suffix_of(each) in _PUBLISHED]
    for position, (source, content) in enumerate(zip(sources, contents, strict=True)):
        stated = _LANGUAGE_IN_NAME.search(os.fspath(source)) if position and _is_path(source) else None
        tag = stated[1] if stated else base_language(language or "")
        if not _is_path(content):
            from rubrika.scheme.objects import read_scheme_object

            name = str(source) if _is_path(source) else f"The scheme's {type(source).__name__}"
            records += read_scheme_object(content, name, tag, found)
        elif content not in published:
            rows = read_scheme_table(content, tag, found)
            if position and (added := sorted({row.id for row in rows} - {record.id for record in records})):
                found.notes.append(f"{source} adds {counted(len(added), 'rubric')}: {some(added)}.")
            records += rows
        elif content == published[0]:
            from rubrika.scheme.published.reading import read_published

            # One graph, since a file's statements may be about the concepts of another.
            records += read_published(published, tag, found)
    profile = profile_of_code(found.vocabulary) if found.vocabulary else None
    profile = find_profile(vocabulary) if vocabulary else profile
    try:
        scheme = Scheme(
            _linked(_merged(records), found.notes), profile=profile, collections=found.collections
        )
    except SchemeError as error:
        names = ", ".join(map(str, filter(_is_path, sources))) or "The scheme"
        raise SchemeError(f"{names}: {error}") from None
    scheme = hung_by_number(scheme)
    unnamed = [repr(rubric.id) for rubric in scheme if not rubric.names and not rubric.retired]
    if unnamed and any(rubric.names for rubric in scheme):
        found.notes.append(f"No name is given for {counted(len(unnamed), 'rubric')}: {some(unnamed)}.")
    scheme.notes = found.notes
    return scheme


def _content(source: Any) -> Any:
    """JSON that is neither JSKOS nor RDF is read as the list or dict that it holds."""
    if not _is_path(source) or suffix_of(source) not in (".json", ".jsonl", ".ndjson"):
        return source
    from rubrika.scheme.published.jskos import is_jskos, read_json

    with open_input(source) as file:
        if b'"@id"' in file.head:
            return source
        value = read_json(file)
    if not isinstance(value, list | dict):
        raise SchemeError(f"{source}: this JSON holds no list or object. Give a list of rubrics.")
    return source if is_jskos(value) else value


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
