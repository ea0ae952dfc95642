import re
import unicodedata

import numpy as np
import pytest
import Stemmer
from hypothesis import given
from hypothesis import strategies as st

import rubrika
from rubrika import Corpus, Document, Executor
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings
from tests.samples import sample_corpus


def fitted(texts, language="en", **settings):
    return Analyser(AnalyserSettings(**settings), language).fit(texts)


def words_of(text, **settings):
    _, places = fitted([text], **settings).analyser.places(text)
    return [text[start:end] for start, end in places]


def same_terms(first, second, language, **settings):
    documents = fitted([first], language, **settings)
    return documents.terms.tolist() == documents.analyser.analyse([second]).terms.tolist()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The EU's AI, 5G and 1984!", ["The", "EU", "s", "AI", "5G", "and", "1984"]),
        ("C, C++ and C#; a+b", ["C", "C++", "and", "C#", "a", "b"]),
        ("Příliš\u00a0žluťoučký – «Привет», λόγος…", ["Příliš", "žluťoučký", "Привет", "λόγος"]),
        ("東京都 in 日", ["東京", "京都", "in", "日"]),
        ("iPhone手机", ["iPhone", "手机"]),
        ("น้ำมัน", ["น้ำ", "ำมั", "มัน"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("😀 ... \x00 \ud800", []),
    ],
)
def test_words_are_found_in_their_places(text, words):
    assert words_of(text) == words


@given(st.text("abcXYZ019 .,-'\n\téčŘßжЖλΣ€😀", max_size=60))
def test_words_equal_a_regular_expression(text):
    assert words_of(text, stemmer="none") == re.findall(r"[^\W_]+", text)


@pytest.mark.parametrize(
    ("first", "second", "language"),
    [
        ("running libraries", "RUNS Library", "en"),
        ("knihovna českých", "KNIHOVNAMI české", "cs"),
        ("библиотека ёлка", "БИБЛИОТЕКАМИ елки", "ru"),
        ("λόγος", "ΛΟΓΟΣ", "el"),
        ("библиотека libraries", "библиотеками library", "ru"),
        ("libraries библиотека λόγος", "library библиотеками λόγου", "en"),
        ("Straße", "STRASSE", "de"),
        ("istanbul", "İstanbul", "tr"),
        ("příliš йод", unicodedata.normalize("NFD", "příliš йод"), "cs"),
        ("finance information", "\ufb01nance infor\u00admation", "en"),
    ],
)
def test_forms_of_a_word_share_a_term(first, second, language):
    assert same_terms(first, second, language)


def test_terms_are_snowball_stems():
    words = ["generous", "generously", "general", "generalisation", "sky", "skies", "news", "new"]
    terms, stems = fitted([" ".join(words)]).terms, np.array(Stemmer.Stemmer("english").stemWords(words))
    np.testing.assert_array_equal(terms[:, None] == terms, stems[:, None] == stems)


def test_a_term_is_spelt_as_its_commonest_word():
    documents = fitted(["Library libraries Libraries libraries"])
    assert documents.analyser.spell(documents.terms[:1]) == ["libraries"]


def test_stop_words_and_numbers_can_be_left_out():
    assert words_of("The runner was running 5 km", stop_words=("the", "run")) == ["runner", "was", "5", "km"]
    assert words_of("5G in 2020", numbers="drop") == ["5G", "in"]
    assert len(set(fitted(["mp3 mp4 12"], numbers="strip").terms)) == 1


def test_unknown_stems_get_ids_past_the_vocabulary():
    analyser = fitted(["wheat"]).analyser
    documents = analyser.analyse(["oils wheat oil gas", "", "gas"])
    assert documents.terms.tolist() == [1, 0, 1, 2, 2]
    assert documents.known_terms().tolist() == [1, 0, 0]


def test_training_texts_are_analysed_as_later_ones_are_on_any_threads():
    texts = [document.text * 8 for document in sample_corpus(1500)]
    one, two = (Analyser(AnalyserSettings(), "en").fit(texts, Executor(threads)) for threads in (1, 2))
    np.testing.assert_array_equal(one.terms, two.terms)
    np.testing.assert_array_equal(one.terms, one.analyser.analyse(texts).terms)


def test_a_huge_word_is_one_term():
    assert len(fitted(["a" * 1_000_000 + " " + "e" + "\u0301" * 500_000]).terms) == 2


def test_an_author_is_one_word_and_other_metadata_is_not_read():
    metadata = {"author": "Novak, J.; Smith, A.", "keywords": "crude oil", "shelf": "Wheat"}
    text = Analyser(AnalyserSettings(), "en").text_of(Document("1", "Text", title="Title", metadata=metadata))
    assert text.split() == ["Title", "Text", "crude", "oil", "authorNovakJ", "authorSmithA"]


def test_metadata_can_be_read_several_times():
    analyser = Analyser(AnalyserSettings(field_repeats=2), "en")
    text = analyser.text_of(Document("1", "Text", metadata={"keywords": "oil", "journal": "Nature"}))
    assert text.split() == ["Text", *["oil", "journalNature"] * 2]


@given(st.text("ab1: \n", max_size=40) | st.just("a::" * 50))
def test_a_double_colon_counts_only_inside_a_name(text):
    assert words_of(text, double_colons=True) == re.findall(r"\w+|(?<=\w)::(?=\w)", text)
    assert words_of(text) == re.findall(r"\w+", text)


@pytest.mark.parametrize(
    ("first", "second", "language", "settings", "same"),
    [
        ("knižnica kniha", "knižnicami knihou", "sk", {}, True),
        ("бібліотека мова", "бібліотеками мовою", "uk", {}, True),
        ("мова", "мовою", "uk", {"stemmer": "none"}, False),
        ("authorNovak", "authorNemec", "sk", {}, False),
        ("callNoAlpha", "callNoAlbum", "sk", {"fields": ("Call_No",)}, False),
        ("version1001", "version1002", "sk", {}, False),
        ("documents général", "documenti generale", "en", {"other_languages": ("it",)}, True),
        ("documents", "documenti", "en", {}, False),
        ("documents", "documenti", "en", {"other_languages": ("ru",)}, False),
        ("documents", "documenti", "en", {"other_languages": ("de",), "compounds": True}, False),
    ],
)
def test_words_are_truncated_only_where_no_stemmer_fits(first, second, language, settings, same):
    assert same_terms(first, second, language, truncate=7, **settings) == same
    assert not same_terms(first, second, language, **settings)


def test_a_reason_shows_an_author_as_written():
    authors = {"a": "Novák, J.", "b": "Smith, A."}
    filed = [
        Document(str(n), f"A study of case {n}", labels=(rubric,), metadata={"author": authors[rubric]})
        for n, rubric in enumerate("ab" * 30)
    ]
    new = Document("new", "A study", metadata={"author": "Doe, B.; Novák, J."})
    best = rubrika.train(Corpus(filed), language="en").classify(new, explain=True)[0].rubrics[0]
    cue = best.reason.supporting[0]
    assert (best.id, cue.text, cue.places) == ("a", "[author: Novák, J.]", [])
