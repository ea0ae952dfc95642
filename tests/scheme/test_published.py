import json
import random

import pytest

from rubrika import Rubric, read_scheme
from rubrika.errors import RubrikaError
from rubrika.scheme.labels import Finder
from tests.scheme.catalogues import record, save

GND, MESH, X = "https://d-nb.info/gnd/", "http://id.nlm.nih.gov/mesh/", "http://x.org/"
AUTHORITY = "00000nz  a2200000n  4500"
PREFIXES = f"""@prefix : <{X}> . @prefix s: <http://www.w3.org/2004/02/skos/core#> .
@prefix g: <https://d-nb.info/standards/elementset/gnd#> . @prefix gnd: <{GND}> .
@prefix v: <{MESH}vocab#> . @prefix m: <{MESH}> . @prefix r: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix mads: <http://www.loc.gov/mads/rdf/v1#> .
"""


@pytest.fixture
def read(tmp_path):
    def read_(text, name="s.ttl"):
        (tmp_path / name).write_text(PREFIXES + text if name.endswith("ttl") else text, encoding="utf-8")
        return read_scheme(tmp_path / name)

    return read_


def test_the_gnds_own_rdf(read):
    scheme = read("""gnd:1-1 a g:SubjectHeadingSensoStricto; g:preferredNameForTheSubjectHeading "Bank";
        g:variantNameForTheSubjectHeading "Kasse"; g:broaderTermGeneric gnd:2-2; g:definition "Leiht."@de;
        g:gndSubjectCategory :finance .
    gnd:2-2 g:preferredNameForTheSubjectHeading "Betrieb" .
    gnd:3-3 a g:NaturalGeographicUnit; g:preferredNameForThePlaceOrGeographicName "Ulm" .""")
    bank = scheme[GND + "1-1"]
    assert (bank.synonyms, bank.parents, bank.descriptions) == (
        {"": ("Kasse",)},
        (GND + "2-2",),
        {"de": "Leiht."},
    )
    assert (len(scheme), scheme.profile.name, scheme[GND + "3-3"].heading) == (3, "gnd", "651")
    assert scheme.branch(X + "finance") == [bank.id]


def test_meshs_own_rdf(read):
    scheme = read("""m:D1 a v:TopicalDescriptor; r:label "Ethics"@en; v:treeNumber m:K01.752, m:F01;
        v:preferredConcept m:M1; v:concept m:M2 .
    m:M1 a v:Concept; r:label "Ethics"@en; v:scopeNote "Right and wrong."@en; v:term m:T1 .
    m:M2 a v:Concept; r:label "Egoism"@en . m:T1 a v:Term; v:prefLabel "Morality"@en .
    m:D2 a v:GeographicalDescriptor; r:label "Utopia"@en; v:treeNumber m:K01; v:active false .
    m:Q1 a v:Qualifier; r:label "ethics"@en .""")
    assert scheme.rubrics == [
        Rubric(
            MESH + "D1",
            {"en": "Ethics"},
            (MESH + "D2",),
            {"en": ("Egoism", "Morality")},
            "F01",
            MESH + "D1",
            {"en": "Right and wrong."},
            other_notations=("K01.752",),
        ),
        Rubric(MESH + "D2", {"en": "Utopia"}, notation="K01", uri=MESH + "D2", retired=True, heading="651"),
    ]


def test_mads(read):
    [rubric] = read(""":d a mads:Authority, mads:Geographic; mads:authoritativeLabel "Danube"@en;
        mads:hasVariant [ mads:variantLabel "Donau"@en ] .""")
    assert (rubric.name(), rubric.synonyms, rubric.heading) == ("Danube", {"en": ("Donau",)}, "651")


@pytest.mark.parametrize("name", ["s.json", "s.ndjson", "s.jsonld"])
def test_jskos(read, name):
    concepts = [
        {"uri": X + "a", "prefLabel": {"de": "A", "-": "…"}, "narrower": [{"uri": X + "b"}, None]},
        {
            "uri": X + "b",
            "notation": ["9", "1"],
            "prefLabel": {"de": "B"},
            "altLabel": {"de": ["Be"]},
            "definition": {"en": ["Second."], "de": ["Zweite."]},
            "scopeNote": {"de": ["Nicht A."]},
        },
    ]
    whole = {"@context": "https://gbv.github.io/jskos/context.json", "uri": X, "concepts": concepts}
    texts = {"s.json": json.dumps(concepts), "s.ndjson": "\n".join(map(json.dumps, concepts))}
    a, b = read(texts.get(name) or json.dumps(whole), name)
    assert (a.names, b.parents, b.notations, b.synonyms) == (
        {"de": "A"},
        (a.id,),
        ("9", "1"),
        {"de": ("Be",)},
    )
    assert b.descriptions == {"de": "Zweite. Nicht A.", "en": "Second."}


def test_plain_json_is_a_list_or_a_dict(read):
    assert read('[{"id": "01.50", "name": "Rye"}]', "s.json").rubrics == [Rubric("01.50", {"": "Rye"})]
    with pytest.raises(RubrikaError, match=r"s\.json: broken JSON"):
        read('[{"id": ', "s.json")


@pytest.mark.parametrize("name", ["s.mrc", "s.xml"])
def test_authority_records(tmp_path, name):
    fixed = "008 010709i| anannbabn          |a ana      "
    records = [
        [
            fixed,
            "010 __ $ash 1 ",
            "150 __ $aBirds$zChina",
            "450 __ $aAves",
            "550 __ $wg$aAnimals",
            "680 __ $iWild.",
        ],
        [fixed, "010 __ $ash 2 ", "150 __ $aAnimals"],
        [fixed, "010 __ $ash 3 ", "180 __ $xDiseases"],
    ]
    deleted = record(
        fixed, "010 __ $ash 4", "150 __ $aBeasts", "682 __ $iSee$aAnimals", leader="00000d" + AUTHORITY[6:]
    )
    scheme = read_scheme(
        save(tmp_path / name, *(record(*each, leader=AUTHORITY) for each in records), deleted)
    )
    birds, animals, beasts = scheme
    assert (scheme.profile.name, birds.id) == ("lcsh", "http://id.loc.gov/authorities/subjects/sh1")
    assert (birds.name(), birds.heading, birds.parents) == (
        "Birds--China",
        "650 # $aBirds$zChina",
        (animals.id,),
    )
    assert (birds.synonyms, birds.scope_note(), scheme.successors(beasts.id)) == (
        {"": ("Aves",)},
        "Wild.",
        [animals.id],
    )
    assert "1 record without a heading" in scheme.notes[0]


@pytest.mark.parametrize(
    ("kind", "vocabulary", "name", "lower", "upper"),
    [
        (
            "z",
            "gnd",
            "Bank (Möbel)",
            ["035 __ $a(DE-588)1-1", "150 __ $aBank$gMöbel", "550 __ $0(DE-588)2-2$aOld$4obal$wr"],
            ["024 7_ $0http://d-nb.info/gnd/2-2", "035 __ $a(DE-588)2-2", "150 __ $aMöbel"],
        ),
        (
            "x",
            "rameau",
            "Hérons",
            ["001 1", "152 __ $brameau", "250 __ $aHérons", "550 __ $5g$32$aOiseaux"],
            ["001 2", "152 __ $brameau", "250 __ $aOiseaux"],
        ),
        (
            "w",
            "rvk",
            "Sprachen",
            ["084 0_ $arvk", "153 __ $aST 250$eST$hTop$eST 300$fST 400$hAll$jSprachen"],
            ["084 0_ $arvk", "153 __ $aST 300$cST 400$jAll"],
        ),
    ],
)
def test_other_kinds_of_authority(tmp_path, kind, vocabulary, name, lower, upper):
    leader = AUTHORITY.replace("z", kind)
    scheme = read_scheme(
        save(tmp_path / "s.xml", record(*lower, leader=leader), record(*upper, leader=leader))
    )
    first, second = scheme
    assert (scheme.profile.name, first.name(), first.parents) == (vocabulary, name, (second.id,))


def test_collections_hold_branches_and_each_other(read):
    scheme = read(""":a a s:Concept . :b a s:Concept; s:broader :a . :c a s:Concept . :d a s:Concept .
    :inner a s:OrderedCollection; s:memberList (:c :outer) .
    :outer a s:Collection; s:prefLabel "Places"@en; s:member :a, :inner .""")
    [group] = Finder(scheme).find_group("places")
    assert (len(scheme), sorted(scheme.branch(group))) == (4, [X + "a", X + "b", X + "c"])


def test_a_cycle_is_cut_at_the_link_that_leads_back_up(read):
    scheme = read(""":top a s:Concept . :z a s:Concept; s:prefLabel "Ethics"; s:broader :top, :a .
    :a a s:Concept; s:prefLabel "Morals"; s:broader :z, :a .""")
    assert scheme.ancestors(X + "a") == [X + "z", X + "top"]
    assert "Broke 2 cycles" in scheme.notes[0] and f"'Ethics' ({X}z) from under 'Morals'" in scheme.notes[0]


@pytest.mark.parametrize("seed", range(20))
def test_any_graph_loses_only_links_that_close_a_cycle(read, seed):
    rng = random.Random(seed)
    links = {(rng.randrange(8), rng.randrange(8)) for _ in range(12)}
    statements = [*(f":{n} a s:Concept ." for n in range(8)), *(f":{a} s:broader :{b} ." for a, b in links)]
    scheme = read("\n".join(statements))
    for child, parent in ((f"{X}{a}", f"{X}{b}") for a, b in links):
        assert parent in scheme[child].parents or child in (parent, *scheme.ancestors(parent))
    assert read("\n".join(reversed(statements))).rubrics == scheme.rubrics


def test_a_table_gives_its_definitions_and_scope_notes_in_every_language(read):
    [rubric] = read(
        "id,description_en,definition_cs,scope note (en),notes\n1,Grass.,Tráva.,Not flour.,ask Jan", "s.csv"
    )
    assert rubric.descriptions == {"cs": "Tráva.", "en": "Grass. Not flour."}
