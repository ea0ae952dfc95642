"""A scheme as the desk shows and searches it. Stored rubrics may be retired, or no longer in it."""

import heapq
import re
from collections.abc import Iterable
from functools import cached_property

import msgspec

from rubrika._util.unicode import normalise
from rubrika._util.wording import some
from rubrika.desk.errors import DeskError
from rubrika.scheme.labels import Finder, fold
from rubrika.scheme.scheme import Scheme

_ACCENTS = re.compile("[\u0300-\u036f]")


class RubricView(msgspec.Struct):
    """A rubric in its place in the hierarchy."""

    id: str
    name: str
    path: list[str] = []
    """The names of the rubrics above it, from the top."""
    notation: str = ""
    scope_note: str = ""
    synonym: str = ""
    """The synonym by which a search found it."""
    retired: bool = False


def plain(text: str) -> str:
    """Reduce a text to what a person types to find it: no case and no accents."""
    return fold(text) if text.isascii() else _ACCENTS.sub("", normalise("NFD", fold(text)))


class Rubrics:
    def __init__(self, scheme: Scheme, language: str) -> None:
        self.scheme = scheme
        self.language = language
        self.finder = Finder(scheme, language)

    def name(self, id_: str) -> str:
        return self.scheme[id_].name(self.language) if id_ in self.scheme else id_

    def way_down(self, id_: str) -> list[str]:
        """Return the ids from a root to this rubric, by first parents."""
        way = [id_]
        while way[-1] in self.scheme and (parents := self.scheme[way[-1]].parents):
            way.append(parents[0])
        return way[::-1]

    def view(self, id_: str) -> RubricView:
        if id_ not in self.scheme:
            return RubricView(id_, id_, retired=True)
        rubric, path = self.scheme[id_], [self.name(above) for above in self.way_down(id_)[:-1]]
        note = rubric.scope_note(self.language)
        return RubricView(id_, self.name(id_), path, rubric.notation, note, retired=rubric.retired)

    @cached_property
    def merged(self) -> dict[str, str]:
        """The retired rubrics that have one successor. A split one stays until a person chooses."""
        retired = ((rubric.id, self.scheme.successors(rubric.id)) for rubric in self.scheme if rubric.retired)
        return {id_: successors[0] for id_, successors in retired if len(successors) == 1}

    def successors(self, id_: str) -> list[str]:
        """Return the rubrics in use that stand for this one: itself, those it was split into, or none."""
        return self.scheme.successors(id_) if id_ in self.scheme else []

    def current(self, ids: Iterable[str]) -> list[str]:
        """Return stored rubrics as today's scheme has them."""
        return list(dict.fromkeys(self.merged.get(id_, id_) for id_ in ids))

    def resolve(self, labels: Iterable[str], also: Iterable[str] = ()) -> list[str]:
        """Return the ids that the labels stand for. Those in `also` pass even if they are out of use."""
        kept, ids = set(also), []
        for label in labels:
            found = [label] if label in kept else self.current(self.finder.find(label))
            if len(found) > 1:
                raise DeskError(f"{label!r} fits several rubrics: {some(found)}. Give an id.")
            if not found or (label not in kept and self.scheme[found[0]].retired):
                raise DeskError(f"{label[:200]!r} is not a rubric in use in the scheme.")
            ids += found
        return self.current(ids)

    @cached_property
    def roots(self) -> list[str]:
        return self.scheme.roots()

    @cached_property
    def _entries(self) -> list[tuple[str, str, str, str]]:
        """For each rubric in use: all that can be searched, its name, its other labels, and its id."""
        entries = []
        for rubric in self.scheme:
            if not rubric.retired:
                synonyms = (synonym for listed in rubric.synonyms.values() for synonym in listed)
                others = "\n".join(
                    map(plain, (rubric.id, rubric.notation, *rubric.names.values(), *synonyms))
                )
                notes = plain(" ".join(rubric.scope_notes.values()))
                entries.append(
                    (f"{others}\n{notes}", plain(self.name(rubric.id)), f"\n{others}\n", rubric.id)
                )
        return entries

    def search(self, query: str, most: int = 10) -> list[RubricView]:
        """Find rubrics by names, synonyms, notations and scope notes, in that order of worth."""
        wanted, found = plain(query), self._entries
        if not (words := sorted(set(wanted.split()), key=len, reverse=True)):
            return []
        for word in words:
            found = [entry for entry in found if word in entry[0]]
        whole, start, word_start = f"\n{wanted}\n", f"\n{wanted}", f" {wanted}"

        def rank(entry: tuple[str, str, str, str]) -> tuple[int, int]:
            _, name, others, _ = entry
            if whole in others:
                return int(name != wanted), len(name)
            if name.startswith(wanted) or word_start in name:
                return 2 + (not name.startswith(wanted)), len(name)
            return 4 if start in others or word_start in others else 5 if words[0] in others else 6, len(name)

        return [self._found(id_, name, words) for _, name, _, id_ in heapq.nsmallest(most, found, key=rank)]

    def _found(self, id_: str, name: str, words: list[str]) -> RubricView:
        view, rubric = self.view(id_), self.scheme[id_]
        if not all(word in name for word in words):
            labels = (
                *rubric.names.values(),
                *(each for listed in rubric.synonyms.values() for each in listed),
            )
            view.synonym = next(
                (label for label in labels if all(word in plain(label) for word in words)), ""
            )
        return view
