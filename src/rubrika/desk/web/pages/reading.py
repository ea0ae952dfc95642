"""A document as a person reads it: with its suggestions, their reasons, and the evidence marked."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from rubrika.corpus.corpus import Document
from rubrika.desk.rubrics import Rubrics, RubricView
from rubrika.desk.store import documents
from rubrika.desk.store.documents import SUGGESTED, Stored
from rubrika.desk.store.project import Current, Project
from rubrika.executor import Executor
from rubrika.policy.results import Reason, Result, Suggestion
from rubrika.studies.summaries.extractive import summarise

SHOWN_CHARACTERS = 100_000
_OPENING_CHARACTERS = 400
_LONG_CHARACTERS = 2500
_MOST_LIKE = 3
_FAINT = 0.3
"""Words that weigh less than this share of the weightiest would only clutter the text."""
_LEAST_SCORE, _FEWEST_SHOWN = 0.01, 3


class Stretch(NamedTuple):
    text: str
    marks: list[int]
    """The positions of the choices that it is evidence for."""


@dataclass
class Choice:
    """A rubric that is listed beside the text."""

    rubric: RubricView
    score: float | None
    ticked: bool
    reason: Reason | None
    like: list[Stored]
    """The stored documents that the reason names."""
    position: int = 0
    """Among all the choices on the page."""
    settled: bool = False
    """Whether it counts already, before a person has decided the document."""
    tag: str = ""
    above: list[str] = field(default_factory=list)
    """The broader choices that it implies."""


class Reading(NamedTuple):
    title: list[Stretch]
    text: list[Stretch]
    left_out: int
    """How many characters are not shown."""
    summary: list[str]


@dataclass
class Node:
    name: str
    choice: Choice | None = None
    """None for a rubric that is only above one."""
    children: dict[str, "Node"] = field(default_factory=dict)


def explain(current: Current, document: Document) -> Result:
    return current.model.classify(document, SUGGESTED, explain=True, executor=Executor(1))[0]


def worth_a_look(suggestions: Iterable[Suggestion]) -> list[str]:
    return [
        each.id for rank, each in enumerate(suggestions) if rank < _FEWEST_SHOWN or each.score >= _LEAST_SCORE
    ]


def choices(
    project: Project,
    ids: Iterable[str],
    ticked: Collection[str],
    explained: Result,
    scores: Mapping[str, float],
) -> list[Choice]:
    """List rubrics with the reasons that `explained` has, and with its scores where `scores` has none."""
    reasons = {each.id: _without_faint_cues(each.reason) for each in explained.rubrics if each.reason}
    like = {
        id_: [each.id for each in reason.similar if each.id != explained.id]
        for id_, reason in reasons.items()
    }
    scores = {each.id: each.score for each in explained.rubrics} | dict(scores)
    return [
        Choice(
            project.rubrics.view(id_),
            scores.get(id_),
            id_ in ticked,
            reasons.get(id_),
            stored_examples(project, id_, like.get(id_, [])),
        )
        for id_ in dict.fromkeys(ids)
    ]


def read(current: Current, document: Document, listed: Sequence[Choice]) -> Reading:
    """Number the choices, and mark each one's evidence in the text."""
    places = []
    for position, choice in enumerate(listed):
        choice.position = position
        if reason := choice.reason:
            cues = (*reason.supporting, *reason.names, *reason.rules)
            places += [(start, end, position) for cue in cues for start, end in cue.places]
    text, offset = document.text[:SHOWN_CHARACTERS], len(document.title) + bool(document.title)
    title, body = stretches(document.title, places), stretches(text, places, offset)
    return Reading(title, body, len(document.text) - len(text), _summary(current, document))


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


def hierarchy(rubrics: Rubrics, listed: Sequence[Choice]) -> Node:
    root = Node("")
    for choice in listed:
        node = root
        for id_ in rubrics.way_down(choice.rubric.id):
            node = node.children.setdefault(id_, Node(rubrics.name(id_)))
        node.choice = choice
    return root


def stored_examples(project: Project, rubric: str, ids: Sequence[str]) -> list[Stored]:
    """A model from a file may have known other documents by the same ids, so the rubric must agree."""
    keys = [key for id_ in ids[:_MOST_LIKE] if (key := documents.key_of(project, id_))]
    found = documents.by_keys(project, keys, _OPENING_CHARACTERS) if keys else []
    return [each for each in found if each.decision and rubric in project.rubrics.current(each.rubrics)]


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
