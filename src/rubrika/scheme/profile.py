"""A vocabulary's place in a catalogue record. Reading, writing and removing headings all go by it."""

import os
import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import msgspec

from rubrika._util.files import StrPath
from rubrika.errors import SchemeError, offer_choices

LOCAL = "local"
_Tag = Annotated[str, msgspec.Meta(pattern=r"^(0[1-9]\d|[1-9]\d\d)$")]
_IDENTIFIER_NOISE = re.compile(
    r"^<|>$|^\(uri\)\s*|https?://(?:www\.)?|\s+|\.html$|/$|#concept$", re.IGNORECASE
)
_SUBJECT_INDICATORS = {"0": "lcsh", "1": "cyac", "2": "mesh", "3": "nal", "5": "cash", "6": "rvm"}
_LONGEST_NUMBER = 200


class Profile(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """How a vocabulary is spelt in MARC. docs/reference/profiles.md explains each field."""

    name: str
    title: str = ""
    tag: _Tag = "650"
    indicators: Annotated[str, msgspec.Meta(pattern=r"^[ \d]{2}$")] = " 7"
    code: str = ""
    """What is written in $2."""
    other_codes: tuple[str, ...] = ()
    language_codes: dict[str, str] = {}
    own_tags: tuple[_Tag, ...] = ()
    """The fields that hold this vocabulary without saying so in $2."""
    unimarc_tag: _Tag | None = None

    uri: str = ""
    """What stands before an identifier in a rubric's URI."""
    control: str = ""
    """What stands before it in a control number, such as `(DE-588)`."""
    other_prefixes: tuple[str, ...] = ()
    identifiers: str = ""
    """The pattern of those identifiers that have a URI which starts with `uri`."""
    digits: int = 0
    """The width to which a control number is filled with zeros."""

    subdivision: Annotated[str, msgspec.Meta(min_length=1)] = "--"
    forms: tuple[str, ...] = ()
    """The subdivisions that go in $v."""
    places: str = ""
    """The pattern of the names that are places, where the scheme does not say which are."""
    qualifier: str = ""
    """The subfield for what a name has in brackets."""
    full_stop: bool = False

    number: str = ""
    """In a classification, the pattern of a class number."""
    ignore: str = ""
    step: str = ""
    """The pattern of what each level of the hierarchy adds to a number."""
    pad: str = ""
    depth: Annotated[int, msgspec.Meta(ge=0)] = 0
    """How many levels of a number, or parts of a heading, are kept. 0 keeps all."""

    def __post_init__(self) -> None:
        for pattern in self.identifiers, self.places, self.number, self.ignore, self.step:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression ({error})") from None

    @property
    def is_classification(self) -> bool:
        return bool(self.number) or self.tag < "100"

    def identifier(self, text: str) -> str:
        """Return what tells a concept from others in this vocabulary; "" for any other URI or number."""
        prefixes = _prefixes(self.uri, self.control, *self.other_prefixes)
        if not prefixes:
            return ""
        text = _IDENTIFIER_NOISE.sub("", text.strip())
        lower = text.lower()
        for prefix in prefixes:
            if lower.startswith(prefix):
                rest = text[len(prefix) :].rpartition("/")[2]
                return rest.lstrip("0") if self.digits else rest
        return ""

    def uri_of(self, text: str) -> str:
        """Return the one URI for all the spellings of an identifier; "" if it is not of this vocabulary."""
        own = self.identifier(text)
        return self.uri + own if own and self.uri and re.match(self.identifiers, own) else ""

    def class_number(self, text: str) -> str:
        """Return the class number in a subfield or label, cut to `depth`; "" if there is none."""
        text = " ".join(text[:_LONGEST_NUMBER].split())
        if self.ignore:
            text = re.sub(self.ignore, "", text)
        if self.number:
            text = found[0] if (found := re.search(self.number, text)) else ""
        levels = self.levels(text) if self.depth else []
        return levels[self.depth - 1] if len(levels) > self.depth else text

    def shortened(self, label: str) -> str:
        """Return a class number, or the parts of a heading, down to `depth`."""
        if self.is_classification:
            return self.class_number(label)
        whole = not self.depth or "://" in label
        return label if whole else self.subdivision.join(label.split(self.subdivision)[: self.depth]).strip()

    def levels(self, number: str) -> list[str]:
        """Return a number as it is at each depth: 500, 590, 598 and 598.2. Neighbours may be equal."""
        starts, end = [], 0
        if self.step:
            step = re.compile(self.step)
            while (found := step.match(number, end)) and found.end() > end:
                end = found.end()
                starts.append(self._padded(number[:end]) if end < len(number) else number)
        return starts if end == len(number) else [*starts, number]

    def above(self, number: str) -> list[str]:
        """Return the classes that hold this one, nearest first."""
        return [each for each in dict.fromkeys(reversed(self.levels(number))) if each != number]

    def _padded(self, start: str) -> str:
        width = len(self.pad)
        return start[:width] + start[width:].rstrip(".0") + self.pad[len(start) :] if width else start


@cache
def _prefixes(*spelt: str) -> tuple[str, ...]:
    plain = {re.sub(r"https?://(www\.)?|\s+", "", prefix).lower() for prefix in spelt if prefix}
    return tuple(sorted(plain, key=len, reverse=True))


@cache
def shipped_profiles() -> dict[str, Profile]:
    tables = tomllib.loads(files(__package__).joinpath("profiles.toml").read_text(encoding="utf-8"))
    return {name: msgspec.convert({"name": name} | table, Profile) for name, table in tables.items()}


@cache
def _names_by_code() -> dict[str, str]:
    return {
        code.partition("/")[0].lower(): profile.name
        for profile in shipped_profiles().values()
        for code in (profile.name, profile.code, *profile.other_codes)
        if code and not code.isdigit()
    }


def vocabulary_name(code: str) -> str:
    """Return the name of the vocabulary that a source code such as `yso/fin` or `bkl` stands for."""
    key = code.partition("/")[0].strip(" .").lower()
    return _names_by_code().get(key, key)


def subject_vocabulary(indicator: str) -> str:
    """Return the vocabulary that the second indicator of a subject field names by itself."""
    return _SUBJECT_INDICATORS.get(indicator, LOCAL)


def find_profile(name: StrPath) -> Profile:
    """Return the profile that a user names: by its TOML file, or as `profile_of_code` does."""
    if (name := os.fspath(name)).lower().endswith(".toml"):
        return _read_profile(Path(name))
    if not vocabulary_name(name) or not name.isprintable():
        raise SchemeError(f"Unknown vocabulary {name[:80]!r}. {offer_choices(name, shipped_profiles())}")
    return profile_of_code(name)


def profile_of_code(code: str) -> Profile:
    """Return a shipped profile, or a plain one for any other source code."""
    name = vocabulary_name(code)
    if known := shipped_profiles().get(name):
        return msgspec.structs.replace(known, code=code, language_codes={}) if "/" in code else known
    own = next((digit for digit, each in _SUBJECT_INDICATORS.items() if each == name), None)
    return Profile(name=name, indicators=f" {own}") if own else Profile(name=name, code=code)


def _read_profile(path: Path) -> Profile:
    try:
        table: dict[str, Any] = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        name = str(table.get("name", path.stem)).lower()
        known = shipped_profiles().get(name)
        return msgspec.convert(
            (msgspec.to_builtins(known) if known else {"code": name}) | table | {"name": name}, Profile
        )
    except OSError as error:
        raise SchemeError(f"{path}: {error.strerror}. Check the path of the profile.") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise SchemeError(f"{path}: this is not a profile: {error}.") from None


def profile_of_identifiers(identifiers: Iterable[str]) -> Profile | None:
    """Return the shipped profile that most of these URIs or ids belong to."""
    sample = list(identifiers)
    sample = sample[:: len(sample) // 50 + 1]
    for profile in shipped_profiles().values():
        if 2 * sum(bool(profile.identifier(each)) for each in sample) > len(sample):
            return profile
    return None
