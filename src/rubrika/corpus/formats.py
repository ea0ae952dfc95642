"""The table of formats, and how a file's format is told. A new format is one reader and one line here."""

import re
from collections.abc import Iterator
from importlib import import_module
from typing import NamedTuple

from rubrika.corpus.columns import TEXTS, TITLES, USUAL_NAMES, base_key, named_columns
from rubrika.corpus.corpus import Document
from rubrika.corpus.options import Reading, ReadOptions
from rubrika.errors import InputError, offer_choices
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import Input
from rubrika.inputs.tables import TABLE_SUFFIXES


class Format(NamedTuple):
    reader: str
    """`module:function`, imported on demand. It takes an `Input` and a `Reading`, and yields documents."""
    suffixes: tuple[str, ...] = ()
    holds_labels: bool = True


FORMATS = {
    "jsonl": Format("json_files:read_json_lines", (".jsonl", ".ndjson")),
    "json": Format("json_files:read_json", (".json",)),
    "table": Format("tabular:read_table_documents", TABLE_SUFFIXES),
    "annif": Format("tabular:read_annif_tsv"),
    "fasttext": Format("plain:read_fasttext"),
    "reuters": Format("reuters:read_reuters", (".sgm", ".sgml", ".tar", ".tgz")),
    "marc": Format("marc:read_marc", (".mrc", ".marc", ".marcxml")),
    "text": Format("plain:read_text", (".md", ".rst"), holds_labels=False),
    "lines": Format("plain:read_lines", holds_labels=False),
    "html": Format("pages:read_html", (".html", ".htm", ".xhtml"), holds_labels=False),
    "pdf": Format("pdf:read_pdf", (".pdf",), holds_labels=False),
    "docx": Format("word:read_word", (".docx", ".docm", ".odt"), holds_labels=False),
    "email": Format("mail:read_mail", (".eml", ".mbox"), holds_labels=False),
}
_BY_SUFFIX = {suffix: name for name, format_ in FORMATS.items() for suffix in format_.suffixes}
_ALIASES = {suffix[1:]: name for suffix, name in _BY_SUFFIX.items()} | {"excel": "table", "txt": "text"}

_BY_BYTES = {
    "pdf": rb"%PDF-",
    "table": rb"PAR1\x15",
    "marc": rb"\d{5}[a-z].{6}\d{5}.{7}\d{12}",
    "reuters": rb"(?s:.{257}ustar[\0 ])",
}
_PROLOGUE = r"\s*+(?:(?:<\?[^>]*>|<!--(?s:.*?)-->)\s*+)*+"
_URI = r"(?:<[^<>\s]+>|https?://\S++)"
_BY_TEXT = {
    "json": r'\s*+(?:\[\s*+)?\{\s*+"',
    "fasttext": r"\s*+(?:.*\s)?__label__",
    "reuters": r"(?s)\s*+<.*?<REUTERS\s",
    "marc": r"(?s)\s*+<.*?(?:MARC21/slim|<(?:\w+:)?(?:leader>|controlfield ))",
    "html": _PROLOGUE + r"(?i:<!doctype html|<html)",
    "annif": rf"(?:.*\n){{0,5}}?[^\t\n]*\t(?:[ \t]*+{_URI})++[ \t]*(?:\n|$)",
    "email": r"(?:From \S+ .*\n)?(?=(?:.+\n)*?From:)(?=(?:.+\n)*?Subject:)(?:[\w-]+:.*\n(?:[ \t].*\n)*+){2,}+\n",
}
_UNREAD = {".doc": "DOCX", ".rtf": "DOCX", ".msg": "EML", ".mrk": "MARC 21 or MARCXML"}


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
    if known and suffix not in (".json", ".tsv"):
        return known
    if suffix in _UNREAD:
        raise InputError(f"{file.name}: Rubrika does not read {suffix} files. Save it as {_UNREAD[suffix]}.")
    if file.head.startswith(b"PK\x03\x04"):
        return _zipped_format(file)
    if found := next((name for name, start in _BY_BYTES.items() if re.match(start, file.head)), None):
        return found
    head = decode(file.head, file.name, options.encoding)
    if suffix == ".tsv":
        return "table" if _has_header(head, options, 1) or not _is_annif_tsv(head) else "annif"
    found = known or next((name for name, start in _BY_TEXT.items() if re.match(start, head)), None)
    if found == "json":
        return "jsonl" if _is_json_lines(head, bool(known)) else "json"
    if found in (None, "annif") and _has_header(head, options, 2):
        return "table"
    if found is None and suffix == ".xml":
        raise InputError(
            f"{file.name}: this XML is neither MARCXML nor Reuters-21578. "
            "To read its text as one document, give --input-format html."
        )
    return found or "text"


def read_as(format_: str, file: Input, reading: Reading) -> Iterator[Document]:
    module, _, function = FORMATS[format_].reader.partition(":")
    documents = getattr(import_module(f"rubrika.corpus.{module}"), function)(file, reading)
    yield from documents
    for note in file.notes:
        reading.note(note)


def _zipped_format(file: Input) -> str:
    if b"xl/" in file.head or b"opendocument.spreadsheet" in file.head:
        return "table"
    if b"word/" in file.head or b"opendocument.text" in file.head:
        return "docx"
    raise InputError(f"{file.name}: this is a zip archive. Unpack it, and give the folder.")


def _is_json_lines(head: str, named_json: bool) -> bool:
    first, _, rest = head.lstrip().partition("\n")
    if not first.startswith("{"):
        return False
    return (
        first.rstrip().endswith("}") and rest.lstrip().startswith("{")
        if named_json
        else len(first.strip()) > 1
    )


def _is_annif_tsv(head: str) -> bool:
    return "\t" not in head or bool(re.match(_BY_TEXT["annif"], head))


def _has_header(head: str, options: ReadOptions, least: int) -> bool:
    """Tell whether one of the first lines names a text column, among at least `least` usual columns."""
    if named_columns(options) and (least == 1 or options.text_columns):
        return True
    for line in head.lstrip().split("\n", 5)[:5]:
        keys = [base_key(cell) for cell in re.split(r"[\t,;|]", line[:2000])]
        if sum(key in USUAL_NAMES for key in keys) >= least and any(key in TEXTS | TITLES for key in keys):
            return True
    return False
