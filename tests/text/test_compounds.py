import random
import unicodedata

import numpy as np
import pytest

import rubrika
from rubrika import Corpus, Document, Executor, Rubric, Scheme
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings

WORDS = "Geld Politik Arbeit Markt Preis Weizen Änderung Gesetz Sonne Energie Author Smith der " * 3
TOPICS = {
    "Weizen": "Weizen Ernte Acker Mühle",
    "Energie": "Energie Strom Kohle Netz",
    "Schule": "Schule Lehrer Klasse Pause",
}


def fitted(text=WORDS, language="de", **settings):
    return Analyser(AnalyserSettings(compounds=True, **settings), language).fit([text]).analyser


def parts_of(analyser, text):
    terms = analyser.analyse([text]).terms
    return [analyser.spell([term])[0] if term < len(analyser.vocabulary) else "?" for term in terms]


@pytest.mark.parametrize("met_in_training", [False, True])
@pytest.mark.parametrize(
    ("word", "parts"),
    [
        ("Geldpolitik", ["geld", "politik"]),
        ("ARBEITSMARKT", ["arbeit", "markt"]),
        ("Sonnenenergie", ["sonne", "energie"]),
        ("Änderungsgesetz", ["änderung", "gesetz"]),
        (unicodedata.normalize("NFD", "Preisänderung"), ["preis", "änderung"]),
    ],
)
def test_a_compound_is_split_into_the_collections_words(word, parts, met_in_training):
    assert parts_of(fitted(WORDS + word * met_in_training), word) == parts


def test_a_part_may_itself_be_a_compound():
    analyser = fitted(WORDS + "Arbeitsmarkt Arbeitsmarkt")
    assert parts_of(analyser, "Arbeitsmarktpolitik") == ["arbeit", "markt", "politik"]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        (WORDS + "Geldpolitik " * 4, "Geldpolitik"),  # commoner than its parts
        (WORDS + "Wert", "Geldwert"),  # a part that was met once
        (WORDS, "Dergeld"),  # too short a part
        (WORDS, "Geldxpolitik"),
        (WORDS, "authorSmith"),
    ],
)
def test_other_words_stay_whole(text, word):
    assert len(parts_of(fitted(text), word)) == 1


def test_only_compounding_languages_are_split():
    assert parts_of(fitted(language="en"), "Geldpolitik") == ["?"]
    assert parts_of(fitted(language="en", other_languages=("de",)), "Geldpolitik") == ["geld", "politik"]


def test_splitting_equals_a_plain_search():
    generator = random.Random(0)
    words = ["".join(generator.choices("asä", k=generator.randint(3, 11))) for _ in range(3000)]
    words += ["".join(generator.choices("asä", k=4)) for _ in range(300)]
    analyser = fitted(" ".join(words), stemmer="none")
    ranks = {word: rank for rank, word in enumerate(analyser.vocabulary.spellings, 1)}
    usable = {word for word in ranks if len(word) >= 4 and words.count(word) > 1}

    def split(word):
        ways = [(word[:cut], word[cut:]) for cut in range(1, len(word))]
        ways += [(head[:-1], tail) for head, tail in ways if head.endswith("s")]
        ways = [way for way in ways if all(part in usable and ranks[part] < ranks[word] for part in way)]
        if not ways:
            return [word]
        head, tail = min(ways, key=lambda way: ranks[way[0]] * ranks[way[1]])
        return split(head) + split(tail)

    expected = [part for word in words for part in split(word)]
    assert len(expected) > len(words) + 500
    assert parts_of(analyser, " ".join(words)) == expected


def test_training_texts_are_split_as_later_ones_are():
    texts = ["Der Weizenpreis der Sonne\nder Geldpolitik", "", WORDS]
    settings = AnalyserSettings(compounds=True, stop_words=("der",))
    documents = Analyser(settings, "de").fit(texts, Executor(2))
    again = documents.analyser.analyse(texts)
    assert (documents.lengths[0], documents.first_lines[0]) == (5, 3)
    for name in ("starts", "terms", "first_lines"):
        np.testing.assert_array_equal(getattr(documents, name), getattr(again, name))
    terms, places = documents.analyser.places(texts[0])
    assert terms.tolist() == documents.sequence(0).tolist()
    assert [texts[0][start:end] for start, end in places] == ["Weizenpreis"] * 2 + ["Sonne"] + [
        "Geldpolitik"
    ] * 2


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_korean_is_read_in_pairs_of_syllables(form):
    analyser = fitted("도서관", "ko")
    assert parts_of(analyser, unicodedata.normalize(form, "도서관에서")) == ["도서", "서관", "?", "?"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    generator = random.Random(0)
    documents = []
    for number, rubric in enumerate(list(TOPICS) * 40):
        words = generator.choices(
            [*TOPICS[rubric].split(), "Preis", "Bericht", "Politik", "und", "die"], k=12
        )
        documents.append(Document(str(number), " ".join(words), labels=(rubric,)))
    scheme = Scheme([Rubric(name, names={"de": name}) for name in TOPICS])
    settings = {"experts.rules.rules": "Schule: Lehrerbericht"}
    path = tmp_path_factory.mktemp("compounds") / "model.rubrika"
    rubrika.train(Corpus(documents), scheme, settings=settings, language="de").save(path)
    return rubrika.load(path)


def test_a_name_matches_a_part_and_reasons_quote_the_whole_word_once(model):
    text = "Für die Weizenernte und die Politik"
    best = model.classify(text, explain=True)[0].rubrics[0]
    assert best.id == "Weizen"
    assert [(cue.text, cue.places) for cue in best.reason.names] == [("Weizenernte", [(8, 19)])]
    cited = [cue for cue in best.reason.supporting + best.reason.opposing if cue.text == "Weizenernte"]
    assert [cue.places for cue in cited] == [[(8, 19)]]
    assert cited[0] is best.reason.supporting[0]


def test_a_rule_matches_its_compound(model):
    best = model.classify("Die Pause und der Lehrerbericht", explain=True)[0].rubrics[0]
    assert [cue.places for cue in best.reason.rules] == [[(18, 31)]]


def test_a_correction_teaches_a_compound_of_known_parts(model):
    def score(model):
        (result,) = model.classify("Die Preispolitik und der Bericht", top=3)
        return next(one.score for one in result.rubrics if one.id == "Energie")

    taught = model.learn([Document(f"new{n}", "Preispolitik " * n, labels=("Energie",)) for n in (1, 2, 3)])
    assert score(taught) > score(model)
