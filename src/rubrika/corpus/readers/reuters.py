"""Reuters-21578: the SGML files, their tarball, and conversions to XML.

The SGML is not well-formed XML, and conversions keep its control characters, so patterns read both.
"""

import html
import re
import tarfile
from collections.abc import Iterator
from pathlib import PurePath

from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadContext, ReadOptions
from rubrika.corpus.values import as_date, as_text
from rubrika.errors import InputError, offer_choices
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import Input, suffix_of, wrap_stream

CATEGORY_SETS = ("topics", "places", "people", "orgs", "exchanges")
_ATTRIBUTE = re.compile(r"""\b(\w+)\s*=\s*["']([^"']*)["']""")
_MARKUP = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<[^<>]*>", re.DOTALL)
_WORD = re.compile(r"[^\W\d_]\S*")
_SYCHRA_LAST_TRAINING_ID = 15_000
"""The last story of reut2-014."""
_SYCHRA_WORDS = 20


def is_reuters_name(name: str) -> bool:
    return name.lower().startswith("reut2-") and suffix_of(name) in (".sgm", ".sgml", ".xml")


def read_reuters(file: Input, reading: ReadContext) -> Iterator[Document]:
    options = reading.options
    sets = [name.lower() for name in options.label_columns] or ["topics"]
    for name in set(sets) - set(CATEGORY_SETS):
        raise InputError(f"Reuters-21578 has no labels called {name!r}. {offer_choices(name, CATEGORY_SETS)}")
    part = (
        f"the {options.side or 'train'} side of the {options.split.title()} split"
        if options.split
        else "no split"
    )
    reading.note(f"Reuters-21578, {part}: labels from {', '.join(sets).upper()}.")
    for member in _members(file) if file.head[257:262] == b"ustar" else [file]:
        yield from _stories(member, sets, reading)


def _members(file: Input) -> Iterator[Input]:
    found = False
    try:
        with tarfile.open(fileobj=file.stream, mode="r|") as archive:
            for member in archive:
                if member.isfile() and is_reuters_name(PurePath(member.name).name):
                    found = True
                    yield wrap_stream(archive.extractfile(member), f"{file.name}, {member.name}")
    except tarfile.TarError:
        raise InputError(f"{file.name}: the archive is cut off or damaged. Download it again.") from None
    if not found:
        raise InputError(f"{file.name}: this archive is not Reuters-21578. Unpack it, and give the folder.")


def _stories(file: Input, sets: list[str], reading: ReadContext) -> Iterator[Document]:
    data = file.read_document()
    is_distributed = file.head.startswith(b"<!DOCTYPE lewis")
    before, *stories = re.split(
        r"<REUTERS(?=\s)",
        decode(data, file.name, reading.options.encoding or ("latin-1" if is_distributed else None)),
    )
    if not stories:
        raise InputError(f"{file.name}, line 1: no <REUTERS> element. Give a file of Reuters-21578.")
    line = 1 + before.count("\n")
    for number, story in enumerate(stories, 1):
        attributes = dict(_ATTRIBUTE.findall(story, 0, min(story.find(">"), 1000)))
        id_ = attributes.get("NEWID") or reading.row_id(file.name, number)
        if "</REUTERS>" not in story:
            yield Document(
                id_, "", error=f"{file.name}, line {line}: the story is cut off. Copy the file again."
            )
        elif (document := _story(story, id_, attributes, sets, reading)) is not None:
            yield document
        line += story.count("\n")


def _story(
    story: str, id_: str, attributes: dict[str, str], sets: list[str], reading: ReadContext
) -> Document | None:
    options = reading.options
    labels = tuple(dict.fromkeys(label for name in sets for label in _categories(story, name)))
    title, text = _plain(_element(story, "TITLE")), _plain(_element(story, "BODY"))
    if not title and not text:  # A story of the type UNPROC has neither.
        text = _plain(_element(story, "TEXT"))
    document = Document(id_, text, labels, title)
    if options.split and _side(document, attributes, options) != (options.side or "train"):
        return None
    # Outside a split, only TOPICS="YES" shows that an indexer saw the story.
    if not labels and not options.split and attributes.get("TOPICS") != "YES":
        document.labels = reading.no_labels
    metadata = {"date": as_date(_plain(_element(story, "DATE"))), "author": _plain(_element(story, "AUTHOR"))}
    metadata |= {name: "; ".join(_categories(story, name)) for name in CATEGORY_SETS if name not in sets}
    document.metadata = {key: value for key, value in metadata.items() if value}
    return document


def _side(document: Document, attributes: dict[str, str], options: ReadOptions) -> str | None:
    if options.split == "sychra":
        if not document.labels or len(_WORD.findall(document.full_text)) <= _SYCHRA_WORDS:
            return None
        return "train" if document.id.isdecimal() and int(document.id) <= _SYCHRA_LAST_TRAINING_ID else "test"
    if attributes.get("TOPICS") in (("YES",) if options.split == "apte" else ("YES", "NO")):
        return attributes.get("LEWISSPLIT", "").lower()
    return None


def _element(story: str, tag: str) -> str:
    """Return what stands between an element's tags."""
    start = story.find(f"<{tag}")
    end = story.find(f"</{tag}>", start)
    return story[story.find(">", start) + 1 : end] if 0 <= start < end else ""


def _categories(story: str, name: str) -> list[str]:
    return [label for item in _element(story, name.upper()).split("</D>") if (label := _plain(item))]


def _plain(markup: str) -> str:
    if "<" in markup:
        markup = _MARKUP.sub(lambda tag: html.escape(tag[1] or ""), markup)
    # References to control characters, such as the &#3; that ends a story, come out as nothing.
    return as_text(html.unescape(markup)).strip()
