"""The Quality page: the promise as the sample shows it, and the audit's findings."""

import pytest
from msgspec.structs import replace
from scipy.stats import binomtest

from rubrika import Document, Rubric, Scheme
from rubrika.desk.quality import measure
from rubrika.desk.store import findings, versions
from rubrika.desk.store.findings import Finding
from rubrika.scheme.revision import revise
from tests.desk.reviewing import Person, plant


@pytest.fixture
def editor(client):
    return Person(client)


def promise(editor, percent):
    editor.open("quality").press("Set the promise", percent=percent)
    editor.client.work()


def check(client, count, answer, name="d"):
    for number in range(count):
        plant(client.project, f"{name}{number}", filed=["oil"], status="filed", lot=0.01)
        client.decide(f"{name}{number}", [answer])


def test_the_sample_covers_filed_headings_of_every_kind(client):
    project = client.project
    plant(project, "whole", filed=["oil", "gas"], status="filed", lot=0.03)
    plant(project, "single", filed=["wheat"], assigned=["oil"], lot=0.02)
    plant(project, "broader", assigned=["oil"], broader=["energy", "grain"], lot=0.01)
    plant(project, "outside", filed=["oil"], status="filed")
    for number in range(5):
        plant(project, f"plain{number}", assigned=["oil"], lot=0.001)
    order = []
    while document := client.call("/queue/next", {}):
        order.append(document["id"])
        client.decide(document["id"], ["gas", "wheat"] if order[-1] == "single" else ["gas"])
    assert order == [*(f"plain{number}" for number in range(4)), "broader", "plain4", "single", "whole"]
    client.decide("outside", [])
    quality, interval = measure(project, 0.05), binomtest(3, 5).proportion_ci()
    observed = quality.observed
    assert (observed.documents, observed.assignments, observed.precision) == (3, 5, 0.6)
    assert (observed.low, observed.high) == pytest.approx((interval.low, interval.high))
    by_kind = {kind: each.precision for kind, each in quality.observed_by_kind.items()}
    assert by_kind == {"documents": 0.5, "headings": 1, "broader": 0.5}


def test_the_promise_is_judged_for_the_model_in_use(client, editor, model):
    assert "No precision is promised" in editor.open("quality").text("verdict")
    promise(editor, "80")
    check(client, 100, "oil")
    assert editor.open("quality").text("verdict") == "The promise of 80% is kept."
    second = versions.add(client.project.database, client.project.key, model, "retrained", "editor")
    client.project.swap(second.number, despite_warnings=True)
    check(client, 5, "gas", "e")
    tab = editor.open("quality")
    assert tab.text("verdict").startswith("The promise of 80% is broken."), "pooled, it would be kept"
    assert "Model 1, no longer in use" in tab.text()
    promise(editor, "70")
    assert measure(client.project, 0.05).observed is None


def test_a_sample_that_is_too_small_can_be_enlarged(client, editor):
    promise(editor, "80")
    plant(client.project, "reviewed", filed=["oil"], assigned=["gas"], lot=0.1)
    client.decide("reviewed", ["oil"])
    assert "has not yet filed enough" in editor.open("quality").text("verdict")
    for number in range(100):
        plant(client.project, f"d{number}", filed=["oil"], status="filed", lot=(number + 0.5) / 100)
    tab = editor.open("quality")
    assert "The whole sample is too small" in tab.text("verdict")
    assert "more would tell" in tab.press("Enlarge the sample from 5%").text("verdict")
    quality = measure(client.project, client.desk.served("news").queue.sample)
    assert quality.observed.documents == 1, "one that was reviewed already belongs to the larger sample"
    assert binomtest(round(0.9 * quality.needed), quality.needed).proportion_ci().low == pytest.approx(
        0.8, 0.02
    )


def test_an_editor_sets_the_promise_beside_the_trade_off(client, editor):
    tab = editor.open("quality")
    assert tab.html.xpath("//svg[@class='trade-off']")
    assert [tab.press("Set the promise", percent=bad).status for bad in ("0.9", "101", "nan", "")] == [
        400
    ] * 4
    tab = tab.press("Set the promise", percent="100")
    assert "The promise of 100% is out of reach" in tab.text("verdict")
    assert "Lower the promise" in tab.text("verdict")
    tab = tab.press("Set the promise", percent="92.5")
    filing = client.project.current.model.filing
    assert tab.texts("//tr[@aria-current]/td")[:2] == ["92.5% promised", f"{filing.headings:.1%}"]
    tab.press("Withdraw")
    assert client.project.current.model.recipe.policy.precision is None


def doubt(client, *doubts):
    findings.replace_open(client.project, [Finding(0, *each, 0.9, "") for each in doubts])


def file(client, **labels):
    client.add(
        [Document(id_, f"On {id_}.", tuple(each.split())) for id_, each in labels.items()], labelled=True
    )


def labels(client, id_):
    return client.call(f"/documents/{id_}")["rubrics"]


def retire(client, id_, *successors):
    scheme = client.project.rubrics.scheme
    kept = [
        replace(each, retired=True, replaced_by=successors) if each.id == id_ else each for each in scheme
    ]
    added = [Rubric(each, {"en": each.title()}) for each in successors if each not in scheme]
    client.project.set_scheme(revise(scheme, Scheme(kept + added)))


def test_a_finding_on_an_open_page_never_becomes_another(client, editor):
    file(client, a="oil gas", b="oil gas")
    doubt(client, ("a", "oil", "wrong"))
    tab = editor.open("quality")
    doubt(client, ("b", "oil", "wrong"))
    assert (tab.press("Remove it").status, labels(client, "b")) == (404, ["oil", "gas"])
    tab = editor.open("quality")
    doubt(client, ("a", "gas", "wrong"), ("b", "oil", "wrong"))
    tab = tab.press("Remove it")
    assert (labels(client, "a"), labels(client, "b")) == (["oil", "gas"], ["gas"])
    assert "See all 2" in tab.press("Undo").text()


def test_findings_follow_a_merge(client, editor):
    file(client, leave="maize", remove="maize oil", add="oil", both="maize wheat", has="wheat")
    wrong = [(id_, "maize", "wrong") for id_ in ("leave", "remove", "both")]
    doubt(client, *wrong, ("add", "maize", "missing"), ("has", "maize", "missing"))
    retire(client, "maize", "wheat")
    shown = [(each["document"], each["rubric"]) for each in client.call("/findings")]
    assert shown == [("leave", "wheat"), ("remove", "wheat"), ("add", "wheat")]
    editor.open("findings").press("Leave").press("Remove it").press("Add it")
    assert [labels(client, id_) for id_ in ("leave", "remove", "add")] == [
        ["wheat"],
        ["oil"],
        ["oil", "wheat"],
    ]
    assert client.call("/findings") == []


@pytest.mark.parametrize("merge", [("maize", "wheat"), ("wheat", "maize")])
def test_a_merge_with_the_rubric_that_fits_better_ends_the_doubt(client, merge):
    file(client, a="maize")
    doubt(client, ("a", "maize", "wrong"), ("a", "wheat", "missing"))
    assert len(client.call("/findings")) == 2
    retire(client, *merge)
    assert client.call("/findings") == []


def test_findings_follow_a_split(client, editor):
    file(client, a="maize", b="maize oil", c="oil", d="oil")
    doubt(client, *((id_, "maize", "wrong" if id_ in "ab" else "missing") for id_ in "abcd"))
    retire(client, "maize", "fodder", "sweet")
    third = client.call("/findings")[2]["id"]
    assert "Choose one of: Fodder, Sweet" in client.call(f"/findings/{third}", {"agree": True}, 400)["detail"]
    editor.open("findings").press("Leave").press("Remove it").press("Add Sweet").press("Leave")
    assert [labels(client, id_) for id_ in "abcd"] == [["maize"], ["oil"], ["oil", "sweet"], ["oil"]]
    assert client.call("/findings") == []


def test_a_document_under_a_split_rubric_is_offered_its_successors(client, editor):
    file(client, a="maize")
    retire(client, "maize", "fodder", "sweet")
    tab = editor.open("document", id="a")
    assert tab.html.xpath("//input[@name='rubric']/@value")[:3] == ["maize", "fodder", "sweet"]
    assert tab.ticked() == ["maize"]


def test_an_undo_does_not_leave_a_document_filed_under_a_rubric_forbidden_since(client):
    plant(client.project, "a", filed=["oil"], status="filed")
    decision = client.decide("a", ["gas"])
    client.call("/policy", {"never_suggest": ["oil"]})
    client.work()
    client.call(f"/decisions/{decision['id']}/undo", {})
    client.work()
    assert "oil" not in client.call("/documents/a")["rubrics"]


def test_a_findings_examples_have_titles(client, editor):
    file(client, a="oil", b="gas")
    reason = "2 of the 10 most similar documents have it (b, gone). Typical words: valve."
    findings.replace_open(client.project, [Finding(0, "a", "gas", "missing", 0.9, reason)])
    assert "have it. Typical words: valve. Like On b. Add it" in editor.open("findings").text()


def test_every_finding_can_be_reached(client, editor):
    ids = [f"d{number}" for number in range(45)]
    file(client, **dict.fromkeys(ids, "oil"))
    doubt(client, *((id_, "gas", "missing") for id_ in ids))
    pages = [editor.open("findings", page=number).texts("//a[@class='title']") for number in (1, 2, 3, 9)]
    assert [title for page in pages[:3] for title in page] == [f"On {id_}." for id_ in ids]
    assert pages[3] == pages[2]
