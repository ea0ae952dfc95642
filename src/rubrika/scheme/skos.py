"""SKOS and SKOS-XL, in any syntax that Oxigraph parses."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from rubrika.scheme.merging import by_language, in_order, tidy
from rubrika.scheme.scheme import Rubric, base_language, counted, some

BASE = "relative:/"
"""Stands before a relative URI while it is parsed, so that no id depends on where the file lies."""

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_XL = "http://www.w3.org/2008/05/skos-xl#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_TERMS = "http://purl.org/dc/terms/"
_ISO = "http://purl.org/iso25964/skos-thes#"
_KINDS_OF_LINK = ("Generic", "Partitive", "Instantial")

_PROPERTIES = {
    "type": ["http://www.w3.org/1999/02/22-rdf-syntax-ns#type"],
    "subclass": [_RDFS + "subClassOf"],
    "name": [_SKOS + "prefLabel", _XL + "prefLabel"],
    "label": [_RDFS + "label"],
    "synonym": [space + name for space in (_SKOS, _XL) for name in ("altLabel", "hiddenLabel")],
    "form": [_XL + "literalForm", "http://www.w3.org/1999/02/22-rdf-syntax-ns#value"],
    "notation": [_SKOS + "notation"],
    "scope_note": [_SKOS + "scopeNote"],
    "definition": [_SKOS + "definition"],
    "broader": [_SKOS + "broader", *(f"{_ISO}broader{kind}" for kind in _KINDS_OF_LINK)],
    "narrower": [_SKOS + "narrower", *(f"{_ISO}narrower{kind}" for kind in _KINDS_OF_LINK)],
    "related": [_SKOS + "related"],
    "in_scheme": [_SKOS + "inScheme"],
    "deprecated": [_OWL + "deprecated"],
    "replaced_by": [_TERMS + "isReplacedBy"],
    "replaces": [_TERMS + "replaces"],
}
_NOT_CONCEPTS = {
    *(_SKOS + name for name in ("ConceptScheme", "Collection", "OrderedCollection")),
    *(_ISO + name for name in ("ConceptGroup", "ThesaurusArray")),
    _XL + "Label",
}


class Graph:
    """The statements that matter to a scheme, as `facts[property][subject] = objects`."""

    def __init__(self) -> None:
        self.facts: dict[str, dict[Any, list[Any]]] = {name: defaultdict(list) for name in _PROPERTIES}

    def add(self, statements: Iterable[Quad]) -> None:
        homes = {NamedNode(uri): self.facts[name] for name, uris in _PROPERTIES.items() for uri in uris}
        for statement in statements:
            home = homes.get(statement.predicate)
            if home is not None:
                home[statement.subject].append(statement.object)

    def rubrics(self, language: str, notes: list[str]) -> list[Rubric]:
        """Return the concepts. Text with no language tag is taken to be in `language`."""
        for forward, backward in ("broader", "narrower"), ("replaced_by", "replaces"):
            for subject, objects in self.facts[backward].items():
                for other in objects:
                    self.facts[forward][other].append(subject)
        concepts = self._concepts()
        broader = self.facts["broader"]
        if outside := [
            f"{_id(concept)} (under {_id(parent)})"
            for concept in concepts
            for parent in broader.get(concept, ())
            if isinstance(parent, NamedNode) and parent not in concepts
        ]:
            links = in_order(outside)
            notes.append(f"Left out {counted(len(links), 'link')} to a missing parent: {some(links, 3)}.")
        return [self._rubric(concept, concepts, language) for concept in concepts]

    def _concepts(self) -> set[Any]:
        facts = self.facts
        kinds = {NamedNode(_SKOS + "Concept")}
        while (
            more := {kind for kind, above in facts["subclass"].items() if kinds.intersection(above)} - kinds
        ):
            kinds |= more
        other_kinds = set(map(NamedNode, _NOT_CONCEPTS))
        named = facts["name"].keys() | facts["label"].keys()
        linked = {parent for parents in facts["broader"].values() for parent in parents}
        linked.update(facts["broader"], facts["replaced_by"], facts["in_scheme"])
        # Thesauri often take the type off a deprecated concept, and some type nothing.
        concepts = {node for node in named & linked if other_kinds.isdisjoint(facts["type"].get(node, ()))}
        concepts.update(node for node, types in facts["type"].items() if not kinds.isdisjoint(types))
        concepts.update(node for node in facts["name"] if node not in facts["type"])
        concepts.update(
            node for node, others in facts["replaced_by"].items() if not concepts.isdisjoint(others)
        )
        return {concept for concept in concepts if isinstance(concept, NamedNode)}

    def _texts(self, name: str, concept: NamedNode, language: str) -> list[tuple[str, str]]:
        """Return (language, text) pairs, looking through a SKOS-XL label to its literal form."""
        if concept not in self.facts[name]:
            return []
        literals = self._literals(self.facts[name][concept])
        return sorted((each.language or language, text) for each in literals if (text := tidy(each.value)))

    def _literals(self, objects: list[Any]) -> Iterator[Literal]:
        for node in objects:
            if isinstance(node, Literal):
                yield node
            elif isinstance(node, NamedNode | BlankNode):
                yield from (form for form in self.facts["form"].get(node, ()) if isinstance(form, Literal))

    def _rubric(self, concept: NamedNode, concepts: set[Any], language: str) -> Rubric:
        def texts(name: str) -> list[tuple[str, str]]:
            return self._texts(name, concept, language)

        def links(name: str) -> tuple[str, ...]:
            return in_order(_id(other) for other in self.facts[name].get(concept, ()) if other in concepts)

        preferred = texts("name")
        names = by_language(dict(reversed(preferred or texts("label"))))
        synonyms: dict[str, set[str]] = {}
        for tag, text in preferred + texts("synonym"):
            base = base_language(tag)
            if text != names.get(tag) and text != names.get(base):
                synonyms.setdefault(base, set()).add(text)
        replaced_by = links("replaced_by")
        deprecated = [text.lower() in ("true", "1") for _, text in texts("deprecated")]
        return Rubric(
            _id(concept),
            names=names,
            parents=links("broader"),
            synonyms={tag: in_order(synonyms[tag]) for tag in sorted(synonyms)},
            notation=next((text for _, text in texts("notation")), ""),
            uri="" if concept.value.startswith(BASE) else concept.value,
            scope_notes=by_language(dict(texts("definition")) | dict(texts("scope_note"))),
            related=links("related"),
            retired=any(deprecated) if deprecated else bool(replaced_by),
            replaced_by=replaced_by,
        )


def _id(node: NamedNode) -> str:
    return node.value.removeprefix(BASE)
