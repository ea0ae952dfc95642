"""Languages: their codes, their stemmers, and telling them apart."""

import re
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

from rubrika.errors import RecipeError
from rubrika.scheme.scheme import base_language

STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian",
    "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian",
    "id": "indonesian", "it": "italian", "lt": "lithuanian", "nb": "norwegian", "ne": "nepali",
    "nl": "dutch", "nn": "norwegian", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sr": "serbian", "hr": "serbian", "bs": "serbian", "st": "sesotho",
    "sv": "swedish", "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip
# The three-letter codes of library catalogues (ISO 639-2), for the languages above.
_CATALOGUE_CODES = {
    "ara": "ar", "arm": "hy", "baq": "eu", "bos": "bs", "cat": "ca", "ces": "cs", "cze": "cs", "dan": "da",
    "deu": "de", "dut": "nl", "ell": "el", "eng": "en", "epo": "eo", "est": "et", "eus": "eu", "fas": "fa",
    "fin": "fi", "fra": "fr", "fre": "fr", "ger": "de", "gle": "ga", "gre": "el", "hin": "hi", "hrv": "hr",
    "hun": "hu", "hye": "hy", "ind": "id", "ita": "it", "lit": "lt", "nep": "ne", "nld": "nl", "nno": "nn",
    "nob": "nb", "nor": "no", "per": "fa", "pol": "pl", "por": "pt", "ron": "ro", "rum": "ro", "rus": "ru",
    "sot": "st", "spa": "es", "srp": "sr", "swe": "sv", "tam": "ta", "tur": "tr", "yid": "yi",
}  # fmt: skip
_SAMPLE_TEXTS, _SAMPLE_CHARACTERS, _TEXTS_IN_A_VOTE = 120, 400, 4
_LOADING: ContextVar[Future[Any] | None] = ContextVar("loading", default=None)


def language_code(given: str) -> str:
    """Turn `cs`, `cs-CZ`, `cze` or `Czech` into `cs`."""
    code = base_language(given.strip())
    code = _CATALOGUE_CODES.get(code) or next((c for c, name in STEMMERS.items() if name == code), code)
    if code == "cz":
        raise RecipeError("'cz' is a country. The code of Czech is 'cs'.")
    if not re.fullmatch("[a-z]{2,3}", code):
        raise RecipeError(f"Unknown language {given!r}. Give a two-letter code, such as en, cs or ru.")
    return code


def prepare_detection() -> None:
    """Start loading the identifier for the next detection, so that other start-up work overlaps it."""
    # Not the library's shared identifier, which would hold 70 MB for good.
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    pool = ThreadPoolExecutor(1)
    _LOADING.set(pool.submit(LanguageIdentifier.from_model_file, MODEL_FILE))
    pool.shutdown(wait=False)


def detect_language(texts: Sequence[str]) -> str:
    """Return the commonest language in an even sample of the texts."""
    while (loading := _LOADING.get()) is None:
        prepare_detection()
    _LOADING.set(None)
    identifier = loading.result()
    sample = [text[:_SAMPLE_CHARACTERS].lower() for text in texts[:: len(texts) // _SAMPLE_TEXTS + 1]]
    joined = (" ".join(sample[at : at + _TEXTS_IN_A_VOTE]) for at in range(0, len(sample), _TEXTS_IN_A_VOTE))
    votes = Counter(
        identifier.classify(text.encode("utf-8", "replace"))[0] for text in joined if text.strip()
    )
    return votes.most_common(1)[0][0] if votes else "en"
