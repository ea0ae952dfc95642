"""What a study makes of the language that it is given, as training would."""

from collections.abc import Sequence

from rubrika.corpus.corpus import Document
from rubrika.scheme.scheme import Scheme
from rubrika.text.languages import detect_language, language_code

_SAMPLED_DOCUMENTS = 1000


def language_of(documents: Sequence[Document], given: str | None, scheme: Scheme | None = None) -> str:
    """Without documents, the scheme's names tell."""
    if given:
        return language_code(given)
    texts = [document.full_text for document in documents[:: len(documents) // _SAMPLED_DOCUMENTS + 1]]
    return detect_language(texts or [rubric.name() for rubric in scheme or ()])
