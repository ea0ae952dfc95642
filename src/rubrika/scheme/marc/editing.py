"""Adding one scheme's headings to a record, and removing them. No other field is touched."""

import re
from collections.abc import Collection, Iterable, Iterator
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from rubrika.errors import InputError
from rubrika.inputs.marc.record import MARK, Field, MarcRecord, field_content, subfields, values
from rubrika.scheme.marc.fields import class_number_of, field_of
from rubrika.scheme.marc.headings import PROCESS, Heading, belongs, headings_of, plain, provenances
from rubrika.scheme.marc.matching import Matcher
from rubrika.scheme.profile import LOCAL, Profile, profile_of_code
from rubrika.scheme.scheme import Scheme

_LINK = re.compile(f"{MARK}8([0-9]{{1,9}})")


class Addition(NamedTuple):
    id: str
    name: str
    score: float | None = None
    """None if a person chose it."""
    to_review: bool = False


class Editor:
    def __init__(self, scheme: Scheme, profile: Profile | None = None) -> None:
        self.is_placed = (profile or scheme.profile) is not None
        """Whether the scheme's vocabulary is known. If not, its headings are written as local ones."""
        self.profile = profile or scheme.profile or profile_of_code(LOCAL)
        self.matcher = Matcher(scheme, self.profile)
        self.scheme = self.matcher.scheme
        self._tags = {self.profile.tag, *self.profile.own_tags}
        self._day = f"{date.today():%Y%m%d}"
        self._field = lru_cache(1 << 15)(self._make_field)
        self._stands_for = lru_cache(1 << 15)(self._rubrics_of)
        if self.profile.is_classification and not any(class_number_of(each, self.profile) for each in scheme):
            raise InputError(
                f"No rubric has a number of {self.profile.name} as its id or notation. "
                "Name another vocabulary."
            )

    def add(self, record: MarcRecord, additions: Iterable[Addition]) -> None:
        """Add the headings that the record lacks. A machine's get a field that says who made them."""
        present = set(record.covered)
        for _, heading in headings_of(record, self._tags):
            present.update(self._stands_for(heading))
        is_unimarc, link = record.is_unimarc, -1
        added: dict[str, list[str]] = {}
        for id_, name, score, to_review in additions:
            if id_ in present or (field := self._field(id_, name, is_unimarc)) is None:
                continue
            present.add(id_)
            tag, content = field
            process = f"{PROCESS}, to review" if to_review else PROCESS
            if score is not None and is_unimarc:
                [(_, heading)] = headings_of(MarcRecord(record.leader, [("200", ""), field]), [tag])
                note = f"{process}: {tag} {heading.name()} ({score:.4f}, {self._day})"
                added.setdefault("830", []).append(f"  {MARK}a{note}")
            elif score is not None:
                link = (_last_link(record) if link < 0 else link) + 1
                linked = f"{MARK}8{link}\\p"
                content = f"{content[:2]}{linked}{content[2:]}"
                said = f"0 {linked}{MARK}a{process}{MARK}c{score:.4f}{MARK}d{self._day}"
                added.setdefault("883", []).append(said)
            added.setdefault(tag, []).append(content)
        for tag, contents in added.items():
            record.insert(tag, contents)

    def remove(self, record: MarcRecord, ids: Collection[str]) -> None:
        """Remove the headings that are these rubrics, with the fields that only serve them."""
        doomed: dict[int, list[Heading]] = {}
        counts: dict[int, int] = {}
        for position, heading, id_ in self.own_headings(record):
            counts[position] = counts.get(position, 0) + 1
            if id_ in ids:
                doomed.setdefault(position, []).append(heading)
        gone = {position for position, headings in doomed.items() if len(headings) == counts[position]}
        for position in doomed.keys() - gone:
            tag, content = record.fields[position]
            record.fields[position] = tag, _without(content, doomed[position])
        if gone:
            gone |= _dependents(record, gone)
            record.fields = [field for position, field in enumerate(record.fields) if position not in gone]

    def adopt(self, record: MarcRecord, ids: Collection[str]) -> None:
        """Make these headings a person's: take away what says that a machine made them."""
        made = provenances(record)
        theirs: dict[int, bool] = {}
        for position, _, id_ in self.own_headings(record) if made else ():
            theirs[position] = theirs.get(position, True) and id_ in ids
        adopted = {position for position in made if theirs.get(position)}
        for position in adopted:
            links = {link for at in made[position] for link in values(record.fields[at][1], "8")}
            tag, content = record.fields[position]
            kept = [(code, value) for code, value in subfields(content) if code != "8" or value not in links]
            record.fields[position] = tag, field_content(content[:2], kept)
        idle = _idle(made, adopted)
        record.fields = [field for position, field in enumerate(record.fields) if position not in idle]

    def own_headings(self, record: MarcRecord) -> Iterator[tuple[int, Heading, str | None]]:
        """Yield the headings of the scheme's vocabulary: where each stands, and which rubric it is."""
        for position, heading in headings_of(record, self._tags):
            if belongs(heading, self.profile):
                if heading.is_class:
                    yield position, heading, self.matcher.nearest(heading)
                else:
                    yield position, heading, self.matcher.exactly(heading)

    def readings(self, record: MarcRecord) -> set[str]:
        """Return every rubric that a heading of the record could have been read as."""
        nearest = (self.matcher.nearest(heading) for _, heading in headings_of(record, self._tags))
        return {each for id_ in nearest if id_ for each in (id_, *self.scheme.successors(id_))}

    def _rubrics_of(self, heading: Heading) -> list[str]:
        """Return the rubrics that it would be a duplicate to add beside this heading."""
        # Words from an unnamed source may well be from this vocabulary.
        vague = not heading.is_class and (heading.vocabulary == LOCAL or not self.is_placed)
        if not belongs(heading, self.profile) and (not vague or self.profile.is_classification):
            return []
        if not heading.is_class:
            id_ = self.matcher.exactly(heading)
            return [id_, *self.scheme.successors(id_)] if id_ else []
        number = self.profile.class_number(heading.parts[0][1])
        holders = (heading._replace(parts=(("a", each),)) for each in (number, *self.profile.above(number)))
        ids = [id_ for holder in holders if (id_ := self.matcher.exactly(holder))]
        return [
            each for id_ in ids for each in (id_, *self.scheme.successors(id_), *self.scheme.ancestors(id_))
        ]

    def _make_field(self, id_: str, name: str, is_unimarc: bool) -> Field | None:
        return field_of(self.scheme[id_], name, self.matcher, for_unimarc=is_unimarc)


def _last_link(record: MarcRecord) -> int:
    return max(map(int, _LINK.findall("".join([content for _, content in record.fields]))), default=0)


def _without(content: str, headings: list[Heading]) -> str:
    """Take some headings out of a field that holds several."""
    firsts = {heading.parts[0][1] for heading in headings}
    kept, dropping = [], False
    for code, value in subfields(content):
        if code == "a":
            text = " ".join(plain(value).split())
            dropping = text in firsts or text.removesuffix(",") in firsts
        if not dropping or not code.isalpha() or (headings[0].is_class and code != "a"):
            kept.append((code, value))
    return field_content(content[:2], kept)


def _idle(made: dict[int, list[int]], freed: set[int]) -> set[int]:
    """Return the fields of provenance that speak of no other field than those that are freed of them."""
    needed = {at for position, saying in made.items() if position not in freed for at in saying}
    return {at for position in freed for at in made.get(position, ())} - needed


def _dependents(record: MarcRecord, gone: set[int]) -> set[int]:
    """Return the fields that mean nothing without those that go."""
    twins = set()
    for position in gone:
        tag, content = record.fields[position]
        links = [f"{tag}{link[3:]}".partition("/")[0] for link in values(content, "6") if link[:3] == "880"]
        for at, (other, its) in enumerate(record.fields) if links else ():
            if other == "880" and any(link.partition("/")[0] in links for link in values(its, "6")):
                twins.add(at)
    # A chain in 689 ends with a field that only says who made it.
    ends: set[int] = set()
    for chain in {record.fields[at][1][:1] for at in gone if record.fields[at][0] == "689"}:
        left = {at: its for at, (tag, its) in enumerate(record.fields) if tag == "689" and its[:1] == chain}
        if not any(values(its, "a") for at, its in left.items() if at not in gone):
            ends |= left.keys()
    return twins | ends | _idle(provenances(record, also_partly=True), gone | twins | ends)
