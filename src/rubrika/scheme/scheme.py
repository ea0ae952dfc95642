"""Rubrics and their hierarchy."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

import msgspec

from rubrika.errors import SchemeError
from rubrika.scheme.profile import Profile, profile_of_identifiers


class Rubric(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A category. Names, synonyms and scope notes are keyed by language; "" is an unstated one."""

    id: str
    names: dict[str, str] = {}
    parents: tuple[str, ...] = ()
    synonyms: dict[str, tuple[str, ...]] = {}
    notation: str = ""
    uri: str = ""
    scope_notes: dict[str, str] = {}
    """Its scope note; in a language that has none, its definition."""
    related: tuple[str, ...] = ()
    retired: bool = False
    replaced_by: tuple[str, ...] = ()
    other_notations: tuple[str, ...] = ()
    definitions: dict[str, str] = {}
    """Those that it has beside a scope note."""
    heading: str = ""
    """Its field in a MARC 21 record: `651 # $aFrance$xHistory`, or just `651`."""

    @property
    def notations(self) -> tuple[str, ...]:
        return (self.notation, *self.other_notations) if self.notation else self.other_notations

    @property
    def descriptions(self) -> dict[str, str]:
        """Its definition and its scope note together, in each language."""
        return self.scope_notes | {
            tag: f"{text} {self.scope_notes.get(tag, '')}".strip() for tag, text in self.definitions.items()
        }

    def name(self, language: str | None = None) -> str:
        """Return the name in `language`, else in an unstated language, English or any; else the id."""
        return _in_language(self.names, language) or self.id

    def scope_note(self, language: str | None = None) -> str:
        """Return the scope note, choosing its language as `name` does."""
        return _in_language(self.scope_notes, language)


class Collection(msgspec.Struct, frozen=True, omit_defaults=True):
    """A named group of rubrics, or of other groups, that stands outside the hierarchy."""

    id: str
    names: dict[str, str] = {}
    members: tuple[str, ...] = ()
    notation: str = ""

    def name(self, language: str | None = None) -> str:
        return _in_language(self.names, language) or self.id


def _in_language(texts: dict[str, str], language: str | None) -> str:
    tag = (language or "").replace("_", "-").lower()
    text = texts.get(tag) or texts.get(base_language(tag)) or texts.get("") or texts.get("en")
    return text or (texts[min(texts)] if texts else "")


def base_language(tag: str) -> str:
    """Reduce a tag such as `en-US` to `en`."""
    return tag.replace("_", "-").partition("-")[0].lower()


class Scheme:
    """The rubrics in a fixed order. Inside a model, a rubric is its position in this order.

    Rubrics are sorted by id, so the order of a file's rows changes nothing. `keep_order` is for a
    scheme that a model already refers to by position. The `profile` is the scheme's place in a MARC
    record; by default it is told from the rubrics' URIs, and is None if they tell nothing.
    """

    def __init__(
        self,
        rubrics: Iterable[Rubric],
        *,
        keep_order: bool = False,
        profile: Profile | None = None,
        collections: Iterable[Collection] = (),
    ) -> None:
        self.rubrics = list(rubrics) if keep_order else sorted(rubrics, key=lambda rubric: rubric.id)
        self.ids = [rubric.id for rubric in self.rubrics]
        self.positions = {id_: position for position, id_ in enumerate(self.ids)}
        self.collections = {each.id: each for each in sorted(collections, key=lambda each: each.id)}
        self._profile = profile
        self.notes: list[str] = []
        """What the reader left out or assumed, in sentences for the user. A model does not store them."""
        self._check()

    @classmethod
    def from_labels(cls, labels: Iterable[str]) -> "Scheme":
        """Derive a flat scheme in which each label is a rubric."""
        return cls(Rubric(label) for label in set(labels))

    def with_rubrics(self, rubrics: Iterable[Rubric], profile: Profile | None = None) -> "Scheme":
        """Return a scheme of other rubrics, in their order, that keeps the profile and the collections."""
        collections = self.collections.values()
        return Scheme(rubrics, keep_order=True, profile=profile or self.profile, collections=collections)

    @cached_property
    def profile(self) -> Profile | None:
        return self._profile or profile_of_identifiers(rubric.uri or rubric.id for rubric in self)

    def __len__(self) -> int:
        return len(self.rubrics)

    def __iter__(self) -> Iterator[Rubric]:
        return iter(self.rubrics)

    def __contains__(self, id_: object) -> bool:
        return id_ in self.positions

    def __getitem__(self, id_: str) -> Rubric:
        return self.rubrics[self.positions[id_]]

    def __repr__(self) -> str:
        return f"<Scheme of {len(self):,} rubrics>"

    @cached_property
    def languages(self) -> list[str]:
        """The stated languages of the names."""
        return sorted({language for rubric in self for language in rubric.names if language})

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {}
        for rubric in self:
            for parent in rubric.parents:
                children.setdefault(parent, []).append(rubric.id)
        return children

    def roots(self) -> list[str]:
        return [rubric.id for rubric in self if not rubric.parents]

    def children(self, id_: str) -> list[str]:
        return self._children.get(id_, [])

    def ancestors(self, id_: str) -> list[str]:
        """Return every rubric above this one, nearest first."""
        return _reach(id_, lambda current: self[current].parents)[1:]

    def descendants(self, id_: str) -> list[str]:
        """Return every rubric below this one, nearest first."""
        return _reach(id_, self.children)[1:]

    def branch(self, id_: str) -> list[str]:
        """Return a rubric, or the members of a collection, with every rubric below."""

        def below(current: str) -> list[str]:
            group = self.collections.get(current)
            return [*self.children(current), *(group.members if group else ())]

        return [current for current in _reach(id_, below) if current in self]

    def successors(self, id_: str) -> list[str]:
        """Return the rubrics in use that stand for this one: itself, its replacements, or none."""

        def replacements(current: str) -> list[str]:
            rubric = self[current]
            return [other for other in rubric.replaced_by if other in self] if rubric.retired else []

        return [current for current in _reach(id_, replacements) if not self[current].retired]

    def depths(self) -> dict[str, int]:
        """Return each rubric's level by its shortest way up; a root's is 1."""
        queue = self.roots()
        depths = dict.fromkeys(queue, 1)
        for current in queue:
            for child in self.children(current):
                if child not in depths:
                    depths[child] = depths[current] + 1
                    queue.append(child)
        if (profile := self.profile) and profile.pad:
            # 005 hangs right under 000, and yet is no division.
            for id_ in queue:
                if len(self[id_].parents) == 1 and self[self[id_].parents[0]].notation:
                    levels = profile.levels(self[id_].notation)
                    if self[self[id_].parents[0]].notation in levels[:-1]:
                        depths[id_] = max(depths[id_], levels.index(levels[-1]) + 1)
        return depths

    def _check(self) -> None:
        if len(self.positions) < len(self.ids):
            twice = next(id_ for position, id_ in enumerate(self.ids) if self.positions[id_] != position)
            raise SchemeError(f"Two rubrics have the id {twice!r}. Give each its own.")
        hierarchy = {rubric.id: rubric.parents for rubric in self if rubric.parents}
        for id_, parents in hierarchy.items():
            for parent in parents:
                if parent not in self:
                    raise SchemeError(
                        f"Rubric {id_!r} has the parent {parent!r}, which is not in the scheme. "
                        "Add the parent or remove the link."
                    )
        try:
            TopologicalSorter(hierarchy).prepare()
        except CycleError as error:
            cycle = " > ".join(error.args[1])
            raise SchemeError(f"The hierarchy has a cycle: {cycle}. Remove one of these links.") from None


def _reach(start: str, links: Callable[[str], Iterable[str]]) -> list[str]:
    """Return the start and all that its links lead to, each once and nearest first."""
    queue, seen = [start], {start}
    for current in queue:
        for other in links(current):
            if other not in seen:
                seen.add(other)
                queue.append(other)
    return queue
