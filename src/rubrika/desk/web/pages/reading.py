"""A document as a person reads it: with its suggestions, their reasons, and the evidence marked."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from rubrika.corpus.corpus import Document
from rubrika.desk.rubrics import Rubrics, RubricView
from rubrika.desk.store.documents import SUGGESTED
from rubrika.desk.store.project import Current
from rubrika.executor import Executor
from rubrika.policy.results import Reason, Result, Suggestion
from rubrika.studies.summaries.extractive import summarise

SHOWN_CHARACTERS = 100_000
_LONG_CHARACTERS = 2500
_FAINT = 0.3
"""Words that weigh less than this share of the weightiest would only clutter the text."""
_LEAST_SCORE, _FEWEST_SHOWN = 0.01, 3


class Stretch(NamedTuple):
    text: str
    marks: list[int]
    """The positions of the choices that it is evidence for."""


class Choice(NamedTuple):
    rubric: RubricView
    score: float | None
    ticked: bool
    reason: Reason | None


class Reading(NamedTuple):
    title: list[Stretch]
    text: list[Stretch]
    left_out: int
    """How many characters are not shown."""
    summary: list[str]
    choices: list[Choice]


@dataclass
class Node:
    name: str
    position: int | None = None
    """Among the choices, if it is one and not only above one."""
    children: dict[str, "Node"] = field(default_factory=dict)


def explain(current: Current, document: Document) -> Result:
    return current.model.classify(document, SUGGESTED, explain=True, executor=Executor(1))[0]


def read(
    current: Current, document: Document, explained: Result, suggestions: list[Suggestion], ticked: list[str]
) -> Reading:
    """List the ticked rubrics and the suggestions worth a look, with the reasons that `explained` has."""
    reasons = {each.id: _without_faint_cues(each.reason) for each in explained.rubrics if each.reason}
    scores = {each.id: each.score for each in (*explained.rubrics, *suggestions)}
    likely = [
        each.id for rank, each in enumerate(suggestions) if rank < _FEWEST_SHOWN or each.score >= _LEAST_SCORE
    ]
    choices = [
        Choice(current.rubrics.view(id_), scores.get(id_), id_ in ticked, reasons.get(id_))
        for id_ in dict.fromkeys([*ticked, *likely])
    ]
    places = [
        (start, end, position)
        for position, choice in enumerate(choices)
        if (reason := choice.reason)
        for cue in (*reason.supporting, *reason.names, *reason.rules)
        for start, end in cue.places
    ]
    text, offset = document.text[:SHOWN_CHARACTERS], len(document.title) + bool(document.title)
    title, body = stretches(document.title, places), stretches(text, places, offset)
    return Reading(title, body, len(document.text) - len(text), _summary(current, document), choices)


def stretches(text: str, places: Iterable[tuple[int, int, int]], offset: int = 0) -> list[Stretch]:
    """Cut a text, which starts at `offset`, wherever a marked place starts or ends."""
    changes: dict[int, Counter[int]] = {0: Counter(), len(text): Counter()}
    for start, end, mark in places:
        start, end = max(start - offset, 0), min(end - offset, len(text))
        if start < end:
            changes.setdefault(start, Counter())[mark] += 1
            changes.setdefault(end, Counter())[mark] -= 1
    open_marks: Counter[int] = Counter()
    cut = []
    for start, end in pairwise(sorted(changes)):
        open_marks.update(changes[start])
        cut.append(Stretch(text[start:end], sorted(+open_marks)))
    return cut


def hierarchy(rubrics: Rubrics, choices: list[Choice]) -> Node:
    root = Node("")
    for position, choice in enumerate(choices):
        node = root
        for id_ in rubrics.way_down(choice.rubric.id):
            node = node.children.setdefault(id_, Node(rubrics.name(id_)))
        node.position = position
    return root


def _without_faint_cues(reason: Reason) -> Reason:
    least = _FAINT * max((abs(cue.weight) for cue in (*reason.supporting, *reason.opposing)), default=0)
    return replace(
        reason,
        supporting=[cue for cue in reason.supporting if abs(cue.weight) >= least],
        opposing=[cue for cue in reason.opposing if abs(cue.weight) >= least],
    )


def _summary(current: Current, document: Document) -> list[str]:
    if len(document.text) < _LONG_CHARACTERS:
        return []
    start = Document(document.id, document.text[:SHOWN_CHARACTERS], title=document.title)
    return summarise([start], current.model)
