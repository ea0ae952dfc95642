"""A rubric in words, for a reader that does not know the scheme: an encoder or a language model."""

from msgspec.structs import replace

from rubrika.scheme.scheme import Scheme

_LEVELS_ABOVE = 2


def describe_rubric(scheme: Scheme, id_: str, language: str) -> str:
    """Return a text such as "sport > tennis. A game played with rackets"."""
    rubric = scheme[id_]
    path = [rubric]
    while path[-1].parents and len(path) <= _LEVELS_ABOVE:
        path.append(scheme[path[-1].parents[0]])
    heading = " > ".join(one.name(language) for one in reversed(path))
    description = replace(rubric, scope_notes=rubric.descriptions).scope_note(language)
    return f"{heading}. {description}" if description else heading
