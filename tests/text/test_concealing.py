"""A model file gives away no rare word, phone number or e-mail address."""

import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rubrika
from rubrika import Corpus, Document, Rubric, Scheme
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings
from rubrika.text.words import Splitting, hash_lines, pack_lines, small_words, split_words
from tests.samples import sample_corpus, sample_scheme

CONTACTS = {
    "09061701461": "09061701461",
    "0871-872-9758": "08718729758",
    "44 (0)20 7946 0958": "4402079460958",
    "030\u00a0/\u00a0901\u2011820": "030901820",
    "01.99.00.67.89": "0199006789",
    "555-2007": "5552007",
    "０３－１２３４－５６７８": "0312345678",
    "Vera.Quill+desk@mail.example.org": "veraquilldesk@mailexampleorg",
    "j.2024001234@example.org": "j2024001234@exampleorg",
    "žofie_k@příklad.example": "žofiek@příkladexample",
}


def words_of(text):
    return small_words(split_words([text], Splitting(contacts=True)).spell(slice(None)))


def content_of(model, folder):
    model.save(folder / "m.rubrika")
    return (folder / "m.rubrika").read_bytes()


def gives_away(content, word):
    """Whether the file has the word, or the full hash from which a short word can be worked out."""
    return word.encode() in content or hash_lines(pack_lines([word])).tobytes() in content


@pytest.mark.parametrize(("written", "word"), CONTACTS.items())
def test_a_contact_is_one_word(written, word):
    assert words_of(f"Call (+{written}). Now") == ["call", word, "now"]


@pytest.mark.parametrize("text", ["1939-1945", "12.5 3", "1,234,567", "@wheat and oil@", "a\x01b\x02c"])
def test_other_numbers_and_signs_are_split_as_ever(text):
    assert words_of(text) == re.findall(r"[a-z0-9]+", text)


@given(st.lists(st.text("a1９2 .-@\u00a0é字\x01\n", max_size=30), max_size=3))
def test_joining_keeps_every_character_in_its_place(texts):
    joined = split_words(texts, Splitting(contacts=True)).text.tobytes().decode()
    for before, after in zip("".join(text + "\n" for text in texts), joined, strict=True):
        assert after == before or (not before.isalnum() and before != "\n" and not after.isalnum())


@pytest.fixture(scope="module")
def corpus():
    documents = sample_corpus(120).documents
    # Every contact is in several documents.
    letters = [
        Document(f"l{n}", f"{document.text} Write to {contact} today.", document.labels, metadata=sender)
        for n, (document, contact) in enumerate(zip(documents, [*CONTACTS] * 3, strict=False))
        for sender in [{"author": "Sender <o.birchwood@example.org>"}]
    ]
    rare = Document("r", "Wheat for the quokka, quokka and aardvarks; harvested zoology.", ("wheat",))
    return Corpus([*documents[len(letters) :], *letters, rare, Document("s", "An aardvark", ("oil",))])


@pytest.mark.parametrize("recipe", ["default", "fast", "winnow", "itemsets"])
def test_the_file_has_no_rare_word_and_no_contact(recipe, corpus, tmp_path):
    model = rubrika.train(corpus, sample_scheme(), recipe=recipe, language="en")
    content = content_of(model.learn(Document("c", "Wombat bread, 0161 496 0000", ("wheat",))), tmp_path)
    pieces = ["birchwood", "quill", "wombat", "01614960000"]
    secrets = [*CONTACTS.values(), *pieces, "quokka", "aardvark", "aardvarks", "harvested"]
    assert [word for word in secrets if gives_away(content, word)] == []
    assert gives_away(content, "durum")
    assert not {"0871", "872", "9758"} & set(model.analyser.vocabulary.spellings)


def test_without_privacy_the_same_search_finds_them(corpus, tmp_path):
    model = rubrika.train(corpus, settings={"analyser.private": False}, recipe="fast", language="en")
    content = content_of(model, tmp_path)
    assert all(gives_away(content, word) for word in ("quokka", "harvested", "09061701461", "quill"))


def test_concealed_words_still_count_and_names_stay_open(corpus, tmp_path):
    scheme = Scheme([*sample_scheme(), Rubric("z", {"en": "Zoology"})])
    content_of(rubrika.train(corpus, scheme, language="en"), tmp_path)
    model = rubrika.load(tmp_path / "m.rubrika")
    terms = model.analyser.analyse(["Quokkas 0871 872 9758 zoology harvested"]).terms
    assert model.analyser.spell(terms) == ["", "", "zoology", "harvest"]
    assert all(
        cue.text.strip() for each in model.portray("wheat").experts.values() for cue in each.supporting
    )


def test_a_rare_compound_is_not_spelt_by_its_halves():
    analyser = Analyser(AnalyserSettings(compounds=True), "de")
    before = analyser.fit(
        ["Geld Politik Markt Geldmarkt", "Geld Politik Markt Geldmarkt Geldpolitik"]
    ).sequence(1)
    analyser.end_training()
    halves = analyser.state()["compounds"]["halves"]
    assert [analyser.spell(two) for two in halves if two[0] >= 0] == [["geld", "markt"]]
    assert analyser.analyse(["Geld Politik Markt Geldmarkt Geldpolitik"]).terms.tolist() == before.tolist()


def test_the_numbers_of_rare_words_do_not_follow_the_text():
    terms = Analyser(AnalyserSettings(), "en").fit([" ".join(f"w{n}" for n in range(300))]).terms
    assert abs(np.corrcoef(terms, np.arange(300))[0, 1]) < 0.2


@pytest.mark.shared
def test_a_model_of_text_messages_spells_only_shared_words(shared, tmp_path):
    corpus = rubrika.read_corpus(shared / "corpora" / "sms-spam" / "train.jsonl.gz")
    model = rubrika.train(corpus)
    counts = Counter(word for document in corpus for word in set(words_of(document.text)))
    spelt = set(model.analyser.vocabulary.spellings) - {"", "spam"}
    assert {counts[word] > 1 for word in spelt} == {True}
    numbers = {number for document in corpus for number in re.findall(r"\d{8,}", document.text)}
    content = content_of(model, tmp_path)
    assert len(numbers) > 20
    assert not any(gives_away(content, number) for number in numbers)
