import pytest
import Stemmer

import rubrika
from rubrika import Corpus, Document
from rubrika.errors import RecipeError
from rubrika.text.languages import (
    STEMMERS,
    detect_language,
    detect_languages,
    language_code,
)

CZECH = "Vláda včera přijala nový zákon o veřejných knihovnách."
ENGLISH = "The cabinet passed a new law today."
GERMAN = "Die Regierung hat gestern ein neues Gesetz beschlossen."


def test_every_snowball_language_has_a_code():
    assert set(STEMMERS.values()) <= set(Stemmer.algorithms())
    codes = {"cs-CZ": "cs", "Czech": "cs", "cze": "cs", "EN": "en", "ja": "ja", "ukr": "uk"}
    assert {given: language_code(given) for given in codes} == codes
    with pytest.raises(RecipeError, match="Klingon"):
        language_code("Klingon")


@pytest.mark.parametrize(
    ("texts", "language"),
    [
        ([ENGLISH] * 8 + [CZECH] * 30, "cs"),
        ([ENGLISH.upper()], "en"),
        (["Wirtschaft", "Erdöl", "Bildung"], "de"),
        ([f"{GERMAN}\n\ud800\x00"], "de"),
        (["", "12"], "en"),
        ([], "en"),
    ],
)
def test_the_commonest_language_is_detected(texts, language):
    assert detect_language(texts) == language


def test_a_few_strangers_do_not_make_a_collection_mixed():
    assert detect_languages([ENGLISH] * 70 + [GERMAN] * 25 + [CZECH] * 5) == ["en", "de"]
    assert detect_languages([ENGLISH] * 3 + [GERMAN]) == ["en"]


def test_a_model_keeps_the_languages_of_a_mixed_collection(tmp_path):
    texts = [f"{ENGLISH} {number}" for number in range(20)] + [f"{GERMAN} {number}" for number in range(10)]
    corpus = Corpus([Document(str(n), text, labels=("ab"[n % 2],)) for n, text in enumerate(texts)])
    rubrika.train(corpus).save(tmp_path / "model.rubrika")
    model = rubrika.load(tmp_path / "model.rubrika")
    assert (model.language, model.recipe.analyser.other_languages) == ("en", ("de",))
    assert model.pipeline.analyser.analyse(["Regierungsgesetz"]).lengths.tolist() == [2]
    assert rubrika.train(corpus, language="en").recipe.analyser.other_languages == ()
