import pytest
from msgspec.structs import replace

from rubrika import Result, Rubric, RubrikaError, Scheme, read_corpus, read_documents, write_results
from rubrika.desk.headings import apply_decision
from rubrika.desk.rubrics import Rubrics
from rubrika.policy.results import Broader, Suggestion
from rubrika.scheme.deriving import classes_of
from rubrika.scheme.profile import find_profile
from rubrika.scheme.revision import revise
from tests.scheme.catalogues import BOOK, UNIMARC, lines_in, record, save

TITLE = ["001 1", "245 00 $aTitle."]


def scheme(vocabulary, *rubrics):
    rubrics = [Rubric(each) if isinstance(each, str) else each for each in rubrics]
    return Scheme(rubrics, profile=find_profile(vocabulary))


@pytest.fixture
def written(tmp_path):
    """File rubrics as a person, or as a machine, and return the fields after the title."""

    def write(scheme, ids, lines=(), start=TITLE, leader=BOOK, machine=False, **options):
        source = save(tmp_path / "in.xml", record(*start, *lines, leader=leader))
        result = Result("1", "filed", [Suggestion(id_, scheme[id_].name(), 0.9, True) for id_ in ids])
        decided = () if machine else {"1"}
        write_results(
            [result], tmp_path / "out.xml", sources=source, scheme=scheme, decided=decided, **options
        )
        return [line for line in lines_in(tmp_path / "out.xml")[0] if line not in start]

    return write


@pytest.fixture
def decided(tmp_path):
    def decide(scheme, lines, accepted=(), rejected=(), imported=False):
        [document] = read_documents(save(tmp_path / "in.mrc", [*TITLE, *lines]), keep_records=True)
        rubrics = Rubrics(scheme, "en")
        apply_decision(document.record, rubrics, accepted, rejected, imported=imported)
        theirs = [Suggestion(id_, rubrics.name(id_), 1, True) for id_ in rubrics.current(accepted)]
        options = {"documents": [document], "scheme": scheme, "decided": {"1"}}
        write_results([Result("1", "filed", theirs)], tmp_path / "out.mrc", **options)
        return [line for line in lines_in(tmp_path / "out.mrc")[0] if line not in TITLE]

    return decide


@pytest.mark.parametrize(
    "line",
    [
        "082 14 $a598.2$215",
        "080 __ $a821.111-31$2MRF",
        "050 _4 $aQA76.73",
        "084 __ $a54.72$2bkl",
        "084 __ $aX 12$2ours",
        "072 _7 $a004$2Konspekt",
        "600 10 $aIbsen, Henrik,$d1828-1906.$tPeer Gynt.",
        "610 20 $aUnited Nations.$bSecretariat$vPeriodicals.",
        "630 40 $aThe Hobbit.",
        "650 _0 $aOperas$vStories, plots, etc.",
        "651 _0 $aFrance$xHistory$yRevolution, 1789-1799.",
        "650 _2 $aBirds$xvirology",
        "650 _4 $aHerons",
        "650 _7 $aHerons$2Our list.toml",
        "650 07 $adějiny$7ph114390$2czenas",
        "650 _7 $akosto$0http://www.yso.fi/onto/yso/p1$2yso/fin",
        "650 _6 $aOiseaux$zQuébec",
    ],
)
def test_a_heading_is_written_as_the_library_writes_it(tmp_path, written, line):
    corpus = read_corpus(save(tmp_path / "filed.mrc", [*TITLE, line]))
    assert written(corpus.scheme, corpus[0].labels) == [line]
    assert written(corpus.scheme, corpus[0].labels, [line]) == [line]


@pytest.mark.parametrize(
    ("rubric", "line"),
    [
        (
            Rubric("http://id.worldcat.org/fast/826448", {"en": "Music"}),
            "650 _7 $aMusic$0http://id.worldcat.org/fast/826448$0(OCoLC)fst00826448$2fast",
        ),
        (
            Rubric("http://id.nlm.nih.gov/mesh/D1", {"en": "Input/Output"}),
            "650 _2 $aInput/Output$0http://id.nlm.nih.gov/mesh/D1",
        ),
        (
            Rubric("http://www.yso.fi/onto/yso/p1", {"sv": "hämnd"}),
            "650 _7 $ahämnd$0http://www.yso.fi/onto/yso/p1$2yso/swe",
        ),
        (
            Rubric("http://uri.gbv.de/terminology/bk/54.72", {"": "KI"}, notation="54.72"),
            "084 __ $a54.72$2bcl",
        ),
        (Rubric("7", {"": "Herons"}), "650 _7 $aHerons$2local"),
    ],
)
def test_the_scheme_tells_its_vocabulary(written, rubric, line):
    assert written(Scheme([rubric]), [rubric.id]) == [line]


def test_a_heading_that_no_record_has_shown_is_divided_like_the_others(written):
    seen = Rubric("Art--Peru", heading="650 # $aArt$zPeru.")
    names = [
        "Birds--Peru--20th century",
        "Danube River--History",
        "River engineering",
        "Sailing--Baltic Sea--Maps",
    ]
    assert written(scheme("lcsh", seen, *names), names) == [
        "650 _0 $aBirds$zPeru$y20th century",
        "650 _0 $aRiver engineering",
        "650 _0 $aSailing$zBaltic Sea$vMaps",
        "651 _0 $aDanube River$xHistory",
    ]


def test_namesakes_in_a_local_scheme_are_told_apart(written, tmp_path):
    local = Scheme([Rubric("h1", {"": "History"}), Rubric("h2", {"": "History"})])
    assert written(local, ["h2"]) == ["650 _7 $aHistory$0(local)h2$2local"]
    assert read_corpus(tmp_path / "out.xml", scheme=local)[0].labels == ("h2",)


def test_a_users_profile(written, tmp_path):
    (path := tmp_path / "town.toml").write_text(
        'tag = "690"\nindicators = "  "\ncode = ""\nsubdivision = " > "'
    )
    town = scheme(path, "Roads > Repair")
    assert written(town, town.ids) == ["690 __ $aRoads$xRepair"]
    assert read_corpus(tmp_path / "out.xml", vocabulary=str(path))[0].labels == ("Roads > Repair",)


def test_a_class_that_a_longer_number_implies_is_not_added(written):
    ddc = scheme("ddc", *classes_of(["598.2", "599"], find_profile("ddc")))
    assert written(ddc, ["590", "598.2", "599"], ["082 00 $a598.2/942"]) == [
        "082 00 $a598.2/942",
        "082 04 $a599$223",
    ]
    with pytest.raises(RubrikaError, match="No rubric has a number of ddc"):
        written(Scheme([Rubric("birds")]), ["birds"], marc_source="ddc")


def test_only_filed_headings_are_written_unless_suggestions_are_asked_for(tmp_path):
    rubrics = [
        Suggestion("a", "A", 0.99, True, filed=True),
        Suggestion("b", "B", 0.4, True),
        Suggestion("c", "C", 0.1, False),
    ]
    result, notes = Result("1", "review", rubrics, broader=[Broader("up", "Up", 0.95)]), []
    write_results([result], tmp_path / "out.mrc", notes=notes)
    assert lines_in(tmp_path / "out.mrc")[0][2:] == [
        "650 _7 $81\\p$aA$2local",
        "650 _7 $82\\p$aUp$2local",
        "883 0_ $81\\p$aRubrika$c0.9900$dDAY",
        "883 0_ $82\\p$aRubrika$c0.9500$dDAY",
    ]
    assert "1 heading" in notes[0] and "--suggestions" in notes[0]
    write_results([result], tmp_path / "out.mrc", suggestions=True)
    assert "883 0_ $82\\p$aRubrika, to review$c0.4000$dDAY" in lines_in(tmp_path / "out.mrc")[0]


def test_unimarc_gets_its_own_fields(written, tmp_path):
    start = ["001 1", "200 1_ $aTitre"]
    lines = [
        "600 _1 $aHugo$bVictor$f1802-1885$3026927608$2rameau",
        "601 12 $aConcile$eTrente$2rameau",
        "606 __ $aOiseaux$yBretagne$z20e siècle$jGuides$2rameau",
        "607 __ $aFrance$xHistoire$2rameau",
    ]
    corpus = read_corpus(save(tmp_path / "filed.xml", record(*start, *lines, leader=UNIMARC)))
    options = {"start": start, "leader": UNIMARC}
    assert written(corpus.scheme, corpus[0].labels, **options) == lines
    assert "650 _7 $aOiseaux$zBretagne$y20e siècle$vGuides$2rameau" in written(
        corpus.scheme, corpus[0].labels
    )
    assert written(scheme("ddc", "598"), ["598"], **options) == ["676 __ $a598$v23"]
    assert written(scheme("lcsh", "Birds"), ["Birds"], machine=True, **options) == [
        "606 __ $aBirds$2lc",
        "830 __ $aRubrika: 606 Birds (0.9000, DAY)",
    ]
    assert read_corpus(tmp_path / "out.xml")[0].labels is None


def test_a_rejected_heading_takes_along_what_only_serves_it(decided):
    lines = [
        "650 _7 $6880-01$81\\p$aBank$2gnd",
        "650 _7 $81\\p$aGeld$2gnd",
        "689 00 $82\\p$Ds$aBank",
        "689 0_ $5DE-101",
        "880 _7 $6650-01/(N$aБанк",
        "883 0_ $81\\p$aA program",
        "883 1_ $82\\p$aA program",
    ]
    assert decided(scheme("gnd", "Bank", "Geld"), lines, rejected=["Bank"]) == [lines[1], lines[5]]


def test_one_number_of_several_in_a_field_is_rejected(decided):
    lines = ["084 __ $a54.72$a06.00$qDE-1$2bkl", "084 __ $a54.72$2other"]
    assert decided(scheme("bk", "54.72", "06.00"), lines, rejected=["54.72"]) == [
        "084 __ $a06.00$qDE-1$2bkl",
        lines[1],
    ]


def test_a_shortened_class_stands_for_the_records_longer_number(decided):
    ddc = Scheme([Rubric("598"), Rubric("599")], profile=replace(find_profile("ddc"), depth=3))
    assert decided(ddc, ["082 00 $a598.2/942"], ["598"]) == ["082 00 $a598.2/942"]
    assert decided(ddc, ["082 00 $a598.2/942"], ["599"], ["598"]) == ["082 04 $a599$223"]


def test_a_scheme_of_no_known_vocabulary_removes_only_local_headings(decided):
    lines = ["650 _0 $aBirds.", "650 _7 $aBirds$2local"]
    assert decided(Scheme([Rubric("Birds")]), lines, rejected=["Birds"]) == lines[:1]


def test_a_merged_heading_gives_way_to_its_successor(decided):
    merged = scheme("lcsh", Rubric("Soy", retired=True, replaced_by=("Oilseeds",)), "Oilseeds")
    assert decided(merged, ["650 _0 $aSoy.", "650 _2 $aSoy"], ["Soy"], imported=True) == [
        "650 _2 $aSoy",
        "650 _0 $aOilseeds",
    ]


def test_a_plain_import_adds_nothing(decided):
    old = scheme("lcsh", "Birds", Rubric("7", {"": "Cookery"}, heading="650 # $aCookery."))
    renamed = revise(old, Scheme([Rubric("Birds"), Rubric("7", {"": "Cooking"})]))
    lines = ["650 _0 $aBirds$xDiseases.", "650 _0 $aCookery."]
    assert decided(renamed, lines, ["Birds", "7"], imported=True) == lines
    assert decided(renamed, lines, ["Birds", "7"]) == [*lines, "650 _0 $aBirds"]
