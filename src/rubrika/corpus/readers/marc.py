"""MARC 21 bibliographic records as documents."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from pymarc import Field, Record

from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadContext
from rubrika.corpus.readers.marc_records import records_of
from rubrika.corpus.values import as_text
from rubrika.errors import InputError
from rubrika.inputs.opening import Input
from rubrika.scheme.scheme import Rubric

SUBJECT_FIELDS = ("650", "651")
CLASS_FIELDS = ("084", "080", "082", "072", "050")
_METADATA = {
    "author": ("100a", "110a", "700a"),
    "keywords": ("653a",),
    "journal": ("773t",),
    "publisher": ("264b", "260b"),
}
_SPECIFIER = re.compile(r"(\d{3})\$?([a-z\d]*)")
# The punctuation that cataloguing rules put between subfields, but not the stop of an initial.
_TRAILER = re.compile(r"(?:\s?[/:;,=]|(?<=[\w)\]]{2})(?<!\.\w)\.)$")
_SAMPLE_RECORDS = 1000


def read_marc(file: Input, reading: ReadContext) -> Iterator[Document]:
    options = reading.options
    records = records_of(file, options.encoding)
    sample = list(islice(records, _SAMPLE_RECORDS))
    tags = {field.tag for record in sample if record for field in record.fields}
    classes = [tag for tag in CLASS_FIELDS if tag in tags]
    usual = classes[:1] if classes and tags.isdisjoint(SUBJECT_FIELDS) else SUBJECT_FIELDS
    id_, title = options.id_column or "001", options.title_column or "245abnp"
    texts, labels = options.text_columns or ("520ab", "505at"), options.label_columns or usual
    for name in (id_, title, *texts, *labels):
        if not _SPECIFIER.fullmatch(name):
            raise InputError(f"{file.name}: {name!r} is not a MARC field. Give a tag such as 650, or 650a.")
    note = f"{file.name}: MARC; id from {id_}; title from {title}; text from {', '.join(texts)}"
    if not reading.backlog:
        note += f"; labels from {', '.join(labels)}"
        if others := [tag for tag in classes if tag not in labels and not options.label_columns]:
            note += f". For class numbers, give --label-column {' or '.join(others)}"
    reading.note(f"{note}.")

    for number, record in enumerate(chain(sample, records), 1):
        row_id = reading.row_id(file.name, number)
        if record is None:
            cause = "damaged, cut off or in another encoding. Export it again."
            yield Document(row_id, "", error=f"{file.name}, record {number}: {cause}")
            continue
        yield Document(
            next(_values(record, [id_]), row_id),
            "\n".join(_values(record, texts)),
            tuple(dict.fromkeys(_labels(record, labels, reading))) or reading.no_labels,
            _trimmed(" ".join(_values(record, [title]))),
            _metadata(record),
            record=record if options.keep_records else None,
        )


def _fields(record: Record, specifiers: Iterable[str]) -> Iterator[tuple[Field, str]]:
    for specifier in specifiers:
        codes = specifier[3:].lstrip("$")
        yield from ((field, codes) for field in record.get_fields(specifier[:3]))


def _values(record: Record, specifiers: Iterable[str]) -> Iterator[str]:
    for field, codes in _fields(record, specifiers):
        if text := as_text(field.data or field.get_subfields(*codes or "a"), " ").strip():
            yield text


def _trimmed(text: str) -> str:
    return text[:-20] + _TRAILER.sub("", text[-20:])


def _labels(record: Record, specifiers: Iterable[str], reading: ReadContext) -> Iterator[str]:
    """Yield each heading's URI or else its name, and each class number."""
    # Field 883 links to the headings that a machine made; a model must not learn from its own output.
    made = {
        link
        for field in record.get_fields("883")
        if field.indicator1 == "0"
        for link in field.get_subfields("8")
    }
    for field, codes in _fields(record, specifiers):
        if made and not made.isdisjoint(field.get_subfields("8")):
            reading.note("Headings that field 883 marks as made by a machine were not taken as labels.")
            continue
        names = [
            name for value in field.get_subfields(*codes or "a") if (name := _trimmed(as_text(value).strip()))
        ]
        uri = next((value.strip() for value in field.get_subfields("0") if value.startswith("http")), None)
        if uri and not codes:
            if not reading.backlog and uri not in reading.rubrics:
                reading.rubrics[uri] = Rubric(uri, {"": names[0]} if names else {}, uri=uri)
            yield uri
        else:
            yield from names


def _metadata(record: Record) -> dict[str, str]:
    metadata = {key: "; ".join(map(_trimmed, _values(record, fields))) for key, fields in _METADATA.items()}
    fixed = next((field.data or "" for field in record.get_fields("008")), "")
    year = re.search(r"\d{4}", " ".join([fixed[7:11], *_values(record, ("264c", "260c"))]))
    metadata["date"] = year[0] if year else ""
    metadata["language"] = fixed[35:38].strip(" |#-") or next(_values(record, ["041a"]), "")
    return {key: value for key, value in metadata.items() if value}
