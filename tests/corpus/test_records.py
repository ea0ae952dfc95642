"""Columns, labels and metadata, in tables, JSON and Python objects."""

import json
import unicodedata
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika import Corpus, Document, Rubric, Scheme, read_corpus, read_documents
from rubrika.corpus.readers.tabular import open_source_table
from rubrika.corpus.values import as_date, as_labels
from rubrika.errors import InputError

CZECH = "Číslo;Název;Anotace;Předmětová hesla;Rok vydání\n007;Žito;Sklizeň, úroda;obilí|01.50;2024\n"
RUSSIAN = "Номер;Заглавие;Аннотация;Рубрики;Автор\n007;Рожь;Урожай;зерно;Союз\n"


def labels_of(*sources, **options):
    return [document.labels for document in read_corpus(*sources, **options)]


@pytest.mark.parametrize(
    "saved",
    [
        CZECH.encode("cp1250"),
        CZECH.replace("\n", "\r\n").encode("utf-8-sig"),
        CZECH.replace(";", "\t").encode("utf-16"),
        unicodedata.normalize("NFD", CZECH),
        "Katalog knihovny\n\n" + CZECH.replace("Název", " NAZEV "),
    ],
)
def test_a_czech_table(file, saved):
    expected = Document("007", "Sklizeň, úroda", ("obilí", "01.50"), "Žito", {"date": "2024"})
    assert read_corpus(file("a.csv", saved)).documents == [expected]


def test_a_russian_table_and_what_is_said_of_it(file):
    corpus = read_corpus(file("a.csv", RUSSIAN.encode("cp1251")))
    assert corpus.documents == [Document("007", "Урожай", ("зерно",), "Рожь", {"author": "Союз"})]
    assert (
        "id from 'Номер'; title from 'Заглавие'; text from 'Аннотация'; labels from 'Рубрики'"
        in corpus.notes[0]
    )
    assert "read as cp1251" in corpus.notes[1]


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("a | b", ["a", "b"]),
        ("a; b;", ["a", "b"]),
        ("a\nb", ["a", "b"]),
        ("Law; history|Oil", ["Law; history", "Oil"]),
        ("Oil, crude", ["Oil, crude"]),
        ("crude\xa0 oil\u200b", ["crude oil"]),
        ("<http://x/1> http://x/2", ["http://x/1", "http://x/2"]),
        ('["a; b", 54.10]', ["a; b", "54.10"]),
        ("['a', \"b's\"]", ["a", "b's"]),
        ("['a' 'b']", ["a", "b"]),
        ("[other]", ["[other]"]),
        ("[]", []),
        (" ", None),
        ("#N/A", None),
        ([""], None),
        (0, ["0"]),
        ([{"uri": "u", "label": "x"}, {"label": "y"}], ["u", "y"]),
        ([{"id": "a", "assigned": True}, {"id": "b", "assigned": False}], ["a"]),
    ],
)
def test_labels_in_a_cell(cell, labels):
    assert as_labels(cell) == labels


@given(st.lists(st.text("abž ,'\"", min_size=1).map(lambda text: f"x{' '.join(text.split())}x"), min_size=1))
def test_labels_survive_each_way_of_writing_a_list(labels):
    for cell in ("|".join(labels), "; ".join(labels), json.dumps(labels), repr(labels)):
        assert as_labels(cell) == labels


def test_not_yet_filed_is_kept_apart_from_no_rubric(file):
    path = file("a.jsonl", '{"text":"a","labels":[]}\n{"text":"b","labels":null}\n{"text":"c"}\n')
    assert labels_of(path) == [(), None, None]
    table = file("a.csv", "text,labels\na,x\nb,\n")
    assert labels_of(table) == [("x",), None]
    assert "not among the examples: 1 document without labels" in " ".join(read_corpus(table).notes)
    assert labels_of(table, empty_labels="none") == [("x",), ()]


def test_labels_in_several_columns(file):
    assert labels_of(file("a.csv", "text,Subject 1,Subject 2,Subject,Subject\na,x,y,x,z\n")) == [
        ("x", "y", "z")
    ]
    ticks = file("b.csv", "text,oil,gas\na,1,0\nb,x,x\nc,0,0\nd,,\n")
    assert labels_of(ticks, label_columns=["oil", "gas"]) == [("oil",), ("oil", "gas"), (), None]


def test_commas_between_labels_are_not_guessed(file):
    path = file("a.csv", 'text,labels\na,oil\nb,gas\nc,"oil, gas"\n')
    with pytest.raises(InputError, match=r"Is 'oil, gas' one label or several\?"):
        read_corpus(path)
    assert labels_of(path, label_separator=",")[2] == ("oil", "gas")
    assert labels_of(path, label_separator="|")[2] == ("oil, gas",)


def test_columns_by_option_name_or_number(file):
    path = file("a.csv", "Ref,Part A,Part B,Kind,text\nr1,one,two,k,other\n")
    [document] = read_corpus(path, id_column="ref", text_columns=["part a", "3"], label_columns="Kind")
    assert document == Document("r1", "one\ntwo", ("k",), metadata={"text": "other"})
    headerless = file("b.tsv", "ham\tSee you\nspam\tYou won\n")
    assert labels_of(headerless, text_columns="2", label_columns="1") == [("ham",), ("spam",)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no column has a usual name for text.*'Story', 'Kind'"),
        ({"text_columns": "Stroy"}, "no column 'Stroy'. Did you mean 'Story'"),
        ({"text_columns": "Story", "label_columns": "Kin"}, "no column 'Kin'"),
        ({"text_column": "Story"}, "Did you mean 'text_columns'"),
        ({"encoding": "klingon"}, "Unknown encoding"),
        ({"input_format": "marx"}, "Did you mean 'marc'"),
        ({"empty_labels": "skip"}, "Choose from: none, unfiled"),
        ({"split": "apte"}, "only Reuters-21578 has splits"),
    ],
)
def test_wrong_options_and_columns(file, options, message):
    with pytest.raises(InputError, match=message):
        read_corpus(file("a.csv", "Story,Kind\na,b\n"), **options)


def test_text_under_an_unusual_name_is_not_passed_over_for_the_titles(file):
    path = file("a.csv", f"title,Story\nRye,{'word ' * 50}\n")
    with pytest.raises(InputError, match="is 'Story' the text"):
        read_corpus(path)
    assert read_corpus(path, text_columns="title")[0].full_text == "Rye"


def test_a_backlog_needs_no_label_column(file):
    assert [d.text for d in read_documents(file("a.csv", "text\na\n"), label_columns="Kind")] == ["a"]


def test_the_subject_of_an_email_is_its_title(file):
    [document] = read_corpus(file("a.csv", "from,subject,body,category\nx@example.org,Hello,Hi,ham\n"))
    assert (document.title, document.labels) == ("Hello", ("ham",))


def test_a_lesser_label_column_does_not_fill_in_for_an_unfiled_row(file):
    path = file("a.jsonl", '{"text":"a","labels":["x"],"category":"c"}\n{"text":"b","category":"c"}\n')
    assert labels_of(path) == [("x",), None]


def test_labels_that_first_appear_late(file):
    path = file("a.jsonl", '{"text":"a"}\n' * 300 + '{"text":"b","kind":"x","labels":["y"]}\n')
    assert labels_of(path)[-1] == ("y",)
    assert labels_of(path, label_columns="kind")[-1] == ("x",)


@pytest.mark.parametrize(
    "content",
    [
        '{"id": 7, "text": "a", "labels": [54.10]}',
        '[\n{"id": 7, "text": "a", "labels": "54.10"}\n]',
        '{"version": 1, "title": "All", "documents": [{"id": 7, "text": "a", "labels": ["54.10"]}]}',
        '{"7": {"text": "a", "labels": ["54.10"]}}',
        '{"id": {"0": 7}, "text": {"0": "a"}, "labels": {"0": ["54.10"]}}',
        '{"id": [7], "text": ["a"], "labels": [["54.10"]]}',
        '{"id": 7, "text": "a", "labels": [54.10], "score": NaN}',
    ],
)
def test_the_shapes_of_json(file, content):
    assert read_corpus(file("a.json", content)).documents == [Document("7", "a", ("54.10",))]


def test_nested_json_fields(file):
    path = file("a.jsonl", '{"data": {"story": ["a", "b"]}, "metadata": {"title": "T", "lang": "cs"}}')
    [document] = read_corpus(path, text_columns="data.story")
    assert document == Document("1", "a\nb", None, "T", {"language": "cs"})


@pytest.mark.parametrize("depth", [300, 100_000])
@pytest.mark.parametrize("ends", ["[]", ('{"a":', "}")])
def test_json_nesting_is_limited(file, depth, ends):
    with pytest.raises(InputError, match="line 1: nested deeper than the limit"):
        read_corpus(file("a.jsonl", f'{{"text": "a", "x": {ends[0] * depth}1{ends[1] * depth}}}'))


def test_half_an_emoji_in_json(file):
    assert read_corpus(file("a.jsonl", r'{"text": "a \ud83d"}'))[0].text == "a ?"


def test_annif_csv_and_json(file):
    table = file("a.csv", "document_id,text,subject_uris,note\nd,a,<u:1> u:2,n\n")
    lines = '{"document_id":"d","text":"a","subjects":[{"uri":"u:1"},{"uri":"u:2"}],"metadata":{"note":"n"}}'
    expected = [Document("d", "a", ("u:1", "u:2"), metadata={"note": "n"})]
    assert read_corpus(table).documents == read_corpus(file("a.jsonl", lines)).documents == expected


def test_annifs_columns_come_before_its_metadata(file):
    [document] = read_corpus(file("a.csv", "id,label,document_id,text,subject_uris\n1,x,d,a,<u:1>\n"))
    assert document == Document("d", "a", ("u:1",), metadata={"id": "1", "label": "x"})


def test_annif_tsv_has_no_quoting_and_may_lack_subjects(file):
    path = file("a.tsv", '"Open\t<http://x/1> http://x/2\nNo tab\nshut"\t<http://x/1>\n')
    assert [(d.text, d.labels) for d in read_corpus(path)] == [
        ('"Open', ("http://x/1", "http://x/2")),
        ("No tab", None),
        ('shut"', ("http://x/1",)),
    ]


def test_the_source_table_pairs_with_its_documents(file):
    path = file("a.csv", 'Export\nid,text,shelf\n1,"a\nb",x\n\n2,too,many,cells\n3,c,y\n')
    documents = list(read_documents(path))
    with open_source_table(path) as (table, rows):
        assert [row.cells[0] for row in rows] == ["1", "2", "3"]
    assert table.header == ["id", "text", "shelf"]
    assert [(d.text, bool(d.error)) for d in documents] == [("a\nb", False), ("", True), ("c", False)]


@pytest.mark.parametrize(
    "source",
    [
        [("a", ["x", "y"]), ("b", None)],
        [{"text": "a", "labels": np.array(["x", "y"])}, "b"],
        iter([Document("", "a", ("x", "y")), Document("2", "b")]),
        {"text": ["a", "b"], "labels": ["x|y", None]},
        pd.DataFrame({"Text": ["a", "b"], "Labels": [["x", "y"], np.nan]}),
        pd.DataFrame({"id": [1.0, np.nan], "text": ["a", "b"], "tags": ["x;y", pd.NA]}).set_index("id"),
        pl.DataFrame({"text": ["a", "b"], "labels": [["x", "y"], None]}),
        pl.LazyFrame({"text": ["a", "b"], "labels": ["x|y", None]}),
    ],
)
def test_python_objects(source):
    assert read_corpus(source).documents == [Document("1", "a", ("x", "y")), Document("2", "b")]


def test_series_are_texts_and_a_corpus_keeps_its_scheme():
    for series in (pd.Series(["a", None]), pl.Series(["a", None]), np.array(["a", ""])):
        assert [d.text for d in read_documents(series)] == ["a", ""]
    corpus = Corpus([Document("1", "a", ("x",))], Scheme([Rubric("x"), Rubric("y")]))
    assert read_corpus(corpus).scheme.ids == ["x", "y"]


@pytest.mark.parametrize(
    ("typed", "iso"),
    [
        ("2024-03-25 00:00:00", "2024-03-25"),
        ("2024-03-25T10:00:00Z", "2024-03-25T10:00:00+00:00"),
        ("1. 2. 2024", "2024-02-01"),
        ("25/03/2024", "2024-03-25"),
        ("03/25/2024", "2024-03-25"),
        ("2024/3/5", "2024-03-05"),
        ("26-FEB-1987 15:01:01.79", "1987-02-26"),
        ("01/02/2024", "01/02/2024"),
        ("31.2.2024", "31.2.2024"),
        ("2024", "2024"),
    ],
)
def test_dates(typed, iso):
    assert as_date(typed) == iso


@given(
    st.dates(date(1000, 1, 1)), st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d", "%d %b %Y"])
)
def test_a_date_is_right_or_left_as_typed(day, form):
    assert as_date(day.strftime(form)) in (day.isoformat(), day.strftime(form) if "/" in form else None)


def test_beside_a_scheme_documents_without_labels_are_no_mistake():
    scheme = Scheme([Rubric("birds")])
    plain, wider = (
        " ".join(read_corpus([{"text": "Owls nest."} | more], scheme=scheme).notes)
        for more in ({}, {"box": "7"})
    )
    assert "count as unfiled" in plain and "--label-column" not in plain
    assert "count as unfiled. If a column holds labels" in wider
