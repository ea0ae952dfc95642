"""Writing a scheme as a table that `read_scheme` reads back the same."""

from collections.abc import Callable, Iterator, Sequence

import msgspec

from rubrika._util.files import StrPath, atomic_path
from rubrika.errors import SchemeError
from rubrika.inputs.opening import suffix_of
from rubrika.inputs.spreadsheets import SHEET_FORMATS, write_sheet
from rubrika.scheme.profile import profile_of_identifiers
from rubrika.scheme.scheme import Rubric, Scheme
from rubrika.scheme.tables import split_cell

_Cell = Callable[[Rubric], str]


def write_scheme(scheme: Scheme, path: StrPath) -> None:
    """Write CSV, TSV, Excel or Parquet, as the suffix says, with one row for each parent."""
    format_ = suffix_of(path).lstrip(".")
    if format_ not in SHEET_FORMATS or not str(path).lower().endswith(format_):
        raise SchemeError(
            f"{path}: a scheme is written as a table. End the name in .{', .'.join(SHEET_FORMATS)}."
        )
    names = dict(_by_language(scheme, "name", lambda rubric: rubric.names)) or {"name": lambda rubric: ""}
    details = {heading: cell for heading, cell in _details(scheme) if any(map(cell, scheme))}
    rows = (
        [
            rubric.id,
            *(cell(rubric) for cell in names.values()),
            parent,
            *(cell(rubric) for cell in details.values()),
        ]
        for rubric in scheme
        for parent in rubric.parents or [""]
    )
    with atomic_path(path) as draft, draft.open("wb") as file:
        write_sheet(file, format_, dict.fromkeys(["id", *names, "parent", *details], str), rows)


def _details(scheme: Scheme) -> Iterator[tuple[str, _Cell]]:
    yield "notation", lambda rubric: rubric.notation
    yield "other_notations", lambda rubric: _joined(rubric.other_notations)
    yield "uri", lambda rubric: rubric.uri
    yield from _by_language(
        scheme, "synonyms", lambda rubric: {tag: _joined(each) for tag, each in rubric.synonyms.items()}
    )
    yield from _by_language(scheme, "scope_note", lambda rubric: rubric.scope_notes)
    yield from _by_language(scheme, "definition", lambda rubric: rubric.definitions)
    yield "marc", lambda rubric: rubric.heading
    told = profile_of_identifiers(rubric.uri or rubric.id for rubric in scheme)
    vocabulary = scheme.profile.name if scheme.profile and not told else ""
    yield "marc_vocabulary", lambda rubric: vocabulary
    groups: dict[str, list[str]] = {}
    for group in scheme.collections.values():
        for id_ in scheme.branch(group.id):
            groups.setdefault(id_, []).append(group.name())
    yield "collections", lambda rubric: _joined(groups.get(rubric.id, []))
    yield "related", lambda rubric: _joined(rubric.related)
    yield "retired", lambda rubric: "yes" if rubric.retired else "no" if rubric.replaced_by else ""
    yield "replaced_by", lambda rubric: _joined(rubric.replaced_by)


def _by_language(
    scheme: Scheme, heading: str, texts: Callable[[Rubric], dict[str, str]]
) -> Iterator[tuple[str, _Cell]]:
    def cell_in(language: str) -> _Cell:
        return lambda rubric: texts(rubric).get(language, "")

    for language in sorted({language for rubric in scheme for language in texts(rubric)}):
        yield f"{heading}_{language}" if language else heading, cell_in(language)


def _joined(values: Sequence[str]) -> str:
    cell = " | ".join(values)
    return cell if split_cell(cell) == list(values) else msgspec.json.encode(values).decode()
