"""The table of formats, and how a file's format is told. A new format is one reader and one line here."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

from rubrika.corpus.columns import (
    METADATA,
    TEXTS,
    TITLES,
    USUAL_NAMES,
    base_key,
    is_web_of_science,
    named_columns,
)
from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadContext, ReadOptions
from rubrika.errors import InputError, offer_choices
from rubrika.inputs.decoding import decode
from rubrika.inputs.delimited import DELIMITERS, split_rows
from rubrika.inputs.opening import HEAD_BYTES, Input, suffix_of
from rubrika.inputs.sheets import PARQUET_START, XLS_START, ZIP_START
from rubrika.inputs.tables import TABLE_SUFFIXES


class Format(NamedTuple):
    reader: str
    """`module:function`, imported on demand. From an `Input` and a `ReadContext` it yields documents."""
    suffixes: tuple[str, ...] = ()
    holds_labels: bool = True


FORMATS = {
    "json": Format("json_files:read_json", (".json", ".jsonl", ".ndjson")),
    "table": Format("tabular:read_table_documents", TABLE_SUFFIXES),
    "annif": Format("tabular:read_annif_tsv"),
    "fasttext": Format("plain:read_fasttext"),
    "reuters": Format("reuters:read_reuters", (".sgm", ".sgml", ".tar", ".tgz")),
    "marc": Format("marc:read_marc", (".mrc", ".marc", ".marcxml")),
    "xml": Format("xml_records:read_xml", (".rss", ".atom", ".nitf", ".wxr")),
    "ris": Format("tagged:read_ris", (".ris",)),
    "medline": Format("tagged:read_medline", (".nbib", ".medline")),
    "wos": Format("tagged:read_web_of_science", (".ciw", ".isi")),
    "endnote": Format("tagged:read_endnote", (".enw",)),
    "refworks": Format("tagged:read_refworks"),
    "bibtex": Format("bibtex:read_bibtex", (".bib", ".bibtex")),
    "text": Format("plain:read_text", (".md", ".rst"), holds_labels=False),
    "lines": Format("plain:read_lines", holds_labels=False),
    "html": Format("html:read_html", (".html", ".htm", ".xhtml"), holds_labels=False),
    "pdf": Format("pdf:read_pdf", (".pdf",), holds_labels=False),
    "docx": Format("docx:read_word", (".docx", ".docm", ".odt"), holds_labels=False),
    "email": Format("mail:read_mail", (".eml", ".mbox"), holds_labels=False),
}
_BY_SUFFIX = {suffix: name for name, format_ in FORMATS.items() for suffix in format_.suffixes}
_ALIASES = {suffix[1:]: name for suffix, name in _BY_SUFFIX.items()} | {"excel": "table", "txt": "text"}

_BY_BYTES = {
    "pdf": rb"%PDF-",
    "table": PARQUET_START + b"\x15|" + XLS_START,
    "marc": rb"\d{5}[a-z ].{6}\d{5}.{7}\d{12}",
    "reuters": rb"(?s:.{257}ustar[\0 ])",
}
_PROLOGUE = r"\s*+(?>(?:<\?[^>]*>|<!--(?s:.*?)-->)\s*+)*+"
_ANNIF_SUBJECTS = re.compile(r'"?(?> *+(?:<[^<>\s]+>|https?://[^\s"]++)\s*+)++"?', re.IGNORECASE)
# An export may begin by saying who made it.
_SOME_LINES = r"(?:.*+\n){0,12}?"
_BY_TEXT = {
    "json": r'\s*+(?:\[\s*+)?\{\s*+"',
    "fasttext": r"\s*+(?:.*\s)?__label__",
    "reuters": r"(?s)\s*+<.*?<REUTERS\s",
    "marc": r"(?s)\s*+<.*?(?:MARC21/slim|<(?:\w+:)?(?:leader>|controlfield ))",
    "html": _PROLOGUE + r"(?i:<!doctype html|<html)",
    "xml": r"\s*+(?:<\?xml\s|<[\w:.-]+\s[^<>]*xmlns[:=])",
    "ris": _SOME_LINES + r"TY {1,2}- \w+\s*\n[A-Z][A-Z\d] {1,2}-",
    "medline": _SOME_LINES + r"PMID- \d+\s*\n[A-Z][A-Z ]{3}-",
    "wos": r"\s*+(?:FN .*\s+VR .*\s+)?PT [A-Z]\s*\n[A-Z][A-Z\d] ",
    "refworks": r"\s*+RT [A-Z].*\s+(?:[A-Z][A-Z\d] .*\s+){2}",
    "endnote": r"\s*+%0 .+\s+%\S ",
    "bibtex": _SOME_LINES + r"[ \t]*@(?:[A-Za-z]+\s*\{[^\s,{}]*,|(?i:string)\s*\{)\s*[\w-]+\s*=",
    "email": r"(?:From \S+ .*\n)?(?=(?:.+\n)*?From:)(?=(?:.+\n)*?Subject:)"
    r"(?>[\w-]+:.*\n(?>[ \t].*\n)*+){2,}+\n",
}
_SAMPLE_LINES = 50
_HEADER_LINES = 5
_LEAST_ROWS = 3
_UNREAD = {
    ".doc": "DOCX",
    ".rtf": "DOCX",
    ".ppt": "PDF",
    ".msg": "EML",
    ".spacy": "JSON Lines",
    ".arrow": "Parquet",
    ".mrk": "MARC 21 or MARCXML",
    ".arff": "CSV",
}
# Each holds many records, which must not pass for one text: how it begins, and what to export instead.
_UNREAD_RECORDS = {
    "MARC as text": (r"\s*+=?LDR\s.*\s+=?00\d\s", "MARC 21 or MARCXML"),
    "Aleph's sequential format": (r"\s*+(?:\d{9} \w{3}.. L .*\s+){2}", "MARC 21 or MARCXML"),
    "PICA": (r"\s*+(?:\d{3}[A-Z@](?:/\d+)? [$\x1fƒ].*\s+){2}", "MARC 21 or MARCXML"),
    "Ovid's tagged format": (_SOME_LINES + r"<1>\s+[A-Z]{2}  - ", "RIS"),
}


def is_collection(name: str) -> bool:
    """Tell whether a file's suffix says that it holds many documents with their labels."""
    format_ = _BY_SUFFIX.get(suffix_of(name))
    return format_ is not None and FORMATS[format_].holds_labels


def named_format(name: str) -> str:
    """Return the format that `--input-format` names."""
    key = name.lower()
    if key not in FORMATS and key not in _ALIASES:
        raise InputError(f"Unknown input format {name!r}. {offer_choices(key, FORMATS)}")
    return key if key in FORMATS else _ALIASES[key]


def format_of(file: Input, options: ReadOptions) -> str:
    """Tell a file's format: by the option, else by its suffix, else by how it begins."""
    if options.input_format:
        return named_format(options.input_format)
    suffix, known = file.suffix, _BY_SUFFIX.get(file.suffix)
    if known and suffix != ".tsv":
        return known
    if suffix in _UNREAD:
        raise InputError(f"{file.name}: Rubrika does not read {suffix} files. Save it as {_UNREAD[suffix]}.")
    if file.head.startswith(ZIP_START):
        return _zipped_format(file)
    if found := next((name for name, start in _BY_BYTES.items() if re.match(start, file.head)), None):
        return found
    head = decode(file.head, file.name, options.encoding)
    found = None if known else next((name for name, start in _BY_TEXT.items() if re.match(start, head)), None)
    if found or suffix == ".xml" or options.record_path:
        return found or "xml"
    for kind, (start, instead) in _UNREAD_RECORDS.items():
        if re.match(start, head):
            raise InputError(f"{file.name}: Rubrika does not read {kind}. Export the records as {instead}.")
    lines = [line for line in head.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES] if line.strip()]
    if _has_header(lines[:_HEADER_LINES], options, named_table=bool(known)):
        return "table"
    if _is_annif(lines, named_table=bool(known)):
        return "annif"
    if _is_regular(lines[:-1] if len(file.head) == HEAD_BYTES else lines):
        return "table"
    return known or "text"


def read_as(format_: str, file: Input, reading: ReadContext) -> Iterator[Document]:
    module, _, function = FORMATS[format_].reader.partition(":")
    documents = getattr(import_module(f"rubrika.corpus.readers.{module}"), function)(file, reading)
    if reading.options.keep_records:
        documents = (reading.placed(document, file.name, row) for row, document in enumerate(documents, 1))
    yield from documents
    reading.note(*file.notes)


def _zipped_format(file: Input) -> str:
    if b"xl/" in file.head or b"opendocument.spreadsheet" in file.head:
        return "table"
    if b"word/" in file.head or b"opendocument.text" in file.head:
        return "docx"
    raise InputError(f"{file.name}: this is a zip archive. Unpack it, and give the folder.")


def _is_annif(lines: list[str], *, named_table: bool) -> bool:
    """Tell whether lines end in URIs. Prose may have one such line; a backlog in TSV may have none."""
    ends = [line.partition("\t")[2].strip() for line in lines]
    filed = sum(bool(_ANNIF_SUBJECTS.fullmatch(end)) for end in ends)
    if not named_table:
        return 2 * filed > len(ends)
    if not any(ends):
        return not any(re.search(r"[,;]<?https?://", line) for line in lines)
    return 2 * filed >= sum(map(bool, ends))


def _is_regular(lines: list[str]) -> bool:
    """Tell whether lines without usual names are a table all the same: they all have the same few cells."""
    for delimiter in DELIMITERS:
        rows = [row.cells for row in split_rows(lines, delimiter)]
        if delimiter == "\t" and _is_wide([row for row in rows[:2] if len(row) > 1] + rows[2:]):
            return True
        if len(rows) >= _LEAST_ROWS and len(set(map(len, rows))) == 1 and len(rows[0]) > 1:
            # Prose puts a space after its marks, and a tab before a paragraph.
            is_tight = delimiter in "\t|" or f"{delimiter} " not in lines[0]
            if is_tight and all(map(str.strip, rows[0][1:])) and any(row[0].strip() for row in rows):
                return True
    return False


def _is_wide(rows: list[list[str]]) -> bool:
    """Prose has no three columns, so here a heading may stand above, and a row may lack its last cells."""
    if len(rows) < _LEAST_ROWS or sum(map(bool, map(str.strip, rows[0]))) < 3:
        return False
    return all(1 < len(row) <= len(rows[0]) + 1 for row in rows)


def _has_header(lines: list[str], options: ReadOptions, *, named_table: bool) -> bool:
    """Tell whether a line names a text column. Without a table's suffix, it must name others too."""
    if named_table and named_columns(options):
        return True
    texts = {*TEXTS, *TITLES, *filter(None, map(base_key, options.text_columns))}
    known = {*texts, *USUAL_NAMES, *METADATA, *filter(None, map(base_key, named_columns(options)))}
    for line in lines:
        if is_web_of_science(cells := re.split(r"[\t,;|]", line[:2000].rstrip())):
            return True
        keys = list(map(base_key, cells))
        least = 1 if named_table else 2 if "\t" in line else max(2, len(keys) / 2)
        if not texts.isdisjoint(keys) and sum(key in known for key in keys) >= least:
            return True
    return False
