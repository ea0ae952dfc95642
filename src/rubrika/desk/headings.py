"""Bringing the subject headings of an imported MARC record into line with a person's decision."""

from typing import TYPE_CHECKING

from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store.decisions import Decision

if TYPE_CHECKING:
    from pymarc import Field, Record


def apply_decision(record: "Record", decision: Decision, rubrics: Rubrics) -> None:
    """Remove the rejected headings, and the 883 that calls an accepted one a machine's."""
    from rubrika.corpus.readers.marc import SUBJECT_FIELDS

    if decision.kind == "import":
        return
    accepted, rejected = set(rubrics.current(decision.accepted)), set(rubrics.current(decision.rejected))
    provenances = record.get_fields("883")
    by_machine = {link for field in provenances if field.indicator1 == "0" for link in _links(field)}
    loosened: set[str] = set()
    for field in record.get_fields(*SUBJECT_FIELDS):
        named = _rubrics_of(field, rubrics)
        if named & accepted:
            loosened |= _links(field) & by_machine
            field.subfields = [
                each for each in field.subfields if each.code != "8" or each.value not in by_machine
            ]
        elif named & rejected:
            loosened |= _links(field)
            record.remove_field(field)
    in_use = {link for field in record.fields if field.tag != "883" for link in _links(field)}
    record.remove_field(
        *(field for field in provenances if _links(field) & loosened and not _links(field) & in_use)
    )


def _links(field: "Field") -> set[str]:
    return set(field.get_subfields("8"))


def _rubrics_of(field: "Field", rubrics: Rubrics) -> set[str]:
    """As in reading: a heading's URI tells, or else its name, with or without a cataloguer's full stop."""
    labels = [value.strip() for value in field.get_subfields("0") if value.startswith("http")][:1] or [
        label for name in field.get_subfields("a") for label in (name, name.rstrip(" ./:;,="))
    ]
    return set(rubrics.current(id_ for label in labels for id_ in rubrics.finder.find(label)))
