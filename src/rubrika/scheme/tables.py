"""A scheme as a table: with a parent column, a path column or a column for each level, or Annif's."""

import re
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from rubrika._util.files import StrPath
from rubrika._util.unicode import normalise
from rubrika._util.wording import some
from rubrika.errors import SchemeError
from rubrika.inputs import limits
from rubrika.inputs.opening import open_input, suffix_of
from rubrika.inputs.spreadsheets import unguard
from rubrika.inputs.tables import Table, column_key, read_table
from rubrika.scheme.columns import COLUMN_NAMES, Column, understand
from rubrika.scheme.findings import Findings
from rubrika.scheme.merging import by_language, described, in_order, joined_notes, tidy
from rubrika.scheme.scheme import Collection, Rubric, base_language

_URI = re.compile(r"<\S+>|[a-zA-Z][\w+.-]*:\S+")
_WEB_URI = re.compile(r"https?://\S+|urn:\S+")
_SEPARATORS = re.compile(r"[|;\n]")
_PATH_SEPARATORS = (">", "::", "»", "→", "|", "\\", " / ", "/")
_YES = {"true", "yes", "y", "1", "x", "ano", "pravda", "да", "истина", "retired", "deprecated", "obsolete"}
_NO = {"", "false", "no", "n", "0", "ne", "nepravda", "нет", "ложь", "active"}


def read_scheme_table(path: StrPath, language: str, found: Findings) -> list[Rubric]:
    """Return a record for each row. Text in no stated language is taken to be in `language`."""
    # Annif's TSV has no header, though its first subject may be called "term" or "name".
    table = read_table(path, header=False if _starts_with_uri(path) else None, names=COLUMN_NAMES)
    if not table.has_header and any(column.language for column in understand(table.rows[0])):
        table.header, table.has_header = table.rows.pop(0), True
        del table.lines[0]
    found.notes += table.notes
    columns = understand(table.header) if table.has_header else _columns_without_header(table)
    return table_rubrics(table, columns, language, found)


def table_rubrics(table: Table, columns: list[Column], language: str, found: Findings) -> list[Rubric]:
    used = {column.position for column in columns}
    if unread := [repr(name) for position, name in enumerate(table.header) if name and position not in used]:
        found.notes.append(f"{table.name}: left out the columns {some(unread)}.")
    return _Rows(table, columns, language).rubrics(found)


def _starts_with_uri(path: StrPath) -> bool:
    if not Path(path).is_file():
        return False
    with open_input(path) as file:
        return bool(re.match(rb"\W*(https?://|urn:)\S+\t", file.head))


def _columns_without_header(table: Table) -> list[Column]:
    if _URI.fullmatch(table.rows[0][0].strip()):
        roles = ("uri", "name", "notation")[: len(table.header)]
        return [Column(position, role) for position, role in enumerate(roles)]
    if len(table.header) == 1 and suffix_of(table.name) == ".txt":
        return [Column(0, "name")]
    raise SchemeError(
        f"{table.place(0)}: no column is called id, uri, name or path; the first row has "
        f"{some(repr(cell[:40]) for cell in table.rows[0])}. Add the header: id, name, parent."
    )


def bare(id_: str) -> str:
    """Take the angle brackets off a URI."""
    return id_[1:-1] if id_.startswith("<") and id_.endswith(">") and ":" in id_ else id_


def split_cell(cell: str) -> list[str]:
    """Return the values in a cell: a JSON list, or text split by `|`, `;` or lines."""
    if cell.startswith("["):
        try:
            return [str(value) for value in msgspec.json.decode(cell, type=list[str | int])]
        except msgspec.DecodeError:
            pass
    return [value for part in _SEPARATORS.split(cell) if (value := part.strip())]


class _Rows:
    """Turns a table into records a column at a time, so that absent columns cost nothing."""

    def __init__(self, table: Table, columns: list[Column], language: str) -> None:
        self.table = table
        self.columns = columns
        self.language = language

    def rubrics(self, found: Findings) -> list[Rubric]:
        names = self._texts("name")
        paths = self._paths(names)
        ids = self._ids(paths)
        self._refuse_two_names(ids, names)
        found.vocabulary = next(filter(None, self._first("vocabulary")), found.vocabulary)
        members: dict[str, list[str]] = {}
        for id_, cell in zip(ids, self._first("collection"), strict=False):
            for name in split_cell(cell):
                members.setdefault(name, []).append(id_)
        found.collections += (Collection(name, members=in_order(each)) for name, each in members.items())
        replaced_by = self._links("replaced_by")
        scope_notes, definitions = self._notes("scope_note", "note"), self._notes("definition")
        if any(definitions):
            both = list(map(described, scope_notes, definitions))
            scope_notes, definitions = ([each[key] for each in both] for key in both[0])
        fields: list[Any] = [
            names,
            self._parents(),
            self._synonyms(),
            self._first("notation") or repeat(""),
            self._uris(ids),
            scope_notes,
            self._links("related"),
            self._retired(names, replaced_by),
            replaced_by,
            [in_order(split_cell(cell)) for cell in self._first("other_notation")] or repeat(()),
            definitions,
            self._first("heading") or repeat(""),
        ]
        rubrics = list(map(Rubric, ids, *fields))
        return list(self._hang_on_paths(rubrics, paths)) if paths else rubrics

    def _with_role(self, role: str) -> list[Column]:
        return [column for column in self.columns if column.role == role]

    def _cells(self, column: Column) -> list[str]:
        cells = [row[column.position].strip() for row in self.table.rows]
        if self.table.delimiter:
            cells = [unguard(cell) if cell[:1] == "'" else cell for cell in cells]
        return [cell if cell.isascii() else normalise("NFC", cell) for cell in cells]

    def _first(self, role: str) -> list[str]:
        return next(map(self._cells, self._with_role(role)), [])

    def _languages(self, column: Column) -> list[str]:
        stated = [] if column.language else self._first("language")
        tags = [tag.lower().replace("_", "-") or self.language for tag in stated]
        return tags or [column.language or self.language] * len(self.table.rows)

    def _ids(self, paths: list[tuple[str, ...]]) -> list[str]:
        ids = self._first("id") or self._first("uri") or self._first("notation")
        ids = ids or [" > ".join(path) for path in paths] or self._first("name")
        if not self.table.rows:
            raise SchemeError(
                f"{self.table.name}: the table has a header but no rubrics. Add a row for each."
            )
        if not ids:
            raise SchemeError(
                f"{self.table.name}: no column is called id, uri, name or path; there are "
                f"{some(map(repr, self.table.header))}. Rename the one that tells the rubrics apart to id."
            )
        if "" in ids:
            raise SchemeError(f"{self.table.place(ids.index(''))}: the rubric has no id. Give it one.")
        return list(map(bare, ids))

    def _uris(self, ids: list[str]) -> list[str]:
        if self._with_role("uri"):
            return list(map(bare, self._first("uri")))
        return [id_ if _WEB_URI.fullmatch(id_) else "" for id_ in ids]

    def _texts(self, role: str) -> list[dict[str, str]]:
        texts: list[dict[str, str]] = [{} for _ in self.table.rows]
        regional = False
        for column in self._with_role(role):
            languages = self._languages(column)
            regional = regional or any("-" in tag for tag in set(languages))
            for row, cell, language in zip(texts, self._cells(column), languages, strict=True):
                if cell:
                    row.setdefault(language, tidy(cell))
        return list(map(by_language, texts)) if regional else texts

    def _notes(self, *roles: str) -> list[dict[str, str]]:
        columns = [column for role in roles for column in self._with_role(role)]
        tagged = [zip(self._languages(column), self._cells(column), strict=True) for column in columns]
        rows = zip(*tagged, strict=True)
        notes = [joined_notes((tag, tidy(cell)) for tag, cell in row if cell) for row in rows]
        return notes or [{} for _ in self.table.rows]

    def _refuse_two_names(self, ids: list[str], names: list[dict[str, str]]) -> None:
        if len(set(ids)) == len(ids):
            return
        first: dict[tuple[str, str], int] = {}
        for row, id_ in enumerate(ids):
            for language, name in names[row].items():
                earlier = first.setdefault((id_, language), row)
                if names[earlier][language] != name:
                    raise SchemeError(
                        f"{self.table.place(row)}: the id {id_!r} has the name {name!r}, but "
                        f"{names[earlier][language]!r} in {self.table.unit} {self.table.lines[earlier]}. "
                        "Give each rubric its own id, or move one name to a synonyms column."
                    )

    def _synonyms(self) -> list[dict[str, tuple[str, ...]]]:
        synonyms: list[dict[str, tuple[str, ...]]] = [{} for _ in self.table.rows]
        for column in self._with_role("synonym"):
            for row, cell, tag in zip(synonyms, self._cells(column), self._languages(column), strict=True):
                if found := [synonym for value in split_cell(cell) if (synonym := tidy(value))]:
                    language = base_language(tag)
                    row[language] = in_order([*row.get(language, ()), *found])
        return synonyms

    def _parents(self) -> list[tuple[str, ...]]:
        """Keep each cell whole: whether `a;b` is one rubric or two shows only when all ids are known."""
        parents: list[tuple[str, ...]] = [()] * len(self.table.rows)
        for column in self._with_role("parent"):
            cells = self._cells(column)
            parents = [(*row, cell) if cell else row for row, cell in zip(parents, cells, strict=True)]
        return parents

    def _links(self, role: str) -> list[tuple[str, ...]]:
        cells = self._first(role)
        return [(cell,) if cell else () for cell in cells] or [()] * len(self.table.rows)

    def _retired(self, names: list[dict[str, str]], replaced_by: list[tuple[str, ...]]) -> list[bool]:
        marks = [column_key(cell) for cell in self._first("retired")]
        for row, mark in enumerate(marks):
            if mark not in _YES and mark not in _NO:
                raise SchemeError(
                    f"{self.table.place(row)}: is the rubric retired? Write yes or no, not {mark!r}."
                )
        if marks:
            return [
                mark in _YES or bool(links and not mark)
                for mark, links in zip(marks, replaced_by, strict=True)
            ]
        if {column.role for column in self.columns} - {"notation"} == {"uri", "name"}:
            # Annif retires a subject by emptying its labels.
            return [not row for row in names]
        return list(map(bool, replaced_by))

    def _paths(self, names: list[dict[str, str]]) -> list[tuple[str, ...]]:
        if self._with_role("parent"):
            return []
        if cells := self._first("path"):
            separator = next((mark for mark in _PATH_SEPARATORS if any(mark in cell for cell in cells)), ">")
            steps: Any = (cell.split(separator) for cell in cells)
        else:
            steps = self._levels()
        paths = [tuple(step for typed in path if (step := tidy(typed))) for path in steps]
        for row, path in enumerate(paths):
            if len(path) > limits.NESTING:
                raise limits.too_deep(self.table.place(row))
        if not paths or not any(names):
            return paths
        codes = self._first("id") or self._first("notation") or [""] * len(paths)
        rows = zip(paths, names, codes, strict=True)
        ends = [path[-1] == code or path[-1] in row.values() for path, row, code in rows if path]
        if 2 * sum(ends) > len(ends):
            return paths
        # These paths stop at the parent.
        return [(*path, *list(row.values())[:1]) for path, row in zip(paths, names, strict=True)]

    def _levels(self) -> Iterator[list[str]]:
        """In an outline, empty cells at the start of a row stand for those of the row above."""
        path: list[str] = []
        for cells in zip(*map(self._cells, self._with_role("level")), strict=True):
            indent = next((level for level, cell in enumerate(cells) if cell), 0)
            path = [*path[:indent], *cells[indent:]]
            yield path

    def _hang_on_paths(self, rubrics: list[Rubric], paths: list[tuple[str, ...]]) -> Iterator[Rubric]:
        """Give each rubric the parent that its path names, and make the steps that have no row."""
        ids = {path: rubric.id for rubric, path in zip(rubrics, paths, strict=True)}
        implied = {path[:length] for path in paths for length in range(1, len(path))} - ids.keys()
        ids |= {path: " > ".join(path) for path in implied}
        for rubric, path in [*zip(rubrics, paths, strict=True), *((Rubric(ids[p]), p) for p in implied)]:
            names = rubric.names or ({self.language: path[-1]} if path else {})
            yield replace(rubric, names=names, parents=(ids[path[:-1]],) if len(path) > 1 else ())
