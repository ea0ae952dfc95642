"""From the headings in records to the rubrics of a scheme."""

from functools import cached_property, lru_cache

from rubrika.scheme.labels import Finder
from rubrika.scheme.marc.headings import SUBDIVISIONS, Heading, name_key, trimmed
from rubrika.scheme.profile import Profile
from rubrika.scheme.scheme import Rubric, Scheme


class Matcher:
    """The caller sees to it that a heading is of the scheme's vocabulary."""

    def __init__(self, scheme: Scheme, profile: Profile) -> None:
        self.scheme = scheme if scheme.profile == profile else scheme.with_rubrics(scheme, profile)
        self.profile = profile
        self._finder = Finder(self.scheme)
        self.exactly = lru_cache(1 << 15)(self._exactly)
        """Return the id of the rubric that a heading is, if there is one."""

    def nearest(self, heading: Heading) -> str | None:
        """As `exactly`; failing that, the rubric that is the longest start of the heading."""
        if heading.is_class:
            return self.exactly(heading) or next(iter(self._finder.nearest_class(heading.parts[0][1])), None)
        heading = heading.shortened(self.profile.depth)
        shorter = (heading.shortened(depth) for depth in range(len(heading.parts), 0, -1))
        return next(filter(None, map(self.exactly, shorter)), None)

    def _exactly(self, heading: Heading) -> str | None:
        if heading.is_class:
            number = self.profile.class_number(heading.parts[0][1])
            found = self._finder.find(number) if number else []
        else:
            found = self._by_identifier(heading) or self._by_name(heading)
        return found[0] if len(found) == 1 else None

    def _key(self, name: str) -> str:
        return name_key(name, self.profile.subdivision)

    def _by_identifier(self, heading: Heading) -> list[str]:
        parts = self._key(heading.name()).count("--")
        for _, value in heading.identifiers:
            value = value.removeprefix("(uri)").strip()
            own = self.profile.identifier(value)
            found = self._finder.find_identifier(own) if own else self._by_uri(value)
            # A subdivided heading may carry the identifier of just one of its parts.
            if found := [id_ for id_ in found if not heading.is_subdivided or self._has_parts(id_, parts)]:
                return found
        return []

    def _by_uri(self, value: str) -> list[str]:
        return self._finder.find(value) if "://" in value or value.startswith("urn:") else []

    def _has_parts(self, id_: str, parts: int) -> bool:
        return any(self._key(name).count("--") == parts for name in _names(self.scheme[id_]))

    def _by_name(self, heading: Heading) -> list[str]:
        name = heading.name(self.profile.subdivision)
        found = self._names.get(key := self._key(name)) or self._synonyms.get(key) or []
        if not heading.is_subdivided and any(
            self.profile.identifier(each) for _, each in heading.identifiers
        ):
            # It has an identifier, and the rubric of that name has another.
            found = [id_ for id_ in found if not self.profile.identifier(self.scheme[id_].uri or id_)]
        numbers = {value.rpartition(")")[2] for _, value in heading.identifiers}
        for preferred in (
            lambda rubric: rubric.id in numbers,
            lambda rubric: not rubric.retired,
            lambda rubric: rubric.heading[:3] == heading.tag,
            lambda rubric: name in _names(rubric),
        ):
            found = [id_ for id_ in found if preferred(self.scheme[id_])] or found
        return found

    def is_ambiguous(self, name: str) -> bool:
        """Tell whether a heading of this name needs an identifier to say which rubric it is."""
        return sum(not self.scheme[id_].retired for id_ in self._names.get(self._key(name), ())) > 1

    @cached_property
    def subdivisions(self) -> dict[str, str]:
        """The subfield that each subdivision has in the scheme's headings."""
        parts = (part for rubric in self.scheme for part in Heading.from_spelt(rubric.heading).parts[1:])
        return {trimmed(value): code for code, value in parts if code in SUBDIVISIONS}

    @cached_property
    def _names(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for rubric in self.scheme:
            for key in set(map(self._key, _names(rubric))):
                index.setdefault(key, []).append(rubric.id)
        return index

    @cached_property
    def _synonyms(self) -> dict[str, list[str]]:
        """Among them is the heading that a rubric had in the records before it was renamed."""
        index: dict[str, list[str]] = {}
        for rubric in self.scheme:
            others = [each for listed in rubric.synonyms.values() for each in listed]
            others += [Heading.from_spelt(rubric.heading).name()] if "$" in rubric.heading else []
            for key in set(map(self._key, [*others, *([] if rubric.uri else [rubric.id])])):
                index.setdefault(key, []).append(rubric.id)
        return index


def _names(rubric: Rubric) -> list[str]:
    return list(rubric.names.values()) or [rubric.id]
