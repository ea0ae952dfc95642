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


class Result(msgspec.Struct, omit_defaults=True, gc=False):
    """One document's status and rubrics, best first."""

    id: str
    status: Status
    rubrics: list[Suggestion]
    error: str | None = None

    @property
    def assigned(self) -> list[str]:
        """The ids of the assigned rubrics."""
        return [rubric.id for rubric in self.rubrics if rubric.assigned]
