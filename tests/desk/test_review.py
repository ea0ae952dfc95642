import pytest
from scipy.stats import binomtest

from rubrika import Document, Rubric, Scheme
from rubrika.desk.errors import ForbiddenError
from rubrika.desk.rubrics import Rubrics
from rubrika.desk.store import decisions, queue
from rubrika.desk.store.documents import SUGGESTED
from rubrika.studies.selection import usefulness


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


def test_the_sample_is_mixed_in_and_measures_precision(open_desk, model, sure, doubtful):
    doubtful = [each for each in doubtful if not any(r.filed or r.broader for r in model.classify(each))]
    client = open_desk(sample=1)
    client.add([*sure[:10], *doubtful[:8], Document("labelled", "wheat")])
    client.add([Document("labelled", "wheat", ("oil",))], labelled=True)
    statuses, right, assigned = [], 0, 0
    while document := take(client):
        statuses.append(document["status"])
        keeps = document["status"] == "filed" and statuses.count("filed") > 3
        client.decide(document["id"], document["rubrics"] if keeps else [])
        right, assigned = right + keeps * len(document["rubrics"]), assigned + len(document["rubrics"])
    assert statuses[:10] == (["review"] * 4 + ["filed"]) * 2
    quality, interval = client.call("/quality"), binomtest(right, assigned).proportion_ci()
    expected = {"documents": 10, "assignments": assigned, "precision": right / assigned}
    assert quality["observed"] == pytest.approx(expected | {"low": interval.low, "high": interval.high})
    assert sum(quality["classified"].values()) == 19
    assert all(each["wrong"] for each in quality["weakest"])


@pytest.mark.parametrize(("agrees", "verdict"), [(True, "80% is kept."), (False, "80% is broken.")])
def test_the_promise_is_judged_by_the_sample(open_desk, model, sure, tmp_path, agrees, verdict):
    model.with_promise(precision=0.8).save(tmp_path / "news.rubrika")
    client = open_desk([tmp_path / "news.rubrika"], sample=1)
    client.add(sure[:25])
    assert "The model promises 80%" in client.get("/p/news/quality").text
    while document := take(client):
        client.decide(document["id"], document["rubrics"] if agrees else [])
    page = client.get("/p/news/quality").text
    assert verdict in page
    assert "Too few" not in page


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
