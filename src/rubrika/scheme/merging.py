"""Joining what several rows, statements or files say about one rubric."""

import unicodedata
from collections.abc import Iterable, Sequence

from rubrika.scheme.scheme import Rubric, base_language


def tidy(text: str) -> str:
    """Give a name one spelling, however its accents and spaces were saved."""
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", " ").split()))


def in_order(items: Iterable[str]) -> tuple[str, ...]:
    """Sort distinct items, so that the order of a file changes nothing."""
    return tuple(sorted(set(items)))


def by_language(tagged: dict[str, str]) -> dict[str, str]:
    """Key texts by plain language; a regional tag such as `en-gb` stays only where its text differs."""
    texts: dict[str, str] = {}
    for tag, text in sorted(tagged.items()):
        if texts.setdefault(base_language(tag), text) != text:
            texts[tag] = text
    return texts


def merge(parts: Sequence[Rubric]) -> Rubric:
    """Join records of one id. The first name in a language stays its name; later ones become synonyms."""
    if len(parts) == 1:
        return parts[0]
    names: dict[str, str] = {}
    scope_notes: dict[str, str] = {}
    synonyms: dict[str, list[str]] = {}
    for part in parts:
        scope_notes = part.scope_notes | scope_notes
        for language, name in part.names.items():
            if names.setdefault(language, name) != name:
                synonyms.setdefault(base_language(language), []).append(name)
        for language, others in part.synonyms.items():
            synonyms.setdefault(language, []).extend(others)
    return Rubric(
        parts[0].id,
        names=dict(sorted(names.items())),
        parents=in_order(parent for part in parts for parent in part.parents),
        synonyms={language: in_order(synonyms[language]) for language in sorted(synonyms)},
        notation=next((part.notation for part in parts if part.notation), ""),
        uri=next((part.uri for part in parts if part.uri), ""),
        scope_notes=dict(sorted(scope_notes.items())),
        related=in_order(other for part in parts for other in part.related),
        retired=any(part.retired for part in parts),
        replaced_by=in_order(other for part in parts for other in part.replaced_by),
    )
