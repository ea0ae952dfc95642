"""Bibliographic records in which each line begins with a tag: RIS, MEDLINE and their like.

One parser serves them all. It streams, and unlike the libraries for them it loses no record that is cut
off and no field that is repeated.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from rubrika.corpus.columns import WEB_OF_SCIENCE
from rubrika.corpus.corpus import Document
from rubrika.corpus.nested import Fields
from rubrika.corpus.options import ReadContext
from rubrika.corpus.records import Record, read_records, unreadable
from rubrika.inputs.decoding import BAD_BYTES, DamagedLine, text_lines
from rubrika.inputs.opening import Input


class Dialect(NamedTuple):
    name: str
    line: re.Pattern[str]
    """Its groups are a line's tag and content. Any other line goes on with the one before."""
    first: str
    last: str | None
    meanings: Mapping[str, str]
    """The usual name of each tag that has a role."""
    listed: tuple[str, ...] = ()
    """The tags whose further lines are further items."""


def _meanings(**tags: str) -> dict[str, str]:
    return {tag: meaning for meaning, names in tags.items() for tag in names.split()}


RIS = Dialect(
    "RIS",
    re.compile(r"([A-Z][A-Z\d])\s{1,2}[-–](?:\s|$)(.*)"),
    "TY",
    "ER",
    _meanings(
        title="TI T1",
        abstract="AB N2",
        id="ID",
        doi="DO",
        subjects="KW",
        author="AU A1",
        journal="JO JF T2",
        publisher="PB",
        year="PY Y1",
        language="LA",
    ),
    ("KW",),
)
MEDLINE = Dialect(
    "MEDLINE",
    re.compile(r"(?=[A-Z\s]{4}[-–])([A-Z]+)\s*.(.*)"),
    "PMID",
    None,
    _meanings(
        title="TI BTI",
        abstract="AB",
        id="PMID",
        subjects="MH",
        keywords="OT",
        author="AU",
        journal="JT",
        date="DP",
        language="LA",
    ),
)
WOS = Dialect(
    "Web of Science",
    re.compile(r"([A-Z][A-Z\d])(?:\s|$)(.*)"),
    "PT",
    "ER",
    WEB_OF_SCIENCE,
    ("AU", "AF", "CR"),
)
ENDNOTE = Dialect(
    "EndNote",
    re.compile(r"(%\S)(?:\s|$)(.*)"),
    "%0",
    None,
    _meanings(
        title="%T",
        abstract="%X",
        id="%M",
        subjects="%K",
        author="%A",
        journal="%J",
        publisher="%I",
        year="%D",
        language="%G",
    ),
    ("%K",),
)
REFWORKS = Dialect(
    "RefWorks",
    re.compile(r"([A-Z][A-Z\d])(?:\s|$)(.*)"),
    "RT",
    None,
    _meanings(
        title="T1",
        abstract="AB",
        id="ID",
        doi="DO",
        subjects="K1",
        author="A1",
        journal="JF",
        publisher="PB",
        year="YR",
        language="LA",
    ),
)
Tags = dict[str, list[str]]


def read_ris(file: Input, reading: ReadContext) -> Iterator[Document]:
    return _read(RIS, file, reading)


def read_medline(file: Input, reading: ReadContext) -> Iterator[Document]:
    return _read(MEDLINE, file, reading)


def read_web_of_science(file: Input, reading: ReadContext) -> Iterator[Document]:
    return _read(WOS, file, reading)


def read_endnote(file: Input, reading: ReadContext) -> Iterator[Document]:
    return _read(ENDNOTE, file, reading)


def read_refworks(file: Input, reading: ReadContext) -> Iterator[Document]:
    return _read(REFWORKS, file, reading)


def _read(dialect: Dialect, file: Input, reading: ReadContext) -> Iterator[Document]:
    def place(line: int) -> str:
        return f"{file.name}, line {line}"

    reading.note(f"{file.name}: {dialect.name}.")
    records: Iterator[Record] = (
        (line, unreadable(place(line), fault) if fault else _fields(dialect, tags))
        for line, tags, fault in tagged_records(dialect, text_lines(file, reading.options.encoding))
    )
    return read_records(records, file.name, place, reading, meanings=dialect.meanings)


def tagged_records(dialect: Dialect, lines: Iterable[str]) -> Iterator[tuple[int, Tags, str | None]]:
    """Yield each record's first line, its values by their tags, and any fault. What is between is skipped."""
    start, tags, tag, fault = 0, dict[str, list[list[str]]](), "", None

    def record() -> tuple[int, Tags, str | None]:
        return (
            start,
            {tag: [" ".join(parts).strip() for parts in values] for tag, values in tags.items()},
            fault,
        )

    for number, line in enumerate(lines, 1):
        found = dialect.line.match(line)
        if found and found[1] in (dialect.first, dialect.last):
            if tags:
                yield record()
            start, tags, fault = number, {}, None
            if found[1] == dialect.last:
                continue
        elif not tags:
            continue
        if isinstance(line, DamagedLine):
            fault = BAD_BYTES
        if found:
            tags.setdefault(tag := found[1], []).append([found[2].strip()])
        elif line.strip() and tag in dialect.listed:
            tags[tag].append([line.strip()])
        elif line.strip():
            tags[tag][-1].append(line.strip())
    if tags:
        fault = fault or (
            dialect.last and f"the record is cut off before its {dialect.last}. Export it again."
        )
        yield record()


def _fields(dialect: Dialect, tags: Tags) -> Fields:
    fields: Fields = {}
    for tag, values in tags.items():
        if tag == "BTI" and "TI" in tags:  # A chapter goes by its own title, not by its book's.
            continue
        meaning = dialect.meanings.get(tag)
        if tag == "MH" and dialect is MEDLINE:  # A star marks a main topic, and qualifiers follow a slash.
            values = [value.partition("/")[0].lstrip("*") for value in values]
        elif meaning in ("year", "date") and (year := re.match(r"\d{4}", values[0])):
            values = [year[0]]
        fields[tag] = ("; " if meaning in ("author", "keywords") else "\n").join(values)
    # A record with neither title nor abstract is blank, not broken.
    titles = [tag for tag, meaning in dialect.meanings.items() if meaning == "title"]
    return fields if fields.keys() & titles else fields | {titles[0]: ""}
