"""What the scheme's own words are worth: definitions, and names in several languages."""

import random

import pytest

import rubrika
from rubrika import Document, Rubric, Scheme
from rubrika.testing.training_sets import every_rubric
from tests.samples import COMMON, TOPICS, sample_scheme

QUEUES = Scheme(
    [
        Rubric("money", {"en": "Accounts"}, scope_notes={"en": "Refunds, invoices and the declined card"}),
        Rubric("entry", {"en": "Access"}, definitions={"en": "A forgotten password or the locked door"}),
    ]
)
NAMES = {
    "money": ("Geldpolitik", "Monetary policy"),
    "work": ("Arbeitslosigkeit", "Unemployment"),
    "poison": ("Gift", "Poison"),
    "present": ("Geschenk", "Gift"),
    "easing": ("Lockerung der Zinsen", "Quantitative easing"),
    "trade": ("Handel und Verkehr", "Trade and the transport of goods"),
}
BILINGUAL = Scheme(
    [*(Rubric(id_, {"de": de, "en": en}) for id_, (de, en) in NAMES.items()), Rubric("only", {"de": "Zoll"})]
)


def named(model, text):
    pipeline = model.pipeline
    scores = pipeline.experts["names"].score(
        pipeline.analyser.analyse([text]), every_rubric(1, len(model.scheme))
    )
    return {id_ for id_, row in zip(model.scheme.ids, scores[0], strict=True) if row[1] > 0.99}


def test_a_text_that_only_a_definition_matches_gets_its_rubric_and_the_reason():
    model = rubrika.train([], QUEUES, language="en")
    texts = ["My card was declined", "I have forgotten the password", "the rain and the wind"]
    card, *others = model.classify(texts, explain=True)
    assert [result.assigned for result in (card, *others)] == [["money"], ["entry"], []]
    assert {"card", "declined"} <= set(
        " ".join(cue.text for cue in card.rubrics[0].reason.supporting).split()
    )


def test_a_definition_added_later_counts():
    model = rubrika.train([], QUEUES, language="en")
    post = Rubric("post", {"en": "Delivery"}, scope_notes={"en": "A late or lost parcel"})
    revised = model.with_scheme(Scheme([*QUEUES, post], keep_order=True))
    assert revised.classify("My parcel is late")[0].assigned == ["post"]


def test_unfiled_documents_teach_the_words_that_go_with_a_name():
    generator = random.Random(0)
    topics = [TOPICS[generator.choice(sorted(TOPICS))][2].split() for _ in range(200)]
    texts = [" ".join(generator.sample(words, 5) + generator.sample(COMMON.split(), 12)) for words in topics]
    unfiled = [Document(str(number), text) for number, text in enumerate(texts)]
    asked = ["durum flour for bread", "opec tanker drilling", "a dividend for the investor"]
    before, after = (
        rubrika.train(some, sample_scheme(), language="en").classify(asked) for some in ([], unfiled)
    )
    assert [result.assigned for result in before] == [[], [], []]
    assert [result.assigned for result in after] == [["wheat"], ["oil"], ["shares"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Monetary policy and the unemployment", {"money", "work"}),
        ("Geldpolitik und Arbeitslosigkeit", {"money", "work"}),
        ("Das Gift und der Handel", {"poison"}),
        ("The gift and the transport", {"present"}),
        ("Der Handel und Verkehr der Stadt und Quantitative Easing", {"trade", "easing"}),
        ("The Zoll and the goods", {"only"}),
    ],
)
def test_a_document_is_matched_in_its_own_language_and_by_unmistakable_foreign_names(
    text, expected, tmp_path
):
    rubrika.train([], BILINGUAL, language="de").save(tmp_path / "model")
    model = rubrika.load(tmp_path / "model")
    assert named(model, text) == expected
    assert expected <= set(model.classify(text)[0].assigned)


def test_of_many_languages_only_the_corpus_own_and_english_are_read():
    names = {"de": "Weizen", "en": "Wheat", "fr": "Froment", "it": "Frumento"}
    model = rubrika.train([], Scheme([Rubric("wheat", names), Rubric("oil", {"de": "Erdöl"})]), language="de")
    assert [bool(named(model, name)) for name in names.values()] == [True, True, False, False]
