"""A scheme drawn as text."""

from collections.abc import Iterator

from rubrika.scheme.scheme import Scheme

_SCREEN = 60


def outline(
    scheme: Scheme, tops: list[str] | None = None, depth: int | None = None, language: str | None = None
) -> Iterator[str]:
    """Yield the lines of the tree of rubrics in use. Without a `depth`, it is cut to about a screen."""
    if tops is None:
        tops = [r.id for r in scheme if not r.retired and all(scheme[id_].retired for id_ in r.parents)]
    tops = _in_shelf_order(scheme, tops, language)
    shown = tops if depth is not None else tops[:_SCREEN]
    levels = _levels_on_a_screen(scheme, tops) if depth is None else depth
    drawn: set[str] = set()
    stack = [(id_, "", "", 1) for id_ in reversed(shown)] if levels else []
    while stack:
        id_, lead, indent, level = stack.pop()
        below = _below(scheme, id_)
        # A rubric with several parents opens once, or the tree could grow exponentially.
        opens = level < levels and id_ not in drawn
        hidden = f" +{len(below):,}" if below and not opens else ""
        yield f"{lead}{_caption(scheme, id_, language)}{hidden}"
        if opens:
            drawn.add(id_)
            for position, child in enumerate(reversed(_in_shelf_order(scheme, below, language))):
                branch, stem = ("├─ ", "│  ") if position else ("└─ ", "   ")
                stack.append((child, indent + branch, indent + stem, level + 1))
    if len(shown) < len(tops):
        yield f"... and {len(tops) - len(shown):,} more; --depth 1 lists them."


def describe_rubric(scheme: Scheme, id_: str, language: str | None = None) -> list[str]:
    """Return a line for each thing known about a rubric."""
    rubric = scheme[id_]
    facts = [("id", id_), ("uri", rubric.uri if rubric.uri != id_ else "")]
    facts += [("notation", "; ".join(rubric.notations)), ("marc", rubric.heading)]
    facts += [(f"name {tag}", name) for tag, name in rubric.names.items()]
    facts += [(f"synonyms {tag}", "; ".join(synonyms)) for tag, synonyms in rubric.synonyms.items()]
    facts += [(f"definition {tag}", text) for tag, text in rubric.definitions.items()]
    facts += [("scope note", rubric.scope_note(language)), ("retired", "yes" if rubric.retired else "")]
    for heading, ids in (
        ("parent", rubric.parents),
        ("related", rubric.related),
        ("replaced by", rubric.replaced_by),
    ):
        facts += [(heading, _caption(scheme, other, language)) for other in ids if other in scheme]
    return [f"{heading:12} {value}" for heading, value in facts if value]


def _caption(scheme: Scheme, id_: str, language: str | None) -> str:
    name, code = scheme[id_].name(language), scheme[id_].notation or id_
    return name if f"{name} ".startswith(f"{code} ") else f"{name} ({code})"


def _below(scheme: Scheme, id_: str) -> list[str]:
    return [child for child in scheme.children(id_) if not scheme[child].retired]


def _in_shelf_order(scheme: Scheme, ids: list[str], language: str | None) -> list[str]:
    """By notation; else by name where ids are URIs, whose order means nothing; else by id."""
    return sorted(
        ids,
        key=lambda id_: (
            scheme[id_].notation,
            scheme[id_].name(language).casefold() if scheme[id_].uri else id_,
        ),
    )


def _levels_on_a_screen(scheme: Scheme, tops: list[str]) -> int:
    levels, lines, level = 1, len(tops), tops
    while level := [child for id_ in level for child in _below(scheme, id_)]:
        lines += len(level)
        if lines > _SCREEN:
            break
        levels += 1
    return levels
