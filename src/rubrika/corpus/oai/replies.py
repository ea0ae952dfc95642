"""Reading a repository's reply, so that a broken record costs no other."""

import re
from html import unescape
from itertools import pairwise

from lxml import etree

# Text pasted from a PDF brings these, and XML forbids them.
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]")
# A MARC record has the same name, but no header.
_RECORD = re.compile(rb"<(?:\w+:)?record\b[^<>]*>\s*<(?:\w+:)?header\b")
_AFTER_RECORDS = re.compile(rb"<(?:\w+:)?resumptionToken\b|</(?:\w+:)?ListRecords\b")
_IDENTIFIER = re.compile(rb"<(?:\w+:)?identifier\b[^<>]*>([^<]*)")


def parse_reply(content: bytes) -> tuple[etree._Element, dict[str, str]]:
    """Return the reply without its broken records, and what is wrong with each, by its identifier.

    A parser that recovers would drop text and whole records unseen. A fault outside the records is raised.
    """
    content = _CONTROL.sub(b" ", content)
    try:
        return _parse(content), {}
    except etree.XMLSyntaxError:
        starts = [found.start() for found in _RECORD.finditer(content)]
        if not starts or not (end := _AFTER_RECORDS.search(content, starts[-1])):
            raise
    head, tail = content[: starts[0]], content[end.start() :]
    sound, broken = [], {}
    for start, stop in pairwise([*starts, end.start()]):
        record = content[start:stop]
        try:
            _parse(head + record + tail)
            sound.append(record)
        except etree.XMLSyntaxError as error:
            found = _IDENTIFIER.search(record)
            id_ = unescape(found[1].decode(errors="replace")).strip() if found else ""
            broken[id_ or "a record without an identifier"] = cause_of(error)
    return _parse(b"".join([head, *sound, tail])), broken


def cause_of(error: etree.XMLSyntaxError) -> str:
    return error.msg.partition(", line ")[0].strip()


def _parse(content: bytes) -> etree._Element:
    parser = etree.XMLParser(remove_blank_text=True, resolve_entities=False)
    # Scripts print blank lines and warnings around the reply.
    start = re.search(rb"<\?xml\s|<(?:\w+:)?OAI-PMH\b", content)
    end = content.find(b">", content.rfind(b"OAI-PMH")) + 1
    return etree.XML(content[start.start() if start else 0 : end], parser)
