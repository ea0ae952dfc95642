"""The bodies of Rubrika's own API."""

from typing import Annotated

import msgspec

from rubrika.corpus.corpus import Document
from rubrika.desk.options import BATCH
from rubrika.desk.store.documents import Status
from rubrika.policy.results import Suggestion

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


class Classification(Input):
    """Each result lists the assigned rubrics and the `top` best, with reasons if `explain` is set."""

    documents: list[NewDocument]
    top: Annotated[int, msgspec.Meta(ge=0, le=BATCH)] = 0
    explain: bool = False
    language: Annotated[str, msgspec.Meta(max_length=35)] | None = None


class NewDocuments(Input):
    """With `overwrite`, a known id gets the new text, and new labels unless it was decided at the desk."""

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
    agree: bool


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


class StoredDocument(msgspec.Struct):
    """`rubrics` are those it stands under; `suggestions` are what a model said when it classified it."""

    id: str
    title: str
    text: str
    metadata: dict[str, str]
    status: Status
    rubrics: list[str]
    suggestions: list[Suggestion]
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
