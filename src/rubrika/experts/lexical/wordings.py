"""Which of a rubric's languages are read."""

from collections.abc import Iterable

from rubrika.scheme.scheme import Scheme, base_language
from rubrika.text.analyser import Analyser

_FEW_LANGUAGES = 3


def languages_read(scheme: Scheme, analyser: Analyser) -> list[str]:
    """Return the model's language, then the scheme's others. Of many, only the corpus's and English."""
    others = sorted({base_language(tag) for tag in scheme.languages})
    if len(others) > _FEW_LANGUAGES:
        others = [one for one in others if one in ("en", *analyser.settings.other_languages)]
    return list(dict.fromkeys([analyser.language, *others]))


def tags_read(tags: Iterable[str], languages: list[str]) -> list[str]:
    """Return the tags in these languages or in none. Any language serves a rubric that has none of them."""
    return [tag for tag in tags if not tag or base_language(tag) in languages] or list(tags)
