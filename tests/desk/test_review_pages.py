"""The Review and Document pages: an action hits what was on the screen, or is refused."""

import pytest

from rubrika import Document, train
from rubrika.desk.store import documents
from tests.desk.reviewing import Person, add_scheme, plant
from tests.samples import sample_corpus, sample_scheme


@pytest.fixture
def ann(client):
    return Person(client)


@pytest.fixture
def bob(client):
    return Person(client)


def standing(client, id_):
    document = client.call(f"/documents/{id_}")
    return document["status"], document["rubrics"]


def test_settled_headings_count_at_once_and_can_be_overruled(client, ann):
    plant(client.project, "a", filed=["wheat"], assigned=["oil"], others=["gas"], broader=["finance"])
    assert standing(client, "a") == ("review", ["wheat", "finance"])
    tab = ann.open("review")
    assert tab.html.xpath("//li[@class='settled']//input/@value") == ["wheat", "finance"]
    assert tab.ticked() == ["wheat", "finance", "oil"]
    tab = tab.press("File", rubric=["oil", "rates"])
    (decision,) = client.call("/decisions")
    assert (decision["accepted"], decision["rejected"]) == (["oil", "rates"], ["wheat"]), "finance is implied"
    assert tab.text("last").startswith("Filed Title of a under Crude oil Interest rates")
    tab.press("Undo")
    assert standing(client, "a") == ("review", ["wheat", "finance"])


def test_a_broader_heading_is_not_ticked_above_a_ticked_one(client, ann):
    plant(client.project, "a", assigned=["oil"], broader=["energy"])
    assert ann.open("review").ticked() == ["oil"]


def test_undo_takes_back_only_ones_own_decisions_and_says_which(client, ann, bob):
    for id_ in "abcde":
        plant(client.project, id_, assigned=["oil"])
    anns = ann.open("review").press("File")
    bobs = bob.open("review").press("File")
    anns = anns.press("File").press("Skip")
    assert "Title of b" in anns.text("last"), "it survives a skip"
    assert bobs.press("Undo", action=anns.html.xpath("//*[@name='action']/@value")).status == 409
    anns = anns.press("Undo")
    assert (anns.document, anns.text("undone")) == ("b", "Undone: Filed Title of b under Crude oil")
    stale, anns = anns, anns.press("Undo")
    assert (anns.document, anns.text("last")) == ("a", "")
    assert stale.press("Undo").status == 409
    assert [id_ for id_ in "abcde" if standing(client, id_)[0] == "decided"] == ["c"]


def test_holds_skips_and_undo_outlast_a_restart(open_desk, client, ann, bob):
    for id_ in "abcd":
        plant(client.project, id_, assigned=["oil"])
    tab = ann.open("review").press("File").press("Skip")
    ann.client = bob.client = open_desk()
    assert (tab.document, ann.open("review").document) == ("c", "c")
    assert bob.open("review").press("Skip").document == "d"
    assert tab.press("Undo").document == "a"


def test_skip_in_a_stale_tab_leaves_the_open_document(client, ann):
    for id_ in "abc":
        plant(client.project, id_, assigned=["oil"])
    stale = ann.open("review")
    assert ann.open("review").press("File").document == "b"
    assert stale.press("Skip").document == "b"


@pytest.mark.parametrize("meanwhile", ["decided", "overwritten", "ruled on", "removed"])
def test_a_decision_on_what_has_since_changed_is_refused(client, ann, meanwhile):
    plant(client.project, "a", assigned=["oil", "gas"])
    tab = ann.open("review")
    if meanwhile == "decided":
        client.decide("a", ["wheat"])
    elif meanwhile == "overwritten":
        client.add([Document("a", "Another text.")], overwrite=True)
    elif meanwhile == "ruled on":
        batch = ann.open("by-rubric", rubric="gas")
        batch.press("Reject", document=batch.html.xpath("//*[@name='document']/@value"))
    else:
        documents.remove(client.project, "a")
    before, refused = client.call("/decisions"), tab.press("File")
    assert (refused.status, client.call("/decisions")) == (409, before)
    assert "in the meantime" in refused.text()


def test_what_a_new_model_suggests_behind_an_open_page_is_not_rejected(client, ann):
    plant(client.project, "a", assigned=["oil", "gas"])
    tab = ann.open("review")
    plant(client.project, "a", filed=["wheat"])
    tab.press("File", rubric=["oil"])
    assert client.call("/decisions")[0]["rejected"] == ["gas"]


@pytest.mark.parametrize(("page", "button"), [("review", "File"), ("document", "Save")])
def test_no_rubric_must_be_said_and_a_typed_one_is_never_dropped(client, ann, page, button):
    plant(client.project, "a", assigned=["oil"], others=["gas"])
    tab = ann.open(page, id="a")
    assert "Nothing is ticked" in tab.press(button, rubric=[]).text()
    again = tab.press(button, rubric=["gas"], typed="whe")
    assert (again.status, again.ticked(), client.call("/decisions")) == (400, ["gas"], [])
    assert again.html.xpath("//*[@name='typed']/@value") == ["whe"]
    done = again.press(button, typed=" Wheat")
    assert standing(client, "a") == ("decided", ["gas", "wheat"])
    done.press("Undo").press(button, rubric=[], none="1")
    assert standing(client, "a") == ("decided", [])


def test_saving_a_decided_document_unchanged_logs_nothing(client, ann):
    client.add([Document("a", "Wheat.", ("wheat",))], labelled=True)
    assert "Nothing was changed" in ann.open("document", id="a").press("Save").text()
    assert len(client.call("/decisions")) == 1


def test_model_labels_are_shown_as_such_and_not_ticked(client, ann):
    plant(client.project, "a", assigned=["oil"])
    documents.set_model_labels(client.project, documents.key_of(client.project, "a"), ["shares"])
    tab = ann.open("review")
    assert tab.texts("//li[.//input/@value='shares']//em") == ["model-labelled"]
    assert tab.ticked() == ["oil"]


def test_several_schemes_are_decided_and_undone_together(client, ann, bob, model, tmp_path):
    model.save(tmp_path / "subjects.rubrika")
    other = add_scheme(client.project, tmp_path / "subjects.rubrika")
    client.desk.catch_up()
    plant(client.project, "a", assigned=["oil"])
    plant(other, "a", assigned=["wheat"])
    plant(client.project, "b", filed=["gas"], status="filed")
    plant(other, "b", assigned=["maize"])

    def state(id_):
        return [
            (each.status, each.rubrics) for each in (documents.find(p, id_) for p in (client.project, other))
        ]

    tab = ann.open("review")
    assert (tab.ticked(), tab.ticked(f"rubric-{other.key}")) == (["oil"], ["wheat"])
    bobs = bob.open("review", "subjects")
    assert bobs.document == "b", "a document is held under all its schemes"
    tab = tab.press("File")
    assert state("a") == [("decided", ["oil"]), ("decided", ["wheat"])]
    assert "under Crude oil and Wheat" in tab.text("last")
    tab = tab.press("Undo")
    assert (tab.document, state("a")) == ("a", [("review", []), ("review", [])])
    bobs.press("File")
    assert state("b") == [("filed", ["gas"]), ("decided", ["maize"])], "nobody was asked about the filed one"


def test_a_rubric_is_ruled_on_for_many_documents(client, ann, bob):
    plant(client.project, "held", assigned=["oil"])
    plant(client.project, "alone", assigned=["oil"], filed=["wheat"], broader=["energy"])
    plant(client.project, "more", assigned=["oil"], others=["gas"])
    plant(client.project, "sampled", assigned=["oil"], filed=["wheat"], lot=0.01)
    plant(client.project, "wrong", others=["oil"])
    assert bob.open("review").document == "held"
    assert ann.open("by-rubric").texts("//ol//a") == ["Crude oilEnergy 5", "Natural gasEnergy 1"]
    tab = ann.open("by-rubric", rubric="oil")
    assert tab.texts("//ol//a") == [f"Title of {id_}" for id_ in ("alone", "more", "sampled", "wrong")]
    boxes = tab.html.xpath("//*[@name='document']/@value")
    assert tab.press("Accept").status == 400
    done = tab.press("Accept", document=boxes[:3])
    assert done.text("last").startswith("Accepted Crude oil for 3 documents")
    assert tab.press("Reject", document=boxes[::-1]).status == 409
    done = done.press("Reject", document=boxes[3])
    assert [standing(client, id_) for id_ in ("alone", "more", "sampled", "wrong")] == [
        ("decided", ["wheat", "oil"]),
        ("review", ["oil"]),
        ("review", ["wheat", "oil"]),
        ("review", []),
    ]
    plant(client.project, "wrong", assigned=["oil", "gas"])
    assert ann.open("document", id="wrong").ticked() == ["gas"], "a ruling outlives the model's result"
    assert len(done.press("Undo").press("Undo").texts("//ol//a")) == 4
    assert standing(client, "alone") == ("review", ["wheat", "energy"])


def test_accepting_a_documents_only_rubric_decides_it(open_desk, tmp_path):
    train(sample_corpus(60, single=True), scheme=sample_scheme()).save(tmp_path / "news.rubrika")
    client = open_desk([tmp_path / "news.rubrika"])
    plant(client.project, "a", assigned=["oil"], others=["gas"])
    tab = Person(client).open("by-rubric", rubric="gas")
    tab.press("Accept", document=tab.html.xpath("//*[@name='document']/@value"))
    assert standing(client, "a") == ("decided", ["gas"])


def test_the_log_has_titles_and_an_error_leads_back(client, ann):
    client.add([Document("7", "First line\nand more.", ("wheat", "oil"))], labelled=True)
    log = ann.open("log")
    assert (log.texts("//ol//a"), log.texts("//*[@class='chip']")) == (["First line"], ["Wheat", "Crude oil"])
    for referer, way in (
        ("http://127.0.0.1/p/news/log?a=1", "/p/news/log?a=1"),
        ("http://127.0.0.1//x", "/"),
    ):
        lost = ann.request("GET", "/p/news/document?id=none", headers={"referer": referer})
        assert (lost.status, lost.html.xpath("//main//a/@href")) == (404, [way])
