"""A MARC record. Each field stays the string that it was, so what is not edited cannot change.

pymarc's record does change it: it loses the value of a control field such as Aleph's FMT, drops MARC-8's
marks of non-sorting, and sets position 9 of a UNIMARC leader. It has no ISO 5426 either.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

MARK = "\x1f"
"""Stands before each subfield's code."""
LEADER_LENGTH = 24
NAMESPACE = "http://www.loc.gov/MARC21/slim"

Field = tuple[str, str]
"""A tag and its content. In a data field that is two indicators and then the subfields."""
Subfields = list[tuple[str, str]]

# By leader/06: authority and classification data, holdings, and community information.
_NOT_BIBLIOGRAPHIC = "zwuvxyq"


def subfields(content: str) -> Subfields:
    return [(part[0], part[1:]) for part in content.split(MARK)[1:] if part]


def values(content: str, codes: str) -> list[str]:
    """Return the subfields that have one of these codes, in their order."""
    return [part[1:] for part in content.split(MARK)[1:] if part and part[0] in codes]


def indicators(content: str) -> str:
    return content.partition(MARK)[0].ljust(2)[:2]


def field_content(two_indicators: str, parts: Iterable[tuple[str, str]]) -> str:
    return two_indicators + "".join([f"{MARK}{code}{value}" for code, value in parts])


def is_control(tag: str, content: str) -> bool:
    """Library systems have control fields of their own, such as Aleph's FMT."""
    if tag.startswith("00"):
        return content[2:3] != MARK
    return MARK not in content and (len(content) != 2 or not tag.isdigit())


@dataclass(slots=True)
class MarcRecord:
    leader: str
    fields: list[Field]
    covered: frozenset[str] = field(default=frozenset(), compare=False)
    """The rubrics that were taken from its own headings, however spelt, and are not to be added to it."""

    def contents(self, *tags: str) -> list[str]:
        return [content for tag, content in self.fields if tag in tags]

    def copy(self) -> "MarcRecord":
        return MarcRecord(self.leader, self.fields.copy(), self.covered)

    @property
    def is_unimarc(self) -> bool:
        """Its title is in 200, which MARC 21 does not define, and it has no 008."""
        for tag, _ in self.fields:
            if tag == "008" or tag == "245":
                return False
        tags = {tag for tag, _ in self.fields}
        return "200" in tags or (self.leader[20:] == "450 " and not tags.isdisjoint(("101", "152", "801")))

    @property
    def is_deleted(self) -> bool:
        return self.leader[5] in ("d" if self.is_bibliographic else "dsxo")

    @property
    def is_bibliographic(self) -> bool:
        return self.leader[6] not in _NOT_BIBLIOGRAPHIC

    @property
    def is_document(self) -> bool:
        return self.is_bibliographic and not self.is_deleted

    def insert(self, tag: str, contents: Iterable[str]) -> None:
        """Put fields after the last one that sorts before them, leaving the cataloguer's order alone."""
        place = len(self.fields)
        while place and not (self.fields[place - 1][0] <= tag and self.fields[place - 1][0].isdigit()):
            place -= 1
        self.fields[place:place] = [(tag, content) for content in contents]

    def as_marc(self) -> bytes:
        """Return ISO 2709 in UTF-8. Raise `OverflowError` if a length does not fit its digits."""
        body = [content.encode() for _, content in self.fields]
        lengths = [len(data) + 1 for data in body]
        starts = list(accumulate(lengths, initial=0))
        base = LEADER_LENGTH + 12 * len(body) + 1
        if (size := base + starts.pop() + 1) > 99_999 or (size > 9_999 and max(lengths) > 9_999):
            raise OverflowError
        entries: list[Any] = [None] * (3 * len(body))
        entries[::3], entries[1::3], entries[2::3] = [tag for tag, _ in self.fields], lengths, starts
        leader, directory = self.leader, ("%s%04d%05d" * len(body)) % tuple(entries)
        head = f"{size:05}{leader[5:10]}22{base:05}{leader[17:20]}45{leader[22:]}{directory}"
        return b"\x1e".join([head.encode("ascii", "replace"), *body, b"\x1d"])

    def as_dict(self) -> dict[str, Any]:
        """Return MARC-in-JSON."""

        def value(tag: str, content: str) -> Any:
            if is_control(tag, content):
                return content
            first, second = tuple(indicators(content))
            parts = [{code: text} for code, text in subfields(content)]
            return {"ind1": first, "ind2": second, "subfields": parts}

        return {"leader": self.leader, "fields": [{tag: value(tag, text)} for tag, text in self.fields]}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "MarcRecord":
        def content(value: Any) -> str:
            if not isinstance(value, dict):
                return value or ""
            parts = (pair for part in value["subfields"] for pair in part.items())
            return field_content(value["ind1"] + value["ind2"], parts)

        fields = [(tag, content(value)) for each in stored["fields"] for tag, value in each.items()]
        return cls(stored["leader"], fields)
