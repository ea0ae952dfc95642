import csv
import io
import random

import openpyxl
import pytest
from selectolax.lexbor import LexborHTMLParser

import rubrika
from rubrika import Document
from rubrika.desk.library.browsing import Filter, Selection
from rubrika.desk.library.likeness import similar
from rubrika.desk.store import documents
from rubrika.desk.web.pages.reading import stretches
from tests.desk.conftest import API
from tests.samples import TOPICS, sample_corpus

HOSTILE = "=1+1 <script>alert(1)</script> \"'><img src=x> {{ 7 * 7 }} ; DROP TABLE documents; --"


def found(client, **query):
    return [each["id"] for each in client.call("/documents", limit=1000, **query)["documents"]]


def test_filters_and_counts_agree_with_plain_python_as_decisions_change(client):
    rng, corpus = random.Random(0), sample_corpus(80)
    for each in corpus:
        each.metadata = {"shelf": rng.choice(["north", "south"]), "date": f"{rng.choice([1999, 2001])}-05-17"}
    client.add(corpus, labelled=True)
    index = client.desk.served("news").index

    def under(document):
        return {*document.labels, *(TOPICS[label][1] for label in document.labels)}

    for _ in range(25):
        changed = rng.choice(corpus.documents)
        changed.labels = tuple(rng.sample(sorted(TOPICS), rng.randint(0, 3)))
        client.decide(
            changed.id, changed.labels, replaces=client.call(f"/documents/{changed.id}")["decision"]
        )
        rubrics, word = rng.sample([*TOPICS, "grain", "energy"], rng.randint(0, 2)), rng.choice(["", "the"])
        expected = [
            each
            for each in corpus
            if under(each) >= set(rubrics)
            and each.metadata["shelf"] == "north"
            and (not word or word in each.text.lower().rstrip(".").split())
        ]
        assert set(found(client, rubric=rubrics, field="shelf=north", q=word)) == {
            each.id for each in expected
        }
        selection = Selection(index, Filter.parse(word, rubrics, "decided", ["shelf=north"]))
        counts = {branch.id: branch.documents for branch in selection.tree().branches}
        for id_, count in counts.items():
            chosen = selection.filter.with_rubric(id_, selection.rubrics).rubrics
            assert count == len(found(client, rubric=chosen, field="shelf=north", q=word))
        assert {above for each in expected for above in under(each) - TOPICS.keys()} <= counts.keys()
        years = dict(selection.fields()["date"].counted) if expected else {}
        assert years.get("1999", 0) == sum(each.metadata["date"] < "2000" for each in expected)


def test_the_library_has_pages(client):
    client.add(sample_corpus(45), labelled=True)
    address, titles = "/p/news/library?status=decided", []
    while address:
        tree = LexborHTMLParser(client.get(address).text)
        titles += [node.attributes["href"].partition("=")[2] for node in tree.css(".title")]
        address = (link := tree.css_first("[rel=next]")) and link.attributes["href"]
    assert titles == [f"0-{number}" for number in reversed(range(45))]


def page_of(client, **query):
    return LexborHTMLParser(client.get("/p/news/library", params=query).text)


def test_a_page_past_the_last_is_the_last(client):
    client.add(sample_corpus(25), labelled=True)
    tree = page_of(client, page=9)
    assert (len(tree.css(".title")), tree.css_first(".pager .muted").text()) == (5, "Page 2 of 2")


def test_every_value_of_a_field_can_be_reached_and_years_are_in_order(client):
    years, towns = (
        [1990 + number * 7 % 30 for number in range(90)],
        ["Žilina", "Zlín", "Aš", "Brno", "a", "b", "c", "d", "e", "f"],
    )
    metadata = [
        {"year": str(year), "town": towns[year % 10]} | dict.fromkeys("ABCDEFG", "x") for year in years
    ]
    client.add(
        Document(f"d{number}", f"wheat {number}", None, "", each) for number, each in enumerate(metadata)
    )

    def listed(tree, name):
        heading = next(each for each in tree.css(".facets h2") if each.text() == name)
        values = tree.css_first(f"#{heading.id} + ul")
        more = values.css_first(".more a")
        return [each.text() for each in values.css("a > :first-child")], more and more.attributes["href"]

    first, more = listed(page_of(client), "year")
    assert first == [str(year) for year in range(2019, 2011, -1)]
    assert listed(LexborHTMLParser(client.get(more).text), "year") == (
        [*map(str, range(2019, 1989, -1))],
        None,
    )
    assert listed(page_of(client, values="town"), "town")[0] == [
        "a",
        "Aš",
        "b",
        "Brno",
        "c",
        "d",
        "e",
        "f",
        "Žilina",
        "Zlín",
    ]
    assert listed(page_of(client), "G") == (["x"], None)


def test_a_field_with_too_many_values_is_searched_instead(client, monkeypatch):
    monkeypatch.setattr("rubrika.desk.library.facets.MOST_VALUES", 2)
    client.add(
        Document(name, f"wheat {len(name)}", metadata={"author": name}) for name in ("Ann", "Bo", "Cyril")
    )
    assert "Search for the value" in client.call("/documents", status=400, field="author=Bo")["detail"]


def test_a_rubric_takes_the_place_of_those_above_and_below_it(client):
    corpus = sample_corpus(60)
    client.add(corpus, labelled=True)
    wheat, grain = (len(found(client, rubric=id_)) for id_ in ("wheat", "grain"))
    assert wheat < grain
    for chosen, count in ((["wheat", "grain"], grain), (["grain", "wheat"], wheat)):
        assert page_of(client, rubric=chosen).css_first("#total").text() == f"{count} documents"
    assert f"Grain{grain}" in [each.text() for each in page_of(client, rubric="wheat").css(".facets a")]


@pytest.mark.parametrize(
    ("typed", "ids", "marked"),
    [
        ("laws", {"a", "b"}, {"law", "Laws"}),
        ("stars", {"a"}, {"star"}),
        ("sta*", {"a", "b"}, {"star", "start"}),
        ("lodz", {"b"}, {"Łódź"}),
        ("图书馆", {"c"}, {"图书馆"}),
        ("史", {"c"}, {"历史"}),
        ("书历", set(), set()),
        ("dvorak", {"b"}, {"Dvořák"}),
        ("«star charts»", {"a"}, {"star chart"}),
        ("C++", {"a"}, {"C++"}),
        ("ISBN:978-3", {"ISBN:978-3"}, {"ISBN:978-3"}),
        ("школы", {"c"}, {"школах"}),
    ],
)
def test_what_a_search_finds_and_marks(client, typed, ids, marked):
    client.add(
        [
            Document("a", "The law of the star chart, in C++"),
            Document("b", "Laws start in Łódź, with C", metadata={"author": "Dvořák, Antonín"}),
            Document("c", "Книги в школах", title="中国图书馆历史"),
            Document("ISBN:978-3", "Nothing else"),
        ]
    )
    assert set(found(client, q=typed)) == ids
    assert {each.text() for each in page_of(client, q=typed).css("mark")} == marked


def test_an_id_comes_before_the_texts_that_mention_it(client):
    client.add([Document("7", "Wheat"), Document("b", "7 7 7", title="7"), Document("***", "Oil")])
    assert (found(client, q="7"), found(client, q="***")) == (["7", "b"], ["***"])


@pytest.mark.parametrize(
    ("language", "texts", "typed"),
    [
        ("cs", ["Ve školách", "Nová škola", "O školách a žácích", "ve skolach"], ["skolach", "ŠKOLÁCH"]),
        (
            "de",
            ["Die Bibliothek", "Bibliotheken", "Eine Stadtbibliothek", "Bibliothekskatalog"],
            ["bibliothek"],
        ),
    ],
)
def test_other_languages_and_a_change_of_language(open_desk, tmp_path, model, language, texts, typed):
    path, other = tmp_path / "news.rubrika", "Skoro stadt katalog"
    model.save(path)
    open_desk([path]).add(Document(str(number), text) for number, text in enumerate([other, *texts]))
    words = [Document(f"w{number}", f"{other} {texts[0]}", ("wheat",)) for number in range(4)]
    rubrika.train([*sample_corpus(60), *words], language=language).save(path)
    client = open_desk([path])
    assert [set(found(client, q=each)) for each in typed] == [{"1", "2", "3", "4"}] * len(typed)


def test_the_index_follows_changes(client):
    client.add([Document("a", "wheat", metadata={"author": "Heron"}), Document("b", "wheat")])
    client.add([Document("a", "wheat", metadata={"author": "Crane"}), Document("b", "rye")], overwrite=True)
    assert [found(client, q=word) for word in ("heron", "crane", "wheat", "rye")] == [[], ["a"], ["a"], ["b"]]
    client.delete(f"{API}/documents/a")
    assert found(client, q="crane") == []


def test_search_knows_word_forms_accents_and_phrases(client):
    texts = {
        "a": "Libraries of the café",
        "b": "A library: the library, the Library",
        "c": "cafe of libraries",
    }
    client.add(Document(id_, text) for id_, text in texts.items())
    assert found(client, q="library")[0] == "b"
    assert set(found(client, q="LIBRARY")) == {"a", "b", "c"}
    assert set(found(client, q="cafe\u0301")) == {"a", "c"}
    assert found(client, q='"cafe of"') == ["c"]


@pytest.mark.parametrize("typed", ['"', "a OR", "NEAR(", "title:x", "*", "-x ^y", "\x00", HOSTILE])
def test_a_search_is_never_syntax(client, typed):
    client.add([Document("a", "a wheat x"), Document("b", "y")])
    assert found(client, q=typed) == []


def test_projects_do_not_see_each_other(open_desk, model, model_path, tmp_path):
    model.save(tmp_path / "law.rubrika")
    client = open_desk([model_path, tmp_path / "law.rubrika"])
    client.add([Document("1", "wheat flour")])
    client.post("/api/projects/law/documents", json={"documents": [{"id": "1", "text": "wheat tax"}]})
    assert (found(client, q="tax"), client.call("/documents/1")["text"]) == ([], "wheat flour")
    assert similar(client.desk.served("news").index, documents.find(client.project, "1")) == []


def test_similar_documents_share_the_subject(client):
    corpus = sample_corpus(100, single=True)
    client.add(corpus, labelled=True)
    alike = similar(client.desk.served("news").index, documents.find(client.project, corpus[0].id))
    assert len(alike) == 5
    assert all(other.id != corpus[0].id and other.rubrics == [*corpus[0].labels] for other, _ in alike[:3])


def test_overlapping_evidence_is_cut_without_losing_text():
    cut = stretches("crude oil ran", [(2, 11, 0), (8, 11, 1), (0, 1, 2), (90, 99, 3)], offset=2)
    assert cut == [("crude ", [0]), ("oil", [0, 1]), (" ran", [])]


def test_users_text_stays_text_on_every_page(client):
    client.add([Document(HOSTILE, f"wheat {HOSTILE}", None, HOSTILE, {HOSTILE[:40]: HOSTILE[:40]})])
    pages = [client.get("/p/news/review"), client.submit("/p/news/try", text=HOSTILE)]
    client.decide(HOSTILE, ["wheat"])
    for name, query in {"library": {"q": HOSTILE}, "document": {"id": HOSTILE}, "log": {}}.items():
        pages.append(client.get(f"/p/news/{name}", params=query))
    pages.append(client.get("/p/news/document", params={"id": HOSTILE + "?"}))
    for page in pages:
        tree = LexborHTMLParser(page.text)
        assert "<script>alert(1)" in tree.body.text()
        assert all(node.attributes.get("src", "").startswith("/static/") for node in tree.css("script, img"))
    workbook = client.get(f"{API}/export", params={"format": "xlsx", "texts": True}).content
    cell = openpyxl.load_workbook(io.BytesIO(workbook)).active["A2"]
    assert (cell.value, cell.data_type) == (HOSTILE, "s")
    table = client.get(f"{API}/export", params={"format": "csv"}).text
    assert not list(csv.reader(io.StringIO(table)))[1][0].startswith("=")
