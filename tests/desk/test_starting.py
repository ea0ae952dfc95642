"""Starting a project from files, the preview of an import, and several schemes on one collection."""

import csv
import html
import io
import re

import pymarc
import pytest

from rubrika import Document
from rubrika.desk.store.database import now
from rubrika.desk.web.preview import for_page
from rubrika.scheme.writing import write_scheme
from tests.desk.conftest import API
from tests.samples import sample_corpus, sample_scheme


def sheet(corpus, header=("id", "text", "labels", "shelf")):
    """The column `shelf` holds a second scheme: the top rubric above the first label."""
    scheme, text = sample_scheme(), io.StringIO()
    rows = (
        (doc.id, doc.text, "|".join(doc.labels), scheme[doc.labels[0]].parents[0].upper()) for doc in corpus
    )
    csv.writer(text).writerows([header, *rows])
    return text.getvalue()


def start(client, name, **fields):
    files = {key: fields.pop(key) for key in ("file", "scheme") if key in fields}
    reply = client.post("/api/projects", files=files, data={"name": name, **fields})
    assert reply.status_code == 202, reply.text
    assert client.get(f"/api/projects/{name}/jobs/{reply.json()['id']}").json()["state"] == "waiting"
    return client.work()


def upload_of(page):
    return re.search(r'name="upload" value="([\w-]+)"', page.text)[1]


@pytest.fixture
def scheme_file(tmp_path):
    write_scheme(sample_scheme(), tmp_path / "scheme.csv")
    return "scheme.csv", (tmp_path / "scheme.csv").read_bytes()


def test_an_empty_desk_starts_a_project_from_filed_records(open_desk):
    client = open_desk([])
    assert "Welcome" in client.get("/").text
    rows = sheet(sample_corpus(150)) + "x,wheat flour bread harvest,,\ny,too,many,cells,here\n"
    job = start(client, "news", file=("filed.csv", rows))
    assert job.state == "finished", job.error
    (project,) = client.get("/api/projects").json()
    assert (project["language"], project["statuses"]["decided"], project["statuses"]["unreadable"]) == (
        "en",
        150,
        1,
    )
    assert client.stored()["x"]["suggestions"][0]["id"] == "wheat"
    assert "x" in client.stored(q="flour")
    assert "news is ready" in client.get("/start/progress?name=news").text
    assert not list(client.desk.database.folder.glob("transfer-*"))
    assert open_desk([]).stored() == client.stored()
    assert (
        client.post("/api/projects", files={"file": ("a.csv", rows)}, data={"name": "news"}).status_code
        == 409
    )


def test_a_scheme_alone_gives_suggestions_and_files_nothing(open_desk, scheme_file):
    client = open_desk([])
    assert start(client, "news", scheme=scheme_file, language="en").state == "finished"
    client.add([Document("a", "The wheat harvest is late")])
    assert (client.stored()["a"]["status"], client.stored()["a"]["suggestions"][0]["id"]) == (
        "review",
        "wheat",
    )
    assert "most worth labelling" in client.get("/start/progress?name=news").text


def test_a_start_that_fails_keeps_its_files_for_another_try(open_desk):
    client = open_desk([])
    rows = sheet(sample_corpus(40), ("id", "text", "filed under", "shelf"))
    preview = client.submit("/start", {"file": ("filed.csv", rows)}, "/start", name="news")
    assert "Tick their column" in preview.text
    form = {"upload": upload_of(preview), "name": "news", "go": 1}
    client.submit("/start/preview", None, "/start", **form)
    assert "no labels" in client.work().error
    assert form["upload"] in client.get("/start/progress?name=news").text
    assert client.get("/api/projects").json() == []
    client.submit("/start/preview", None, "/start", label_column="filed under", **form)
    assert client.submit("/start/abandon", None, "/start", name="news").status_code == 409
    assert client.work().state == "finished"
    assert len(client.stored(status="decided")) == 40
    assert client.desk.database.rows("PRAGMA foreign_key_check") == []


@pytest.mark.parametrize(
    "fields",
    [{"name": "a/b"}, {"name": ""}, {"recipe": "own.toml"}, {"vocabulary": "own.toml"}, {"depth": "x"}],
)
def test_a_start_takes_no_path_for_a_name_a_recipe_or_a_vocabulary(open_desk, fields):
    reply = open_desk([]).post(
        "/api/projects", files={"file": ("a.csv", "text\na\n")}, data={"name": "a"} | fields
    )
    assert reply.status_code == 400


def test_the_preview_stores_nothing_and_names_the_pages_fields(client):
    rows = "Nr,Name,Jotting,More,Filed\n1,Spring,wheat flour,and bread,Wheat|nope\n2,a,b,c,d,e\n"
    page = client.submit("/p/news/import", {"file": ("sheet.csv", rows)})
    assert "sheet.csv: no column has a usual name for text. Set “Text”" in page.text
    form = {"upload": upload_of(page), "title_column": "Name", "text_column": ["Jotting", "More"]}
    page = client.submit("/p/news/preview", label_column="Filed", **form)
    for shown in (
        "sheet.csv:1",
        "wheat flour\nand bread",
        "nope (not in the scheme)",
        "<li>sheet.csv, line 3",
    ):
        assert shown in page.text
    assert (client.work(), client.stored()) == (None, {})
    client.submit("/p/news/preview", go=1, found_label_column="Filed", **form)
    assert client.submit("/p/news/preview", go=1, **form).status_code == 409
    client.work()
    assert (client.stored()["sheet.csv:1"]["title"], client.call("/decisions")) == ("Spring", [])
    assert "--" not in html.unescape(re.sub("<.*?>", "", client.get("/p/news/import").text))
    for name in (form["upload"], "..", "../desk.sqlite-work"):
        assert client.get("/p/news/preview", params={"upload": name}).status_code == 404


def test_the_columns_that_a_preview_found_are_not_forced_on_other_files(client):
    files = [
        ("file", ("a.csv", "text,labels\nwheat flour,wheat\n")),
        ("file", ("b.csv", "body,topic\ncrude,oil\n")),
    ]
    page = client.submit("/p/news/import", files)
    ticked = {"text_column": "text", "label_column": "labels"}
    assert all(f'name="found_{name}" value="{column}"' in page.text for name, column in ticked.items())
    ticked |= {f"found_{name}": column for name, column in ticked.items()}
    client.submit("/p/news/preview", go=1, upload=upload_of(page), **ticked)
    assert client.work().counts == {"decided": 2}


@pytest.mark.parametrize(("other", "is_shown"), [("birds", False), ("+1", True)])
def test_a_preview_shows_minus_one_only_where_it_is_a_label(client, other, is_shown):
    rows = f"text,label\nOwls nest,{other}\nHerons fish,-1\n"
    page = client.submit("/start", {"file": ("filed.csv", rows)}, "/start", name="other")
    cells = re.sub("<.*?>", " ", page.text.partition("Herons fish")[2].partition("</tr>")[0])
    assert ("-1" in cells, "not yet filed" in cells.lower()) == (is_shown, not is_shown)


def test_options_are_worded_as_fields():
    assert for_page("If so, give --text-column 'Note'; or add --label-separator.") == (
        "If so, set “Text” to 'Note'; or set “Label separator”."
    )
    assert for_page("Left out 'Birds--diseases' and '--x'.") == "Left out 'Birds--diseases' and '--x'."


@pytest.fixture
def both(client):
    """The project `news` with a second scheme, `shelves`, on the same documents."""
    rows = sheet(sample_corpus(100))
    client.upload("filed.csv", rows)
    client.add([Document("before", "wheat flour bread harvest")])
    job = start(client, "shelves", beside="news", file=("filed.csv", rows), label_column="shelf")
    assert job.state == "finished", job.error
    return client


def shelved(client, id_):
    return client.get(f"/api/projects/shelves/documents/{id_}").json()


def test_a_document_is_stored_once_and_filed_under_each_scheme(both):
    assert [each["beside"] for each in both.get("/api/projects").json()] == [["shelves"], ["news"]]
    both.add([Document("after", "crude oil barrel petroleum")])
    both.work()
    assert [shelved(both, id_)["suggestions"][0]["id"] for id_ in ("before", "after")] == ["GRAIN", "ENERGY"]
    both.decide("after", ["gas"])
    assert shelved(both, "after")["decision"] is None
    both.upload("new.csv", "id,text,labels,shelf\nn,bank lending,rates,GRAIN\n", labels_of_shelves="shelf")
    assert (both.stored()["n"]["rubrics"], shelved(both, "n")["rubrics"]) == (["rates"], ["GRAIN"])
    assert both.desk.database.value("SELECT count(*) FROM texts") == 103
    both.add([Document("n", "natural gas", ("gas",))], labelled=True, overwrite=True)
    assert shelved(both, "n")["decision"] is None, "the other scheme's decision stays with its text"
    both.delete(f"{API}/documents/before")
    assert shelved(both, "before")["status"] == 404


def test_a_model_file_can_start_a_project_beside_another(cli, client, open_desk, model, sure, tmp_path):
    client.add(sure[:3])
    model.save(tmp_path / "second.rubrika")
    (tmp_path / "more.csv").write_text("id,text,labels\nn,wheat flour,gas\n")
    options = "--database", tmp_path / "desk.sqlite", "--model", tmp_path / "second.rubrika"
    assert cli("import", tmp_path / "more.csv", *options, "--beside", "news").status == 0
    projects = open_desk().get("/api/projects").json()
    assert (projects[1]["id"], projects[1]["statuses"]) == ("second", {"filed": 3, "decided": 1})
    assert (client.stored()["n"]["decision"], client.stored()["n"]["suggestions"][0]["id"]) == (None, "wheat")


def test_one_marc_file_starts_a_project_for_its_subjects_and_one_for_its_classes(open_desk):
    numbers, records = {"grain": "633.1", "energy": "333.79/2", "finance": "332"}, []
    for document in sample_corpus(60, single=True):
        (label,) = document.labels
        record = pymarc.Record(force_utf8=True)
        record.add_field(pymarc.Field("001", data=document.id))
        for tag, marks, value in (
            ("082", "04", numbers[sample_scheme()[label].parents[0]]),
            ("245", "00", document.text[:200]),
            ("650", " 0", f"{label.title()}."),
        ):
            record.add_field(pymarc.Field(tag, pymarc.Indicators(*marks), [pymarc.Subfield("a", value)]))
        records.append(record.as_marc())
    client, file = open_desk([]), ("records.mrc", b"".join(records[:50]))
    assert start(client, "news", file=file).state == "finished"
    assert start(client, "classes", beside="news", file=file, vocabulary="ddc", depth=3).state == "finished"
    client.upload("more.mrc", b"".join(records[50:]), vocabulary="lcsh")
    assert [each["statuses"] for each in client.get("/api/projects").json()] == [{"decided": 60}] * 2
    query = {"format": "marc", "scheme": "classes"}
    assert client.get(f"{API}/export", params=query).content == b"".join(records)
    first = client.get("/api/projects/classes/documents/" + sample_corpus(1, single=True)[0].id).json()
    other = next(id_ for id_ in ("633", "332") if [id_] != first["rubrics"])
    change = {"document": first["id"], "accepted": [other], "replaces": first["decision"]}
    assert client.post("/api/projects/classes/decisions", json=change).is_success
    changed = next(pymarc.MARCReader(client.get(f"{API}/export", params=query).content))
    assert [each["a"] for each in changed.get_fields("082")] == [other]
    assert str(changed["650"]) == str(pymarc.Record(records[0])["650"])


def test_records_that_mix_vocabularies_start_no_project_until_one_is_chosen(open_desk):
    record = pymarc.Record(force_utf8=True)
    for tag, marks, parts in (
        ("245", "00", {"a": "Gifts and poisons"}),
        ("650", " 0", {"a": "Gifts."}),
        ("650", " 7", {"a": "Gift", "2": "gnd"}),
    ):
        subfields = [pymarc.Subfield(*each) for each in parts.items()]
        record.add_field(pymarc.Field(tag, pymarc.Indicators(*marks), subfields))
    client, file = open_desk([]), ("records.mrc", record.as_marc() * 2)
    page = client.submit("/start", {"file": file}, page="/start", name="books")
    assert "gnd (2), lcsh (2). Choose one for the labels, as with “Vocabulary”" in page.text
    chosen = client.get("/start/preview", params={"upload": upload_of(page), "vocabulary": "gnd"})
    assert "Filed: 2 of the first 2" in chosen.text and 'role="alert"' not in chosen.text
    assert "mix vocabularies: gnd (2), lcsh (2)" in start(client, "books", file=file).error


def test_a_scheme_without_a_place_in_the_record_takes_the_vocabulary_that_an_import_names(open_desk):
    open_desk().upload("filed.csv", "id,text,labels\na,flour,wheat\n", vocabulary="stw")
    (record,) = pymarc.MARCReader(open_desk().get(f"{API}/export", params={"format": "marc"}).content)
    assert (record["650"]["a"], record["650"]["2"]) == ("Wheat", "stw")


def test_class_numbers_in_a_table_are_shortened_to_the_depth_that_is_asked(open_desk):
    rows = "text,labels\n" + "wheat flour,633.11\ncrude oil,333.8/232\n" * 3
    client = open_desk([])
    assert start(client, "news", file=("a.csv", rows), vocabulary="ddc", depth=3).state == "finished"
    assert {id_ for each in client.stored(status="decided").values() for id_ in each["rubrics"]} == {
        "633",
        "333",
    }


def test_an_export_writes_both_schemes_into_one_record(both):
    both.decide("before", ["maize"])
    both.get("/health")
    moment = now()
    both.post("/api/projects/shelves/decisions", json={"document": "before", "accepted": ["FINANCE"]})
    query = {"scheme": "shelves", "format": "marc"}
    *_, record = records = list(pymarc.MARCReader(both.get(f"{API}/export", params=query).content))
    assert (len(records), [each["a"] for each in record.get_fields("650")]) == (101, ["Maize", "FINANCE"])
    query |= {"format": "csv", "texts": True}
    *_, row = csv.DictReader(io.StringIO(both.get(f"{API}/export", params=query).text))
    assert (row["labels"], row["rubrika_shelves_labels"]) == ("maize", "FINANCE")
    changed = [
        both.get(f"{API}/export", params={"since": moment} | more).text
        for more in ({}, {"scheme": "shelves"})
    ]
    assert (changed[0], '"before"' in changed[1], len(changed[1]) < 1000) == ("", True, True)
    assert both.call("/export", status=400, scheme="law")["detail"].startswith("No project 'law' shares")
