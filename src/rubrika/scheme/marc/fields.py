"""From a rubric to its field in a record."""

import re

from msgspec.structs import replace

from rubrika.inputs.marc.record import Field, Subfields, field_content
from rubrika.scheme.marc import unimarc
from rubrika.scheme.marc.headings import GENRE_TAG, SUBJECT_TAGS, Heading, name_key, trimmed
from rubrika.scheme.marc.matching import Matcher
from rubrika.scheme.profile import LOCAL, Profile
from rubrika.scheme.scheme import Rubric

_NOT_IN_MARC = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_PERIOD = re.compile(r"(?:To |ca\. )?\d{3,4}(?:-\d{0,4})?|\d+(?:st|nd|rd|th) century|.*, \d{3,4}-\d{0,4}")
_QUALIFIED = re.compile(r"(.+?) [(<]([^()<>]+)[)>]")
_LIFETIME = re.compile(r"(.+,) ((?:\w+\.? )?\d{3,4}\??-[\d?]{0,5})")
_VALID_IDENTIFIER = re.compile(r"\(\S+\) ?\S.*|https?://\S+|urn:\S+")


def marc_text(text: str) -> str:
    """Blank out control characters: some delimit fields in MARC, and XML forbids most."""
    return text if text.isprintable() else _NOT_IN_MARC.sub(" ", text)


def class_number_of(rubric: Rubric, profile: Profile) -> str:
    """Return the notation that is a class number; "" for a rubric that only groups others."""
    whole = replace(profile, depth=0)
    spellings = (*rubric.notations, profile.identifier(rubric.uri) or rubric.id)
    return next((each for each in spellings if whole.class_number(each) == each), "")


def field_of(rubric: Rubric, name: str, matcher: Matcher, *, for_unimarc: bool) -> Field | None:
    """Return the field for a rubric that goes by this name, or None if it cannot stand in a record."""
    profile = matcher.profile
    if not profile.is_classification:
        tag, marks, parts = _subject(rubric, name, matcher, for_unimarc)
    elif number := class_number_of(rubric, profile):
        tag, marks, parts = profile.tag, profile.indicators, [("a", number)]
    else:
        return None
    language = next((tag for tag, each in rubric.names.items() if each == name), "")
    code = profile.language_codes.get(language, profile.code)
    if for_unimarc and not code and profile.tag in SUBJECT_TAGS and profile.indicators[1] not in "4 ":
        code = (*profile.other_codes, profile.name)[0]
    parts += [("2", code)] if code else []
    if for_unimarc:
        tag, marks, parts = unimarc.from_marc21(tag, marks, parts)
        tag = profile.unimarc_tag or tag
    return tag, field_content(marks, [(key, marc_text(value)) for key, value in parts])


def _subject(rubric: Rubric, name: str, matcher: Matcher, for_unimarc: bool) -> tuple[str, str, Subfields]:
    profile, seen = matcher.profile, Heading.from_spelt(rubric.heading)
    own_tag = seen.tag or _tag_of(name.partition(profile.subdivision)[0], matcher)
    tag = own_tag if own_tag and profile.tag in (*SUBJECT_TAGS, GENRE_TAG) else profile.tag
    if seen.parts and name_key(seen.name()) == name_key(name, profile.subdivision):
        parts = list(seen.parts)
    else:
        parts = _parts_of(name, tag, matcher)
        if profile.full_stop and not for_unimarc and parts[-1][1][-1:] not in ".)?!-":
            parts[-1] = parts[-1][0], parts[-1][1] + "."
    identifiers = [*seen.identifiers] or _identifiers(rubric, profile)
    if rubric.uri and not any("://" in value for _, value in identifiers):
        identifiers.insert(0, ("0", rubric.uri))
    if not identifiers and matcher.is_ambiguous(name):
        identifiers = [("0", f"({LOCAL}){rubric.id}")]
    if not for_unimarc:
        identifiers = [each for each in identifiers if each[0] != "0" or _VALID_IDENTIFIER.fullmatch(each[1])]
    first = _first_indicator(tag, seen.indicators[0], parts[0][1], profile)
    return tag, first + profile.indicators[1], parts + identifiers


def _identifiers(rubric: Rubric, profile: Profile) -> Subfields:
    own = profile.identifier(rubric.uri or rubric.id)
    uri = rubric.uri or (rubric.id if "://" in rubric.id else profile.uri_of(rubric.id))
    control = profile.control + own.zfill(profile.digits) if own and profile.control else ""
    return [("0", each) for each in (uri, control) if each]


def _first_indicator(tag: str, seen: str, entry: str, profile: Profile) -> str:
    """That of a name says how it is entered; that of a title, how many characters do not sort."""
    if tag == "600":
        return seen if seen in "013" else "1" if ", " in entry else "0"
    if tag in ("610", "611"):
        return seen if seen in "012" else "2"
    if tag == "630":
        return seen if seen.isdigit() else "0"
    return profile.indicators[0] if tag == profile.tag else " "


def _tag_of(name: str, matcher: Matcher) -> str:
    id_ = matcher.exactly(Heading("", "651", "  ", (("a", name),)))
    if id_ and (tag := matcher.scheme[id_].heading[:3]):
        return tag
    return "651" if matcher.profile.places and re.fullmatch(matcher.profile.places, name) else ""


def _parts_of(name: str, tag: str, matcher: Matcher) -> Subfields:
    """Divide a name that no record has shown. Other headings, or its words, tell what each part is."""
    profile = matcher.profile
    pieces = [piece.strip() for piece in name.split(profile.subdivision)]
    parts: Subfields = []
    for piece in pieces if all(pieces) else [name]:
        if not parts:
            code = "a"
        elif piece in matcher.subdivisions:
            code = matcher.subdivisions[piece]
        elif trimmed(piece).rstrip(".") in profile.forms:
            code = "v"
        elif _PERIOD.fullmatch(piece):
            code = "y"
        else:
            code = {"651": "z", "648": "y", GENRE_TAG: "v"}.get(_tag_of(piece, matcher), "x")
        if profile.qualifier and tag not in ("648", GENRE_TAG) and (both := _QUALIFIED.fullmatch(piece)):
            parts += [(code, both[1]), (profile.qualifier, both[2])]
        elif tag == "600" and not parts and (both := _LIFETIME.fullmatch(piece)):
            parts += [(code, both[1]), ("d", both[2])]
        else:
            parts.append((code, piece))
    return parts
