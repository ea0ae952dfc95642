"""From records with named fields to documents. Tables, JSON and Python objects all come through here."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from rubrika.corpus.columns import METADATA, Columns, base_key, has_role, listed
from rubrika.corpus.corpus import Document
from rubrika.corpus.options import Layout, ReadContext
from rubrika.corpus.values import as_date, as_labels, as_text
from rubrika.errors import InputError, offer_choices
from rubrika.inputs import limits

Fields = dict[str, Any]
Record = tuple[int, Fields | Document]
"""A record's place in its source, and its fields; or a finished document, such as an unreadable one."""

SAMPLE_RECORDS = 100
_PROSE_WORDS = 20
_YES = {"1", "1.0", "x", "true", "yes", "y", "ano", "да", "pravda", "истина"}
_NO = {"0", "0.0", "false", "no", "n", "ne", "нет", "nepravda", "ложь"}


class Earlier(NamedTuple):
    """What a reader that starts in the middle of a source must know to read as one from the start would."""

    sample: list[Record]
    """The source's first `SAMPLE_RECORDS` records."""
    records: int
    keys: Sequence[str]
    """The keys of the records before, in the order they were met."""
    is_last: bool
    """Whether no records follow these."""


class NoTextError(InputError):
    """Records have no text, so they may be no corpus at all."""


def unreadable(place: str, cause: str) -> Document:
    """Stand in for a document. Whoever numbers the records gives it an id."""
    return Document("", "", error=f"{place}: {cause}")


def flattened(fields: Fields, place: Callable[[int], str], number: int) -> Fields | Document:
    """Give nested fields dotted names. Those under `metadata` keep their own."""
    try:
        return _flat(fields, "", 1) if dict in map(type, fields.values()) else fields
    except RecursionError:
        return Document("", "", error=str(limits.too_deep(place(number))))


def _flat(fields: Fields, prefix: str, depth: int) -> Fields:
    if depth > limits.NESTING:
        raise RecursionError
    flat: Fields = {}
    for key, value in fields.items():
        if type(value) is not dict:
            flat[f"{prefix}{key}"] = value
        elif key == "metadata" and not prefix:
            flat = _flat(value, "", depth + 1) | flat
        else:
            flat |= _flat(value, f"{prefix}{key}.", depth + 1)
    return flat


def read_records(
    records: Iterator[Record],
    name: str,
    place: Callable[[int], str],
    reading: ReadContext,
    header: Sequence[str] | None = None,
    earlier: Earlier | None = None,
) -> Iterator[Document]:
    """Yield one document for each record. Without a header, the columns are the keys met so far."""
    sample = earlier.sample if earlier else list(islice(records, SAMPLE_RECORDS))
    layout = _Layout(
        name, place, reading, header, [fields for _, fields in sample if isinstance(fields, dict)]
    )
    if earlier:
        layout.widen([key for key in earlier.keys if key not in layout.seen])  # described where they came
    rows = enumerate(records, earlier.records + 1) if earlier else enumerate(chain(sample, records), 1)
    for row, (line, fields) in rows:
        try:
            document = fields if isinstance(fields, Document) else layout.document(fields, line)
        except RecursionError:
            document = Document("", "", error=str(limits.too_deep(place(line))))
        document.id = document.id or reading.row_id(name, row)
        yield document
    if not earlier or earlier.is_last:
        layout.finish()


def _joined(fields: Fields, keys: list[str]) -> str | None:
    """Return the text under these keys, or None if the record has none of them."""
    text = None
    for key in keys:
        if key in fields:
            more = as_text(fields[key])
            text = f"{text}\n{more}" if text and more else text or more
    return text


class _Layout:
    """The columns of one source, and how a record of it becomes a document."""

    def __init__(
        self,
        name: str,
        place: Callable[[int], str],
        reading: ReadContext,
        header: Sequence[str] | None,
        sample: list[Fields],
    ) -> None:
        self.name, self.place, self.reading, self.options = name, place, reading, reading.options
        self.no_labels = reading.no_labels
        self.seen: dict[str, str] = {}
        """For each column, its key in the metadata."""
        self.meet(header or [key for fields in sample for key in fields])
        self.columns = Columns(list(self.seen), self.options)
        if self.seen:
            roles = self.columns.ids, self.columns.titles, self.columns.texts, self.columns.labels
            reading.layouts.append(Layout(list(self.seen), *roles, []))
            # A later record may yet bring the labels, but a header says all.
            self.check(labels_too=header is not None)
            self.check_titles_alone(sample)
            self.describe()
        values = {
            as_text(fields.get(key)).strip().lower() for fields in sample for key in self.columns.labels
        }
        self.ticks = (
            len(self.options.label_columns) > 1 and bool(values & _YES) and values <= {"", *_YES, *_NO}
        )
        if self.ticks:
            reading.note(f"{name}: each label column is a rubric, and its cells say whether it applies.")

    def meet(self, columns: Sequence[str]) -> None:
        for column in columns:
            if column not in self.seen:
                self.seen[column] = METADATA.get(base_key(column), column)

    @property
    def text_remedy(self) -> str:
        return f"Give --text-column with its name or number; there are {listed(list(self.seen)) or 'none'}."

    def check(self, *, labels_too: bool) -> None:
        for name in self.columns.missing:
            # A backlog needs no labels, whatever the options of training were.
            if name not in self.options.label_columns or (labels_too and not self.reading.backlog):
                raise InputError(
                    f"{self.name}: there is no column {name!r}. {offer_choices(name, self.seen)}"
                )
        if not self.columns.texts and not self.columns.titles:
            raise NoTextError(f"{self.name}: no column has a usual name for text. {self.text_remedy}")

    def check_titles_alone(self, sample: list[Fields]) -> None:
        """Refuse to go by the titles while the text stands in a column with an unusual name."""
        if self.columns.texts:
            return
        for column, key in self.seen.items():
            if column not in self.columns.used and key not in METADATA:
                cells = (fields.get(column) for fields in sample)
                if 2 * sum(isinstance(cell, str) and cell.count(" ") > _PROSE_WORDS for cell in cells) > len(
                    sample
                ):
                    raise InputError(
                        f"{self.name}: is {column!r} the text? If so, give --text-column {column!r}; "
                        f"to go by the titles alone, give --text-column {self.columns.titles[0]!r}."
                    )

    def describe(self) -> None:
        columns = self.columns
        sentence = f"{self.name}: {columns.describe()}."
        if columns.other_labels and not self.reading.backlog and not self.options.label_columns:
            sentence += f" To take labels from {listed(columns.other_labels)}, give --label-column."
        self.reading.note(sentence)

    def finish(self) -> None:
        if self.seen:
            self.check(labels_too=True)
            if not self.columns.labels and not self.reading.backlog:
                others = [column for column in self.seen if column not in self.columns.used]
                offer = f"; there are {listed(others)}" if others else ""
                self.reading.note(f"{self.name}: found no labels. Name them with --label-column{offer}.")

    def document(self, fields: Fields, line: int) -> Document:
        if not fields.keys() <= self.seen.keys():
            used = self.columns.used
            self.widen([key for key in fields if key not in self.seen])
            if self.columns.used != used:
                self.describe()
        columns = self.columns
        text, title = _joined(fields, columns.texts), _joined(fields, columns.titles)
        id_ = as_text(fields.get(columns.ids[0])).strip() if columns.ids else ""
        if text is None and title is None:
            return Document(id_, "", error=f"{self.place(line)}: it has no text. {self.text_remedy}")
        metadata = {} if columns.used.issuperset(fields) else self.metadata(fields)
        return Document(id_, text or "", self.labels(fields), title.strip() if title else "", metadata)

    def widen(self, keys: list[str]) -> None:
        self.meet(keys)
        if self.columns.missing or any(map(has_role, keys)):
            self.columns = Columns(list(self.seen), self.options)

    def labels(self, fields: Fields) -> tuple[str, ...] | None:
        if self.ticks:
            cells = {key: as_text(fields.get(key)).strip().lower() for key in self.columns.labels}
            ticked = tuple(key for key, cell in cells.items() if cell and cell not in _NO)
            return ticked if any(cells.values()) else self.no_labels
        found: list[str] | None = None
        for key in self.columns.labels:
            separator = self.options.label_separator or (" " if key == "subject_uris" else None)
            if (labels := as_labels(value := fields.get(key), separator)) is not None:
                if type(value) is str and value[0] != "[" and not self.reading.backlog:
                    self.reading.cell_labels.update(labels)
                found = labels if found is None else found + labels
        return self.no_labels if found is None else tuple(dict.fromkeys(found))

    def metadata(self, fields: Fields) -> dict[str, str]:
        metadata: dict[str, str] = {}
        for column, value in fields.items():
            if (
                column not in self.columns.used
                and column[:8] != "rubrika_"
                and (text := as_text(value, "; ").strip())
            ):
                key = self.seen[column]
                if key == "date":
                    metadata.setdefault(key, as_date(text))
                else:
                    metadata[key] = f"{metadata[key]}; {text}" if key in metadata else text
        return metadata
