"""Telling a published vocabulary's format, and reading several files into one graph."""

import re
from collections.abc import Sequence

from rubrika._util.files import StrPath
from rubrika.errors import SchemeError
from rubrika.inputs.opening import open_input
from rubrika.scheme.findings import Findings
from rubrika.scheme.published.authorities import Authorities
from rubrika.scheme.published.graph import Graph
from rubrika.scheme.published.jskos import add_jskos, read_json
from rubrika.scheme.published.ontologies import translate
from rubrika.scheme.scheme import Rubric

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".jskos")
_MARC = re.compile(rb"\s*\d{5}[a-z ]|(?s:.*?)<(?:\w+:)?(?:leader>|controlfield )")
_JSKOS_CONTEXT = re.compile(rb'"@context"\s*:\s*\[?\s*"[^"]*jskos')


def read_published(paths: Sequence[StrPath], language: str, found: Findings) -> list[Rubric]:
    """Return the concepts of the graph that these files make together."""
    graph = Graph()
    authorities = Authorities(graph, found)
    for path in paths:
        with open_input(path) as file:
            head = file.head.replace(b"\0", b"")
            if _JSKOS_CONTEXT.search(head) or (file.suffix in JSON_SUFFIXES and b'"@id"' not in head):
                add_jskos(graph, read_json(file))
            elif file.suffix in (".mrc", ".marc", ".marcxml") or (
                file.suffix == ".xml" and _MARC.match(head)
            ):
                authorities.add(file)
            else:
                from rubrika.scheme.published.rdf import add_rdf

                add_rdf(graph, file)
    authorities.finish()
    translate(graph)
    if rubrics := graph.rubrics(language, found):
        return rubrics
    raise SchemeError(f"{paths[0]}: there is no skos:Concept with a URI in it. Export the thesaurus as SKOS.")
