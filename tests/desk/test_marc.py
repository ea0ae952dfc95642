import io

import pymarc
import pytest

from rubrika import Document
from tests.corpus.writers import marc_record, write_marc_records
from tests.desk.conftest import API

OWN = [("100", "a", "Novák, Jan"), ("245", "a", "Žně"), ("910", "a", "Shelf 7", "b", "2 copies")]


def book(id_, text, *subjects):
    return marc_record(id_, *sorted([*OWN, ("520", "a", text), *subjects], key=lambda field: field[0]))


def fields(record, without=()):
    return [str(field) for field in record.fields if field.tag not in without]


@pytest.fixture
def take(cli, client, tmp_path):
    """Import records from a folder that also holds another kind of file."""

    def take_(*records, name="in.mrc", options=()):
        (folder := tmp_path / "in").mkdir(exist_ok=True)
        (folder / "a.txt").write_text("crude oil")
        write_marc_records(records, folder / name)
        return cli("import", folder, "--database", client.desk.database.path, *options).out

    return take_


def exported(client, format_="marc", **query):
    content = client.get(f"{API}/export", params={"format": format_, **query}).content
    found = (
        pymarc.MARCReader(content) if format_ == "marc" else pymarc.parse_xml_to_array(io.BytesIO(content))
    )
    return {record["001"].data: record for record in found}


@pytest.mark.parametrize(("name", "format_"), [("in.mrc", "marcxml"), ("in.xml", "marc")])
def test_imported_records_go_out_whole_with_headings_added(client, model, take, sure, name, format_):
    def name_of(id_):
        return model.scheme[id_].name()

    originals = [book("new", sure[0].text), book("old", "wheat", ("650", "a", "Wheat.", "x", "History"))]
    originals.append(book("same", "gas", ("650", "a", "Natural gas")))
    take(*originals, name=name)
    records = exported(client, format_)
    assert fields(records["new"], ("650", "883")) == fields(originals[0])
    assert {field["a"] for field in records["new"].get_fields("650")} == set(map(name_of, sure[0].labels))
    assert len(records["new"].get_fields("883")) == len(sure[0].labels)
    assert set(fields(originals[1])) <= set(fields(records["old"]))
    assert fields(records["same"]) == fields(originals[2])
    assert records["a.txt"].get("100") is None


def test_a_reviewers_decision_shows_in_the_record(client, take):
    subjects = [
        ("650", "a", "Wheat."),
        ("650", "a", "Not in the scheme"),
        ("650", "8", "1\\p", "a", "Maize"),
        ("650", "8", "2\\p", "a", "Shares"),
        *(("8830", "8", f"{link}\\p", "a", "Another program") for link in (1, 2)),
    ]
    take(original := book("b", "grain", *subjects))
    assert fields(exported(client)["b"]) == fields(original)
    replaces = client.call("/documents/b")["decision"]
    decision = client.decide("b", ["maize", "oil"], replaces=replaces)
    record = exported(client)["b"]
    assert [field["a"] for field in record.get_fields("650")] == [
        "Not in the scheme",
        "Maize",
        "Shares",
        "Crude oil",
    ]
    assert [field.get("8") for field in record.get_fields("650", "883")] == [None, None, "2\\p", None, "2\\p"]
    client.call(f"/decisions/{decision['id']}/undo", {})
    assert fields(exported(client)["b"]) == fields(original)


def test_a_stored_document_gains_its_record_and_loses_it_when_removed(client, take):
    client.add([Document("b", "wheat", title="Žně", metadata={"author": "Novák, Jan"})])
    assert "1  updated" in take(book("b", "wheat"))
    revised = book("b", "wheat", ("500", "a", "A later note"))
    assert "updated" not in take(revised)
    assert exported(client)["b"].get("500") is None
    assert "1  updated" in take(revised, options=["--overwrite"])
    assert exported(client)["b"]["500"]["a"] == "A later note"
    client.delete(f"{API}/documents/b")
    assert client.desk.database.value("SELECT count(*) FROM records") == 0
