"""The bodies of Rubrika's own API."""

from typing import Annotated

import msgspec

from rubrika.corpus.corpus import Document
from rubrika.desk.options import BATCH
from rubrika.desk.store.documents import Status
from rubrika.policy.results import Broader, Suggestion

Id = Annotated[str, msgspec.Meta(min_length=1, max_length=2000)]
Labels = Annotated[list[str], msgspec.Meta(max_length=BATCH)]


class Input(msgspec.Struct, forbid_unknown_fields=True):
    """A misspelt field is refused, not ignored."""


class NewDocument(Input):
    """A document. `labels` are a person's: ids, URIs, notations, names or synonyms."""

    text: str
    id: Id | None = None
    title: str = ""
    metadata: dict[str, str] = {}
    labels: Labels | None = None

    def document(self, otherwise_id: str) -> Document:
        labels = None if self.labels is None else tuple(self.labels)
        return Document(self.id or otherwise_id, self.text, labels, self.title, self.metadata)


class NewDocuments(Input):
    """With `overwrite`, a known id gets the new text. Labels never replace a decision made at the desk."""

    documents: list[NewDocument]
    overwrite: bool = False


class Receipt(msgspec.Struct):
    """The id under which a document is stored, and what became of it."""

    id: str
    outcome: str


class Receipts(msgspec.Struct):
    documents: list[Receipt]
    notes: list[str]


class NewDecision(Input):
    """To change a decided document, give its `decision` as `replaces`."""

    document: str
    accepted: Labels
    rejected: Labels = []
    replaces: int | None = None


class Settlement(Input):
    """`successor` says which rubric to add in place of a missing one that has been split."""

    agree: bool
    successor: str = ""


class Swap(Input):
    despite_warnings: bool = False


class Upload(msgspec.Struct):
    """A multipart form. `file`, `text_column` and `label_column` may be repeated."""

    file: bytes
    overwrite: bool = False
    id_column: str = ""
    title_column: str = ""
    text_column: str = ""
    label_column: str = ""
    label_separator: str = ""
    empty_labels: str = "unfiled"
    input_format: str = ""
    encoding: str = ""
    sheet: str = ""
    record_path: str = ""
    vocabulary: str = ""
    depth: int = 0


class Start(msgspec.Struct):
    """A multipart form, which also takes the fields of an import. `beside` names a project to share with."""

    name: str
    file: bytes = b""
    scheme: bytes = b""
    beside: str = ""
    language: str = ""
    recipe: str = "default"


class StoredDocument(msgspec.Struct):
    """`rubrics` are those it stands under; `suggestions` are what a model said when it classified it."""

    id: str
    title: str
    text: str
    metadata: dict[str, str]
    status: Status
    rubrics: list[str]
    suggestions: list[Suggestion]
    broader: list[Broader]
    confidence: float | None
    model_labels: list[str]
    decision: int | None
    changed: str
    error: str | None


class Documents(msgspec.Struct):
    total: int
    documents: list[StoredDocument]


class ProjectState(msgspec.Struct):
    id: str
    language: str
    rubrics: int
    model: int
    statuses: dict[str, int]
    beside: list[str]
    """The projects that file the same documents under other schemes."""
