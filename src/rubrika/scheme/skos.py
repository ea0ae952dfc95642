"""SKOS and SKOS-XL, in any syntax that Oxigraph parses."""

from collections.abc import Iterable

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from rubrika._util.wording import counted, some
from rubrika.scheme.merging import by_language, described, in_order, joined_notes, tidy
from rubrika.scheme.scheme import Rubric, base_language

BASE = "relative:/"
"""Stands before a relative URI while it is parsed, so that no id depends on where the file lies."""

_BLANK = "_:"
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
    "description": [_TERMS + "description", _RDFS + "comment"],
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
    """The statements that matter to a scheme, by property and subject, as plain strings."""

    def __init__(self) -> None:
        self.links: dict[str, dict[str, list[str]]] = {name: {} for name in _PROPERTIES}
        self.texts: dict[str, dict[str, list[tuple[str, str]]]] = {name: {} for name in _PROPERTIES}

    def add(self, statements: Iterable[Quad]) -> None:
        names = {uri: name for name, uris in _PROPERTIES.items() for uri in uris}
        for statement in statements:
            name = names.get(statement.predicate.value)
            if name is None:
                continue
            subject, value = _id(statement.subject), statement.object
            if not isinstance(value, Literal):
                self.links[name].setdefault(subject, []).append(_id(value))
            elif text := tidy(value.value):
                self.texts[name].setdefault(subject, []).append(((value.language or "").lower(), text))

    def rubrics(self, language: str, notes: list[str]) -> list[Rubric]:
        """Return the concepts. Text with no language tag is taken to be in `language`."""
        self._infer()
        concepts = self._concepts()
        if outside := in_order(
            f"{concept} (under {parent})"
            for concept, parents in self.links["broader"].items()
            for parent in parents
            if concept in concepts and parent not in concepts
        ):
            notes.append(f"Left out {counted(len(outside), 'link')} to a missing parent: {some(outside, 3)}.")
        return [self._rubric(concept, concepts, language) for concept in sorted(concepts)]

    def _infer(self) -> None:
        """Turn inverse links round, and look through each SKOS-XL label to its literal form."""
        for forward, backward in ("broader", "narrower"), ("replaced_by", "replaces"):
            for subject, others in self.links[backward].items():
                for other in others:
                    self.links[forward].setdefault(other, []).append(subject)
        for name in "name", "synonym", "scope_note", "definition":
            for subject, labels in self.links[name].items():
                forms = (form for label in labels for form in self.texts["form"].get(label, ()))
                self.texts[name].setdefault(subject, []).extend(forms)

    def _concepts(self) -> set[str]:
        links, types = self.links, self.links["type"]
        kinds = {_SKOS + "Concept"}
        while (
            more := {kind for kind, above in links["subclass"].items() if kinds.intersection(above)} - kinds
        ):
            kinds |= more
        concepts = {node for node, its in types.items() if not kinds.isdisjoint(its)}
        # Thesauri often take the type off a deprecated concept, and some type nothing.
        concepts.update(self.texts["name"].keys() - types.keys())
        linked = {parent for parents in links["broader"].values() for parent in parents}
        linked.update(links["broader"], links["replaced_by"], links["in_scheme"])
        named = self.texts["name"].keys() | self.texts["label"].keys()
        concepts.update(node for node in named & linked if _NOT_CONCEPTS.isdisjoint(types.get(node, ())))
        concepts.update([node for node, new in links["replaced_by"].items() if not concepts.isdisjoint(new)])
        return {concept for concept in concepts if concept and not concept.startswith(_BLANK)}

    def _rubric(self, concept: str, concepts: set[str], language: str) -> Rubric:
        def texts(name: str) -> list[tuple[str, str]]:
            found = self.texts[name].get(concept)
            return sorted([(tag or language, text) for tag, text in found]) if found else []

        def links(name: str) -> tuple[str, ...]:
            found = self.links[name].get(concept)
            return in_order(concepts.intersection(found)) if found else ()

        preferred = texts("name")
        names = by_language(dict(reversed(preferred or texts("label"))))
        synonyms: dict[str, set[str]] = {}
        for tag, text in preferred + texts("synonym"):
            if text != names.get(tag) and text != names.get(base := base_language(tag)):
                synonyms.setdefault(base, set()).add(text)
        notations, deprecated, replaced_by = texts("notation"), texts("deprecated"), links("replaced_by")
        return Rubric(
            concept,
            names=names,
            parents=links("broader"),
            synonyms={tag: in_order(synonyms[tag]) for tag in sorted(synonyms)},
            notation=notations[0][1] if notations else "",
            uri=concept if ":" in concept else "",
            **described(
                joined_notes(texts("scope_note")), joined_notes(texts("definition") or texts("description"))
            ),
            related=links("related"),
            retired=deprecated[-1][1].lower() in ("true", "1") if deprecated else bool(replaced_by),
            replaced_by=replaced_by,
            other_notations=in_order({text for _, text in notations} - {notations[0][1]})
            if notations
            else (),
        )


def _id(node: object) -> str:
    if isinstance(node, NamedNode):
        return node.value.removeprefix(BASE)
    return _BLANK + node.value if isinstance(node, BlankNode) else _BLANK
