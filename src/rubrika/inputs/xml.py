"""XML as a stream of elements. Nothing is fetched, and entities and nesting are bounded."""

from collections.abc import Collection, Iterator
from typing import IO, Any

from rubrika.errors import InputError
from rubrika.inputs import limits


def local_name(element: Any) -> str:
    return element.tag.rpartition("}")[2]


def xml_elements(stream: IO[bytes], name: str, wanted: Collection[str]) -> Iterator[Any]:
    """Yield each complete lxml element whose name, without its namespace, is wanted.

    An element is emptied once the next is asked for, so memory stays constant.
    """
    from lxml import etree

    # huge_tree admits a text of over 10 MB; libxml2 still bounds the expansion of entities.
    events = etree.iterparse(
        stream,
        events=("start", "end"),
        resolve_entities="internal",
        load_dtd=False,
        no_network=True,
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    depth = 0
    try:
        for event, element in events:
            if event == "start":
                if (depth := depth + 1) > limits.NESTING:
                    raise limits.too_deep(f"{name}, line {element.sourceline}")
                continue
            depth -= 1
            if local_name(element) in wanted:
                yield element
                element.clear(keep_tail=True)
                while (before := element.getprevious()) is not None and local_name(before) in wanted:
                    element.getparent().remove(before)
    except etree.XMLSyntaxError as error:
        cause = error.msg.partition(", line ")[0].partition(", see ")[0]
        raise InputError(
            f"{name}, line {error.lineno or 1}: broken XML ({cause}). Mend it, or export it again."
        ) from None
