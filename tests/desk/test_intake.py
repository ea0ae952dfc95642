import json
from collections import Counter

import pytest
from msgspec.structs import replace

from rubrika import Document
from rubrika.desk.jobs import importing, retraining
from rubrika.desk.store import database
from rubrika.desk.store.intake import Intake
from tests.desk.conftest import API
from tests.samples import sample_corpus, write_jsonl


def outcomes(receipts):
    return [each["outcome"] for each in receipts["documents"]]


def test_sure_documents_are_filed_and_the_others_queue(client, model, sure, doubtful):
    documents = [*sure[:5], *doubtful[:3], Document("noise", "zzz qqq")]
    assert outcomes(client.add(documents)) == ["filed"] * 5 + ["review"] * 3 + ["out_of_domain"]
    assert client.call(f"/documents/{sure[0].id}")["rubrics"] == model.classify(sure[0])[0].assigned
    assert set(outcomes(client.add(documents))) == {"present"}
    assert client.call("/documents")["total"] == 9


def test_labels_become_decisions_and_unknown_ones_are_told(client):
    rows = "id;text;labels\n007;chléb wheat;Wheat|nope\n2;crude oil barrel;nope\n3;natural gas;\n"
    job = client.upload("../../filed.csv", rows.encode("utf-16"))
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
    assert outcomes(client.add(again, labelled=True)) == ["kept", "decided"]
    again[0].text = "wheat flour milled"
    assert outcomes(client.add(again, labelled=True, overwrite=True)) == ["kept", "present"]
    assert [client.call(f"/documents/{id_}")["rubrics"] for id_ in "ab"] == [["maize"], ["oil"]]
    assert [client.call("/documents", q=word)["total"] for word in ("flour", "milled")] == [1, 1]


def test_the_filed_headings_of_a_queued_document_count_at_once(client, model, doubtful):
    client.add(doubtful)
    results = {each.id: each for each in model.classify(doubtful)}
    sure = {id_: each.filed + [above.id for above in each.broader] for id_, each in results.items()}
    assert any(sure.values())
    assert {id_: each["rubrics"] for id_, each in client.stored(status="review").items()} == sure
    assert client.stored(rubric="wheat").keys() == {id_ for id_, ids in sure.items() if "wheat" in ids}
    assert [each["confidence"] for each in client.stored().values()][::-1] == [
        each.confidence for each in results.values()
    ]


def test_a_language_models_labels_are_suggestions_until_a_person_decides(client):
    client.upload("backlog.csv", "id,text\na,wheat flour\nb,crude oil\n")
    rows = "id,text,labels,labelled_by_model\na,wheat flour,maize,teacher\nb,crude oil,oil,teacher\n"
    assert "shown as suggestions" in " ".join(client.upload("labelled.csv", rows).notes)
    assert client.call("/decisions") == []
    assert client.stored()["a"]["model_labels"] == ["maize"]
    assert "maize" not in client.stored()["a"]["rubrics"]
    client.decide("b", ["gas"])
    exported = client.get(f"{API}/export", params={"texts": True}).text.splitlines()
    assert [(row["labels"], row.get("labelled_by_model")) for row in map(json.loads, exported)] == [
        (["maize"], "teacher"),
        (["gas"], None),
    ]
    assert [(each.labels, each.model_labelled) for each in retraining._corpus(client.project)] == [
        (("gas",), False),
        (("maize",), True),
    ]
    assert client.upload("checked.csv", "id,text,labels\na,wheat flour,wheat\n").counts == {"decided": 1}


def test_a_broken_line_keeps_its_place_and_a_broken_file_fails(client):
    job = client.upload(
        "backlog.jsonl", '{"id": "1", "text": "wheat"}\n{"id": \n{"id": "3", "text": "oil"}\n'
    )
    assert (job.done, job.counts["unreadable"]) == (3, 1)
    job = client.upload("empty.csv", b"")
    assert job.state == "failed"
    assert job.error.startswith("empty.csv")


def test_a_file_that_cannot_be_tried_is_named_without_the_servers_folder(client):
    page = client.submit("/p/news/try", files={"file": ("scan.pdf", b"%PDF-1.4 cut off")})
    assert (page.status_code, ">scan.pdf: " in page.text) == (400, True)
    assert not list(client.desk.database.folder.glob("transfer-*"))


def test_an_interrupted_import_resumes(client, tmp_path, monkeypatch):
    content = write_jsonl(sample_corpus(50), tmp_path / "filed.jsonl").read_bytes()
    monkeypatch.setattr(importing, "BATCH_DOCUMENTS", 10)
    store, calls = Intake.store, Counter()

    def store_until_interrupted(self, batch):
        receipts = store(self, batch)
        calls["store"] += 1
        if calls["store"] == 3:
            raise KeyboardInterrupt
        return receipts

    monkeypatch.setattr(Intake, "store", store_until_interrupted)
    with pytest.raises(KeyboardInterrupt):
        client.upload("filed.jsonl", content)
    assert (client.call("/jobs/1")["done"], client.call("/documents")["total"]) == (20, 20)
    assert client.work().counts == {"decided": 50}
    assert client.call("/documents")["total"] == len(client.call("/decisions")) == 50


def test_a_cancelled_import_does_nothing(client):
    client.post(f"{API}/imports", files={"file": ("a.txt", "wheat")})
    assert client.call("/jobs/1/cancel", {})["state"] == "cancelled"
    assert client.upload("b.txt", "crude oil").state == "finished"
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


@pytest.mark.parametrize("small", [True, False])
def test_a_removed_documents_words_leave_the_file_its_log_and_later_backups(
    client, tmp_path, monkeypatch, small
):
    monkeypatch.setattr(database, "_QUICKLY_PURGED_BYTES", 2**40 * small)
    words = (b"quetzal", b"xolotl", b"zyzzyva", b"kwyjibo", b"oxyphen")
    secret = Document("kwyjibo", "wheat quetzal " * 900, None, "xolotl", {"author": "zyzzyva"})
    corpus = list(sample_corpus(300))
    client.add([*corpus[:100], replace(secret, text=f"{secret.text} oxyphen"), *corpus[100:200]])
    client.add([secret, *corpus[200:]], overwrite=True)
    client.decide("kwyjibo", ["wheat"])
    assert client.call("/documents", q="quetzal")["total"] == 1

    def traces(*paths):
        content = b"".join(path.read_bytes() for path in paths if path.exists())
        return [word for word in words if word[1:] in content]

    assert len(traces(*client.desk.database.files)) >= 4
    client.delete(f"{API}/documents/kwyjibo")
    client.desk.database.back_up(tmp_path / "copy.sqlite")
    assert traces(tmp_path / "copy.sqlite") == []
    if not small:
        with client.desk.working():
            pass
    assert traces(*client.desk.database.files) == []
    assert client.call("/documents", q="wheat")["total"] > 20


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


def test_a_rejected_answer_is_not_taken_for_none_applies(client):
    rows = [("wheat flour", "accept"), ("crude oil", "reject")]
    lines = (json.dumps({"text": text, "label": "wheat", "answer": answer}) for text, answer in rows)
    client.upload("answers.jsonl", "\n".join(lines))
    decided = {each["text"]: each["status"] == "decided" for each in client.stored().values()}
    assert decided == {"wheat flour": True, "crude oil": False}
