import gzip
import random
import unicodedata

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika import Rubric, RubrikaError, Scheme, read_scheme
from rubrika.scheme.merging import in_order, tidy
from rubrika.scheme.writing import write_scheme

CLEAN = """id,name,parent
007,Hospodářství a průmysl,
01.50,"Zemědělství, lesnictví a rybářství",007
NA,Životní prostředí,
5,Řízení přírodních zdrojů,01.50
5,Řízení přírodních zdrojů,NA
"""
EXPECTED = [
    Rubric("007", {"": "Hospodářství a průmysl"}),
    Rubric("01.50", {"": "Zemědělství, lesnictví a rybářství"}, ("007",)),
    Rubric("5", {"": "Řízení přírodních zdrojů"}, ("01.50", "NA")),
    Rubric("NA", {"": "Životní prostředí"}),
]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="scheme.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def hierarchy(scheme):
    return {rubric.id: (rubric.name(), *rubric.parents) for rubric in scheme}


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1250": CLEAN.encode("cp1250"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "semicolons": CLEAN.replace(",", ";").replace("; ", ", "),
    "tabs": CLEAN.replace(",", "\t").replace("\t ", ", "),
    "title and empty rows": "Rubrics 2026,,\n\n" + CLEAN.replace("\nNA", "\n,,\nNA"),
    "other headers": CLEAN.replace("id,name,parent", " ID , Název ,Parent ID"),
    "multi-line cell": CLEAN.replace(", lesnictví", ",\nlesnictví"),
    "gzip": gzip.compress(CLEAN.encode()),
    "null for no parent": CLEAN.replace(",\n", ",NULL\n"),
    "parents by name": CLEAN.replace(",007", ",hospodářství a průmysl"),
    "parents in one cell": CLEAN.replace(",01.50\n5,Řízení přírodních zdrojů,NA", ",NA | 01.50"),
}


@pytest.mark.parametrize("variant", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(saved, variant):
    assert read_scheme(saved(SAVED_AS[variant])).rubrics == EXPECTED


def test_the_order_of_rows_changes_nothing(saved):
    header, *rows = CLEAN.splitlines()
    for seed in range(5):
        random.Random(seed).shuffle(rows)
        assert read_scheme(saved("\n".join([header, *rows]))).rubrics == EXPECTED


def test_every_kind_of_column(saved):
    scheme = read_scheme(
        saved(
            "id,name,name_cs,Synonyms,altLabel (cs),notation,uri,"
            "Scope note,related,deprecated,replaced by,owner\n"
            "w,Wheat,Pšenice,durum; spelt,špalda,633.11,<http://x.org/w>,The grain.,c,,,Jo\n"
            "c,Corn,,,,,,,,no,,Jo\n"
            "m,Maize,,,,,,,,,c,Jo\n"
            "o,Other,,,,,,,,yes,,Jo\n"
        ),
        language="en",
    )
    assert scheme["w"] == Rubric(
        "w",
        {"en": "Wheat", "cs": "Pšenice"},
        synonyms={"en": ("durum", "spelt"), "cs": ("špalda",)},
        notation="633.11",
        uri="http://x.org/w",
        scope_notes={"en": "The grain."},
        related=("c",),
    )
    assert [scheme.successors(id_) for id_ in "cmo"] == [["c"], ["c"], []]
    assert "'owner'" in scheme.notes[0]


def test_a_language_column_gives_each_row_its_language(saved):
    scheme = read_scheme(saved("id,lang,name\n1,en-GB,Wheat\n1,ru,Пшеница\n"))
    assert scheme["1"].names == {"en": "Wheat", "ru": "Пшеница"}


def test_later_files_add_synonyms_and_translations(saved):
    scheme = read_scheme(
        saved("id\tname\tparent\n1\tGrain\t\n2\tWheat\t1\n", "rubrics-it.tsv"),
        saved("id\taltlabel\n2\tspelt\n2\tdurum\n", "altlabels.tsv"),
        saved("id\tname\n2\tPšenice\n3\tŽito\n", "names-cs.tsv"),
        saved("id\tname\n2\tTriticum\n", "latin.tsv"),
    )
    assert scheme["2"] == Rubric(
        "2", {"": "Wheat", "cs": "Pšenice"}, ("1",), {"": ("Triticum", "durum", "spelt")}
    )
    assert [scheme["2"].name(language) for language in ("cs-CZ", "en", None)] == ["Pšenice", "Wheat", "Wheat"]
    assert len(scheme.notes) == 1 and "names-cs.tsv adds 1 rubric: 3" in scheme.notes[0]


@pytest.mark.parametrize(
    "table",
    [
        "path\nFarming > Grain > Wheat\nFarming > Milk\n",
        "Path\nFarming/Grain/Wheat\n/Farming/Milk\nFarming\n",
        "name,path\nWheat,Farming::Grain::Wheat\nMilk,Farming::Milk\n",
        "name,path\nFarming,\nGrain,Farming\nWheat,Farming > Grain\nMilk,Farming\n",
        "Level 1,Level 2,Level 3\nFarming,Grain,Wheat\nFarming,Milk,\n",
        "level1,level2,level3\nFarming,,\n,Grain,\n,,Wheat\n,Milk,\n",
    ],
)
def test_paths_and_levels_give_the_hierarchy(saved, table):
    assert hierarchy(read_scheme(saved(table))) == {
        "Farming": ("Farming",),
        "Farming > Grain": ("Grain", "Farming"),
        "Farming > Grain > Wheat": ("Wheat", "Farming > Grain"),
        "Farming > Milk": ("Milk", "Farming"),
    }


def test_a_path_beside_ids(saved):
    scheme = read_scheme(saved("id,path\n01,Computing\n02,Computing > TCP/IP\n03,Law > Tax\n"))
    assert hierarchy(scheme) == {
        "01": ("Computing",),
        "02": ("TCP/IP", "01"),
        "03": ("Tax", "Law"),
        "Law": ("Law",),
    }


def test_names_alone_serve_as_ids(saved):
    assert read_scheme(saved("Oil, gas\nWheat\nMilk\nRye\n", "list.txt")).ids == [
        "Milk",
        "Oil, gas",
        "Rye",
        "Wheat",
    ]
    assert read_scheme(saved("name,parent\nGrain,\nWheat,Grain\n"))["Wheat"].parents == ("Grain",)


def test_annif_tsv(saved):
    text = '<http://x.org/1>\tterm\n<http://x.org/2>\t"new" media, old\t07.5\nhttp://x.org/3\t\n'
    assert read_scheme(saved(text, "subjects.tsv"), language="fi").rubrics == [
        Rubric("http://x.org/1", {"fi": "term"}, uri="http://x.org/1"),
        Rubric("http://x.org/2", {"fi": '"new" media, old'}, notation="07.5", uri="http://x.org/2"),
        Rubric("http://x.org/3", uri="http://x.org/3", retired=True),
    ]


def test_annif_csv(saved):
    scheme = read_scheme(
        saved("uri,notation,label_fi,label_sme\nhttp://x.org/1,42,poro,boazu\nhttp://x.org/2,,,\n")
    )
    assert scheme["http://x.org/1"].names == {"fi": "poro", "sme": "boazu"}
    assert [rubric.retired for rubric in scheme] == [False, True]


def test_typed_cells_of_excel_and_parquet(tmp_path):
    book = openpyxl.Workbook()
    for row in [("id", "name", "parent"), (1, "Grain", None), ("007", "Wheat", 1)]:
        book.active.append(row)
    book.save(tmp_path / "s.xlsx")
    frame = pl.DataFrame({"id": ["1", "007"], "name": ["Grain", "Wheat"], "parents": [[], [1]]})
    frame.write_parquet(tmp_path / "s.parquet")
    for name in "s.xlsx", "s.parquet":
        assert hierarchy(read_scheme(tmp_path / name)) == {"007": ("Wheat", "1"), "1": ("Grain",)}


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("id,name,parent\na,A,b\nb,B,c\nc,C,a\n", ["cycle", "a >", "b >", "c >"]),
        ("id,name,parent\na,A,a\n", ["cycle", "a > a"]),
        ("id,name,parent\na,A,zz\n", ["'a'", "'zz'", "not in the scheme"]),
        ("id,name,parent\na,X,\nb,X,\nc,C,X\n", ["'c'", "'a', 'b'"]),
        ("id,name\na,A\nb,B\na,Z\n", ["line 4", "line 2", "'A'", "'Z'"]),
        ("id,name\na,A\n,B\n", ["line 3", "no id"]),
        ("id,name,retired\na,A,perhaps\n", ["line 2", "yes or no"]),
        ("id,name,parent\n", ["no rubrics"]),
        ("Nummer,Bezeichnung\n1,A\n", ["line 1", "'Nummer'", "id, name, parent"]),
        ("parent,synonyms\n1,A\n", ["no column is called id"]),
        ("id,name,parent\n1,Oil, gas,0\n", ["line 2", "commas"]),
        ("path\n" + " > ".join("a" * 300), ["line 2", "limit"]),
        ("", ["empty"]),
        (bytes(range(256)) * 9, []),
    ],
    ids=range(14),
)
def test_a_bad_table_gets_one_message_with_the_file_and_cause(saved, table, words):
    with pytest.raises(RubrikaError) as caught:
        read_scheme(saved(table))
    assert all(word in str(caught.value) for word in ["scheme.csv", *words]), caught.value


def test_a_link_to_a_missing_replacement_is_told(saved):
    scheme = read_scheme(saved("id,name,replaced_by\na,A,gone\nb,B,\n"))
    assert scheme["a"] == Rubric("a", {"": "A"}, retired=True)
    assert "'a' to 'gone'" in scheme.notes[0]


words = st.text("ab ěЖ0-=@'\",;|[]<>/\\", min_size=1, max_size=6).map(tidy).filter(bool)
languages = st.sampled_from(["", "cs", "en"])


@st.composite
def schemes(draw):
    ids = draw(st.lists(words, min_size=1, max_size=6, unique=True))
    rubrics = []
    for position, id_ in enumerate(ids):
        earlier = st.lists(st.sampled_from(ids[:position]), max_size=2) if position else st.just([])
        rubrics.append(
            Rubric(
                id_,
                draw(st.dictionaries(languages, words)),
                in_order(draw(earlier)),
                draw(st.dictionaries(languages, st.lists(words, min_size=1, max_size=3).map(in_order))),
                draw(st.just("") | words),
                draw(st.sampled_from(["", "http://x.org/1"])),
                draw(st.dictionaries(languages, words)),
                in_order(draw(earlier)),
                draw(st.booleans()),
                in_order(draw(earlier)),
            )
        )
    return Scheme(rubrics)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
@given(scheme=schemes())
def test_a_written_scheme_reads_back_the_same(tmp_path_factory, suffix, scheme):
    path = tmp_path_factory.getbasetemp() / f"written.{suffix}"
    write_scheme(scheme, path)
    assert read_scheme(path).rubrics == scheme.rubrics


@given(
    st.text('ab1,;\t\n">|[ ', max_size=40),
    st.sampled_from(["id,name,parent\n", "path\n", "level1,level2\n", ""]),
)
def test_any_text_is_read_or_refused_clearly(tmp_path_factory, text, header):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(header + text)
    try:
        assert all(read_scheme(path).ids)
    except RubrikaError as error:
        assert "any.csv" in str(error)


def test_real_tables_load_whole(shared):
    assert len(read_scheme(shared / "vocabularies/grnti-ru.tsv")) == 7766
    folder = shared / "corpora/eurlex-eurovoc"
    scheme = read_scheme(folder / "rubrics.tsv", folder / "altlabels.tsv", folder / "names-cs.tsv")
    assert scheme["10"].names == {"": "domestic trade", "cs": "vnitřní obchod"}
    assert "trade system" in scheme["2449"].synonyms[""]
    annif = shared / "annif/archaeology"
    assert (
        read_scheme(annif / "subjects.tsv", language="fi").rubrics
        == read_scheme(annif / "subjects.csv").rubrics
    )


def test_parents_that_pandas_wrote_as_decimals(saved):
    assert read_scheme(saved("id,name,parent\n1,A,\n2,B,1.0\n"))["2"].parents == ("1",)


def test_a_stray_row_is_pointed_out(saved):
    assert read_scheme(saved(CLEAN + "Total,,\n")).notes == ["No name is given for 1 rubric: 'Total'."]
