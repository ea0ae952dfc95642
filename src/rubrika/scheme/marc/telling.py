"""Completing a profile from the way that a library's own records spell the vocabulary."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from rubrika.scheme.marc.headings import GENRE_TAG, SUBJECT_TAGS, Heading, vocabulary_of_tag
from rubrika.scheme.profile import LOCAL, Profile, profile_of_code, shipped_profiles


def told_profile(profile: Profile, headings: Sequence[Heading]) -> Profile:
    """Take the place, the source code and the final stop from the headings, unless a user has set them."""
    if replace(profile, depth=0) != profile_of_code(profile.name):
        return profile
    tag = _commonest(heading.tag for heading in headings)
    code = _commonest(heading.code for heading in headings)
    marks = _commonest(each.indicators for each in headings if each.tag == tag and each.code == code) or "  "
    is_marc21 = all(heading.own_tag == heading.tag for heading in headings)
    if profile.name in shipped_profiles() and profile.is_classification:
        # The second indicator says which agency gave the number, and that is not ours to copy.
        first = marks[0] if is_marc21 and tag == "082" and marks[0] in "017" else profile.indicators[0]
        edition = "/".join(code.split("/")[:2]) if tag == profile.tag else ""
        return replace(profile, code=edition or profile.code, indicators=first + profile.indicators[1])
    if tag not in SUBJECT_TAGS and (tag != GENRE_TAG or all(each.tag == tag for each in headings)):
        if tag[0] not in "06" or tag < "010" or vocabulary_of_tag(tag):
            return replace(profile, code=LOCAL if profile.name == tag else profile.code)
        own = () if code else (tag,)
        return replace(profile, tag=tag, indicators=_valid(marks), code=code, own_tags=own)
    stops = [each.parts[-1][1].endswith(".") for each in headings if each.parts[-1][1][-1] not in ")-"]
    profile = replace(profile, full_stop=2 * sum(stops) > len(stops))
    if _commonest(heading.vocabulary for heading in headings) == LOCAL and not code:
        return replace(profile, indicators=" 4", code="", language_codes={})
    first = marks[0] if tag == "650" and is_marc21 and marks[0] in "012" else " "
    spelt = (code or profile.code) if profile.code else ""
    return replace(profile, indicators=first + profile.indicators[1], code=spelt)


def _commonest(values: Iterable[str]) -> str:
    return next((value for value, _ in Counter(values).most_common(1)), "")


def _valid(indicators: str) -> str:
    return "".join(mark if mark in "0123456789" else " " for mark in indicators)
