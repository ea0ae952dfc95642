"""What the properties of SKOS, and of the GND's, MeSH's and the Library of Congress's own RDF, mean here."""

from rubrika.scheme.published.graph import BLANK, CONCEPT, ISO, SKOS, XL, Graph

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_TERMS = "http://purl.org/dc/terms/"
_MESH = "http://id.nlm.nih.gov/mesh/vocab#"
_MADS = "http://www.loc.gov/mads/rdf/v1#"
_KINDS_OF_LINK = ("Generic", "Partitive", "Instantial")
# The GND names a thing by a property that says what it is.
_GND_TAGS = {
    "SubjectHeading": "",
    "PlaceOrGeographicName": "651",
    "Person": "600",
    "Family": "600 3",
    "CorporateBody": "610",
    "ConferenceOrEvent": "611",
    "Work": "630",
}
_TAGS_OF_TYPES = {
    _MESH + "GeographicalDescriptor": "651",
    _MESH + "PublicationType": "655",
    _MADS + "Geographic": "651",
    _MADS + "PersonalName": "600",
    _MADS + "FamilyName": "600 3",
    _MADS + "CorporateName": "610",
    _MADS + "ConferenceName": "611",
    _MADS + "Title": "630",
    _MADS + "GenreForm": "655",
    "http://schema.org/Place": "651",
    "http://schema.org/Person": "600",
    "http://schema.org/Organization": "610",
    "http://www.yso.fi/onto/yso-meta/GeographicalConcept": "651",
    "http://id.worldcat.org/fast/ontology/1.0/#facet-Geographic": "651",
    "http://id.worldcat.org/fast/ontology/1.0/#facet-Chronological": "648",
    "http://id.worldcat.org/fast/ontology/1.0/#facet-FormGenre": "655",
}
_DESCRIPTORS = {
    _MESH + name
    for name in ("Descriptor", "TopicalDescriptor", "GeographicalDescriptor", "PublicationType", "CheckTag")
}


def _gnd(*names: str) -> list[str]:
    return [
        f"{web}://d-nb.info/standards/elementset/gnd#{name}" for web in ("http", "https") for name in names
    ]


_PROPERTIES = {
    "type": [_RDF + "type"],
    "subclass": [_RDFS + "subClassOf"],
    "name": [SKOS + "prefLabel", XL + "prefLabel", _MADS + "authoritativeLabel"],
    "label": [_RDFS + "label"],
    "synonym": [
        *(space + name for space in (SKOS, XL) for name in ("altLabel", "hiddenLabel")),
        *_gnd("variantName", *(f"variantNameForThe{kind}" for kind in _GND_TAGS)),
        _MADS + "hasVariant",
    ],
    "form": [XL + "literalForm", _RDF + "value", _MADS + "variantLabel"],
    "notation": [SKOS + "notation"],
    "scope_note": [SKOS + "scopeNote", _MADS + "scopeNote"],
    "definition": [SKOS + "definition", *_gnd("definition"), _MADS + "definitionNote"],
    "description": [_TERMS + "description", _RDFS + "comment", "http://schema.org/description"],
    "broader": [
        SKOS + "broader",
        *(f"{ISO}broader{kind}" for kind in _KINDS_OF_LINK),
        *_gnd(*(f"broaderTerm{kind}" for kind in ("", "General", "WithMoreThanOneElement", *_KINDS_OF_LINK))),
        _MESH + "broaderDescriptor",
        _MADS + "hasBroaderAuthority",
    ],
    "narrower": [
        SKOS + "narrower",
        *(f"{ISO}narrower{kind}" for kind in _KINDS_OF_LINK),
        _MADS + "hasNarrowerAuthority",
    ],
    "related": [SKOS + "related", *_gnd("relatedTerm"), _MESH + "seeAlso", _MADS + "hasReciprocalAuthority"],
    "in_scheme": [SKOS + "inScheme"],
    "top_of": [SKOS + "topConceptOf"],
    "has_top": [SKOS + "hasTopConcept"],
    "member": [SKOS + "member", ISO + "subGroup"],
    "member_of": [ISO + "superGroup", *_gnd("gndSubjectCategory")],
    "member_list": [SKOS + "memberList"],
    "first": [_RDF + "first"],
    "rest": [_RDF + "rest"],
    "deprecated": ["http://www.w3.org/2002/07/owl#deprecated"],
    "replaced_by": [_TERMS + "isReplacedBy", _MADS + "useInstead"],
    "replaces": [_TERMS + "replaces"],
    **{f"gnd {kind}": _gnd(f"preferredNameForThe{kind}") for kind in _GND_TAGS},
    "mesh main concept": [_MESH + "preferredConcept"],
    "mesh part": [_MESH + name for name in ("concept", "preferredTerm", "term")],
    "mesh term": [_MESH + "prefLabel", _MESH + "altLabel"],
    "mesh note": [_MESH + "scopeNote"],
    "mesh tree": [_MESH + "treeNumber"],
    "mesh active": [_MESH + "active"],
}
NAMES = {uri: name for name, uris in _PROPERTIES.items() for uri in uris}


def translate(graph: Graph) -> None:
    """Say in the terms of SKOS what the other ontologies have said in theirs."""
    for kind, tag in _GND_TAGS.items():
        for node, names in graph.texts.pop(f"gnd {kind}", {}).items():
            graph.link("type", node, CONCEPT)
            graph.texts["name"].setdefault(node, []).extend(names)
            graph.say("heading", node, tag)
    descriptors = []
    for node, types in graph.links["type"].items():
        for kind in (*types, *graph.links["in_scheme"].get(node, ())):
            if kind in _TAGS_OF_TYPES:
                graph.say("heading", node, _TAGS_OF_TYPES[kind])
        if not _DESCRIPTORS.isdisjoint(types):
            descriptors.append(node)
        elif _MADS + "Authority" in types and node in graph.texts["name"] and not node.startswith(BLANK):
            types.append(CONCEPT)
    _translate_mesh(graph, descriptors)


def _translate_mesh(graph: Graph, descriptors: list[str]) -> None:
    """A descriptor has concepts, and those have terms. Its tree numbers are its notations."""
    links, texts = graph.links, graph.texts
    numbers = {
        node: [each.rpartition("/")[2] for each in links["mesh tree"].get(node, ())] for node in descriptors
    }
    owners = {number: node for node, its in numbers.items() for number in its}
    for node in descriptors:
        graph.link("type", node, CONCEPT)
        main = links["mesh main concept"].get(node, [])
        parts = [*main, *links["mesh part"].get(node, ())]
        parts += [term for part in parts for term in links["mesh part"].get(part, ())]
        labels = (
            label for part in parts for name in ("mesh term", "label") for label in texts[name].get(part, ())
        )
        texts["synonym"].setdefault(node, []).extend(labels)
        for language, note in (note for part in (node, *main) for note in texts["mesh note"].get(part, ())):
            graph.say("scope_note", node, note, language)
        for number in numbers[node]:
            graph.say("notation", node, number)
            if parent := owners.get(number.rpartition(".")[0]):
                graph.link("broader", node, parent)
        if any(text.lower() in ("false", "0") for _, text in texts["mesh active"].get(node, ())):
            graph.say("deprecated", node, "true")
