"""From RDF files to statements."""

import re
from collections.abc import Iterable
from itertools import accumulate

from pyoxigraph import BlankNode, Literal, NamedNode, Quad, RdfFormat, parse

from rubrika.errors import InputError
from rubrika.inputs import limits
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import Input
from rubrika.inputs.xml import xml_elements
from rubrika.scheme.published.graph import BLANK, Graph
from rubrika.scheme.published.ontologies import NAMES

_BASE = "relative:/"
"""Stands before a relative URI while it is parsed, so that no id depends on where the file lies."""

# Turtle's parser also reads N-Triples.
_SYNTAXES = {
    ".n3": RdfFormat.N3,
    ".nq": RdfFormat.N_QUADS,
    ".trig": RdfFormat.TRIG,
    ".jsonld": RdfFormat.JSON_LD,
    ".json": RdfFormat.JSON_LD,
}
_XML_START = re.compile(rb"[^<\w#@]*<(\?xml|!DOCTYPE|!--|[\w:]+\s)")
_STRING = r'"(?>[^"\\]|\\.)*+"'
_JSON_BRACKETS = re.compile(rf"{_STRING}|([\[{{])|([\]}}])")
_TURTLE_BRACKETS = re.compile(
    r'"""(?s:[^\\]|\\.)*?"""'
    r"|'''(?s:[^\\]|\\.)*?'''"
    rf"|{_STRING}|'(?>[^'\\]|\\.)*+'|(<<|\{{\|)|(>>|\|\}})|<[^<>\n]*>|\\.|#.*"
)


def add_rdf(graph: Graph, file: Input) -> None:
    is_xml = _XML_START.match(file.head[:1000].replace(b"\0", b""))
    try:
        (_add_xml if is_xml else _add_text)(graph, file)
    except SyntaxError as error:
        place = f", line {error.lineno}" if error.lineno and not is_xml else ""
        cause = re.sub(r"^Parser error .*?\d: ", "", error.msg)[:200]
        raise InputError(f"{file.name}{place}: broken RDF ({cause}). Mend it, or export it again.") from None


def _add(graph: Graph, statements: Iterable[Quad]) -> None:
    for statement in statements:
        if name := NAMES.get(statement.predicate.value):
            subject, value = _id(statement.subject), statement.object
            if isinstance(value, Literal):
                graph.say(name, subject, value.value, value.language or "")
            else:
                graph.link(name, subject, _id(value))


def _id(node: object) -> str:
    if isinstance(node, NamedNode):
        return node.value.removeprefix(_BASE)
    return BLANK + node.value if isinstance(node, BlankNode) else BLANK


def _add_xml(graph: Graph, file: Input) -> None:
    from lxml.etree import tostring

    # Going through lxml first bounds entities and nesting, and heeds the declared encoding.
    for root in xml_elements(file.stream, file.name, ["RDF"]):
        content = tostring(root, encoding="utf-8", with_tail=False)
        _add(graph, parse(content, RdfFormat.RDF_XML, base_iri=_BASE, rename_blank_nodes=True, lenient=True))


def _add_text(graph: Graph, file: Input) -> None:
    text = decode(file.stream.read(), file.name)
    syntax = _SYNTAXES.get(file.suffix, RdfFormat.TURTLE)
    # The parser recurses on nested JSON and quoted triples, and would overflow the stack.
    if syntax == RdfFormat.JSON_LD or "<<" in text or "{|" in text:
        brackets = (_JSON_BRACKETS if syntax == RdfFormat.JSON_LD else _TURTLE_BRACKETS).finditer(text)
        if any(
            depth > limits.NESTING for depth in accumulate(bool(each[1]) - bool(each[2]) for each in brackets)
        ):
            raise limits.too_deep(file.name)
    _add(graph, parse(text, syntax, base_iri=_BASE, rename_blank_nodes=True, lenient=True))
