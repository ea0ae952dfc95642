"""Small changes to a scheme, as an editor makes them. Each returns a scheme that continues the given one."""

from collections.abc import Iterable
from itertools import count

from msgspec.structs import replace

from rubrika.errors import SchemeError
from rubrika.scheme.labels import fold
from rubrika.scheme.scheme import Rubric, Scheme

LONGEST_NAME = 500


def add(scheme: Scheme, rubric: Rubric, language: str) -> Scheme:
    """Add a rubric, last. One without an id gets its notation or its name as that."""
    name = _checked_name(scheme, rubric.names.get(language, ""), rubric.parents, language)
    if rubric.id in scheme:
        raise SchemeError(
            f"The id {rubric.id!r} belongs to “{scheme[rubric.id].name(language)}”. Give another."
        )
    for other in scheme:
        if rubric.notation in other.notations and not other.retired:
            raise SchemeError(
                f"The notation {rubric.notation} belongs to “{other.name(language)}”. Give another."
            )
    stem = rubric.id or rubric.notation or name
    ids = (stem if number == 1 else f"{stem} {number}" for number in count(1))
    id_ = next(each for each in ids if each not in scheme)
    return scheme.with_rubrics([*scheme, replace(rubric, id=id_, names={language: name})])


def rename(scheme: Scheme, id_: str, name: str, language: str) -> Scheme:
    """The old name becomes a synonym, so that files and people who still use it find the rubric."""
    rubric = scheme[id_]
    name = _checked_name(scheme, name, rubric.parents, language, id_)
    if name == rubric.name(language):
        return scheme
    tag = "" if "" in rubric.names and language not in rubric.names else language
    renamed = replace(rubric, names=rubric.names | {tag: name})
    return _with(scheme, [_with_synonyms(renamed, {tag: rubric.names.get(tag, "")})])


def move(scheme: Scheme, id_: str, parent: str | None, leaving: str | None, language: str) -> Scheme:
    """Put a rubric under `parent`, or at the top, instead of under `leaving`. Its other parents stay."""
    rubric = scheme[id_]
    if parent is not None and parent in (id_, *scheme.descendants(id_)):
        raise SchemeError(f"“{rubric.name(language)}” cannot go under itself or under a rubric below it.")
    parents = (
        () if parent is None else _distinct([parent, *(each for each in rubric.parents if each != leaving)])
    )
    if set(parents) == set(rubric.parents):
        return scheme
    _checked_name(scheme, rubric.name(language), parents[:1], language, id_)
    return _with(scheme, [replace(rubric, parents=parents)])


def merge(scheme: Scheme, id_: str, heir: str) -> Scheme:
    """Retire a rubric. Its heir takes its documents, the rubrics below it, and its names as synonyms."""
    if heir == id_:
        raise SchemeError("A rubric cannot be merged into itself. Choose another.")
    gone, way_up = scheme[id_], {heir, *scheme.ancestors(heir)}
    changed = {id_: replace(gone, retired=True, replaced_by=(heir,), parents=())}
    for child in map(scheme.__getitem__, scheme.children(id_)):
        # A child that leads down to the heir cannot hang under it, so it moves up.
        instead = gone.parents if child.id in way_up else (heir,)
        parents = (each for parent in child.parents for each in (instead if parent == id_ else (parent,)))
        changed[child.id] = replace(child, parents=_distinct(parents))
    changed[heir] = _with_synonyms(changed.get(heir, scheme[heir]), gone.names)
    return _with(scheme, changed.values())


def _checked_name(scheme: Scheme, typed: str, parents: tuple[str, ...], language: str, own: str = "") -> str:
    name = " ".join(typed.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise SchemeError(f"Give the rubric a name of 1 to {LONGEST_NAME} characters.")
    beside, folded = (
        [each for parent in parents for each in scheme.children(parent)] if parents else scheme.roots(),
        fold(name),
    )
    for other in map(scheme.__getitem__, beside):
        if other.id != own and not other.retired and fold(other.name(language)) == folded:
            raise SchemeError(
                f"“{other.name(language)}” is already there. Choose another name, or merge the two."
            )
    return name


def _with_synonyms(rubric: Rubric, names: dict[str, str]) -> Rubric:
    synonyms = {tag: (*rubric.synonyms.get(tag, ()), names.get(tag, "")) for tag in rubric.synonyms | names}
    kept = {
        tag: _distinct(each for each in listed if each and fold(each) != fold(rubric.names.get(tag, "")))
        for tag, listed in synonyms.items()
    }
    return replace(rubric, synonyms={tag: listed for tag, listed in kept.items() if listed})


def _with(scheme: Scheme, changed: Iterable[Rubric]) -> Scheme:
    by_id = {rubric.id: rubric for rubric in changed}
    return scheme.with_rubrics(by_id.get(rubric.id, rubric) for rubric in scheme)


def _distinct(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))
