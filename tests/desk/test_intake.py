import json
from collections import Counter

import pytest

from rubrika import Document
from rubrika.desk.jobs import importing
from rubrika.desk.store.intake import Intake
from tests.desk.conftest import API
from tests.samples import sample_corpus, write_jsonl


def outcomes(receipts):
    return [each["outcome"] for each in receipts["documents"]]


def upload(client, name, content, **fields):
    reply = client.post(f"{API}/imports", files={"file": (name, content)}, data=fields)
    assert reply.status_code == 202, reply.text
    return client.work()


def test_sure_documents_are_filed_and_the_others_queue(client, model, sure, doubtful):
    documents = [*sure[:5], *doubtful[:3], Document("noise", "zzz qqq")]
    assert outcomes(client.add(documents)) == ["filed"] * 5 + ["review"] * 3 + ["out_of_domain"]
    assert client.call(f"/documents/{sure[0].id}")["rubrics"] == model.classify(sure[0])[0].assigned
    assert client.call(f"/documents/{doubtful[0].id}")["rubrics"] == []
    assert set(outcomes(client.add(documents))) == {"present"}
    assert client.call("/documents")["total"] == 9


def test_two_files_that_number_their_rows_lose_nothing(client):
    first, second = "text\nwheat flour\ncrude oil\n", "text\nnatural gas\nbank lending\n"
    for content in (first, second, second, first):
        upload(client, "rows.csv", content)
    texts = sorted(each["text"] for each in client.call("/documents")["documents"])
    assert texts == ["bank lending", "crude oil", "natural gas", "wheat flour"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_file_without_ids_comes_in_once_however_it_is_named(cli, client, tmp_path, monkeypatch, order):
    (folder := tmp_path / "in").mkdir()
    (folder / "rows.csv").write_text("text\nwheat flour\ncrude oil\nwheat flour\n")
    (folder / "note.txt").write_text("natural gas")
    (tmp_path / "more.csv").write_text("text\nbank lending\n")
    monkeypatch.chdir(tmp_path)
    ways = [
        ["more.csv"],
        ["in/rows.csv"],
        ["in/rows.csv", "more.csv"],
        [folder / "rows.csv", folder / "note.txt"],
        ["in"],
        ["in", "more.csv", "--overwrite"],
        [f"../{tmp_path.name}/in/note.txt"],
    ]
    for paths in ways[::order]:
        assert cli("import", *paths, "--database", "desk.sqlite").status == 0
    assert upload(client, "rows.csv", (folder / "rows.csv").read_bytes()).counts == {"present": 3}
    texts = sorted(each["text"] for each in client.call("/documents")["documents"])
    assert texts == ["bank lending", "crude oil", "natural gas", "wheat flour", "wheat flour"]


def test_equal_texts_that_are_other_documents_are_kept(cli, client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("wheat", "maize"):
        (tmp_path / "in" / folder).mkdir(parents=True)
        (tmp_path / "in" / folder / "a.txt").write_text("Harvest")
        cli("import", "in", "--database", "desk.sqlite")
    upload(client, "own.csv", "id,text\n12,Judgment\n")
    upload(client, "own.csv", "id,text\n2021/12,Judgment\nx:12,Judgment\n13,Judgment\n")
    upload(client, "first.csv", "text\nwheat flour\ncrude oil\n")
    upload(client, "second.csv", "text,year\nAnnual report,2024\nAnnual report,2025\n")
    stored = client.call("/documents")["documents"]
    counts = Counter(each["text"] for each in stored)
    assert [counts[text] for text in ("Harvest", "Judgment", "Annual report")] == [2, 4, 2]


def test_an_unreadable_row_is_not_taken_for_the_stored_one_with_its_number(client):
    upload(client, "first.jsonl", '{"text": "wheat"}\n{"text": "oil"}\n')
    job = upload(client, "second.jsonl", '{"text": "wheat"}\n{"text": \n')
    assert job.counts == {"present": 1, "unreadable": 1}
    assert client.call("/documents/2")["text"] == "oil"


def test_labels_become_decisions_and_unknown_ones_are_told(client):
    rows = "id;text;labels\n007;chléb wheat;Wheat|nope\n2;crude oil barrel;nope\n3;natural gas;\n"
    job = upload(client, "../../filed.csv", rows.encode("utf-16"))
    assert (job.state, job.done, job.total, job.files) == ("finished", 3, 3, ["filed.csv"])
    assert "'nope' (2 times" in " ".join(job.notes)
    stored = client.call("/documents/007")
    assert (stored["status"], stored["rubrics"], stored["text"]) == ("decided", ["wheat"], "chléb wheat")
    assert client.call("/documents/2")["decision"] is None
    assert not list(client.desk.database.folder.glob("transfer-*"))


def test_an_import_never_overwrites_a_reviewers_decision(client):
    client.add([Document("a", "wheat flour"), Document("b", "crude oil")])
    client.decide("a", ["maize"])
    client.add([Document("b", "crude oil", ("gas",))], labelled=True)
    again = [Document("a", "wheat flour", ("wheat",)), Document("b", "crude oil", ("oil",))]
    assert outcomes(client.add(again, labelled=True)) == ["kept", "kept"]
    again[0].text = "wheat bread"
    assert outcomes(client.add(again, labelled=True, overwrite=True)) == ["kept", "decided"]
    assert [client.call(f"/documents/{id_}")["rubrics"] for id_ in "ab"] == [["maize"], ["oil"]]
    assert [client.call("/documents", q=word)["total"] for word in ("flour", "bread")] == [0, 1]


def test_a_broken_line_keeps_its_place_and_a_broken_file_fails(client):
    job = upload(
        client, "backlog.jsonl", '{"id": "1", "text": "wheat"}\n{"id": \n{"id": "3", "text": "oil"}\n'
    )
    assert (job.done, job.counts["unreadable"]) == (3, 1)
    job = upload(client, "empty.csv", b"")
    assert job.state == "failed"
    assert job.error.startswith("empty.csv")


def test_a_file_that_cannot_be_tried_is_named_without_the_servers_folder(client):
    page = client.submit("/p/news/try", files={"file": ("scan.pdf", b"%PDF-1.4 cut off")})
    assert (page.status_code, ">scan.pdf: " in page.text) == (400, True)
    assert not list(client.desk.database.folder.glob("transfer-*"))


def test_an_interrupted_import_resumes(client, tmp_path, monkeypatch):
    content = write_jsonl(sample_corpus(50), tmp_path / "filed.jsonl").read_bytes()
    monkeypatch.setattr(importing, "_BATCH_DOCUMENTS", 10)
    store, calls = Intake.store, Counter()

    def store_until_interrupted(self, batch):
        receipts = store(self, batch)
        calls["store"] += 1
        if calls["store"] == 3:
            raise KeyboardInterrupt
        return receipts

    monkeypatch.setattr(Intake, "store", store_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        upload(client, "filed.jsonl", content)
    assert (client.call("/jobs/1")["done"], client.call("/documents")["total"]) == (20, 20)
    assert client.work().counts == {"decided": 50}
    assert client.call("/documents")["total"] == len(client.call("/decisions")) == 50


def test_a_cancelled_import_does_nothing(client):
    client.post(f"{API}/imports", files={"file": ("a.txt", "wheat")})
    assert client.call("/jobs/1/cancel", {})["state"] == "cancelled"
    assert upload(client, "b.txt", "crude oil").state == "finished"
    assert [each["id"] for each in client.call("/documents")["documents"]] == ["b.txt"]


def test_a_removed_document_is_gone_from_everywhere(client):
    client.add(
        [Document("a/b/", "wheat secret", ("wheat",)), Document("c", "wheat", ("wheat",))], labelled=True
    )
    assert client.call("/documents", rubric="grain")["total"] == 2
    assert client.delete(f"{API}/documents/a/b/").status_code == 204
    assert [
        client.call("/documents", **query)["total"] for query in ({"q": "secret"}, {"rubric": "grain"})
    ] == [0, 1]
    assert [json.loads(line)["id"] for line in client.get(f"{API}/export").text.splitlines()] == ["c"]
    assert [each["document"] for each in client.call("/decisions")] == ["c", None]
    assert "A removed document" in client.get("/p/news/log").text


def test_commands_work_without_a_server(cli, model_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(sample_corpus(12), tmp_path / "filed.jsonl")
    assert "--model" in cli("import", "filed.jsonl").err
    assert cli("import", "filed.jsonl", "--model", model_path).out.split() == ["12", "filed", "by", "people"]
    assert "12  already here" in cli("import", "filed.jsonl").out
    assert cli("import", "filed.jsonl", "--model", model_path, "--project", "law").status == 2
    assert len(cli("export").out.splitlines()) == 12
    assert cli("export", "--since", "2999-01-01").out == ""
    assert cli("export", "--format", "csv", "-o", "rubrika.sqlite").status == 2
    assert [cli("backup", "copy.sqlite").status for _ in range(2)] == [0, 2]
    assert cli("export", "--database", "copy.sqlite").out == cli("export").out
    assert "Did you mean 'news'" in cli("export", "--project", "new").err
