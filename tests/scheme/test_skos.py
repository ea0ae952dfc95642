import gzip
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import RdfFormat, parse, serialize

from rubrika import Rubric, RubrikaError, read_scheme
from rubrika.scheme.checks import summarise_scheme

X = "http://x.org/"
PREFIXES = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix dct: <http://purl.org/dc/terms/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix : <http://x.org/> .
"""
THESAURUS = f"""{PREFIXES}
:scheme a skos:ConceptScheme ; skos:prefLabel "Crops"@en .
:group a skos:Collection ; skos:prefLabel "A group"@en ; skos:inScheme :scheme ; skos:member :wheat .
:grain a skos:Concept ; skos:prefLabel "Grain"@en-US, "Obilí"@cs ; skos:narrower :wheat ;
    skos:definition "Seeds of grasses."@en .
:wheat a skos:Concept ; xl:prefLabel :label, [ xl:literalForm "Pšenice"@cs ] ; skos:notation "01.50"^^:code ;
    skos:altLabel "Spelt"@en-GB ; skos:hiddenLabel "Weat"@en ; xl:altLabel [ xl:literalForm "Špalda"@cs ] ;
    skos:scopeNote "Not flour."@en ; skos:definition "A grass."@en ;
    skos:related :grain ; dct:replaces :durum .
:label a xl:Label ; xl:literalForm "Wheat"@en .
:durum rdfs:label "Durum"@en ; owl:deprecated true ; skos:inScheme :scheme .
:corn a skos:Concept ; skos:prefLabel "Corn" ; owl:deprecated true ; dct:isReplacedBy :grain .
"""
EXPECTED = [
    Rubric(X + "corn", {"": "Corn"}, uri=X + "corn", retired=True, replaced_by=(X + "grain",)),
    Rubric(X + "durum", {"en": "Durum"}, uri=X + "durum", retired=True, replaced_by=(X + "wheat",)),
    Rubric(
        X + "grain", {"en": "Grain", "cs": "Obilí"}, uri=X + "grain", scope_notes={"en": "Seeds of grasses."}
    ),
    Rubric(
        X + "wheat",
        {"en": "Wheat", "cs": "Pšenice"},
        (X + "grain",),
        {"en": ("Spelt", "Weat"), "cs": ("Špalda",)},
        "01.50",
        X + "wheat",
        {"en": "Not flour."},
        (X + "grain",),
        definitions={"en": "A grass."},
    ),
]
XML = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="{}">{}</rdf:RDF>'
SKOS = "http://www.w3.org/2004/02/skos/core#"


def written_as(syntax):
    return serialize(parse(THESAURUS, RdfFormat.TURTLE), format=syntax).decode()


def concept_xml(label, doctype="", namespace=SKOS):
    concept = f'<s:Concept rdf:about="{X}a"><s:prefLabel>{label}</s:prefLabel></s:Concept>'
    return doctype + XML.format(namespace, concept)


@pytest.fixture
def read(tmp_path):
    def read_saved(content, name="s.ttl", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_scheme(tmp_path / name, **options)

    return read_saved


FILES = {
    "s.ttl": THESAURUS,
    "s.nt": written_as(RdfFormat.N_TRIPLES),
    "s.rdf": written_as(RdfFormat.RDF_XML),
    "s.jsonld": written_as(RdfFormat.JSON_LD),
    "S.TTL.gz": gzip.compress(THESAURUS.encode()),
    "turtle-inside.rdf": THESAURUS,
    "bom-crlf.ttl": THESAURUS.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16.ttl": THESAURUS.encode("utf-16"),
    "utf-16.xml": written_as(RdfFormat.RDF_XML).replace("UTF-8", "UTF-16").encode("utf-16"),
    "cp1250.xml": written_as(RdfFormat.RDF_XML).replace("UTF-8", "windows-1250").encode("cp1250"),
    "decomposed.ttl": unicodedata.normalize("NFD", THESAURUS),
}


@pytest.mark.parametrize("name", FILES)
def test_a_thesaurus_loads_whole_in_every_syntax(read, name):
    scheme = read(FILES[name], name)
    assert (scheme.rubrics, scheme.notes) == (EXPECTED, [])


@given(st.permutations(FILES["s.nt"].splitlines()))
def test_the_order_of_statements_changes_nothing(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "shuffled.nt"
    path.write_text("\n".join(lines), encoding="utf-8")
    assert read_scheme(path).rubrics == EXPECTED


def test_languages(read):
    text = (
        PREFIXES + ':a a skos:Concept ; skos:prefLabel "Maize"@en-GB, "Corn"@en-US, "Mais"@de, "Kukuřice" .'
    )
    rubric = read(text, language="cs")[X + "a"]
    assert [rubric.name(tag) for tag in ("en", "en_US", "en-GB", "de-AT", "cs", "fi")] == (
        ["Maize", "Corn", "Maize", "Mais", "Kukuřice", "Maize"]
    )


def test_concepts_need_no_type_nor_absolute_uri(read):
    scheme = read(
        PREFIXES
        + ':Topic rdfs:subClassOf skos:Concept . <a> a :Topic . <b> skos:prefLabel "B" ; skos:broader <a> .'
    )
    assert scheme.rubrics == [Rubric("a"), Rubric("b", {"": "B"}, ("a",))]


def test_several_files_make_one_graph(tmp_path):
    (tmp_path / "s.ttl").write_text(THESAURUS, encoding="utf-8")
    (tmp_path / "more.nt").write_text(f'<{X}wheat> <{SKOS}altLabel> "Emmer"@en .')
    (tmp_path / "names-de.csv").write_text(f"id,name\n{X}wheat,Weizen")
    wheat = read_scheme(tmp_path / "s.ttl", tmp_path / "more.nt", tmp_path / "names-de.csv")[X + "wheat"]
    assert (wheat.name("de"), wheat.synonyms["en"]) == ("Weizen", ("Emmer", "Spelt", "Weat"))


def test_an_extract_loads_and_names_its_missing_parents(read):
    scheme = read(PREFIXES + ":a a skos:Concept ; skos:broader :elsewhere .")
    assert scheme.roots() == [X + "a"]
    assert f"{X}a (under {X}elsewhere)" in scheme.notes[0]


def test_entities_that_name_namespaces_are_expanded(read):
    text = concept_xml("A &amp; B", f'<!DOCTYPE r [<!ENTITY skos "{SKOS}">]>', "&skos;")
    assert read(text, "s.rdf")[X + "a"].name() == "A & B"


def test_an_entity_never_reads_a_file(read, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    text = concept_xml("&e;", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>')
    with pytest.raises(RubrikaError, match="broken XML"):
        read(text, "s.rdf")


DOUBLING = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10 if n else "ha"}">' for n in range(10))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("s.ttl", PREFIXES + ":a a skos:Concept\n:b a skos:Concept .", r"s\.ttl, line 8: broken RDF"),
        ("s.ttl", PREFIXES + ":a a :Thing .", "no skos:Concept"),
        ("s.ttl", PREFIXES + "<< " * 50_000, "nested deeper"),
        ("s.jsonld", '{"a":' * 50_000, "nested deeper"),
        ("s.rdf", FILES["s.rdf"][:-40], r"line \d+: broken XML"),
        ("s.rdf", concept_xml("&e9;", f"<!DOCTYPE r [{DOUBLING}]>"), "broken XML"),
        ("s.rdf", XML.format(SKOS, "<a><b>" * 300 + "</b></a>" * 300), "nested deeper"),
        ("s.xml", '<?xml version="1.0"?><collection/>', "no skos:Concept"),
    ],
    ids=range(8),
)
def test_bad_rdf_gets_one_message(read, name, content, message):
    with pytest.raises(RubrikaError, match=message) as caught:
        read(content, name)
    assert name in str(caught.value)


def test_real_thesauri_load_whole(shared):
    stw = read_scheme(shared / "vocabularies/stw-skos.ttl")
    figures = summarise_scheme(stw)
    # The counts of skos:inScheme, owl:deprecated and skos:altLabel statements in the file.
    assert (len(stw), figures["retired"], figures["synonyms"], stw.notes) == (7394, 1151, 20780, [])
    assert stw.successors("http://zbw.eu/stw/descriptor/10042-6") == ["http://zbw.eu/stw/descriptor/10043-4"]
    topics = read_scheme(shared / "vocabularies/cptall-en-GB.rdf")
    assert (len(topics), len(topics.roots()), topics.languages) == (1153, 17, ["en"])
    turtle, xml = (read_scheme(shared / f"annif/archaeology/yso-archaeology.{end}") for end in ("ttl", "rdf"))
    assert len(turtle) == 130 and turtle.rubrics == xml.rubrics
