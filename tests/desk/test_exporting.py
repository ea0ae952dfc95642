import json
from io import BytesIO

import openpyxl
import pymarc
import pytest

import rubrika
from rubrika import Document
from rubrika.desk.store.database import now
from rubrika.export.documents import CORPUS_FORMATS
from rubrika.export.writing import FORMATS
from tests.desk.conftest import API


def export(client, **query):
    reply = client.get(f"{API}/export", params=query)
    assert reply.is_success, reply.text
    return reply.content


def lines(client, **query):
    return [*map(json.loads, export(client, **query).splitlines())]


def test_export_has_every_format_and_what_changed_since(client, sure):
    client.add(sure[:4])
    client.get("/health")
    moment = now()
    client.decide(sure[1].id, ["finance"])
    assert all(export(client, format=name) for name in FORMATS)
    (line,) = lines(client, since=moment)
    assert (line["id"], line["status"]) == (sure[1].id, "filed")
    assert line["rubrics"] == [
        {"id": "finance", "name": "Finance", "score": 1.0, "assigned": True, "filed": True}
    ]
    records = pymarc.MARCReader(export(client, format="marc"))
    marked = {record["001"].data: bool(record.get("883")) for record in records if record.get("650")}
    assert marked == {document.id: document is not sure[1] for document in sure[:4]}
    assert "not a date" in client.call("/export", status=400, since="yesterday")["detail"]
    assert not list(client.desk.database.folder.glob("transfer-*"))


def test_only_filed_and_decided_headings_go_out_unless_suggestions_are_asked_for(client, model, doubtful):
    client.add(doubtful)
    results = model.classify(doubtful)
    assert any(each.filed != each.assigned for each in results)
    for query, expected in (({}, "filed"), ({"suggestions": True}, "assigned")):
        wanted = [getattr(each, expected) for each in results]
        assert [[each["id"] for each in line["rubrics"]] for line in lines(client, **query)] == wanted
        records = pymarc.MARCReader(export(client, format="marc", **query))
        counts = [len(ids) + len(each.broader) for ids, each in zip(wanted, results, strict=True)]
        assert [len(record.get_fields("650")) for record in records] == counts


@pytest.mark.parametrize("format_", CORPUS_FORMATS)
def test_an_export_with_texts_reads_back_as_it_was_imported(client, sure, tmp_path, format_):
    documents = [
        Document("none", "Tax law of companies", ()),
        Document("007", "=wheat flour", ("wheat", "maize"), "Spring, wheat", {"author": "Novák, Jan"}),
        Document("unfiled", sure[0].text),
    ]
    client.add(documents, labelled=True)
    (path := tmp_path / f"corpus.{format_}").write_bytes(export(client, format=format_, texts=True))
    assert list(rubrika.read_corpus(path)) == documents
    assert client.upload(path.name, path.read_bytes(), overwrite="on").counts == {"present": 3}


def test_an_overlong_text_is_cut_and_does_not_stop_a_workbook(cli, client, tmp_path):
    client.add([Document("long", "wheat 🌾 " * 9000, title="oil " * 9000), Document("short", "crude oil")])
    outcome = cli("export", "--texts", "-o", tmp_path / "out.xlsx", "--database", tmp_path / "desk.sqlite")
    assert "Cut the text of 1 document" in outcome.err
    _, long, short = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert (len(long[2].encode("utf-16-le")) // 2, long[2][-3:], short[2]) == (32_767, "[…]", "crude oil")
    header, *rows = openpyxl.load_workbook(BytesIO(export(client, format="xlsx"))).active.values
    assert rows[0][header.index("title")].startswith("oil oil")


def test_the_page_exports_nothing_when_no_status_is_ticked_and_counts_by_the_date(client, sure):
    client.add(sure[:4])
    refused = client.get("/p/news/download?format=csv&since=")
    assert (refused.status_code, "No status is ticked" in refused.text) == (400, True)
    assert ">4 documents<" in client.get("/p/news/export").text
    moment = now()
    client.decide(sure[1].id, ["finance"])
    query = {"since": moment, "status": ["decided", "filed"]}
    assert ">1 document<" in client.get("/p/news/export", params=query).text


def test_a_record_follows_every_later_word_on_its_headings(client):
    record = pymarc.Record(force_utf8=True)
    record.add_field(pymarc.Field("001", data="r1"), marc_field("245", "Harvest"), marc_field("650", "Wheat"))
    record.add_field(marc_field("650", "Wheat", source="fast"))
    client.upload("records.mrc", record.as_marc())

    def headings():
        (exported,) = pymarc.MARCReader(export(client, format="marc"))
        return [(each["a"], each["2"]) for each in exported.get_fields("650")]

    assert export(client, format="marc") == record.as_marc()
    client.upload("corrected.csv", "id,title,labels\nr1,Harvest,maize\n")
    assert headings() == [("Wheat", "fast"), ("Maize", "local")]
    decision = client.decide("r1", ["gas"], replaces=client.stored()["r1"]["decision"])
    assert headings() == [("Wheat", "fast"), ("Natural gas", "local")]
    client.call(f"/decisions/{decision['id']}/undo", {})
    assert headings() == [("Wheat", "fast"), ("Maize", "local")]


def marc_field(tag, value, source="local"):
    subfields = [pymarc.Subfield("a", value), *[pymarc.Subfield("2", source)] * (tag == "650")]
    return pymarc.Field(tag, pymarc.Indicators(*(" 7" if tag == "650" else "00")), subfields)
