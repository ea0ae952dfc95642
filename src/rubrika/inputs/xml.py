"""XML as a stream of elements. Nothing is fetched, and entities and nesting are bounded."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import IO, Any

from rubrika.errors import InputError
from rubrika.inputs import limits

# huge_tree admits a text of over 10 MB; libxml2 still bounds the expansion of entities.
_PARSING: dict[str, Any] = {
    "resolve_entities": "internal",
    "load_dtd": False,
    "no_network": True,
    "huge_tree": True,
    "remove_comments": True,
    "remove_pis": True,
}


def local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2]


def xml_start(head: bytes, name: str) -> Any:
    """Return the root, with as much below it as a file's first bytes hold."""
    from lxml import etree

    parser = etree.XMLPullParser(events=("start",), **_PARSING)
    with suppress(etree.XMLSyntaxError):  # Reading on will tell of it, with its line.
        parser.feed(head.lstrip(b" \t\r\n"))
    for _, root in parser.read_events():
        return deepcopy(root)
    raise InputError(f"{name}, line 1: broken XML (no element begins). Mend it, or export it again.")


def xml_elements(
    stream: IO[bytes], name: str, wanted: Collection[str], *, outermost: bool = False
) -> Iterator[Any]:
    """Yield each complete lxml element whose name, without its namespace, is wanted.

    An element is emptied once the next is asked for, so memory stays constant. With `outermost`, a wanted
    element inside another is only a part of that one.
    """
    from lxml import etree

    events = etree.iterparse(stream, events=("start", "end"), **_PARSING)
    depth, opened = 0, 0
    try:
        for event, element in events:
            if event == "start":
                if (depth := depth + 1) > limits.NESTING:
                    raise limits.too_deep(f"{name}, line {element.sourceline}")
                if outermost and not opened and local_name(element) in wanted:
                    opened = depth
                continue
            depth -= 1
            if depth + 1 == opened if outermost else local_name(element) in wanted:
                opened = 0
                yield element
                element.clear(keep_tail=True)
                while (before := element.getprevious()) is not None and local_name(before) in wanted:
                    element.getparent().remove(before)
    except etree.XMLSyntaxError as error:
        cause = error.msg.partition(", line ")[0].partition(", see ")[0]
        raise InputError(
            f"{name}, line {error.lineno or 1}: broken XML ({cause}). Mend it, or export it again."
        ) from None
