"""What classifying returns. The fields are those of `classify --format jsonl`."""

from typing import Literal

import msgspec

Status = Literal["filed", "review", "out_of_domain", "unreadable"]


class Cue(msgspec.Struct, omit_defaults=True, gc=False):
    """A word or phrase and what it adds to the log-odds of the score."""

    text: str
    weight: float
    places: list[tuple[int, int]] = []
    """Start and end of each occurrence, in characters of the document's `full_text`."""


class Similar(msgspec.Struct, gc=False):
    """A filed document that resembles the one classified."""

    id: str
    similarity: float


class Reason(msgspec.Struct, omit_defaults=True, gc=False):
    """Why a rubric was suggested."""

    supporting: list[Cue] = []
    opposing: list[Cue] = []
    names: list[Cue] = []
    """The rubric's names and synonyms that the text has."""
    rules: list[Cue] = []
    """The itemsets and rules that fired."""
    similar: list[Similar] = []


class Suggestion(msgspec.Struct, omit_defaults=True, gc=False):
    id: str
    name: str
    score: float
    assigned: bool
    reason: Reason | None = None
    # A default that a function makes is written all the same, so every result has these fields.
    filed: bool = msgspec.field(default_factory=bool)
    """Whether this heading needs no person. Only an assigned one can be filed."""


class Broader(msgspec.Struct, gc=False):
    """A rubric above the suggested ones that is sure enough to file, though none below it is."""

    id: str
    name: str
    score: float


class Result(msgspec.Struct, omit_defaults=True, gc=False):
    """One document's status and rubrics, best first."""

    id: str
    status: Status
    rubrics: list[Suggestion]
    error: str | None = None
    confidence: float = msgspec.field(default_factory=float)
    """The expected F1 of the assigned rubrics."""
    broader: list[Broader] = msgspec.field(default_factory=lambda: [])

    def _repr_html_(self) -> str:
        from rubrika.policy.result_html import result_html

        return result_html(self)

    @property
    def assigned(self) -> list[str]:
        """The ids of the assigned rubrics."""
        return [rubric.id for rubric in self.rubrics if rubric.assigned]

    @property
    def filed(self) -> list[str]:
        """The ids of the headings that need no person."""
        return [rubric.id for rubric in self.rubrics if rubric.filed]
