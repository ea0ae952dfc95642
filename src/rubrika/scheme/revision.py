"""What changed between two versions of a scheme, and the scheme that carries a model across."""

from collections.abc import Iterator
from typing import Literal, get_args

import msgspec
from msgspec.structs import replace

from rubrika.scheme.deriving import informed
from rubrika.scheme.labels import Finder
from rubrika.scheme.scheme import Rubric, Scheme

Kind = Literal["new", "renamed", "moved", "merged", "split", "retired", "restored", "edited"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_DETAILS = (
    "names",
    "synonyms",
    "notation",
    "other_notations",
    "uri",
    "scope_notes",
    "definitions",
    "related",
)


class Change(msgspec.Struct):
    """One thing that happened to one rubric."""

    kind: Kind
    id: str
    name: str
    before: tuple[str, ...] = ()
    """The old names of a renamed rubric, or the old parents of a moved one."""
    after: tuple[str, ...] = ()
    """The new names, the parents, the replacements, or the fields that were edited."""

    def describe(self) -> str:
        """Say how it changed, in a few words."""
        before, after = ", ".join(self.before), ", ".join(self.after)
        if self.kind in ("renamed", "moved"):
            return f"from {before or 'the top'} to {after or 'the top'}"
        word = {"merged": "into ", "split": "into ", "new": "under ", "restored": "under "}.get(self.kind, "")
        return f"{word}{after}" if after else ""


def compare_schemes(old: Scheme, new: Scheme, language: str | None = None) -> list[Change]:
    """List the changes from `old` to `new`, by kind and then by id. Rubrics are matched by id."""
    revised = revise(old, new)
    changes = [change for rubric in revised for change in _changes(rubric, old, revised, language)]
    return sorted(changes, key=lambda change: (KINDS.index(change.kind), change.id))


def revise(old: Scheme, new: Scheme) -> Scheme:
    """Return `new` in the order of `old`, for a model that refers to rubrics by position.

    A rubric that `new` lacks stays, retired; new ones come last. If it was a bare label, and is now the
    name or notation of a rubric, that one replaces it.
    """
    new = informed(new, old)
    finder = Finder(new)

    def gone(rubric: Rubric) -> Rubric:
        found = [] if rubric.retired or rubric.names.keys() - {""} else finder.find(rubric.id)
        # It hangs nowhere: its links might close a cycle in the new hierarchy.
        heirs = tuple(found) if len(found) == 1 else rubric.replaced_by
        return replace(rubric, retired=True, parents=(), replaced_by=heirs)

    kept = (new[rubric.id] if rubric.id in new else gone(rubric) for rubric in old)
    return new.with_rubrics([*kept, *(rubric for rubric in new if rubric.id not in old)])


def _lost_names(before: Rubric, after: Rubric) -> dict[str, str]:
    """The names that were changed. One that was only dropped, or given a language, is not renamed."""
    return {
        language: name
        for language, name in before.names.items()
        if after.names
        and name not in after.names.values()
        and (not language or language in after.names or "" in after.names)
    }


def _changes(after: Rubric, old: Scheme, revised: Scheme, language: str | None) -> Iterator[Change]:
    id_, name = after.id, after.name(language)
    if id_ not in old:
        if not after.retired:
            yield Change("new", id_, name, after=after.parents)
        return
    before = old[id_]
    if after == before:
        return
    if after.retired:
        if not before.retired or before.replaced_by != after.replaced_by:
            successors = tuple(revised.successors(id_))
            kind: Kind = "split" if len(successors) > 1 else "merged" if successors else "retired"
            yield Change(kind, id_, before.name(language), after=successors)
        return
    if before.retired:
        yield Change("restored", id_, name, after=after.parents)
        return
    if lost := _lost_names(before, after):
        yield Change("renamed", id_, name, tuple(lost.values()), tuple(map(after.name, lost)))
    if set(before.parents) != set(after.parents):
        yield Change("moved", id_, name, before.parents, after.parents)
    details = _DETAILS[1:] if lost else _DETAILS
    if edited := tuple(field for field in details if _content(before, field) != _content(after, field)):
        yield Change("edited", id_, name, after=edited)


def _content(rubric: Rubric, field: str) -> object:
    """A field without its language tags: one file may state what another leaves out."""
    value = getattr(rubric, field)
    return sorted(value.values()) if isinstance(value, dict) else value
