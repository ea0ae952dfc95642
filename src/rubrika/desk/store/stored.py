"""A stored document as one project has it."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec

from rubrika.corpus.corpus import LABELLED_BY_MODEL, Document

Status = Literal["decided", "filed", "review", "out_of_domain", "unreadable"]
"""The model's status, until a person decides."""


class Suggested(NamedTuple):
    id: str
    score: float
    assigned: bool
    filed: bool


class Stored(msgspec.Struct):
    key: int
    id: str
    digest: str
    status: Status
    decision: int | None
    model: int | None
    promise: float | None
    model_status: str
    confidence: float | None
    lot: float
    changed: str
    error: str | None
    title: str
    text: str
    rubrics: list[str]
    """Those it stands under: a person's, or else `standing`."""
    metadata: dict[str, str]
    suggestions: list[Suggested]
    broader: list[tuple[str, float]]
    rulings: dict[str, bool]
    """People's word on single headings."""
    model_labels: list[str]
    """What a language model chose in an imported file."""

    @property
    def proposed(self) -> list[str]:
        """The rubrics that the model assigned."""
        return [each.id for each in self.suggestions if each.assigned]

    @property
    def filed(self) -> list[str]:
        """The assigned rubrics that need no person."""
        return [each.id for each in self.suggestions if each.filed]

    @property
    def standing(self) -> list[str]:
        """The rubrics that it stands under for as long as nobody has decided it."""
        return standing_of(self.suggestions, self.broader, self.rulings)

    @property
    def accepted(self) -> list[str]:
        """The rubrics that people have given it: in a decision, or else heading by heading."""
        return self.rubrics if self.status == "decided" else [id_ for id_, yes in self.rulings.items() if yes]

    def in_sample(self, share: float) -> bool:
        return bool(self.filed or self.broader) and self.lot < share

    def document(self, labels: Sequence[str] | None = None) -> Document:
        labels = None if labels is None else tuple(labels)
        return Document(self.id, self.text, labels, self.title, self.metadata, self.error)

    def example(self) -> Document:
        """Return it with a person's labels, or else with a language model's and their mark, or unfiled."""
        if self.status != "decided" and self.model_labels:
            ruled = dict.fromkeys(self.model_labels, True) | self.rulings
            document = self.document([id_ for id_, applies in ruled.items() if applies])
            document.metadata = {LABELLED_BY_MODEL: "a model"} | self.metadata
            return document
        document = self.document(self.rubrics if self.status == "decided" else None)
        document.metadata = {
            name: value for name, value in self.metadata.items() if name != LABELLED_BY_MODEL
        }
        return document


def standing_of(
    suggestions: list[Suggested], broader: list[tuple[str, float]], rulings: Mapping[str, bool]
) -> list[str]:
    sure = [*(each.id for each in suggestions if each.filed), *(id_ for id_, _ in broader)]
    return [id_ for id_, applies in (dict.fromkeys(sure, True) | dict(rulings)).items() if applies]
