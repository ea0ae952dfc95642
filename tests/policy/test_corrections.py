"""Learning from corrections."""

import unicodedata

import pytest
from msgspec.structs import replace

import rubrika
from rubrika import Document, Rubric, Scheme
from rubrika.errors import InputError, SchemeError
from rubrika.model.correction_files import read_corrections
from tests.samples import TOPICS, sample_corpus, sample_scheme

WHEAT = "The wheat harvest and flour milling rose in the week, officials said."
BOTH = "Wheat flour harvest bushel durum, and crude oil barrel refinery opec."


def filing(model, text):
    (result,) = model.classify(text)
    return result.status, sorted(result.assigned)


@pytest.mark.parametrize("recipe", ["default", "centroids", "neighbours", "names"])
def test_a_corrected_document_is_filed_as_corrected(recipe, tmp_path):
    model = rubrika.train(
        sample_corpus(80, single=True), scheme=sample_scheme(), recipe=recipe, language="en"
    )
    corrections = [
        Document("a", WHEAT, ("Natural gas", "zinc")),
        Document("b", BOTH, ()),
        Document("c", "Žluťoučký kůň úpěl ódy", ("oil",)),
    ]
    model.with_promise(0.999).learn(corrections).save(tmp_path / "model")
    learnt = rubrika.load(tmp_path / "model")
    assert filing(learnt, WHEAT) == ("filed", ["gas", "zinc"])
    assert filing(learnt, BOTH) == ("filed", [])
    assert filing(learnt, unicodedata.normalize("NFD", "ŽLUŤOUČKÝ  kůň,\r\núpěl ódy!")) == ("filed", ["oil"])
    assert b"flour milling" not in (tmp_path / "model").read_bytes()


def test_the_first_model_stays_as_it_was(model):
    before = model._packed().header["checksum"]
    model.learn([Document("a", WHEAT, ("zinc",))], {"a": ["wheat"]})
    assert model._packed().header["checksum"] == before


def test_a_rejection_leaves_the_other_rubrics(model):
    assert filing(model, BOTH)[1] == ["oil", "wheat"]
    learnt = model.learn([Document("a", BOTH)], {"a": ["Crude oil"]})
    (result,) = learnt.classify(BOTH, top=9)
    assert result.assigned == ["wheat"]
    assert "oil" not in [one.id for one in result.rubrics]


def test_the_later_correction_counts(model):
    learnt = model.learn([Document("a", WHEAT, ("gas", "oil"))]).learn([Document("b", WHEAT)], {"b": ["oil"]})
    assert filing(learnt, WHEAT) == ("filed", ["gas"])
    learnt = learnt.learn([Document("c", WHEAT, ("rates",)), Document("c", WHEAT, ("oil",))])
    assert filing(learnt, WHEAT) == ("filed", ["oil"])
    assert learnt.summary.corrections == 1


def test_a_new_rubric_reaches_other_documents_and_the_rest_is_not_forgotten():
    model = rubrika.train([one for one in sample_corpus(500) if "gas" not in one.labels], language="en")
    learnt = model.learn([one for one in sample_corpus(100, 1) if "gas" in one.labels])
    test = sample_corpus(400, 2)
    results = list(zip(test, learnt.classify(test), strict=True))
    found = ["gas" in result.assigned for document, result in results if "gas" in document.labels]
    kept = [set(result.assigned) == set(doc.labels) for doc, result in results if "gas" not in doc.labels]
    assert sum(found) > 0.7 * len(found)
    assert sum(kept) > 0.9 * len(kept)


def test_a_revised_scheme_names_the_new_rubric_and_carries_corrections_along(model):
    learnt = model.learn([Document("a", WHEAT, ("gas",))])
    rubrics = [
        replace(one, retired=True, replaced_by=("fuel",)) if one.id == "gas" else one for one in model.scheme
    ]
    scheme = Scheme([*rubrics, Rubric("fuel", {"en": "Fuels"}, ("energy",))])
    learnt = learnt.learn([Document("b", BOTH, ("Fuels",))], scheme=scheme)
    assert filing(learnt, WHEAT) == filing(learnt, BOTH) == ("filed", ["fuel"])


def test_a_model_of_names_alone_learns():
    model = rubrika.train([], scheme=sample_scheme(), language="en")
    assert filing(model.learn(Document("a", "Durum sowing", ("wheat",))), "Durum sowing") == (
        "filed",
        ["wheat"],
    )


def test_the_reason_tells_of_the_correction(model):
    learnt = model.learn([Document("a", WHEAT, ("zinc",))])
    corrected, other = learnt.classify([WHEAT, TOPICS["oil"][2]], explain=True)
    assert "correction" in corrected.rubrics[0].reason.rules[0].text
    assert other.rubrics[0].reason.rules == []


def test_it_says_when_the_promise_needs_retraining(model):
    promised, more = model.with_promise(0.9), sample_corpus(40, 1).documents
    assert not promised.learn(more[:5]).summary.needs_retraining
    for corrections in (more, [Document("a", WHEAT, ("zinc",))]):
        assert any("needs retraining" in line for line in promised.learn(corrections).summary.lines())


def test_spellings_of_one_new_label_make_one_rubric(model):
    learnt = model.learn(
        [
            Document("a", WHEAT, ("Zinc",)),
            Document("b", BOTH, ("zinc",)),
            Document("c", "Zinc ore", ("Zinc",)),
        ]
    )
    assert learnt.scheme.ids[len(model.scheme) :] == ["Zinc"]


@pytest.mark.parametrize(
    ("document", "rejected", "error", "message"),
    [
        (Document("a", WHEAT, ("wheat",)), {"a": ["Wheat"]}, InputError, "both accepted and rejected"),
        (Document("a", WHEAT), {"a": ["zinc"]}, SchemeError, "does not have: 'zinc'"),
        (Document("a", WHEAT), {"b": ["wheat"]}, InputError, "not given: 'b'"),
        (WHEAT, None, InputError, "Give Documents"),
    ],
)
def test_bad_corrections_are_refused(model, document, rejected, error, message):
    with pytest.raises(error, match=message):
        model.learn([document], rejected)


def test_each_row_of_corrections_keeps_its_own_rejections():
    rows = [("7", "wheat"), ("7", "corn"), ("7 (2)", "gas")]
    given = [Document(id_, f"text on {label}", metadata={"rejected": label}) for id_, label in rows]
    documents, rejected, _ = read_corrections(given)
    assert [rejected[document.id] for document in documents] == [["wheat"], ["corn"], ["gas"]]
    assert [(document.id, document.metadata["rejected"]) for document in given] == rows
