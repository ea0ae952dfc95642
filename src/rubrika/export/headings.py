"""Adding subject headings to a MARC 21 record, each with its provenance. Nothing in it is changed."""

import re
from datetime import date

from pymarc import Field, Indicators, Record, Subfield

from rubrika.policy.results import Result
from rubrika.scheme.labels import fold
from rubrika.scheme.scheme import Rubric

PROCESS = "Rubrika"

# Part of a rubric's URI or id, and the MARC subject source code that it implies.
_SOURCES = {
    "id.loc.gov/authorities/subjects/": "lcsh",
    "id.nlm.nih.gov/mesh/": "mesh",
    "id.worldcat.org/fast/": "fast",
    "d-nb.info/gnd/": "gnd",
    "zbw.eu/stw/": "stw",
    "yso.fi/onto/yso/": "yso",
    "aims.fao.org/aos/agrovoc/": "agrovoc",
}
# These have a second indicator of their own, and take no $2.
_INDICATORS = {"lcsh": "0", "mesh": "2"}
_SUBJECT_TAGS = ("600", "610", "611", "630", "647", "648", "650", "651", "655")
_NOT_IN_MARC = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def marc_text(text: str) -> str:
    """Blank out control characters: some delimit fields in MARC, and XML forbids most."""
    return _NOT_IN_MARC.sub(" ", text)


def add_headings(
    record: Record, result: Result, rubrics: list[Rubric], source: str | None, day: date, *, by_person: bool
) -> None:
    """Add a 650 for each assigned rubric that the record lacks, and a linked 883 if a machine chose it.

    `rubrics` are the records of `result.rubrics`.
    """
    present = record.get_fields(*_SUBJECT_TAGS)
    link = _last_link(record)
    process = PROCESS if result.status == "filed" else f"{PROCESS}, to review"
    for suggestion, rubric in zip(result.rubrics, rubrics, strict=True):
        identifier = rubric.uri or rubric.id
        code = source or next((code for part, code in _SOURCES.items() if part in identifier), "local")
        if not suggestion.assigned or any(
            _is_same(field, rubric, suggestion.name, code) for field in present
        ):
            continue
        heading = {"a": suggestion.name, "0": identifier}
        if code not in _INDICATORS:
            heading["2"] = code
        if not by_person:
            link += 1
            heading = {"8": f"{link}\\p"} | heading
            provenance = {"8": heading["8"], "a": process, "c": f"{suggestion.score:.4f}"}
            _insert(record, _field("883", Indicators("0", " "), provenance | {"d": f"{day:%Y%m%d}"}))
        _insert(record, _field("650", Indicators(" ", _INDICATORS.get(code, "7")), heading))


def _field(tag: str, indicators: Indicators, values: dict[str, str]) -> Field:
    return Field(tag, indicators, [Subfield(code, marc_text(value)) for code, value in values.items()])


def _insert(record: Record, field: Field) -> None:
    """Put the field after the last one that sorts before it, leaving the cataloguer's order alone."""
    before = (place for place, other in enumerate(record.fields, 1) if other.tag <= field.tag)
    record.fields.insert(max(before, default=0), field)


def _last_link(record: Record) -> int:
    links = (value for field in record.fields for code, value in field.subfields if code == "8")
    return max((int(number[0]) for link in links if (number := re.match("[0-9]{1,9}", link))), default=0)


def _is_same(field: Field, rubric: Rubric, name: str, code: str) -> bool:
    """Whether a heading is this rubric: by its number, or else by its words within the same scheme."""
    numbers = {fold(re.sub(r"^\(.*?\)", "", value)) for value in field.get_subfields("0")}
    if not numbers.isdisjoint(fold(each) for each in (rubric.uri, rubric.id) if each):
        return True
    stated = field.get("2") or {digit: key for key, digit in _INDICATORS.items()}.get(field.indicator2)
    if stated and code != "local" and stated.partition("/")[0] != code.partition("/")[0]:
        return False
    words = fold(" ".join(field.get_subfields("a", "v", "x", "y", "z"))).rstrip(".")
    return words in {fold(each).rstrip(".") for each in (name, *rubric.names.values())}
