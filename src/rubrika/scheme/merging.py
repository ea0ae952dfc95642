"""Joining what several rows, statements or files say about one rubric."""

from collections.abc import Iterable, Sequence
from typing import Any

from rubrika._util.unicode import normalise
from rubrika.scheme.scheme import Rubric, base_language


def tidy(text: str) -> str:
    """Give a name one spelling, however its accents and spaces were saved."""
    text = " ".join(text.replace("\0", " ").split())
    return text if text.isascii() else normalise("NFC", text)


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


def joined_notes(notes: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Make one text in each language of a rubric's notes, given with their tags."""
    texts: dict[str, str] = {}
    for tag, note in notes:
        if note not in (before := texts.get(tag, "")):
            texts[tag] = f"{before}{' ' if before[-1] in '.!?' else '. '}{note}" if before else note
    return by_language(texts)


def described(scope_notes: dict[str, str], definitions: dict[str, str]) -> dict[str, Any]:
    """Return a rubric's fields `scope_notes` and `definitions`."""
    beside = {tag: text for tag, text in definitions.items() if scope_notes.get(tag, text) != text}
    return {"scope_notes": dict(sorted((definitions | scope_notes).items())), "definitions": beside}


def merge(parts: Sequence[Rubric]) -> Rubric:
    """Join records of one id. The first name in a language stays its name; later ones become synonyms."""
    if len(parts) == 1:
        return parts[0]
    names: dict[str, str] = {}
    synonyms: dict[str, list[str]] = {}
    for part in parts:
        for language, name in part.names.items():
            if names.setdefault(language, name) != name:
                synonyms.setdefault(base_language(language), []).append(name)
        for language, others in part.synonyms.items():
            synonyms.setdefault(language, []).extend(others)
    notations = list(dict.fromkeys(notation for part in parts for notation in part.notations))
    return Rubric(
        parts[0].id,
        names=dict(sorted(names.items())),
        parents=in_order(parent for part in parts for parent in part.parents),
        synonyms={language: in_order(synonyms[language]) for language in sorted(synonyms)},
        notation=notations[0] if notations else "",
        uri=next((part.uri for part in parts if part.uri), ""),
        scope_notes=joined_notes(note for part in parts for note in part.scope_notes.items()),
        related=in_order(other for part in parts for other in part.related),
        retired=any(part.retired for part in parts),
        replaced_by=in_order(other for part in parts for other in part.replaced_by),
        other_notations=in_order(notations[1:]),
        definitions=joined_notes(note for part in parts for note in part.definitions.items()),
        heading=next((part.heading for part in parts if part.heading), ""),
    )
