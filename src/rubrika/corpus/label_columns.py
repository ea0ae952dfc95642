"""How a source's columns spell labels. What one cell leaves open, the first records settle."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from rubrika.corpus.columns import base_key
from rubrika.corpus.label_objects import as_flag, items_of
from rubrika.corpus.nested import Fields
from rubrika.corpus.options import ReadContext
from rubrika.corpus.outcome import Joined
from rubrika.corpus.values import as_labels, as_text, spelt_value, tidy_label
from rubrika.scheme.labels import Finder

_BRACKETED = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}")
_CELLS_REMEMBERED = 4096
_TEXT = {str}
_FLAGS_START = re.compile(r"\s*\[\s*[01tfTF]")
# Labels would not repeat, so three of 0 and 1 need no brackets.
_BARE_FLAGS = re.compile(r"[01](?>[ ,;|]+[01]){2,}+")
_ANSWERS = {"accept", "reject", "ignore"}


class _Style(NamedTuple):
    separator: str | None = None
    bracketed: bool = False
    """Whether cells are lists without quotation marks, as `[roads, waste]`."""
    flags: bool = False
    """Whether lists have a 0 or a 1 for each rubric."""
    needs_any: bool = False
    """Whether an empty list means that nobody has looked yet."""


class LabelColumns:
    def __init__(self, columns: Sequence[str], sample: list[Fields], name: str, reading: ReadContext) -> None:
        self.columns, self.name, self.reading = columns, name, reading
        self.no_labels, self.checked = reading.no_labels, not reading.backlog
        self._in_cell = lru_cache(_CELLS_REMEMBERED)(self._read_cell)
        self.styles = {
            column: self._style(column, [fields.get(column) for fields in sample]) for column in columns
        }
        cells = {as_text(fields.get(column)).strip() for fields in sample for column in columns}
        if reading.options.label_columns:
            is_flags = set(map(as_flag, cells - {""})) in ({True}, {True, False})
        else:  # `Subject 1` and `Subject 2` may hold the classes 0 and 1, but then leave gaps.
            is_flags = set(map(as_flag, cells)) == {True, False}
        self.ticks = len(columns) > 1 and is_flags
        if self.ticks:
            self._note("each label column is a rubric, and its cells say whether it applies.")
        answers = set(map(_answer, sample)) - {""}
        self.answered = bool(columns and answers) and answers <= _ANSWERS
        if self.answered:
            self._note(
                "a document whose 'answer' is reject does not have its label, and one whose "
                "'answer' is ignore is not yet filed."
            )

    def labels(self, fields: Fields) -> tuple[str, ...] | None:
        if self.ticks:
            cells = {column: as_text(fields.get(column)).strip() for column in self.columns}
            ticked = tuple(column for column, cell in cells.items() if cell and as_flag(cell) is not False)
            return ticked if any(cells.values()) else self.no_labels
        if self.answered and _answer(fields) != "accept":
            return () if self.rejected(fields) else None
        found: tuple[str, ...] | None = None
        for column, style in self.styles.items():
            value = _accepted(fields) if self.answered and column == "accept" else fields.get(column)
            if type(value) is str:
                labels = self._in_cell(value, style)
            elif type(value) is list and value and not style.flags and _TEXT.issuperset(map(type, value)):
                labels = tuple(dict.fromkeys(filter(None, map(tidy_label, value)))) or None
            else:
                labels = self._in_value(value, style)
            if labels is not None:
                found = labels if found is None else tuple(dict.fromkeys(found + labels))
                if self.answered:
                    break
        return self.no_labels if found is None else found

    def rejected(self, fields: Fields) -> str:
        """Return the label to which Prodigy's annotator said no. A rejected choice says nothing."""
        if _answer(fields) != "reject" or fields.get("accept") is not None:
            return ""
        return "|".join(label for column in self.columns for label in as_labels(fields.get(column)) or ())

    def _read_cell(self, text: str, style: _Style) -> tuple[str, ...] | None:
        cell = text.strip()
        if (style.bracketed or "," in cell) and _BRACKETED.fullmatch(cell) and spelt_value(cell) is None:
            labels = self._in_value(cell[1:-1].replace('"', "").split(style.separator or ","), style)
            is_divided = "," in cell
        else:
            labels, is_divided = self._in_value(cell, style), cell[:1] in "[{"
        if labels and self.checked and not is_divided:
            self.reading.cell_labels.update(labels)
        return labels

    def _in_value(self, value: Any, style: _Style) -> tuple[str, ...] | None:
        # Three of 0 and 1 are flags wherever they come, since labels would not repeat.
        if (flags := _flags_in(value)) and (style.flags or len(flags) > 2):
            return tuple(str(place) for place, flag in enumerate(flags) if flag)
        labels = as_labels(value, style.separator)
        if labels is None or (style.needs_any and not labels and not items_of(value)):
            return None
        return tuple(dict.fromkeys(labels))

    def _style(self, column: str, values: list[Any]) -> _Style:
        lists = [flags for value in values if (flags := _flags_in(value))]
        filled = [value for value in values if as_text(value).strip()]
        if lists and len(lists) == len(filled) and len(set(map(len, lists))) == 1:
            self._note(f"{column!r} has a flag for each rubric. The rubrics are 0 to {len(lists[0]) - 1}.")
            return _Style(flags=True)
        cells = [value.strip() for value in filled if type(value) is str]
        bracketed = 2 * sum(bool(_BRACKETED.fullmatch(cell)) for cell in cells) > len(cells)
        separator = self.reading.options.label_separator or (" " if column == "subject_uris" else None)
        if not separator and not bracketed:
            separator = self._separator(column, [cell for cell in cells if spelt_value(cell) is None])
        return _Style(separator, bracketed, needs_any=base_key(column) in ("annotations", "completions"))

    def _separator(self, column: str, cells: list[str]) -> str | None:
        """Return what the cells prove to divide their labels, if it is not the usual."""
        if any("|" in cell for cell in cells):
            counts = Counter(label for cell in cells for label in as_labels(cell, "|") or ())
            names = Joined(";", counts)
            # The parts of a name come again, but never apart.
            never_apart = all(uses == 1 and part not in counts for part, uses in names.uses.items())
            return "|" if never_apart and any(counts[name] > 1 for name in names.marked) else None
        if any(";" in cell or "\n" in cell for cell in cells):
            return None
        labels = Counter(label for cell in cells for label in as_labels(cell) or ())
        hashed, spaced = Joined("#", labels), Joined(" ", labels)
        starts = {parts[0] for parts in hashed.marked.values()}
        # As doccano writes them, and unlike "issue#1" beside "issue#2".
        if hashed.mostly_labels or (len(starts) > 1 and starts & labels.keys() and hashed.are_lists(labels)):
            joined = hashed
        elif (
            spaced.mostly_labels and spaced.of_labels == list(spaced.marked) and all(map(str.islower, labels))
        ):
            joined = spaced
        else:
            return None
        scheme = self.reading.options.scheme
        if scheme is not None and any(map(Finder(scheme).find, joined.marked)):
            return None
        self._note(
            f"labels in {column!r} are divided by {joined.mark!r}, as in {min(joined.marked)!r}. "
            "If that is one name, give --label-separator '|'."
        )
        return joined.mark

    def _note(self, sentence: str) -> None:
        if self.checked:
            self.reading.note(f"{self.name}: {sentence}")


def _answer(fields: Fields) -> str:
    return as_text(fields.get("answer")).strip().lower()


def _accepted(fields: Fields) -> Any:
    """Return Prodigy's choices. An option that is only numbered goes by its text."""
    options = (one for one in items_of(fields.get("options")) or () if isinstance(one, dict))
    texts = {one["id"]: one.get("text") for one in options if type(one.get("id")) is int}
    if not texts or (chosen := items_of(fields.get("accept"))) is None:
        return fields.get("accept")
    return [(type(one) is int and texts.get(one)) or one for one in chosen]


def _flags_in(value: Any) -> list[bool | None] | None:
    """Return the flags, if this is a list of several and nothing else."""
    if type(value) is str:
        if _BARE_FLAGS.fullmatch(value.strip()):
            return [digit == "1" for digit in value if digit in "01"]
        value = spelt_value(value.strip()) if _FLAGS_START.match(value) else None
    items = items_of(value) if value is not None else None
    flags = [
        as_flag(item) if not isinstance(item, str) or not item.isalpha() else None for item in items or ()
    ]
    return flags if len(flags) > 1 and None not in flags else None
