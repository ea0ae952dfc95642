"""From the labels that people typed to the rubrics of a scheme."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cached_property
from typing import NamedTuple

from rubrika._util.unicode import normalise
from rubrika._util.wording import counted, some
from rubrika.errors import SchemeError
from rubrika.scheme.label_notes import (
    LONGEST_SHOWN,
    describe_retired,
    describe_shared,
    describe_split,
    describe_unknown,
    quoted,
)
from rubrika.scheme.scheme import Rubric, Scheme, base_language

_MOST_COMPARED = 200
_WEB = re.compile(r"^https?://")
_NAME_AND_URI = re.compile(r"(.*\S)\s*[\[<(]\s*((?:https?://|urn:)[^\s\[\]<>]+?)\s*[\]>)]")
_LONGEST_NAMED = 1000
_MOST_REJOINED = 6
_PATH_SEPARATORS = (">", "::", "/", "\\", "--")


class Resolution(NamedTuple):
    rubrics: dict[str, list[str]]
    """For each distinct label, the ids of the rubrics in use that it stands for; none if it is unknown."""
    unknown: Counter[str]
    notes: list[str]
    """What was done with unknown and retired labels, in sentences for the user."""


def resolve_labels(
    scheme: Scheme,
    labels: Iterable[str],
    language: str | None = None,
    *,
    strict: bool = True,
    keep_split: bool = False,
) -> Resolution:
    """Resolve every occurrence of a label against the scheme.

    A name in `language` wins over the same word in another. A label that fits several rubrics is an
    error; so are labels of which none is known, unless `strict` is off. With `keep_split`, the label of a
    rubric that was split stands for that retired rubric, since it does not say which of the parts applies.
    """
    counts = Counter(labels)
    finder = Finder(scheme, language)
    rubrics: dict[str, list[str]] = {}
    unknown: Counter[str] = Counter()
    retired: Counter[str] = Counter()
    split: Counter[str] = Counter()
    shared: dict[str, list[str]] = {}
    fits = {label: finder.find(label) for label in counts}
    notes = _read_by_nearest_class(finder, fits) + _read_by_last_part(finder, fits)
    for label, found in fits.items():
        count = counts[label]
        rubrics[label] = scheme.successors(found[0]) if found else []
        if not found:
            unknown[label] = count
        elif len(found) > 1:
            shared[label] = found
        elif keep_split and len(rubrics[label]) > 1:
            rubrics[label], split[label] = found, count
        elif scheme[found[0]].retired:
            retired[label] = count
    if shared:
        raise SchemeError(describe_shared(scheme, shared, language))
    if strict and unknown and len(unknown) == len(counts):
        raise SchemeError(
            f"None of the labels is in the scheme: {describe_unknown(finder.nearest, unknown)}. A label is a "
            "rubric's id, URI, notation, name or synonym. Check the scheme, label column and separator."
        )
    notes += describe_retired(retired, rubrics)
    if split:
        notes.append(describe_split(scheme, split, rubrics))
    if unknown:
        notes.append(
            f"Left out {counted(len(unknown), 'label')} that the scheme does not have, "
            f"used {counted(unknown.total(), 'time')}: {describe_unknown(finder.nearest, unknown)}."
        )
    return Resolution(rubrics, unknown, notes)


def fold(label: str) -> str:
    """Reduce a label to what tells it from others: not case, Unicode form, spacing, `<>` or `https`."""
    if not label.isascii():
        label = normalise("NFKC", label).replace("’", "'")
    label = " ".join(label.casefold().split())
    if label.startswith("<") and label.endswith(">"):
        label = label[1:-1].strip()
    return _WEB.sub("http://", label)


def name_and_uri(label: str) -> tuple[str, str] | None:
    """Return the two parts of a label such as `roads [http://example.org/roads]`."""
    both = label.endswith(("]", ">", ")")) and len(label) < _LONGEST_NAMED and _NAME_AND_URI.fullmatch(label)
    return (both[1], both[2]) if both else None


def _pieces(label: str) -> tuple[str, ...]:
    return tuple(fold(piece) for piece in re.split("[;|]", label.rstrip(" .")))


def _codes(rubric: Rubric) -> Iterable[str]:
    return rubric.id, rubric.uri


def _synonyms(rubric: Rubric) -> Iterable[str]:
    return (synonym for synonyms in rubric.synonyms.values() for synonym in synonyms)


def _names_after_notation(rubric: Rubric) -> Iterable[str]:
    """STW calls a branch "G Geographic names"."""
    prefix = f"{rubric.notation} "
    return (name.removeprefix(prefix) for name in rubric.names.values() if name.startswith(prefix))


def _uri_end(rubric: Rubric) -> Iterable[str]:
    return [re.split("[/#]", rubric.uri.rstrip("/"))[-1]]


_Terms = Callable[[Rubric], Iterable[str]]
_KINDS: tuple[_Terms, ...] = (
    _codes,
    lambda rubric: rubric.notations,
    lambda rubric: rubric.names.values(),
    _synonyms,
    _names_after_notation,
    _uri_end,
)


class Finder:
    """Looks labels up. Each index is built on first need, so ids alone cost nothing."""

    def __init__(self, scheme: Scheme, language: str | None = None) -> None:
        self.scheme = scheme
        self.language = base_language(language or "")
        self._indexes: dict[_Terms, dict[str, list[str]]] = {}

    def find(self, label: str) -> list[str]:
        """Return the ids that fit best: one, none, or several if the label is ambiguous."""
        if label in self.scheme:
            return [label]
        key = fold(label)
        # Catalogues end a heading with a full stop.
        return (
            self._look_up(key, label)
            or self._look_up(key.rstrip(" ."), label)
            or self._by_profile(label)
            or self._by_uri_after_name(label)
            or self._follow_path(key)
        )

    def find_group(self, label: str) -> list[str]:
        """As `find`, but failing a rubric, the collections that fit. `Scheme.branch` takes either."""
        key = fold(label)
        return self.find(label) or [
            group.id
            for group in self.scheme.collections.values()
            if key in map(fold, filter(None, (group.id, group.notation, *group.names.values())))
        ]

    def find_identifier(self, identifier: str) -> list[str]:
        """Return the rubrics that have this identifier, as the scheme's profile gives it."""
        return self._index(self._identifiers).get(identifier.casefold(), [])

    def nearest_class(self, number: str) -> list[str]:
        """Return the class of a published classification that holds a number which it does not list."""
        if (profile := self.scheme.profile) and profile.is_classification:
            for above in profile.above(profile.class_number(number)):
                if found := self.find(above):
                    return [id_ for id_ in found if self.scheme[id_].names]
        return []

    def rejoined(self, labels: tuple[str, ...]) -> tuple[str, ...]:
        """Undo the splitting of a cell where neighbours together are one name, as `Birds; bats` is."""
        if len(labels) < 2 or not self._divided_names:
            return labels
        whole, start = [], 0
        while start < len(labels):
            for end in range(min(len(labels), start + _MOST_REJOINED), start, -1):
                if name := self._divided_names.get(_pieces(";".join(labels[start:end]))):
                    break
            whole.append(name or labels[start])
            start = end
        return tuple(whole)

    def nearest(self, label: str) -> str | None:
        """Return the known label that this one is probably a slip for."""
        key = fold(label)[: 2 * LONGEST_SHOWN]
        pieces = [key[start : start + 3] for start in range(0, len(key), 2)]
        # Counting shared pieces is far quicker than an edit distance to every label.
        likely = sorted(self._spellings, key=lambda known: -sum(map(known.__contains__, pieces)))
        near = get_close_matches(key, likely[:_MOST_COMPARED], n=1, cutoff=0.75)
        return self._spellings[near[0]] if near else None

    @cached_property
    def _divided_names(self) -> dict[tuple[str, ...], str]:
        terms = (term for kind in _KINDS[:-1] for rubric in self.scheme for term in kind(rubric))
        return {_pieces(term): term for term in terms if ";" in term or "|" in term}

    def _identifiers(self, rubric: Rubric) -> list[str]:
        return [self.scheme.profile.identifier(rubric.uri or rubric.id)] if self.scheme.profile else []

    def _by_profile(self, label: str) -> list[str]:
        """Read the label as a catalogue spells it: `(DE-588)4004436-1`, or `823/.7`."""
        if (profile := self.scheme.profile) is None:
            return []
        if identifier := profile.identifier(label):
            return self.find_identifier(identifier)
        short = profile.shortened(label)
        return self._look_up(fold(short), short) if short and short != label else []

    def _by_uri_after_name(self, label: str) -> list[str]:
        if not (both := name_and_uri(label)):
            return []
        # A rubric with another URI is another concept, whatever its name.
        return self.find(both[1]) or [
            id_
            for id_ in self.find(both[0])
            if not self.scheme[id_].uri and not any(self._identifiers(self.scheme[id_]))
        ]

    @cached_property
    def _spellings(self) -> dict[str, str]:
        terms = (term for kind in _KINDS[:-1] for rubric in self.scheme for term in kind(rubric) if term)
        return {fold(term): term for term in terms}

    def _index(self, kind: _Terms) -> dict[str, list[str]]:
        if kind not in self._indexes:
            index: dict[str, list[str]] = {}
            for rubric in self.scheme:
                for key in {fold(term) for term in kind(rubric) if term}:
                    index.setdefault(key, []).append(rubric.id)
            self._indexes[kind] = index
        return self._indexes[kind]

    def _look_up(self, key: str, label: str) -> list[str]:
        for kind in _KINDS:
            if found := self._index(kind).get(key):
                return found if len(found) == 1 else self._narrow(found, kind, key, label)
        return []

    def _narrow(self, found: list[str], kind: _Terms, key: str, label: str) -> list[str]:
        """Prefer a rubric in use, the very spelling, the id `us` to `US` for `Us`, then the language."""
        typed = normalise("NFC", label.strip())
        preferences: tuple[Callable[[Rubric], bool], ...] = (
            lambda rubric: not rubric.retired,
            lambda rubric: typed in kind(rubric),
            lambda rubric: kind is _codes and not rubric.names and rubric.id.isupper() == typed.isupper(),
            lambda rubric: key in map(fold, self._terms_in_language(rubric)),
        )
        for preferred in preferences:
            found = [id_ for id_ in found if preferred(self.scheme[id_])] or found
        same_outcome = len({frozenset(self.scheme.successors(id_)) for id_ in found}) == 1
        return found[:1] if same_outcome else found

    def _terms_in_language(self, rubric: Rubric) -> list[str]:
        if not self.language:
            return []
        return [rubric.names.get(self.language, ""), *rubric.synonyms.get(self.language, ())]

    def _follow_path(self, key: str) -> list[str]:
        """Read the label as `Economy > Trade`: a rubric, and before it those above it."""
        for separator in _PATH_SEPARATORS:
            steps = [step.strip() for step in key.split(separator)]
            if len(steps) > 1:
                found = self._all_called(steps[0])
                for step in steps[1:]:
                    found = {id_ for id_ in self._all_called(step) if found & set(self.scheme[id_].parents)}
                if found:
                    return sorted(found)
        return []

    def _all_called(self, key: str) -> set[str]:
        return {id_ for kind in _KINDS for id_ in self._index(kind).get(key, ())}


def _read_by_nearest_class(finder: Finder, fits: dict[str, list[str]]) -> list[str]:
    held = {label: above for label in fits if not fits[label] and (above := finder.nearest_class(label))}
    fits.update(held)
    examples = some((f"{quoted(label)} as {held[label][0]!r}" for label in sorted(held)), 3)
    note = f"Read {counted(len(held), 'number')} as the nearest class of the scheme: {examples}."
    return [note] if held else []


def _read_by_last_part(finder: Finder, fits: dict[str, list[str]]) -> list[str]:
    """Take `crops/wheat` for `wheat`, but only where most labels are like that: `AC/DC` is not `DC`."""
    paths = [label for label, found in fits.items() if not found and "/" in label]
    if 2 * len(paths) <= len(fits):
        return []
    ends = {label: found for label in paths if (found := finder.find(label.rpartition("/")[2].rstrip(">")))}
    if 2 * len(ends) <= len(fits):
        return []
    fits.update(ends)
    return [f"Read {counted(len(ends), 'label')} such as {quoted(min(ends))} by the part after the last /."]
