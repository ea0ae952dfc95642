"""Languages: their codes, their stemmers, and telling them apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import exp, sqrt
from typing import Any

from rubrika._util.unicode import normalise
from rubrika.errors import RecipeError
from rubrika.scheme.scheme import base_language
from rubrika.text.identifier import language_identifier

STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek",
    "en": "english", "eo": "esperanto", "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian",
    "fi": "finnish", "fr": "french", "ga": "irish", "hi": "hindi", "hu": "hungarian", "hy": "armenian",
    "id": "indonesian", "it": "italian", "lt": "lithuanian", "nb": "norwegian", "ne": "nepali",
    "nl": "dutch", "nn": "norwegian", "no": "norwegian", "pl": "polish", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sr": "serbian", "hr": "serbian", "bs": "serbian", "st": "sesotho",
    "sv": "swedish", "ta": "tamil", "tr": "turkish", "yi": "yiddish",
}  # fmt: skip
COMPOUNDING = frozenset({"da", "de", "et", "fi", "hu", "nb", "nl", "nn", "no", "sv"})
INFLECTED_WITHOUT_STEMMER = frozenset({"be", "bg", "is", "la", "lv", "mk", "sk", "sl", "sq", "uk"})
_CYRILLIC = {"be", "bg", "kk", "ky", "mk", "mn", "ru", "tg", "uk"}
_OTHER_SCRIPTS = {"ar", "fa", "he", "hi", "hy", "ja", "ka", "ko", "ne", "ta", "th", "yi", "zh"}
# The three-letter codes of library catalogues (ISO 639-2).
_CATALOGUE_CODES = {
    "alb": "sq", "ara": "ar", "arm": "hy", "baq": "eu", "bel": "be", "bos": "bs", "bul": "bg", "cat": "ca",
    "ces": "cs", "chi": "zh", "cze": "cs", "dan": "da", "deu": "de", "dut": "nl", "ell": "el", "eng": "en",
    "epo": "eo", "est": "et", "eus": "eu", "fas": "fa", "fin": "fi", "fra": "fr", "fre": "fr", "ger": "de",
    "gle": "ga", "gre": "el", "hin": "hi", "hrv": "hr", "hun": "hu", "hye": "hy", "ice": "is", "ind": "id",
    "isl": "is", "ita": "it", "jpn": "ja", "kor": "ko", "lat": "la", "lav": "lv", "lit": "lt", "mac": "mk",
    "mkd": "mk", "nep": "ne", "nld": "nl", "nno": "nn", "nob": "nb", "nor": "no", "per": "fa", "pol": "pl",
    "por": "pt", "ron": "ro", "rum": "ro", "rus": "ru", "slk": "sk", "slo": "sk", "slv": "sl", "sot": "st",
    "spa": "es", "sqi": "sq", "srp": "sr", "swe": "sv", "tam": "ta", "tur": "tr", "ukr": "uk", "yid": "yi",
    "zho": "zh",
}  # fmt: skip
SAMPLE_TEXTS, SAMPLE_CHARACTERS, _VOTE_CHARACTERS = 240, 400, 30
_SURE, _LEAST_SHARE, _LEAST_VOTES = 0.7, 0.12, 3
_WORD = re.compile(r"[^\s\d\x00\ud800-\udfff]+")


def language_code(given: str) -> str:
    """Turn `cs`, `cs-CZ`, `cze` or `Czech` into `cs`."""
    code = base_language(given.strip())
    code = _CATALOGUE_CODES.get(code) or next((c for c, name in STEMMERS.items() if name == code), code)
    if code == "cz":
        raise RecipeError("'cz' is a country. The code of Czech is 'cs'.")
    if not re.fullmatch("[a-z]{2,3}", code):
        raise RecipeError(f"Unknown language {given!r}. Give a two-letter code, such as en, cs or ru.")
    return code


def scripts_of(language: str) -> set[str]:
    """Return which of the Latin, Cyrillic and Greek scripts the language is written in."""
    if language in ("sr", "hr", "bs"):
        return {"latin", "cyrillic"}
    if language in _OTHER_SCRIPTS:
        return set()
    return {"cyrillic" if language in _CYRILLIC else "greek" if language == "el" else "latin"}


def detect_language(texts: Sequence[str]) -> str:
    return detect_languages(texts)[0]


def detect_languages(texts: Sequence[str]) -> list[str]:
    """Return the commonest language in an even sample of the texts, and then any with a fair share."""
    identifier = language_identifier()
    votes = [_likeliest(identifier, passage) for passage in _passages(texts)]
    weights: dict[str, float] = defaultdict(float)
    for code, chance in votes:
        weights[code] += chance
    main = max(weights, key=weights.__getitem__, default="en")
    sure = Counter(code for code, chance in votes if chance >= _SURE and code != main)
    least = max(_LEAST_SHARE * len(votes), _LEAST_VOTES)
    return [main, *(code for code, count in sure.most_common() if count >= least)]


def _likeliest(identifier: Any, passage: str) -> tuple[str, float]:
    # A dialect or an old form, such as Cantonese or Ancient Greek, has a longer code than its language.
    ranking = [(code, score) for code, score in identifier.rank(passage) if len(code) == 2]
    (best, highest), temperature = ranking[0], sqrt(len(passage.encode()))
    return best, 1 / sum(exp((score - highest) / temperature) for _, score in ranking)


def _passages(texts: Sequence[str]) -> Iterator[str]:
    """Yield the openings of a sample of the texts. Those too short to tell much are joined."""
    passage = ""
    for text in texts[:: len(texts) // SAMPLE_TEXTS + 1]:
        opening = normalise("NFKC", text[:SAMPLE_CHARACTERS]).lower()
        passage += "".join(word + " " for word in _WORD.findall(opening))
        if len(passage) >= _VOTE_CHARACTERS:
            yield passage
            passage = ""
    if passage:
        yield passage
