"""From records with named fields to documents. Tables, JSON, XML and Python objects all come through here."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from html import unescape
from itertools import chain, islice
from typing import NamedTuple

from rubrika.corpus import prose
from rubrika.corpus.columns import LABELS, METADATA, USUAL_NAMES, Columns, listed
from rubrika.corpus.corpus import REJECTED, Document
from rubrika.corpus.label_columns import LabelColumns
from rubrika.corpus.label_objects import UnknownShapeError
from rubrika.corpus.nested import Fields
from rubrika.corpus.options import Layout, ReadContext
from rubrika.corpus.values import CELL_ERRORS, as_date, as_text, is_placeholder
from rubrika.errors import InputError, offer_choices
from rubrika.inputs import limits

Record = tuple[int, Fields | Document]
"""A record's place in its source, and its fields; or a finished document, such as an unreadable one."""

SAMPLE_RECORDS = 100
_LONGEST_PLACEHOLDER = 30
_HTML_START = re.compile(r"\s*<(?:p|div|html|h\d|blockquote|pre|[ou]l|!-- wp:)[\s>a-z]", re.IGNORECASE)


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


def read_records(
    records: Iterator[Record],
    name: str,
    place: Callable[[int], str],
    reading: ReadContext,
    header: Sequence[str] | None = None,
    earlier: Earlier | None = None,
    meanings: Mapping[str, str] | None = None,
) -> Iterator[Document]:
    """Yield one document for each record. Without a header, the columns are the keys met so far.

    `meanings` give the usual names of a format's own tags; any other tag then has no role.
    """
    sample = earlier.sample if earlier else list(islice(records, SAMPLE_RECORDS))
    source = _Source(name, place, reading, [one for _, one in sample if isinstance(one, dict)], meanings)
    source.begin(header)
    if earlier:
        source.widen([key for key in earlier.keys if key not in source.seen])  # described where they came
    rows = enumerate(records, earlier.records + 1) if earlier else enumerate(chain(sample, records), 1)
    for row, (line, fields) in rows:
        try:
            document = fields if isinstance(fields, Document) else source.document(fields, line)
        except RecursionError:
            document = Document("", "", error=str(limits.too_deep(place(line))))
        document.id = document.id or reading.row_id(name, row)
        yield document
    if not earlier or earlier.is_last:
        source.finish()


def _joined(fields: Fields, keys: list[str]) -> str | None:
    """Return the text under these keys, or None if the record has none of them."""
    text = None
    for key in keys:
        if key in fields:
            more = fields[key]
            if type(more) is not str or not more.isascii():  # Most cells are spared a call.
                more = as_text(more)
            if len(more) < _LONGEST_PLACEHOLDER and is_placeholder(more):
                more = ""
            text = f"{text}\n{more}" if text and more and more != text else text or more
    return text


class _Source:
    """The columns of one source, and how a record of it becomes a document."""

    def __init__(
        self,
        name: str,
        place: Callable[[int], str],
        reading: ReadContext,
        sample: list[Fields],
        meanings: Mapping[str, str] | None,
    ) -> None:
        self.name, self.place, self.reading, self.options = name, place, reading, reading.options
        self.sample, self.meanings = sample, meanings
        self.seen: dict[str, None] = {}

    def begin(self, header: Sequence[str] | None) -> None:
        self.seen = dict.fromkeys(header or [key for fields in self.sample for key in fields])
        self.may_widen = header is None
        try:
            self.settle()
            unread = [column for column in self.unused if prose.holds_prose(self.cells(column))]
            if self.seen:
                columns = self.columns
                roles = columns.ids, columns.titles, columns.texts, columns.labels
                self.reading.layouts[:] = self.reading.layouts or [Layout(list(self.seen), *roles, unread)]
                # A later record may yet bring the labels, but a header says all.
                self.check(labels_too=header is not None)
                self.check_unread(unread)
                self.describe(unread)
            self.label_columns = LabelColumns(self.columns.labels, self.sample, self.name, self.reading)
        except RecursionError:
            raise limits.too_deep(self.name) from None

    def settle(self) -> None:
        """Give each column that was met its role."""
        columns = self.columns = Columns(list(self.seen), self.options, self.sample, self.meanings)
        self.kept: dict[str, str] = {}
        """For each other column, its key in the metadata."""
        self.unused: list[str] = []
        """Those of these that have no usual name."""
        self.rivals: list[str] = []
        """Those of these that might hold the text."""
        self.set_aside([column for column in self.seen if column not in columns.used])
        self.is_plainly_text = any(columns.key_of(column) == "text" for column in columns.texts)
        marked = sum(bool(_HTML_START.match(_joined(one, columns.texts) or "")) for one in self.sample)
        self.is_html = 2 * marked > len(self.sample) and not self.is_plainly_text

    def set_aside(self, others: list[str]) -> None:
        columns = self.columns
        for column in others:
            if column.startswith("rubrika_"):  # the results of an earlier run
                continue
            self.kept[column] = METADATA.get(key := columns.key_of(column), column)
            if key not in METADATA and key not in LABELS and (key or not columns.meanings):
                self.unused.append(column)
                if not self.options.text_columns and not (columns.texts and prose.is_aside(column)):
                    self.rivals.append(column)

    def cells(self, column: str) -> list[object]:
        return [fields.get(column) for fields in self.sample]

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

    def check_unread(self, unread: list[str]) -> None:
        """Refuse to go by titles or scraps while the text stands in a column with an unusual name."""
        texts = [self.sure_text(_joined(fields, self.columns.texts) or "") for fields in self.sample]
        for column in unread:
            if column in self.rivals and prose.may_be_the_text(self.cells(column), texts):
                raise InputError(f"{self.name}: {self.question(column)}")

    def sure_text(self, text: str) -> str:
        """Whatever stands under the very name `text` is the text, however short."""
        return "text " * prose.LONG_WORDS if text and self.is_plainly_text else text

    def question(self, column: str) -> str:
        read = self.columns.texts or self.columns.titles
        return (
            f"is {column!r} the text? If so, give --text-column {column!r}; to go by "
            f"{listed(read) if self.columns.texts else 'the titles'} alone, give --text-column {read[0]!r}."
        )

    def describe(self, unread: Sequence[str] = ()) -> None:
        columns = self.columns
        sentence = f"{self.name}: {columns.describe()}."
        if columns.other_labels and not self.reading.backlog and not self.options.label_columns:
            sentence += f" To take labels from {listed(columns.other_labels)}, give --label-column."
        self.reading.note(sentence)
        if unread:
            self.reading.note(
                f"{self.name}: the prose in {listed(unread)} is not read. To read it, give --title-column, "
                "or --text-column for each column of text."
            )

    def finish(self) -> None:
        if self.seen:
            self.check(labels_too=True)
            if not self.columns.labels and not self.reading.backlog:
                offer = f"; there are {listed(list(self.kept))}" if self.kept else ""
                if self.options.scheme is None:
                    self.reading.note(f"{self.name}: found no labels. Name them with --label-column{offer}.")
                else:
                    remedy = (
                        f" If a column holds labels, name it with --label-column{offer}." if offer else ""
                    )
                    self.reading.note(
                        f"{self.name}: found no labels, so its documents count as unfiled.{remedy}"
                    )

    def document(self, fields: Fields, line: int) -> Document:
        if self.may_widen and not fields.keys() <= self.seen.keys():
            used = self.columns.used
            self.widen([key for key in fields if key not in self.seen])
            if self.columns.used != used:
                self.describe()
        columns = self.columns
        text, title = _joined(fields, columns.texts), _joined(fields, columns.titles)
        id_ = fields.get(columns.ids[0]) if columns.ids else ""
        id_ = (id_ if type(id_) is str and id_.isascii() else as_text(id_)).strip()
        id_ = "" if id_ in CELL_ERRORS else id_
        if text is None and title is None:
            return Document(id_, "", error=f"{self.place(line)}: it has no text. {self.text_remedy}")
        if not text:
            text = ""
            if rival := next((one for one in self.rivals if prose.outweighs(fields.get(one), "")), None):
                return Document(id_, "", error=f"{self.place(line)}: {self.question(rival)}")
        elif self.is_html:
            from rubrika.corpus.readers.html import markup_text

            text, title = markup_text(text, self.place(line)), title and unescape(title)
        try:
            labels = None if self.reading.skips_labels else self.label_columns.labels(fields)
        except UnknownShapeError as error:
            if not self.reading.backlog:
                return Document(id_, "", error=f"{self.place(line)}: {self.shape_remedy(error)}")
            labels = None
        metadata = self.metadata(fields) if self.kept else {}
        return Document(id_, text, labels, title.strip() if title else "", metadata)

    def shape_remedy(self, error: UnknownShapeError) -> str:
        keys = error.args[0]
        return (
            f"its labels are an object with {listed(keys)}. Name the part that holds them, "
            f"as in --label-column {f'{self.columns.labels[0]}.{keys[0]}'!r}."
        )

    def widen(self, keys: list[str]) -> None:
        self.seen |= dict.fromkeys(keys)
        if self.columns.missing or any(self.columns.key_of(key) in USUAL_NAMES for key in keys):
            labels = self.columns.labels
            self.settle()
            if self.columns.labels != labels:
                self.label_columns = LabelColumns(self.columns.labels, self.sample, self.name, self.reading)
        else:
            self.set_aside(keys)

    def metadata(self, fields: Fields) -> dict[str, str]:
        metadata: dict[str, str] = {}
        for column, value in fields.items():
            if (key := self.kept.get(column)) and (text := as_text(value, "; ").strip()):
                if key == "date":
                    metadata.setdefault(key, as_date(text))
                else:
                    metadata[key] = f"{metadata[key]}; {text}" if key in metadata else text
        if self.label_columns.answered:
            # The labels now say it. Written out beside them, the answer would be applied twice.
            metadata.pop("answer", None)
            if rejected := self.label_columns.rejected(fields):
                metadata[REJECTED] = rejected
        return metadata
