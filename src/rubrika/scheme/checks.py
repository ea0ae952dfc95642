"""A scheme's figures, and the flaws that do not stop it from loading."""

from collections.abc import Iterator
from typing import Any

import msgspec

from rubrika.scheme.labels import fold
from rubrika.scheme.scheme import Scheme


class Flaw(msgspec.Struct):
    kind: str
    rubrics: list[str]
    message: str


def summarise_scheme(scheme: Scheme) -> dict[str, Any]:
    """Count what the scheme holds. All figures but `retired` are of the rubrics in use."""
    used = [rubric for rubric in scheme if not rubric.retired]
    depths = scheme.depths()
    return {
        "rubrics": len(used),
        "retired": len(scheme) - len(used),
        "roots": sum(not rubric.parents for rubric in used),
        "levels": max((depths[rubric.id] for rubric in used), default=0),
        "several_parents": sum(len(rubric.parents) > 1 for rubric in used),
        "synonyms": sum(len(synonyms) for rubric in used for synonyms in rubric.synonyms.values()),
        "notations": sum(bool(rubric.notation) for rubric in used),
        "scope_notes": sum(bool(rubric.scope_notes) for rubric in used),
        "collections": len(scheme.collections),
        "languages": scheme.languages,
        "vocabulary": scheme.profile.name if scheme.profile else None,
    }


def check_scheme(scheme: Scheme) -> list[Flaw]:
    """List what would make labels ambiguous, lose old ones, or leave a result without a name."""
    return [*_shared(scheme), *_unnamed(scheme), *_retirements(scheme)]


def _shared(scheme: Scheme) -> Iterator[Flaw]:
    owners: dict[tuple[str, str, str], dict[str, str]] = {}
    for rubric in scheme:
        terms = [("name", language, name) for language, name in rubric.names.items()]
        terms += [("synonym", language, each) for language, all_ in rubric.synonyms.items() for each in all_]
        terms += [("notation", "", notation) for notation in rubric.notations]
        for kind, language, term in [*terms, ("uri", "", rubric.uri)]:
            if term and not rubric.retired:
                owners.setdefault((kind, language, fold(term)), {})[rubric.id] = term
    for (kind, _, _), terms_by_id in sorted(owners.items()):
        if len(terms_by_id) > 1:
            term = min(terms_by_id.values())
            yield Flaw(f"shared {kind}", sorted(terms_by_id), f"{term!r} cannot serve as a label")


def _unnamed(scheme: Scheme) -> Iterator[Flaw]:
    if any(rubric.names for rubric in scheme):
        for rubric in scheme:
            if not rubric.names and not rubric.retired:
                yield Flaw("no name", [rubric.id], "results will show its id")


def _retirements(scheme: Scheme) -> Iterator[Flaw]:
    for rubric in scheme:
        if rubric.retired and rubric.replaced_by and not scheme.successors(rubric.id):
            yield Flaw("dead replacement", [rubric.id], "its replacements are retired too")
        if not rubric.retired:
            for parent in rubric.parents:
                if scheme[parent].retired:
                    yield Flaw("retired parent", [rubric.id, parent], "the first is in use under the second")
