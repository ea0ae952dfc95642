"""Records typed as a cataloguer reads them: `650 _0 $aBirds$xDiseases`. pymarc writes and reads the files."""

import re

import pymarc
from pymarc import Field, Indicators, Record, Subfield

from tests.corpus.writers import write_marc_records

BOOK = "00000nam a2200000 i 4500"
UNIMARC = "00000nam0 2200000   450 "


def record(*lines, leader=BOOK):
    made = Record(to_unicode=False, force_utf8=True)
    made.leader = pymarc.Leader(leader)
    for line in lines:
        tag, rest = line[:3], line[4:]
        if "$" in rest[:4]:
            parts = [Subfield(part[0], part[1:]) for part in rest.split("$")[1:]]
            made.add_field(Field(tag, Indicators(*rest[:2].replace("_", " ")), parts))
        else:
            field = Field(tag, data=rest)
            field.control_field, field.data = True, rest
            made.add_field(field)
    return made


def save(path, *records):
    """Each record is a pymarc record, or a list of lines."""
    return write_marc_records([each if isinstance(each, Record) else record(*each) for each in records], path)


def lines_in(path):
    """The day in a machine's provenance is given as DAY."""
    if path.suffix == ".xml":
        records = pymarc.parse_xml_to_array(str(path), strict=True)
    else:
        records = pymarc.MARCReader(path.read_bytes(), force_utf8=True)
    return [
        [re.sub(r"(\$d|, )20\d{6}\b", r"\1DAY", _line(field)) for field in each.fields] for each in records
    ]


def _line(field):
    if field.control_field or not field.subfields:
        return f"{field.tag} {field.data or ''.join(field.indicators)}"
    marks = "".join(field.indicators).replace(" ", "_")
    return f"{field.tag} {marks} " + "".join(f"${code}{value}" for code, value in field.subfields)
