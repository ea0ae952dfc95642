from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from rubrika import Document, RubrikaError
from rubrika.studies.summaries.extractive import annotate, summarise
from rubrika.studies.summaries.sentences import LONGEST, sentence_places
from tests.samples import sample_corpus

WHEAT = "The wheat harvest gave more flour for bread than officials expected this year."
OIL = "The refinery said that offshore crude oil and petroleum were higher by a dollar a barrel."
CHAT = [
    "The spokesman said today that the government report was expected after a week.",
    "The government spokesman said that the report was expected by officials today.",
]


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rose.", " Did it fall?", ' "No!"', " Nobody knew…", " 5 did."],
        ["Mr. J. Smith of the U.S. Treasury paid 3.5 mln, i.e. too much.", " He left."],
        ["Platí od 1. 5. 2020 podle čl. 3 a doc. Nováka.", " Čtěte dál."],
        ["Роман А. С. Пушкина вышел в 1833 г. в Москве.", " Это успех."],
        ["今天下雨。", "明天晴！", "好"],
        [
            "OIL RISES",
            "\nPrices went up in\nLondon and in\nParis today.",
            "\n    They fell in the U.S.",
            "\n  So?",
        ],
        ["Article 1", "\r\n1. This Regulation applies to all the vessels of the fleet.", "\r\n\r\nand so on"],
        ["We need:", "\n- flour", "\n- salt"],
    ],
)
def test_sentences(sentences):
    text = "".join(sentences)
    assert [text[start:end] for start, end in sentence_places(text)] == [one.strip() for one in sentences]


@given(st.lists(st.sampled_from(["a", "Ab", "1", ".", "!", " ", "\n", "\r\n", "。", '"', "x" * 350, "\t"])))
def test_sentences_lose_nothing_but_space(parts):
    text = "".join(parts)
    places = sentence_places(text)
    assert "".join("".join(text[start:end] for start, end in places).split()) == "".join(text.split())
    assert all(0 < end - start <= LONGEST for start, end in places)
    assert all(first[1] <= second[0] for first, second in pairwise(places))


def test_the_central_sentence_is_that_of_a_plain_reference():
    sentences = [document.text for document in sample_corpus(200)]
    texts = [" ".join(sentences[start : start + 10]) for start in range(0, 200, 10)]
    # Swahili has no stemmer, so both sides count the same words.
    reference = TfidfVectorizer(sublinear_tf=True, token_pattern=r"\w+").fit(texts)
    for number, summary in enumerate(summarise(texts, sentences=1, language="sw")):
        own = sentences[10 * number : 10 * number + 10]
        cosines = (reference.transform(own) @ reference.transform([texts[number]]).T).toarray().ravel()
        assert summary == own[np.argmax(cosines * (1 + 2 / np.arange(1, 11)))]


def test_a_model_chooses_a_sentence_for_each_rubric(model):
    document = Document("d", " ".join([*CHAT, WHEAT, WHEAT.replace("more", "less"), OIL]), title="Today")
    (annotation,) = annotate(document, model)
    assert set(annotation.rubrics) == {"wheat", "oil"}
    assert annotation.summary == f"{WHEAT} {OIL}"
    assert [document.full_text[start:end] for start, end in annotation.places] == [WHEAT, OIL]
    assert summarise(document, language="en") != [annotation.summary]


def test_with_a_model_a_summary_does_not_depend_on_the_other_documents(model):
    texts = [" ".join(one.text for one in sample_corpus(5, seed)) + f" Qux{seed} zork." for seed in range(8)]
    assert summarise(texts, model) == [summarise(text, model)[0] for text in texts]


@pytest.mark.parametrize("with_model", [False, True])
def test_short_empty_and_repeated_texts(model, with_model):
    documents = [
        "",
        "...",
        "Oil.",
        f"{OIL} {OIL} {OIL}",
        Document("t", "", title="A title alone"),
        "One\n two.",
    ]
    summaries = summarise(documents, model if with_model else None, 10**9, language="en")
    assert summaries == ["", "", "Oil.", OIL, "A title alone", "One two."]
    assert summarise([], model if with_model else None) == []


def test_refusals(model):
    with pytest.raises(RubrikaError, match="at least 1 sentence"):
        summarise([OIL], sentences=0)
    with pytest.raises(RubrikaError, match="The model reads 'en'"):
        summarise([OIL], model, language="cs")
