"""Telling which of a few languages a text is in."""

from typing import Any

from rubrika.desk.errors import DeskError
from rubrika.errors import RubrikaError
from rubrika.text.identifier import language_identifier
from rubrika.text.languages import language_code

_READ_CHARACTERS = 20_000
_KNOWN_AS = {"nb": "no"}
_WEIGHT_OF_OTHERS = 0.01
"""The caller expects a candidate, so another language must be this much likelier before null comes first."""


def rank_languages(text: str, candidates: list[str]) -> list[dict[str, Any]]:
    """Return the candidates, likeliest first. Null stands for a text that is clearly in none of them."""
    text = text[:_READ_CHARACTERS]
    chances = dict(language_identifier(probabilities=True).rank(text))
    try:
        codes = {given: _KNOWN_AS.get(code := language_code(given), code) for given in candidates}
        scores: dict[str | None, float] = {given: chances[code] for given, code in codes.items()}
    except (KeyError, RubrikaError):
        raise DeskError("unsupported candidate languages") from None
    if not any(map(str.isalpha, text)):
        return [{"language": None, "score": 1}]
    scores[None] = _WEIGHT_OF_OTHERS * max(
        chance for code, chance in chances.items() if code not in codes.values()
    )
    total, ranking = sum(scores.values()), sorted(scores.items(), key=lambda pair: -pair[1])
    return [{"language": code, "score": round(score / total, 6)} for code, score in ranking]
