"""The subject headings and class numbers in a record, each with the vocabulary that it says it is from."""

import re
from collections.abc import Container, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from rubrika._util.unicode import normalise
from rubrika.inputs.marc.record import MarcRecord, Subfields, indicators, subfields, values
from rubrika.scheme.labels import fold
from rubrika.scheme.marc import unimarc
from rubrika.scheme.profile import (
    LOCAL,
    Profile,
    profile_of_identifiers,
    shipped_profiles,
    subject_vocabulary,
    vocabulary_name,
)

SUBJECT_TAGS = ("600", "610", "611", "630", "647", "648", "650", "651")
GENRE_TAG = "655"
SUBDIVISIONS = "vxyz"
PROCESS = "Rubrika"

_CLASS_TAGS = ("050", "060", "072", "080", "082", "083", "084")
_MARC21_TAGS = frozenset([*SUBJECT_TAGS, GENRE_TAG, *_CLASS_TAGS, *map(str, range(689, 700))])
_UNIMARC_TAGS = frozenset([*unimarc.TAGS.keys() - {"610"}, *map(str, range(690, 700))])
# What $D says that a heading is, in the chains of German catalogues.
_CHAIN_KINDS = {"p": "600", "n": "600", "b": "610", "f": "611", "u": "630", "g": "651"}
_NON_SORTING = re.compile("[\x88\x89\x98\x9c]|<<([^<>]{1,30})>>|¬([^¬]{1,12})¬")
# The punctuation that cataloguing rules put between subfields, but not the stop of an abbreviation.
_TRAILER = re.compile(
    r"(?:\s?[/:;,=]|(?<=[\w)\]]{2})(?<!\.\w)(?<!\b(?:etc|Inc|Ltd))(?<!\b(?:Co|Jr|Sr|Jh))\.|(?<=\w\))\.)$"
)
_PUNCTUATION = re.compile(r"[\s.,;:()<>]+")
# UNIMARC has no field for provenance, so a cataloguer's note says it.
_UNIMARC_NOTE = re.compile(rf"{PROCESS}[^:]*: (\d{{3}}) (.*) \([\d.]+, \d{{8}}\)")


class Heading(NamedTuple):
    vocabulary: str
    """A profile's name, another source code, `local`, or the tag of a field that names no source."""
    tag: str
    """Where MARC 21 has this kind of heading."""
    indicators: str
    parts: tuple[tuple[str, str], ...]
    identifiers: tuple[tuple[str, str], ...] = ()
    code: str = ""
    """Its $2, as it is spelt."""
    own_tag: str = ""

    @property
    def is_class(self) -> bool:
        return self.tag < "100"

    @property
    def is_subdivided(self) -> bool:
        return any(code in SUBDIVISIONS for code, _ in self.parts[1:])

    def name(self, subdivision: str = "--") -> str:
        """Spell it as a scheme does: `Agriculture--Economic aspects`, or `Bank (Möbel)`."""
        name, before = "", ""
        for code, value in self.parts:
            if not name:
                name = value
            elif code in SUBDIVISIONS:
                name = f"{trimmed(name)}{subdivision}{value}"
            elif code == "g" and value[0] != "(":
                name = f"{name[:-1]}, {value})" if before == "g" else f"{name} ({value})"
            else:
                apart = name[-1] in ",.:;" or value[0] == "(" or (code == "b" and self.tag == "600")
                name += f" {value}" if apart else f", {value}" if code in "cd" else f". {value}"
            before = code
        return trimmed(name)

    def shortened(self, depth: int) -> "Heading":
        """Keep the main heading and `depth - 1` subdivisions. An identifier was that of the whole."""
        starts = [at for at, (code, _) in enumerate(self.parts) if at and code in SUBDIVISIONS]
        if not 0 < depth <= len(starts):
            return self
        return self._replace(parts=self.parts[: starts[depth - 1]], identifiers=())

    def spelt(self) -> str:
        """Return it as `Rubric.heading` holds it."""
        parts = (f"${code}{value.replace('$', '{dollar}')}" for code, value in self.parts + self.identifiers)
        return f"{self.tag} {self.indicators[0].replace(' ', '#')} {''.join(parts)}"

    @classmethod
    def from_spelt(cls, spelt: str) -> "Heading":
        head, *pieces = spelt.split("$")
        parts = [
            (piece[0], piece[1:].strip().replace("{dollar}", "$")) for piece in pieces if piece[1:].strip()
        ]
        first = head[3:].strip()[:1]
        return cls(
            "",
            head[:3] if re.match("[0-9]{3}", head) else "",
            f"{first if first.isdigit() else ' '} ",
            tuple(part for part in parts if part[0].isalpha()),
            tuple(part for part in parts if not part[0].isalpha()),
        )


def plain(text: str) -> str:
    """Take out the marks around an article that does not sort, and compose the accents."""
    if not text.isascii() or "<<" in text:
        text = normalise("NFC", _NON_SORTING.sub(lambda marked: marked[1] or marked[2] or "", text))
    return text.strip()


def trimmed(text: str) -> str:
    return text[:-20] + _TRAILER.sub("", text[-20:]) if text[-1:] in "/:;,=." else text


def name_key(name: str, subdivision: str = "--") -> str:
    """Reduce a heading to what all its spellings share."""
    parts = fold(name.replace(subdivision, "--")).split("--")
    return "--".join(_PUNCTUATION.sub(" ", part).strip() for part in parts)


def headings_of(record: MarcRecord, more_tags: Container[str] = ()) -> Iterator[tuple[int, Heading]]:
    """Yield each heading with the position of its field. `more_tags` are fields to take for headings too."""
    is_unimarc = record.is_unimarc
    usual = _UNIMARC_TAGS if is_unimarc else _MARC21_TAGS
    for position, (tag, content) in enumerate(record.fields):
        # A heading in another script stands for itself only if it is linked to no other field.
        if tag == "880" and (link := values(content, "6")) and link[0][3:6] == "-00":
            tag = link[0][:3]
        if tag in usual or tag in more_tags:
            for heading in _headings_in(tag, content, is_unimarc):
                yield position, heading


def provenances(record: MarcRecord, *, also_partly: bool = False) -> dict[int, list[int]]:
    """Map the position of each field that a machine made to those of the fields which say so."""
    found: dict[int, list[int]] = {}
    if record.is_unimarc:
        notes = {
            said.groups(): position
            for position, (tag, content) in enumerate(record.fields)
            if tag == "830" and (said := _UNIMARC_NOTE.fullmatch("".join(values(content, "a"))))
        }
        for position, heading in headings_of(record) if notes else ():
            if (key := (heading.own_tag, heading.name())) in notes:
                found[position] = [notes[key]]
        return found
    links: dict[str, list[int]] = {}
    for position, (tag, content) in enumerate(record.fields):
        if tag == "883" and (also_partly or content[:1] == "0"):
            for link in values(content, "8"):
                links.setdefault(link, []).append(position)
    for position, (tag, content) in enumerate(record.fields) if links else ():
        if tag != "883" and (saying := [at for link in values(content, "8") for at in links.get(link, ())]):
            found[position] = saying
    return found


@lru_cache(1 << 15)
def _headings_in(own_tag: str, content: str, is_unimarc: bool) -> tuple[Heading, ...]:
    tag, marks, parts = own_tag, indicators(content), subfields(content)
    if is_unimarc:
        tag, marks, parts = unimarc.to_marc21(tag, marks, parts)
    return split_headings(tag, marks, parts, own_tag)


def split_headings(tag: str, marks: str, parts: Subfields, own_tag: str) -> tuple[Heading, ...]:
    """Return the heading of a MARC 21 field, or one for each $a if it has several."""
    parts = [(code, text) for code, value in parts if (text := " ".join(plain(value).split()))]
    code = next((value for key, value in parts if key == "2"), "")
    identifiers = tuple((key, value) for key, value in parts if key in "07")
    vocabulary = _vocabulary(tag, marks, code, identifiers)
    if tag == "689":
        if "A" in dict(parts):  # a period or a form, which is no concept of the GND
            return ()
        tag, marks = _CHAIN_KINDS.get(dict(parts).get("D", ""), "650"), "  "
    if tag < "100":
        # With $z, the number is from one of the auxiliary tables.
        numbers = [] if tag == "083" and "z" in dict(parts) else [part for part in parts if part[0] == "a"]
        return tuple(Heading(vocabulary, tag, marks, (part,), (), code, own_tag) for part in numbers)
    words = _words(tag, parts)
    starts = [at for at, (key, _) in enumerate(words) if key == "a"]
    if len(starts) < 2:
        return (Heading(vocabulary, tag, marks, tuple(words), identifiers, code, own_tag),) if words else ()
    spans = zip([0, *starts[1:]], [*starts[1:], len(words)], strict=True)
    return tuple(Heading(vocabulary, tag, marks, tuple(words[a:b]), (), code, own_tag) for a, b in spans)


def _words(tag: str, parts: Sequence[tuple[str, str]]) -> Subfields:
    """Leave out the relators and the control subfields."""
    aside = "ijuw" if tag == "611" else "eiuw"
    # Older records of the GND have their qualifier in a local subfield.
    parts = [
        ("g", value[2:]) if code == "9" and value[:2] == "g:" else (code, value) for code, value in parts
    ]
    words = [(code, value) for code, value in parts if "a" <= code <= "z" and code not in aside and value]
    if words and len(words[-1][1]) > 1:
        words[-1] = words[-1][0], words[-1][1].removesuffix(",")
    return words


def _vocabulary(tag: str, marks: str, code: str, identifiers: Sequence[tuple[str, str]]) -> str:
    if own := vocabulary_of_tag(tag):
        return own
    named = vocabulary_name(code) or LOCAL
    if tag not in SUBJECT_TAGS and tag != GENRE_TAG:
        return tag if named == LOCAL else named
    if (named := named if code else subject_vocabulary(marks[1])) == LOCAL:
        uris = [value for _, value in identifiers if "://" in value or value.startswith("(DE-588)")]
        told = profile_of_identifiers(uris[:1])
        return told.name if told and not told.is_classification else LOCAL
    return named


@cache
def vocabulary_of_tag(tag: str) -> str:
    """Return the vocabulary that a field holds by its very tag, as 082 holds DDC; else ""."""
    return next((profile.name for profile in shipped_profiles().values() if tag in profile.own_tags), "")


def belongs(heading: Heading, profile: Profile) -> bool:
    """Tell whether a heading is of the profile's vocabulary."""
    if not heading.code and heading.own_tag in profile.own_tags:
        return True
    if heading.is_class != profile.is_classification:
        return False
    if heading.vocabulary == profile.name:
        return True
    if heading.code:
        return heading.vocabulary in map(vocabulary_name, (profile.code, *profile.other_codes))
    # A vocabulary that is written with no source code is known by its place alone.
    if profile.code or profile.is_classification or profile.tag not in SUBJECT_TAGS:
        return not profile.code and heading.tag == profile.tag
    return heading.vocabulary == subject_vocabulary(profile.indicators[1])
