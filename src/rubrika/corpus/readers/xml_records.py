"""Records in XML: those of a known format by its paths, and any others by the names of their elements."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import lru_cache
from html import unescape
from typing import Any

from lxml import etree

from rubrika.corpus.columns import IDS, LABELS, TEXTS, TITLES, base_key, listed, named_columns
from rubrika.corpus.corpus import Document
from rubrika.corpus.nested import Fields
from rubrika.corpus.options import ReadContext, ReadOptions
from rubrika.corpus.readers.record_paths import DUBLIN_CORE, XML_FORMATS, XmlFormat, fields_at
from rubrika.corpus.records import NoTextError, Record, read_records
from rubrika.errors import InputError
from rubrika.inputs.opening import Input
from rubrika.inputs.xml import local_name, xml_elements, xml_start

_BLOCKS = {"p", "div", "br", "li", "td", "th", "title", "para", "block", "hl1", "hl2", "h1", "h2", "h3", "h4"}
_RUNS = {"style", "span", "i", "b", "em", "sup", "sub"}
_PREFIX = re.compile(r"(?<![\w.:-])[\w.-]+:(?=[^\W\d])(?=(?:[^'\"]*['\"][^'\"]*['\"])*[^'\"]*$)")
_DEEPEST_RECORD = 4


def read_xml(file: Input, reading: ReadContext) -> Iterator[Document]:
    options, start = reading.options, xml_start(file.head, file.name)
    format_ = _format_of(start, options, file.name)
    is_harvest = local_name(start) == "OAI-PMH"
    if not is_harvest and local_name(start) in format_.record:
        reading = reading.for_one_document()
    reading.note(f"{file.name}: {format_.name}.")
    own = {name: _own_path(name) for name in named_columns(options)}

    def place(line: int) -> str:
        return f"{file.name}, line {line}"

    def records() -> Iterator[Record]:
        file.stream.read(
            len(file.head) - len(file.head.lstrip(b" \t\r\n"))
        )  # WordPress may begin with blank lines
        wanted = ("record",) if is_harvest else format_.record
        for element in xml_elements(file.stream, file.name, wanted, outermost=True):
            _drop_namespaces(element)
            record = _payload(element, format_) if is_harvest else element
            if record is not None and _path(format_.keep)(record):
                fields = _fields(record, format_, own, options)
                yield (
                    element.sourceline,
                    fields | ({"id": element.findtext("header/identifier")} if is_harvest else {}),
                )

    return read_records(records(), file.name, place, reading)


def _format_of(start: Any, options: ReadOptions, name: str) -> XmlFormat:
    """Tell the format from the start of a file, with the name of its records settled."""
    _drop_namespaces(bare := deepcopy(start))
    known = next((format_ for format_ in XML_FORMATS if bare.xpath(format_.sign)), None)
    if options.record_path:
        record = re.split("[/:]", options.record_path.rstrip("/"))[-1]
        if known and record in known.record:
            return known
        return XmlFormat(f"a record in each <{record}>", "", (record,), {})
    if known:
        return known
    holders = Counter(
        local_name(found.getparent()) for found in start.xpath(DUBLIN_CORE.sign) if found is not start
    )
    if bare.tag == "OAI-PMH" and (holders or not bare.xpath("//metadata/*[not(title)]")):
        return DUBLIN_CORE
    # A book in EPUB or TEI may describe itself in Dublin Core, but has more to it.
    if holders and not bare.xpath("//body"):
        return DUBLIN_CORE._replace(record=tuple(holders))
    if (found := _likely_record(bare, options)) is None:
        repeated = [tag for tag, count in Counter(one.tag for one in bare.iter()).most_common(8) if count > 1]
        raise NoTextError(
            f"{name}: this XML is of no format that Rubrika knows. Name the element of a record with "
            f"--record-path{f' (there are {listed(repeated)})' if repeated else ''}, and its parts with "
            "--text-column and --label-column. To read its text as one document, give --input-format html."
        )
    return XmlFormat(f"a record in each <{found}>", "", (found,), {})


def _likely_record(root: Any, options: ReadOptions) -> str | None:
    """Return the commonest element near the root that has a text, or a title with an id or labels."""
    texts = {
        *TEXTS,
        *(base_key(_own_path(name).lstrip("@./").partition("/")[0]) for name in options.text_columns),
    }
    counts, level = Counter[str](), [root]
    for _ in range(_DEEPEST_RECORD):
        for element in level:
            keys = {base_key(key) for key in (*element.attrib, *(child.tag for child in element))} - {""}
            if keys & texts or (keys & TITLES.keys() and keys & {*IDS, *LABELS}):
                counts[element.tag] += 1
        level = [child for element in level for child in element if base_key(child.tag) not in texts]
    return max(counts, key=counts.__getitem__, default=None)


def _drop_namespaces(root: Any) -> None:
    for element in root.iter(etree.Element):
        element.tag = local_name(element).rpartition(":")[2]
        for key in element.keys():  # noqa: SIM118 (an element iterates over its children)
            if key[0] == "{":
                element.set(key.rpartition("}")[2], element.attrib.pop(key))


def _payload(record: Any, format_: XmlFormat) -> Any:
    """Return what a record of OAI-PMH holds; nothing if it was deleted."""
    if record.find("header[@status='deleted']") is not None or (metadata := record.find("metadata")) is None:
        return None
    return next(metadata.iterdescendants(*format_.record), None) if format_.record else metadata.find("*")


def _fields(record: Any, format_: XmlFormat, own: dict[str, str], options: ReadOptions) -> Fields:
    def select(path: str) -> list[Any]:
        found = _path(path)(record)
        return list(filter(None, map(_text, found if isinstance(found, list) else [found])))

    fields = fields_at(format_.paths, select) if format_.paths else _children(record, "")
    for key in fields.keys() & format_.escaped:
        fields[key] = unescape(fields[key]) if key == "title" else list(map(unescape, fields[key]))
    for name, path in own.items():
        if name not in format_.paths and (found := select(path)):
            fields[name] = found[0] if name == options.id_column else found
    if format_.paths and options.text_columns and "text" not in options.text_columns:
        del fields["text"]
    for key in ("subjects", "tags", *options.label_columns):
        if isinstance(fields.get(key), list) and not format_.names_are_whole:
            fields[key] = "\n".join(fields[key])
    return fields


def _children(element: Any, prefix: str) -> Fields:
    """Return attributes and elements by their paths. Those that repeat are joined, one a line."""
    found = [(f"{prefix}{key}", value) for key, value in element.items()]
    for child in element.iterchildren(etree.Element):
        key, name = base_key(child.tag), f"{prefix}{child.tag}"
        if key in LABELS:
            found += [(name, _label(one)) for one in (child if _lists_labels(child) else [child])]
        elif len(child) and key not in TEXTS and key not in TITLES and not (child.text or "").strip():
            found += _children(child, f"{name}/").items()
        else:
            found.append((name, _text(child)))
    lists: dict[str, list[str]] = {}
    for name, text in found:
        lists.setdefault(name, []).append(text)
    return {name: "\n".join(texts) for name, texts in lists.items()}


def _lists_labels(element: Any) -> bool:
    return len({child.tag for child in element}) == 1


def _label(element: Any) -> str:
    named = element.xpath("name[1] | label[1]") or [element]
    return _text(named[0]) or next(iter(element.xpath("@name | @label | @term | @code | @id | @value")), "")


def _text(found: Any) -> str:
    """Return an element's text with a line for each paragraph, or an attribute's value."""
    if not isinstance(found, etree._Element):
        return str(found).strip()
    if not len(found):
        return (found.text or "").strip()
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(_pieces(found)).split("\0"))))


def _pieces(element: Any) -> Iterator[str]:
    is_running = bool((element.text or "").strip()) or any((child.tail or "").strip() for child in element)
    yield element.text or ""
    for child in element:
        end = "\0" if child.tag in _BLOCKS or not (is_running or child.tag in _RUNS) else ""
        yield from (end, *_pieces(child), end, child.tail or "")


def _own_path(name: str) -> str:
    """Prefixes mean nothing once the namespaces are gone."""
    path = _PREFIX.sub("", name)
    try:
        _path(path)(etree.Element("record"))
    except (etree.XPathError, ValueError):
        raise InputError(
            f"{name!r} is no path in a record. Give one such as body/p or subject/@code."
        ) from None
    return path


@lru_cache(256)
def _path(path: str) -> Callable[[Any], Any]:
    return etree.XPath(path, smart_strings=False)
