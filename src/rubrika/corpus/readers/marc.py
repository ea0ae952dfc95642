"""MARC 21 and UNIMARC bibliographic records as documents."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from rubrika._util.wording import counted
from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadContext
from rubrika.corpus.readers.marc_labels import Labeller
from rubrika.errors import InputError
from rubrika.inputs.marc.reading import records_of
from rubrika.inputs.marc.record import MarcRecord, is_control, values
from rubrika.inputs.opening import Input
from rubrika.scheme.marc.headings import plain, trimmed


class _Layout(NamedTuple):
    name: str
    title: str
    texts: tuple[str, ...]
    metadata: Mapping[str, tuple[str, ...]]
    dates: tuple[str, ...]
    language: str


_MARC21 = _Layout(
    "MARC",
    "245abknp",
    ("520ab", "505at"),
    {
        "author": ("100a", "110a", "700a"),
        "keywords": ("653a",),
        "journal": ("773t",),
        "publisher": ("264b", "260b"),
    },
    ("264c", "260c"),
    "041a",
)
_UNIMARC = _Layout(
    "UNIMARC",
    "200aehi",
    ("330a", "327a"),
    {
        "author": ("700ab", "710a", "701ab"),
        "keywords": ("610a",),
        "journal": ("461t",),
        "publisher": ("214c", "210c"),
    },
    ("214d", "210d"),
    "101a",
)
# By position 6 of the leader, and for printed text by position 7.
_MATERIALS = {
    **dict.fromkeys("cd", "score"),
    **dict.fromkeys("ef", "map"),
    **dict.fromkeys("ij", "sound recording"),
    **dict.fromkeys("op", "mixed materials"),
    "g": "video",
    "k": "picture",
    "m": "computer file",
    "r": "object",
    "t": "manuscript",
}
_UNIMARC_MATERIALS = {"b": "manuscript", "l": "computer file", "m": "mixed materials"}
_TEXTS = {"m": "book", "a": "article", "b": "article", "s": "serial", "i": "serial", "c": "collection"}
_SPECIFIER = re.compile(r"(\d{3})\$?([a-z\d]*)")
_BLOCK_RECORDS = 1000

_Fields = dict[str, list[str]]


def read_marc(file: Input, reading: ReadContext) -> Iterator[Document]:
    options = reading.options
    named = (options.id_column, options.title_column, *options.text_columns, *options.label_columns)
    for name in filter(None, named):
        if not _SPECIFIER.fullmatch(name):
            raise InputError(f"{file.name}: {name!r} is not a MARC field. Give a tag such as 650, or 650a.")
    if "labeller" not in reading.catalogue:
        reading.catalogue["labeller"] = Labeller(reading, options.label_columns)
    labeller: Labeller = reading.catalogue["labeller"]
    numbered = enumerate(records_of(file, options.encoding), 1)
    left_out: Counter[str] = Counter()
    layout, count, earlier = _MARC21, 0, labeller.counts.copy()
    for block in _blocks(numbered):
        labels = iter(labeller.labels([each for _, each in block if each and each.is_document]))
        if labeller.is_mixed and not reading.backlog:
            continue  # only to count the rest
        for number, record in block:
            if record and not record.is_document:
                left_out["deleted" if record.is_bibliographic else "authority or holdings"] += 1
                continue
            count, row_id = count + 1, reading.row_id(file.name, number)
            if record is None:
                cause = "damaged, cut off or in another encoding. Export it again."
                yield Document(row_id, "", error=f"{file.name}, record {number}: {cause}")
            else:
                layout = _UNIMARC if record.is_unimarc else _MARC21
                yield _document(record, layout, next(labels), row_id, reading)
    if labeller.is_mixed and not reading.backlog:
        raise InputError(f"{file.name}: {labeller.describe(earlier)}.")
    if left_out:
        kinds = " and ".join(counted(number, f"{kind} record") for kind, number in left_out.items())
        if not count and not reading.several and not reading.name:
            remedy = (
                "Give authority records with --scheme." if len(left_out) > ("deleted" in left_out) else ""
            )
            raise InputError(f"{file.name}: holds no documents, only {kinds}. {remedy}".strip())
        reading.note(f"{file.name}: {kinds} did not count as documents.")
    note = (
        f"{file.name}: {layout.name}; id from {options.id_column or '001'}; title from "
        f"{options.title_column or layout.title}; text from {', '.join(options.text_columns or layout.texts)}"
    )
    if reading.backlog and not options.keep_records:
        reading.note(f"{note}.")
        return
    reading.note(f"{note}; {labeller.describe(earlier)}.", *labeller.remarks())
    if options.vocabulary and labeller.profile is None and not reading.backlog and not reading.several:
        raise InputError(
            f"{file.name}: no heading is from {options.vocabulary}; {labeller.describe(earlier)}."
        )


def _blocks(
    records: Iterator[tuple[int, MarcRecord | None]],
) -> Iterator[list[tuple[int, MarcRecord | None]]]:
    """The records before a fault in the file are given before the fault is raised."""
    while True:
        block: list[tuple[int, MarcRecord | None]] = []
        try:
            block.extend(islice(records, _BLOCK_RECORDS))
        except InputError:
            yield block
            raise
        if not block:
            return
        yield block
        block.clear()  # or two would be held at once


def _document(
    record: MarcRecord, layout: _Layout, labels: tuple[str, ...], row_id: str, reading: ReadContext
) -> Document:
    options = reading.options
    fields: _Fields = {}
    for tag, content in record.fields:
        fields.setdefault(tag, []).append(content)
    title_column, text_columns = options.title_column or layout.title, options.text_columns or layout.texts
    title, texts = trimmed(" ".join(_values(fields, [title_column]))), _values(fields, text_columns)
    if "880" in fields:
        # The title and the summary in their own script are what the words of the scheme can match.
        other: _Fields = {}
        for content in fields["880"]:
            other.setdefault("".join(values(content, "6"))[:3], []).append(content)
        titles = [trimmed(each) for each in _values(other, [title_column])]
        title = " = ".join(filter(None, dict.fromkeys([title, *titles])))
        texts += _values(other, text_columns)
    return Document(
        next(iter(_values(fields, [options.id_column or "001"])), row_id),
        "\n".join(texts),
        labels or reading.no_labels,
        title,
        _metadata(fields, layout, record.leader),
        record=record if options.keep_records else None,
    )


def _values(fields: _Fields, specifiers: Iterable[str]) -> list[str]:
    found = []
    for specifier in specifiers:
        for content in fields.get(tag := specifier[:3], ()):
            parts = (
                [content] if is_control(tag, content) else values(content, specifier[3:].lstrip("$") or "a")
            )
            if text := plain(" ".join(parts)):
                found.append(text)
    return found


def _metadata(fields: _Fields, layout: _Layout, leader: str) -> dict[str, str]:
    metadata = {key: "; ".join(map(trimmed, _values(fields, tags))) for key, tags in layout.metadata.items()}
    fixed = fields.get("008", [""])[0]
    coded = fixed[7:11] if layout is _MARC21 else "".join(values(fields.get("100", [""])[0], "a"))[9:13]
    year = re.search(r"\d{4}", " ".join([coded, *_values(fields, layout.dates)]))
    metadata["date"] = year[0] if year else ""
    metadata["language"] = fixed[35:38].strip(" |#-") or "".join(_values(fields, [layout.language]))[:3]
    kinds = _MATERIALS if layout is _MARC21 else _MATERIALS | _UNIMARC_MATERIALS
    metadata["type"] = _TEXTS.get(leader[7], "") if leader[6] == "a" else kinds.get(leader[6], "")
    return {key: value for key, value in metadata.items() if value}
