"""From RDF files to statements."""

import re
from collections.abc import Sequence
from itertools import accumulate

from pyoxigraph import RdfFormat, parse

from rubrika._util.files import StrPath
from rubrika.errors import InputError, SchemeError
from rubrika.inputs import limits
from rubrika.inputs.decoding import decode
from rubrika.inputs.opening import Input, open_input
from rubrika.inputs.xml import xml_elements
from rubrika.scheme.scheme import Rubric
from rubrika.scheme.skos import BASE, Graph

# Turtle's parser also reads N-Triples.
_SYNTAXES = {
    ".n3": RdfFormat.N3,
    ".nq": RdfFormat.N_QUADS,
    ".trig": RdfFormat.TRIG,
    ".jsonld": RdfFormat.JSON_LD,
}
_XML_START = re.compile(rb"[^<\w#@]*<(\?xml|!DOCTYPE|!--|[\w:]+\s)")
_STRING = r'"(?:[^"\\]|\\.)*+"'
_JSON_BRACKETS = re.compile(rf"{_STRING}|([\[{{])|([\]}}])")
_TURTLE_BRACKETS = re.compile(
    r'"""(?s:[^\\]|\\.)*?"""'
    r"|'''(?s:[^\\]|\\.)*?'''"
    rf"|{_STRING}|'(?:[^'\\]|\\.)*+'|(<<|\{{\|)|(>>|\|\}})|<[^<>\n]*>|\\.|#.*"
)


def read_skos(paths: Sequence[StrPath], language: str, notes: list[str]) -> list[Rubric]:
    """Return the concepts of the graph that these files make together."""
    graph = Graph()
    for path in paths:
        with open_input(path) as file:
            is_xml = _XML_START.match(file.head[:1000].replace(b"\0", b""))
            try:
                (_add_xml if is_xml else _add_text)(graph, file)
            except SyntaxError as error:
                place = f", line {error.lineno}" if error.lineno and not is_xml else ""
                cause = re.sub(r"^Parser error .*?\d: ", "", error.msg)[:200]
                raise InputError(
                    f"{file.name}{place}: broken RDF ({cause}). Mend it, or export it again."
                ) from None
    if rubrics := graph.rubrics(language, notes):
        return rubrics
    raise SchemeError(f"{paths[0]}: there is no skos:Concept with a URI in it. Export the thesaurus as SKOS.")


def _add_xml(graph: Graph, file: Input) -> None:
    from lxml.etree import tostring

    # Going through lxml first bounds entities and nesting, and heeds the declared encoding.
    for root in xml_elements(file.stream, file.name, ["RDF"]):
        content = tostring(root, encoding="utf-8", with_tail=False)
        graph.add(parse(content, RdfFormat.RDF_XML, base_iri=BASE, rename_blank_nodes=True, lenient=True))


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
    graph.add(parse(text, syntax, base_iri=BASE, rename_blank_nodes=True, lenient=True))
