"""Which of a catalogue's headings are the labels, and what they are called."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from rubrika._util.wording import counted, some
from rubrika.corpus.implied import asked_profile
from rubrika.corpus.options import ReadContext
from rubrika.inputs.marc.record import MarcRecord
from rubrika.scheme.marc.headings import (
    GENRE_TAG,
    SUBJECT_TAGS,
    Heading,
    belongs,
    headings_of,
    name_key,
    provenances,
    vocabulary_of_tag,
)
from rubrika.scheme.marc.matching import Matcher
from rubrika.scheme.marc.telling import told_profile
from rubrika.scheme.profile import LOCAL, Profile, profile_of_code
from rubrika.scheme.scheme import Rubric

# A vocabulary is the scheme's if so many times more of its headings are in it than of any other's.
_CLEAR_LEAD = 4


class Labeller:
    """One serves all the files of a call, since their labels must come from the same vocabulary."""

    def __init__(self, reading: ReadContext, columns: Sequence[str]) -> None:
        self.reading, self.options = reading, reading.options
        self.columns = {column[:3]: column[3:].lstrip("$") for column in columns}
        """The tags that the user named, each with its subfields, if any."""
        self.asked = asked_profile(self.options)
        self.tags = {*self.columns, *((self.asked.tag, *self.asked.own_tags) if self.asked else ())}
        self.profile: Profile | None = None
        self.counts: Counter[str] = Counter()
        """The headings so far, by vocabulary."""
        self.is_mixed = False
        """Whether the records have several vocabularies, and nothing says which is wanted."""
        self._subjects: set[str] = set()
        self._was_alone = False
        self._matcher: Matcher | None = None
        self._labels: dict[Heading, str | None] = {}
        self._ids_by_key: dict[str, str] = {}
        self._shortened: list[str] = []
        self._odd: list[str] = []

    def labels(self, records: Sequence[MarcRecord]) -> list[tuple[str, ...]]:
        """Return the labels of each record of a block. The first that has headings settles the vocabulary."""
        found = [list(self._headings(record)) for record in records]
        usual = [each for headings in found for each in headings if self.columns or _is_usual(each)]
        self.counts.update(heading.vocabulary for heading in usual)
        self._subjects.update(heading.vocabulary for heading in usual if not heading.is_class)
        if self.profile is None and not self.is_mixed:
            self._settle(usual, [each for headings in found for each in headings])
        elif self._was_alone and not self.reading.backlog:
            self.is_mixed = len(self._rivals()) > 1
        if self.profile is None:
            return [()] * len(records)
        return [tuple(dict.fromkeys(filter(None, map(self._label, headings)))) for headings in found]

    def describe(self, earlier: Counter[str]) -> str:
        """`earlier` is what `counts` held before the file that is described."""
        if self.is_mixed:
            rivals = self._rivals()
            others = {name: count for name, count in self.counts.items() if name not in rivals}
            return (
                f"the records mix vocabularies: {self._listed(rivals)}"
                f"{f'; and also {self._listed(others)}' if others else ''}. "
                f"Choose one for the labels, as with --vocabulary {max(rivals, key=rivals.__getitem__)}"
            )
        counts = self.counts - earlier
        if self.profile is None:
            return f"no labels from {self._listed(counts)}" if counts else "no headings"
        others = {name: count for name, count in counts.items() if name != self.profile.name}
        offer = f". For {self._listed(others)}, give --vocabulary" if others and not self.columns else ""
        return f"labels from {self.profile.name}{offer}"

    def remarks(self) -> Iterator[str]:
        if self._shortened:
            headings = counted(len(self._shortened), "heading")
            yield f"Read {headings} as the nearest rubric that the scheme has: {some(self._shortened, 3)}."
        if self._odd:
            yield f"Left out what is no class number: {some(self._odd)}."

    def _headings(self, record: MarcRecord) -> Iterator[Heading]:
        # A model must not learn from its own output.
        made = provenances(record)
        for position, heading in headings_of(record, self.tags):
            codes = self.columns.get(heading.own_tag)
            if codes is None and self.columns:
                continue
            if position in made:
                self.reading.note("Headings that are marked as made by a machine were not taken as labels.")
            elif codes and not heading.is_class:
                chosen = (value for code, value in heading.parts + heading.identifiers if code in codes)
                yield from (heading._replace(parts=(("a", value),), identifiers=()) for value in chosen)
            else:
                yield heading

    def _rivals(self) -> dict[str, int]:
        """Class numbers are the labels only where there are no subject headings."""
        by_class = not self._subjects or (self.profile is not None and self.profile.is_classification)
        rivals = {name: n for name, n in self.counts.items() if (name not in self._subjects) == by_class}
        # A field that the user named, and that says nothing of its source, is read beside any other.
        sourced = {name: n for name, n in rivals.items() if name not in self.columns}
        return sourced or dict(list(rivals.items())[:1])

    def _settle(self, usual: list[Heading], all_: list[Heading]) -> None:
        if self.asked is not None:
            own = [each for each in all_ if belongs(each, self.asked) or each.vocabulary == self.asked.name]
            own = own or [each for each in usual if each.vocabulary in self.columns]
            if not own and not self.asked.is_classification and self._subjects == {LOCAL}:
                own = [each for each in usual if each.vocabulary == LOCAL and not each.code]
            if own:
                self._use(told_profile(self.asked, own))
            return
        name = self._like_the_scheme(usual)
        if name is None and len(rivals := self._rivals()) > 1:
            self.is_mixed = True
        elif name := name or next(iter(rivals), None):
            self._was_alone = self.options.scheme is None
            plain = replace(profile_of_code(name), depth=self.options.depth)
            self._use(told_profile(plain, [each for each in usual if each.vocabulary == name]))

    def _like_the_scheme(self, headings: list[Heading]) -> str | None:
        """Return the vocabulary whose headings the scheme has, if it is clear which that is."""
        if self.options.scheme is None:
            return None
        hits: Counter[str] = Counter()
        for name in self.counts:
            own = [heading for heading in headings if heading.vocabulary == name]
            if own:
                matcher = Matcher(self.options.scheme, told_profile(profile_of_code(name), own))
                find = matcher.nearest if own[0].is_class else matcher.exactly
                hits[name] = sum(find(heading) is not None for heading in own)
        (best, most), (_, second), *_ = [*hits.most_common(2), ("", 0), ("", 0)]
        if most and hits[LOCAL] == most:
            return LOCAL
        return best if most and most >= _CLEAR_LEAD * second else None

    def _use(self, profile: Profile) -> None:
        self.profile = self.reading.catalogue["profile"] = profile
        if self.options.scheme is not None:
            self._matcher = Matcher(self.options.scheme, profile)

    def _listed(self, counts: dict[str, int]) -> str:
        commonest = sorted(counts, key=lambda name: (-counts[name], name))
        return some((f"{name} ({counts[name]:,})" for name in commonest), 12)

    def _label(self, heading: Heading) -> str | None:
        if heading not in self._labels:
            if self.reading.backlog and len(self._labels) > 1 << 16:
                self._labels, self._ids_by_key, self._shortened, self._odd = {}, {}, [], []
            self._labels[heading] = self._first_label(heading)
        return self._labels[heading]

    def _first_label(self, heading: Heading) -> str | None:
        profile, matcher = self.profile, self._matcher
        assert profile is not None
        if not belongs(heading, profile) and heading.vocabulary not in self.columns:
            # The user named a field of class numbers beside one of subjects.
            own = vocabulary_of_tag(heading.tag) if self.columns and not profile.is_classification else ""
            number = profile_of_code(own).class_number(heading.parts[0][1]) if own else ""
            return self._described(Rubric(number, heading=heading.tag)) if number else None
        if profile.is_classification:
            heading = heading._replace(tag=profile.tag)
            if not (number := profile.class_number(heading.parts[0][1])):
                self._odd.append(repr(heading.parts[0][1][:40]))
            return (matcher and self._matched(heading, matcher, number)) or number or None
        heading = heading.shortened(profile.depth)
        name = heading.name(profile.subdivision)
        if matcher and (id_ := self._matched(heading, matcher, name)):
            return id_
        if heading.tag == GENRE_TAG != profile.tag and not self.columns:
            return None
        uri = _uri_of(heading, profile)
        if matcher:
            return f"{name} [{uri}]" if uri else name
        key = name_key(name, profile.subdivision)
        id_ = uri or self._ids_by_key.setdefault(key, name)
        return self._described(Rubric(id_, {"": name} if uri else {}, uri=uri, heading=heading.spelt()))

    def _matched(self, heading: Heading, matcher: Matcher, name: str) -> str | None:
        if id_ := matcher.exactly(heading):
            return id_ if heading.is_class else self._described(Rubric(id_, heading=heading.spelt()))
        if id_ := matcher.nearest(heading):
            self._shortened.append(f"{name!r} as {matcher.scheme[id_].name()!r}")
        return id_

    def _described(self, rubric: Rubric) -> str:
        if not self.reading.backlog:
            self.reading.rubrics.setdefault(rubric.id, rubric)
        return rubric.id


def _is_usual(heading: Heading) -> bool:
    """Genres, and the fields that each library defines for itself, are read only on request."""
    return heading.is_class or heading.tag in SUBJECT_TAGS


def _uri_of(heading: Heading, profile: Profile) -> str:
    """A subdivided heading may carry the identifier of one of its parts, and so goes by its words."""
    if heading.is_subdivided and not profile.control:
        return ""
    spelt = [value.removeprefix("(uri)").strip() for _, value in heading.identifiers]
    uris = (each for each in spelt if each.startswith(("http://", "https://")))
    return next(filter(None, map(profile.uri_of, spelt)), "") or next(uris, "")
