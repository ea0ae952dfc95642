"""Which encoder serves a corpus when the recipe names none."""

from rubrika.executor import spans
from rubrika.scheme.scheme import Scheme, base_language
from rubrika.text.analyser import Analyser
from rubrika.text.languages import detect_languages

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISIONS = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}

_NAMES, _NAMES_IN_A_TEXT = 1000, 20


def default_encoder(scheme: Scheme, analyser: Analyser) -> str:
    """The English one is quicker and better on English, if the rubrics are named in English too."""
    if analyser.language != "en" or analyser.settings.other_languages:
        return MULTILINGUAL
    if "en" in map(base_language, scheme.languages):
        return ENGLISH
    names = [rubric.name("en") for rubric in scheme.rubrics[:: len(scheme) // _NAMES + 1]]
    texts = [", ".join(names[span]) for span in spans(len(names), _NAMES_IN_A_TEXT)]
    return ENGLISH if not scheme.languages and detect_languages(texts)[0] == "en" else MULTILINGUAL
