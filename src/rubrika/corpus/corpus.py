"""Documents and the rubrics they were filed under."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import msgspec

from rubrika.errors import InputError
from rubrika.inputs.frames import FrameColumns, FrameKind
from rubrika.scheme.scheme import Scheme

_BLOCK_DOCUMENTS = 1536
_BLOCK_CHARACTERS = 2_000_000
_WORD = re.compile(r"[^\W_]").search
LABELLED_BY_MODEL = "labelled_by_model"
"""The key in a document's metadata that names the model which gave its labels."""
REJECTED = "rejected"
"""The key in a document's metadata that lists the labels to which a person said no, divided by bars."""


class Origin(NamedTuple):
    """Where a document was read."""

    path: str
    row: int
    """Its number in the file, from 1, whichever columns are read. 0 for a whole file."""
    own_id: bool
    """Whether the file gives its id. Otherwise that was made from the row or the file's name."""


class Document(msgspec.Struct, omit_defaults=True, gc=False):
    """One document. `labels` is None when it is not yet filed, and empty when no rubric applies."""

    id: str
    text: str
    labels: tuple[str, ...] | None = None
    title: str = ""
    metadata: dict[str, str] = {}
    error: str | None = None
    """Why it could not be read. Only a backlog holds such documents, each in its place."""
    record: Any = None
    """The `MarcRecord` that it was read from, if `keep_records` asked for it."""
    origin: Origin | None = None
    """Where it stands in its file, if `keep_records` asked for it."""

    @property
    def model_labelled(self) -> bool:
        """Whether its labels are a model's, which no person has checked."""
        return self.labels is not None and bool(self.metadata.get(LABELLED_BY_MODEL))

    @property
    def is_blank(self) -> bool:
        """Whether it has no word, and so can be no example, whatever its labels."""
        if self.text[:1].isalnum():
            return False
        return not (_WORD(self.text) or _WORD(self.title) or _WORD(self.metadata.get("keywords", "")))

    @property
    def full_text(self) -> str:
        """The title and the text as they are analysed; places in a reason count from its start."""
        return f"{self.title}\n{self.text}" if self.title else self.text


class FrameSource(NamedTuple):
    kind: FrameKind
    rows: list[Document]
    """What each row was read as."""


@dataclass(repr=False)
class Corpus:
    """Documents in the order they were read."""

    documents: list[Document]
    scheme: Scheme | None = None
    """The scheme that the files imply, such as a folder tree's."""
    notes: list[str] = field(default_factory=list)
    """What the reader understood and did, in sentences for the user."""
    source: FrameSource | None = field(default=None, compare=False)
    """The frame that it was read from, if any."""

    def __len__(self) -> int:
        return len(self.documents)

    def __iter__(self) -> Iterator[Document]:
        return iter(self.documents)

    def __getitem__(self, row: int) -> Document:
        return self.documents[row]

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} documents>"

    def take(self, rows: Iterable[int]) -> "Corpus":
        return Corpus([self.documents[row] for row in rows], self.scheme, source=self.source)

    def filed(self) -> "Corpus":
        """Return the documents that someone has filed, if only under no rubric."""
        return Corpus([doc for doc in self if doc.labels is not None], self.scheme, self.notes, self.source)

    def with_text(self) -> "Corpus":
        """Return the documents that have any words."""
        return Corpus([doc for doc in self if not doc.is_blank], self.scheme, self.notes, self.source)

    def frame_like(
        self, columns: FrameColumns, documents: Iterable[Document] | None = None, library: str | None = None
    ) -> Any:
        """Make a frame of the kind that this was read from. Rows for `documents` keep their index."""
        kind, rows = self.source or FrameSource(FrameKind(), [])
        first = {(one.id, one.text): row for row, one in reversed(list(enumerate(rows)))}
        places = None if documents is None or not rows else [first[one.id, one.text] for one in documents]
        return kind.frame(columns, places, library)

    def labels(self) -> Iterator[str]:
        """Yield every occurrence of a label."""
        return (label for document in self for label in document.labels or ())


def batches(documents: Iterable[Document], most: int, characters: int) -> Iterator[list[Document]]:
    """Gather documents into lists, each of which ends at `most` documents or past so many characters."""
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.text)
        if len(batch) == most or size > characters:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def blocks_of(documents: Iterable[Document | str]) -> Iterator[list[Document]]:
    """Gather documents into blocks. A bare text's id is its position, counted from 1."""
    return batches(map(as_document, count(1), documents), _BLOCK_DOCUMENTS, _BLOCK_CHARACTERS)


def is_missing(value: Any) -> bool:
    return value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType"


def as_document(number: int, given: Any) -> Document:
    if isinstance(given, Document):
        return given
    if not isinstance(given, str) and not is_missing(given):
        raise InputError(f"Document {number} is of type {type(given).__name__}. Give texts or Documents.")
    return Document(str(number), str(given) if isinstance(given, str) else "")
