"""How to read a corpus, and what a reader tells about it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, NamedTuple, get_args

import msgspec

from rubrika.corpus.corpus import Document, Origin
from rubrika.errors import InputError, offer_choices
from rubrika.scheme.scheme import Rubric

EmptyLabels = Literal["unfiled", "none"]
Split = Literal["lewis", "apte", "sychra"]
Side = Literal["train", "test"]
_MOST_NOTES = 100


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The keyword arguments of `read_corpus` and `read_documents`."""

    id_column: str | None = None
    title_column: str | None = None
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    """Columns by name or number; for MARC, tags such as `650`; for Reuters, elements such as `places`."""
    label_separator: str | None = None
    empty_labels: EmptyLabels = "unfiled"
    """Whether a document without labels is not yet filed, or one to which no rubric applies."""
    input_format: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    split: Split | None = None
    side: Side | None = None
    """The side of a Reuters split; `train` if only the split is given."""
    vocabulary: str | None = None
    """The vocabulary to take a catalogue's labels from: a profile's name or file."""
    depth: Annotated[int, msgspec.Meta(ge=0)] = 0
    """The levels to shorten class numbers and headings to; 0 for all."""
    record_path: str | None = None
    """The element of XML, or the key of JSON, that holds the records."""
    scheme: Any = None
    """The `Scheme` that the labels are for, if it is known."""
    keep_all_html: bool = False
    keep_records: bool = False
    """Whether a document from MARC keeps its whole record, to be written out again, and any its `origin`."""

    @classmethod
    def parse(cls, values: dict[str, Any]) -> "ReadOptions":
        """Check keyword arguments. None stands for the default, and one column for a list of one."""
        given = {key: value for key, value in values.items() if value is not None}
        for key in values.keys() - cls.__struct_fields__:
            raise InputError(f"Unknown reading option {key!r}. {offer_choices(key, cls.__struct_fields__)}")
        for key in ("text_columns", "label_columns"):
            if isinstance(given.get(key), str):
                given[key] = [given[key]]
        for key, kind in (("empty_labels", EmptyLabels), ("split", Split), ("side", Side)):
            if key in given and given[key] not in get_args(kind):
                offer = offer_choices(str(given[key]), get_args(kind))
                raise InputError(f"Unknown value {given[key]!r} for {key}. {offer}")
        try:
            options = msgspec.convert(given, cls)
            b"\xff".decode(options.encoding or "utf-8", "replace")
        except msgspec.ValidationError as error:
            raise InputError(f"A reading option is wrong: {error}.") from None
        except (LookupError, ValueError):
            raise InputError(
                f"Unknown encoding {given['encoding']!r}. Give one such as utf-8 or cp1250."
            ) from None
        if options.side and not options.split:
            raise InputError("A side needs a split. Add --split lewis, apte or sychra.")
        return options


class _MadeId(str):
    """An id that the file does not give, on its way from a reader to `ReadContext.placed`."""


class Layout(NamedTuple):
    """A source's columns, and what each was taken for."""

    columns: list[str]
    ids: list[str]
    titles: list[str]
    texts: list[str]
    labels: list[str]
    unread_prose: list[str]


@dataclass
class ReadContext:
    """One call's options, and what its readers find out."""

    options: ReadOptions
    backlog: bool = False
    """Whether labels are beside the point, and an unreadable document keeps its place."""
    several: bool = False
    """Whether there are several sources, so that a row's number alone would not name it."""
    skips_labels: bool = False
    """Whether nobody will look at the labels, so that a reader may spare itself the work."""
    name: str | None = None
    """What ids call the current file, if not its path."""
    one_document: bool = False
    notes: list[str] = field(default_factory=list)
    rubrics: dict[str, Rubric] = field(default_factory=dict)
    """The rubrics that the files describe, by id."""
    cell_labels: set[str] = field(default_factory=set)
    """The labels that were cut from a cell, rather than given as a list."""
    catalogue: dict[str, Any] = field(default_factory=dict)
    """What the MARC reader has settled for all the sources."""
    layouts: list[Layout] = field(default_factory=list)
    """That of the first source with columns. It is a list, so that copies of this context share it."""

    def note(self, *sentences: str) -> None:
        for sentence in sentences:
            if len(self.notes) < _MOST_NOTES and sentence not in self.notes:
                self.notes.append(sentence)

    def fresh(self) -> "ReadContext":
        """Return the same call with nothing found out yet, for a worker."""
        return ReadContext(self.options, self.backlog, self.several, self.skips_labels)

    def for_one_document(self) -> "ReadContext":
        """Go on with a file that holds one record. A folder of them would give a flood of notes."""
        return replace(self, one_document=True, notes=[] if self.name else self.notes)

    def file_id(self, name: str) -> str:
        """Return the id of the document that is a whole file."""
        return self._made(self.name or printable_name(name))

    def row_id(self, name: str, number: int) -> str:
        """Return the id of a record that has none of its own."""
        if self.one_document:
            return self.file_id(name)
        return self._made(f"{self.file_id(name)}:{number}" if self.several else str(number))

    def _made(self, id_: str) -> str:
        return _MadeId(id_) if self.options.keep_records else id_

    def placed(self, document: Document, path: str, row: int) -> Document:
        """Give a document its origin, if that is wanted."""
        if self.options.keep_records:
            own_id = bool(row) and type(document.id) is not _MadeId
            is_whole = not own_id and document.id == self.file_id(path)
            document.id, document.origin = str(document.id), Origin(path, 0 if is_whole else row, own_id)
        return document

    @property
    def no_labels(self) -> tuple[str, ...] | None:
        """The labels of a document for which the file gives none."""
        return () if self.options.empty_labels == "none" else None


@contextmanager
def keywords_explained() -> Iterator[None]:
    """Messages name the command line's options. A traceback also shows what Python calls them."""
    try:
        yield
    except InputError as error:
        for flag in dict.fromkeys(re.findall(r"--([a-z-]+)", str(error))):
            stem = flag.replace("-", "_")
            for keyword in {stem, f"{stem}s"}.intersection(ReadOptions.__struct_fields__):
                if (note := f"In Python, --{flag} is {keyword}=.") not in getattr(error, "__notes__", ()):
                    error.add_note(note)
        raise


def printable_name(name: str) -> str:
    """Spell out the bytes of a file's name that are not UTF-8, as in an old archive."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
