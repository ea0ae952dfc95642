"""Results as MARC 21 or MARCXML: the records that were read, or brief new ones, with headings added."""

import copy
import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import tostring

from pymarc import Field, Indicators, Record, Subfield
from pymarc.marcxml import MARC_XML_NS, record_to_xml_node

from rubrika.corpus.corpus import Document
from rubrika.errors import InputError
from rubrika.export.headings import add_headings, marc_text
from rubrika.export.job import Job
from rubrika.inputs.opening import suffix_of
from rubrika.policy.results import Result

# New, language material, monograph, Unicode, abbreviated level.
_LEADER = "00000nam a22000003  4500"
_MARC_SUFFIXES = (".mrc", ".marc", ".marcxml", ".xml")
_RECORD_BYTES = 99_999
_FIELD_BYTES = 9_999
_LONGEST_TITLE = 2_000
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_marc(job: Job, file: IO[bytes]) -> None:
    """An unreadable document has no record, and is left out."""
    as_xml = job.format == "marcxml"
    today = date.today()
    if as_xml:
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="{MARC_XML_NS}">\n'.encode())
    for result, record in _records(job):
        if record is not None:
            rubrics = [job.rubric(each.id) for each in result.rubrics]
            add_headings(record, result, rubrics, job.marc_source, today, by_person=result.id in job.decided)
            record.leader.coding_scheme = "a"
            file.write(_as_xml(record) if as_xml else _as_iso_2709(record, result.id))
    if as_xml:
        file.write(b"</collection>\n")


def _records(job: Job) -> Iterator[tuple[Result, Record | None]]:
    formats = job.source_formats()
    for source, format_ in zip(job.sources, formats, strict=True):
        if format_ is None and _may_hide_records(Path(source)):
            raise InputError(
                f"{source}: MARC records are kept whole only from files that are named one by one, "
                "not from a pipe or a folder. Name the files."
            )
    if "marc" not in formats:
        return ((result, None if result.error else _record_of(doc)) for result, doc in job.with_documents())
    for source, format_ in zip(job.sources, formats, strict=True):
        if format_ not in ("marc", ""):
            raise InputError(f"{source}: this is not MARC, as other inputs are. Classify it on its own.")
    return job.beside(_originals(job))


def _may_hide_records(source: Path) -> bool:
    """A brief record in place of a full one could replace it in the catalogue."""
    return not source.is_dir() or any(suffix_of(path) in _MARC_SUFFIXES for path in source.rglob("*"))


def _originals(job: Job) -> Iterator[Record | None]:
    from rubrika.corpus.readers.marc_records import marc_records

    for source in job.sources:
        try:
            yield from marc_records(source, job.read_options.get("encoding"))
        except InputError:
            # The reader made one unreadable document of the rest of this file.
            yield None


def _record_of(document: Document) -> Record:
    if document.record is not None:
        return copy.deepcopy(document.record)  # headings are added in place
    record = Record(leader=_LEADER, force_utf8=True)
    record.add_field(Field("001", data=marc_text(document.id)))
    if title := marc_text(document.title[:_LONGEST_TITLE]).strip():
        record.add_field(Field("245", Indicators("0", "0"), [Subfield("a", title)]))
    return record


def _as_xml(record: Record) -> bytes:
    return _NOT_IN_XML.sub(" ", tostring(record_to_xml_node(record), encoding="unicode")).encode() + b"\n"


def _as_iso_2709(record: Record, id_: str) -> bytes:
    data = record.as_marc()
    if len(data) > _FIELD_BYTES and (
        len(data) > _RECORD_BYTES
        or any(len(field.as_marc("utf-8")) > _FIELD_BYTES for field in record.fields)
    ):
        raise InputError(
            f"Record {id_!r} is too long for MARC 21, which holds {_RECORD_BYTES:,} bytes in a record and "
            f"{_FIELD_BYTES:,} in a field. Write MARCXML instead."
        )
    return data
