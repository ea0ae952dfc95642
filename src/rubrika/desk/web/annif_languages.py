"""Telling which of a few languages a text is in."""

from functools import cache
from typing import Any

from rubrika.desk.errors import DeskError
from rubrika.errors import RubrikaError
from rubrika.text.languages import language_code

_READ_CHARACTERS = 20_000
_KNOWN_AS = {"nb": "no"}


def rank_languages(text: str, candidates: list[str]) -> list[dict[str, Any]]:
    """Return the candidates, likeliest first. Null is last, unless the text has no letters."""
    text = text[:_READ_CHARACTERS]
    chances = dict(_identifier().rank(text))
    try:
        codes = {given: language_code(given) for given in candidates}
        scores = {given: chances[_KNOWN_AS.get(code, code)] for given, code in codes.items()}
    except (KeyError, RubrikaError):
        raise DeskError("unsupported candidate languages") from None
    if not any(map(str.isalpha, text)):
        return [{"language": None, "score": 1}]
    total = sum(scores.values())
    ranking = [
        {"language": given, "score": round(scores[given] / total, 6) if total else 0.0}
        for given in sorted(scores, key=scores.__getitem__, reverse=True)
    ]
    return sorted([*ranking, {"language": None, "score": float(not total)}], key=lambda each: -each["score"])


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
