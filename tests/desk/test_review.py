import pytest

from rubrika import Document, Rubric, Scheme
from rubrika.desk.errors import ForbiddenError
from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store import decisions, queue
from rubrika.desk.store.documents import SUGGESTED
from rubrika.studies.selection import select, usefulness
from tests.desk.reviewing import plant


def take(client, reviewer="", **query):
    return client.call("/queue/next", {}, reviewer=reviewer, **query)


def test_the_most_useful_document_comes_first(open_desk, model, doubtful):
    client = open_desk(sample=0)
    client.add(doubtful)
    worth = {result.id: usefulness(result) for result in model.classify(doubtful, top=SUGGESTED)}
    order = []
    while document := take(client):
        order.append(worth[document["id"]])
        client.decide(document["id"], [])
    assert order == sorted(worth.values(), reverse=True)


def test_reviewers_never_share_a_document(client, doubtful, monkeypatch):
    client.add(doubtful[:3])
    held = [take(client, name)["id"] for name in "abc"]
    assert len(set(held)) == 3
    assert (take(client, "a")["id"], take(client, "d")) == (held[0], None)
    assert take(client, "a", skip=True) is None
    monkeypatch.setattr(queue, "HOLD_SECONDS", -1)
    assert take(client, "d")["id"] == held[0]
    assert take(client, "e")["id"] == held[0], "the hold has lapsed"


def test_a_decision_is_logged_and_never_overwritten(client, sure):
    client.add(sure[:1])
    id_, before = sure[0].id, client.call(f"/documents/{sure[0].id}")
    first = client.decide(id_, ["Finance"])
    assert (first["accepted"], first["rejected"], first["model"]) == (["finance"], before["rubrics"], 1)
    assert first["person"] in client.decide(id_, ["oil"], 409)["detail"]
    assert "'nope' is not a rubric" in client.decide(id_, ["nope"], 400, replaces=first["id"])["detail"]
    second = client.decide(id_, ["grain"], replaces=first["id"])
    assert set(second["rejected"]) == {"finance", *before["rubrics"]}
    client.call(f"/decisions/{first['id']}/undo", {}, 409)
    with pytest.raises(ForbiddenError):
        decisions.undo(client.project, second["id"], "someone else")
    client.call(f"/decisions/{second['id']}/undo", {})
    assert client.call(f"/documents/{id_}")["rubrics"] == ["finance"]
    client.call(f"/decisions/{first['id']}/undo", {})
    assert client.call(f"/documents/{id_}") | {"changed": ""} == before | {"changed": ""}
    assert [bool(each["undone_at"]) for each in client.call("/decisions", document=id_)] == [True, True]


def test_with_few_labels_the_queue_starts_with_what_teaches_most(open_desk, model, doubtful):
    client = open_desk(sample=0)
    copies = [Document(f"copy{number}", f"{doubtful[0].text} {number}") for number in range(5)]
    client.add([*copies, *doubtful])
    queue.rank_for_learning(client.project)
    order = []
    while document := take(client):
        order.append(document)
        client.decide(document["id"], [])
    chosen = select(model, [Document(each["id"], each["text"]) for each in order], 5)
    assert [each["text"][:80] for each in order[:5]] == [each.document.text[:80] for each in chosen]
    assert sum(each["text"].startswith(doubtful[0].text) for each in order[:10]) <= 1


def test_the_weakest_rubrics_are_those_that_reviewers_overrule(client):
    for number, answer in enumerate(["oil", "gas", "gas", "gas"]):
        plant(client.project, f"d{number}", assigned=["oil", "wheat"])
        client.decide(f"d{number}", [answer, "wheat"])
    assert client.call("/quality")["weakest"] == [
        {"id": "gas", "right": 0, "wrong": 0, "missed": 3},
        {"id": "oil", "right": 1, "wrong": 3, "missed": 0},
    ]


def test_a_long_document_has_a_summary_and_is_cut_for_showing(client):
    text = " ".join(f"The wheat harvest of week {number} gave flour." for number in range(4000))
    page = client.submit("/p/news/try", text=text).text
    assert "In short" in page
    assert "more characters not shown" in page


def test_a_correction_outside_the_sample_does_not_bias_it(open_desk, sure):
    client = open_desk(sample=0)
    client.add(sure[:5])
    assert take(client) is None
    client.decide(sure[0].id, [])
    quality = client.call("/quality")
    assert (quality["observed"], quality["share_filed"]) == (None, 1)


def test_rubrics_are_found_by_names_synonyms_and_scope_notes():
    scheme = Scheme(
        [
            Rubric("a", {"cs": "Pšenice ozimá"}, ("b",)),
            Rubric("b", {"cs": "Pšenice"}, notation="633.11"),
            Rubric("c", {"cs": "Obilí"}, synonyms={"cs": ("Zrno a pšenice",)}),
            Rubric("d", {"cs": "Mouka"}, scope_notes={"cs": "Mletá pšenice"}),
            Rubric("e", {"cs": "Pšenice stará"}, retired=True),
        ]
    )
    rubrics = Rubrics(scheme, "cs")
    found = rubrics.search("PSENICE")
    assert [each.id for each in found] == ["b", "a", "c", "d"]
    assert (found[1].path, found[2].synonym) == (["Pšenice"], "Zrno a pšenice")
    assert [[each.id for each in rubrics.search(typed)] for typed in ("633.1", "ozim pše", " ")] == [
        ["b"],
        ["a"],
        [],
    ]
