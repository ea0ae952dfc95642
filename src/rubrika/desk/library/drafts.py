"""The revision of a scheme that waits, with each of its changes in words."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from rubrika.desk.library.facets import Facets
from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store import revisions
from rubrika.desk.store.project import Project
from rubrika.scheme.revision import KINDS, Change, compare_schemes

_FIELD_NAMES = {"uri": "URI", "related": "related rubrics", "heading": "MARC heading"}
_SHARE_THAT_MAY_RETIRE = 0.05


class Told(NamedTuple):
    """A change as a person reads it. Each side is a list, since names may hold commas."""

    change: Change
    before: list[str]
    after: list[str]
    documents: int


class Draft:
    def __init__(self, in_use: Rubrics, rubrics: Rubrics, stamp: str) -> None:
        self.in_use = in_use
        self.rubrics = rubrics
        self.stamp = stamp
        """A form sends it back, so that nobody applies or discards changes that they have not seen."""
        self.notes: list[str] = []

    @cached_property
    def changes(self) -> list[Change]:
        changes = compare_schemes(self.in_use.scheme, self.rubrics.scheme, self.rubrics.language)
        return sorted(map(self._as_seen, changes), key=lambda change: KINDS.index(change.kind))

    def _as_seen(self, change: Change) -> Change:
        """A bare label that gets its first name is, to a person, renamed."""
        if change.after == ("names",) and (before := self.in_use.name(change.id)) != change.name:
            return Change("renamed", change.id, change.name, (before,), (change.name,))
        return change

    @cached_property
    def kinds(self) -> Counter[str]:
        return Counter(change.kind for change in self.changes)

    @property
    def retires_many(self) -> bool:
        """As happens when the wrong file is uploaded."""
        return self.kinds["retired"] > _SHARE_THAT_MAY_RETIRE * len(self.in_use.scheme)

    def told(self, change: Change, facets: Facets) -> Told:
        documents = facets.under(change.id, bool(self.in_use.scheme.children(change.id)))
        if change.kind == "renamed":
            return Told(change, [*change.before], [*change.after], documents)
        if change.kind == "edited":
            before, after = (
                [line for field in change.after for line in _spelt(side, change.id, field)]
                for side in (self.in_use, self.rubrics)
            )
            return Told(change, before, after, documents)
        after = [_path(self.rubrics, id_) for id_ in change.after]
        if change.kind == "moved":
            before = [_path(self.in_use, id_) for id_ in change.before]
            return Told(change, before or ["the top"], after or ["the top"], facets.in_branch(change.id))
        if change.kind in ("new", "restored"):
            return Told(change, [], [f"under {each}" for each in after] or ["at the top"], documents)
        return Told(change, [_path(self.in_use, change.id)], after, documents)


_drafts: WeakKeyDictionary[Project, Draft] = WeakKeyDictionary()


def waiting(project: Project) -> Draft | None:
    """Return the project's draft. It is kept, since comparing large schemes takes a second."""
    in_use = project.current.rubrics
    created = project.database.value("SELECT created FROM revisions WHERE project = ?", project.key)
    if created is None:
        _drafts.pop(project, None)
        return None
    draft = _drafts.get(project)
    if draft is None or draft.stamp != created or draft.in_use is not in_use:
        if (scheme := revisions.waiting(project)) is None:
            return None
        draft = _drafts[project] = Draft(in_use, Rubrics(scheme, in_use.language), created)
    return draft


def _path(rubrics: Rubrics, id_: str) -> str:
    return " › ".join(map(rubrics.name, rubrics.way_down(id_)))


def _spelt(rubrics: Rubrics, id_: str, field: str) -> list[str]:
    """Return a line for each value of a rubric's field, in each language."""
    label, value = _FIELD_NAMES.get(field, field.replace("_", " ")), getattr(rubrics.scheme[id_], field)
    by_language: dict[str, Any] = value if isinstance(value, dict) else {"": value}
    lines = [
        f"{label}{f' ({tag})' if tag else ''}: {rubrics.name(each) if field == 'related' else each}"
        for tag, values in by_language.items()
        for each in ([values] if isinstance(values, str) else values)
        if each
    ]
    return lines or [f"no {label}"]
