"""The bodies of Annif's API."""

from typing import Annotated

import msgspec


class AnnifForm(msgspec.Struct):
    """A field `metadata_NAME` adds metadata. The last four are Rubrika's own; repeat a list's field."""

    text: str
    limit: int = 10
    threshold: float = 0
    language: str = ""
    within: list[str] = []
    never_suggest: list[str] = []
    max_rubrics: int | None = None
    level: int | None = None


class AnnifDocument(msgspec.Struct):
    text: str
    document_id: str | None = None
    metadata: dict[str, str] = {}


class AnnifBatch(msgspec.Struct):
    documents: list[AnnifDocument]


class AnnifSubject(msgspec.Struct):
    uri: str


class AnnifLesson(msgspec.Struct):
    text: str | None = None
    subjects: list[AnnifSubject] | None = None
    metadata: dict[str, str] = {}


class AnnifSuggestion(msgspec.Struct, gc=False):
    uri: str
    label: str
    notation: str | None
    score: float


class AnnifResults(msgspec.Struct):
    results: list[AnnifSuggestion]


class AnnifBatchResults(AnnifResults):
    document_id: str | None


class LanguageQuestion(msgspec.Struct):
    text: str
    languages: Annotated[
        list[Annotated[str, msgspec.Meta(min_length=2, max_length=3)]],
        msgspec.Meta(min_length=1, max_length=5),
    ]
