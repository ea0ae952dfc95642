import msgspec
import pytest

from rubrika import Rubric, Scheme, read_corpus, read_scheme
from rubrika.errors import RubrikaError
from rubrika.scheme.deriving import classes_of, derive_scheme, grown
from rubrika.scheme.labels import Finder, resolve_labels
from rubrika.scheme.profile import find_profile
from rubrika.scheme.scheme import Collection
from rubrika.scheme.storage import restore_scheme, store_scheme
from rubrika.scheme.writing import write_scheme


@pytest.mark.parametrize(
    ("name", "typed", "way_up"),
    [
        ("ddc", "823/.7", ["823.7", "823", "820", "800"]),
        ("ddc", "C813'.054 s", ["813.054", "813.05", "813", "810", "800"]),
        ("ddc", "005.1 /3", ["005.13", "005.1", "005", "000"]),
        ("udc", "821.111-31", ["821.111-31", "821.111", "821.11", "821.1", "821", "82", "8"]),
        ("udc", "94 (437)", ["94(437)", "94", "9"]),
        ("lcc", "QA 76.73 .P98 L88 2001", ["QA76.73.P98", "QA76.73", "QA76", "QA", "Q"]),
        ("lcc", "E184", ["E184", "E"]),
        ("bk", "54.72 Künstliche Intelligenz", ["54.72", "54.00"]),
        ("rvk", "ST 250 P99", ["ST 250 P99", "ST 250", "ST", "S"]),
        ("grnti", "06.81.23", ["06.81.23", "06.81", "06"]),
    ],
)
def test_a_number_implies_its_hierarchy(name, typed, way_up):
    profile = find_profile(name)
    scheme = Scheme(classes_of([profile.class_number(typed)], profile))
    assert [way_up[0], *scheme.ancestors(way_up[0])] == way_up


@pytest.mark.parametrize(
    ("name", "typed"),
    [("ddc", "[Fic]"), ("ddc", "B"), ("ddc", "92"), ("udc", "(075.8)"), ("lcc", "LWO 7657")],
)
def test_what_is_no_class_number(name, typed):
    assert find_profile(name).class_number(typed) == ""


def test_class_numbers_in_a_table_are_shortened():
    rows = [("a", ["598.2/942", "598.3"]), ("b", ["005.1"]), ("c", ["[Fic]"])]
    depths = {1: ("500", "000"), 2: ("590", "000"), 3: ("598", "005")}
    for depth, (first, second) in depths.items():
        corpus = read_corpus(rows, vocabulary="ddc", depth=depth)
        assert [document.labels for document in corpus] == [(first,), (second,), None]
        assert Finder(corpus.scheme).find("598/.8") == [first]
    assert corpus.scheme.depths() == {"000": 1, "005": 3, "500": 1, "590": 2, "598": 3}
    with pytest.raises(RubrikaError, match="--vocabulary"):
        read_corpus(rows, depth=3)


def test_a_flat_list_of_classes_gets_its_hierarchy_and_holds_longer_numbers():
    scheme = read_scheme({"500": "Science", "598": "Birds"}, vocabulary="ddc")
    resolution = resolve_labels(scheme, ["598.2/9", "641"])
    assert (scheme["598"].parents, resolution.rubrics) == (("500",), {"598.2/9": ["598"], "641": []})
    assert "nearest class" in resolution.notes[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("tag = '65'", "tag"), ("taag = '650'", "taag"), ("number = '('", "regular"), ("=", "line 1")],
)
def test_a_broken_profile(tmp_path, content, cause):
    (tmp_path / "p.toml").write_text(content)
    with pytest.raises(RubrikaError, match=f"p.toml: .*{cause}"):
        find_profile(tmp_path / "p.toml")


def test_a_scheme_grows_by_a_class_or_a_heading():
    ddc = grown(read_scheme([{"id": "x", "notation": "590"}], vocabulary="ddc"), ["598/.2"])
    assert (ddc.ids[0], ddc.ancestors("598.2")[:2]) == ("x", ["598", "x"])
    local = grown(Scheme([Rubric("z")]), ["Owls [http://x.org/1]", "Bats", "Bats", "bats."])
    assert [rubric.name() for rubric in local] == ["z", "Bats", "Owls"]


def test_a_scheme_is_stored_and_written_whole(tmp_path):
    rubric = Rubric("1", {"": "One"}, notation="b", other_notations=("a",), heading="651 # $aOne")
    scheme = Scheme(
        [rubric, Rubric("0")],
        keep_order=True,
        profile=find_profile("lcsh"),
        collections=[Collection("c", members=("1",))],
    )
    restored = restore_scheme(store_scheme(scheme))
    assert (restored.rubrics, restored.profile, restored.branch("c")) == (
        scheme.rubrics,
        scheme.profile,
        ["1"],
    )
    assert restore_scheme(msgspec.json.encode(scheme.rubrics)).rubrics == scheme.rubrics
    write_scheme(scheme, tmp_path / "s.csv")
    again = read_scheme(tmp_path / "s.csv")
    assert (again["1"], again.profile, again.branch("c")) == (rubric, scheme.profile, ["1"])


def test_labels_as_catalogues_and_exports_spell_them():
    uri = "https://d-nb.info/gnd/4004436-1"
    finder = Finder(
        Scheme([Rubric(uri, {"": "Bank; Kasse"}, uri=uri, notation="1", other_notations=("B2",))])
    )
    for label in "(DE-588)4004436-1", "gnd:4004436-1", f"Any name [{uri}]", "b2":
        assert finder.find(label) == [uri]
    assert finder.find("Bank; Kasse [https://d-nb.info/gnd/9-9]") == []
    assert finder.rejoined(("x", "bank", "Kasse.", "Bank")) == ("x", "Bank; Kasse", "Bank")


@pytest.mark.parametrize(
    ("labels", "meanings"),
    [
        (["birds.", "birds.", "Birds", "U.S."], ["Birds", "Birds", "Birds", "U.S."]),
        (["US", "us", "us", "Us"], ["US", "us", "us", "us"]),
        (["FOOD", "food", "food", "TRAVEL", "travel", "travel"], ["food"] * 3 + ["travel"] * 3),
        (["roads [http://x.org/r]", "Roads"], ["http://x.org/r"] * 2),
    ],
)
def test_spellings_of_a_label_without_a_scheme(labels, meanings):
    scheme = derive_scheme(labels)
    assert set(scheme.ids) == set(meanings)
    assert [Finder(scheme).find(label) for label in labels] == [[each] for each in meanings]
