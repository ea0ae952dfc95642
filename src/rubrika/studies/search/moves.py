"""The changes that tuning may try, read from the types and values of a recipe's own settings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from msgspec import inspect

from rubrika.model.recipes.recipe import Recipe

_FIRST = (
    "threshold", "cost", "idf", "strength", "pairs", "lead", "emphasis", "promotion", "demotion",
    "min_precision", "smoothing", "size", "neighbours", "norm", "limit", "query_terms",
)  # fmt: skip
"""The settings that most often matter, in the order they are tried. The others follow."""
_LEFT_ALONE = {"seed", "shuffle", "stems", "tokens", "pooling"}
_FROM_NOTHING = 0.5
_LARGEST_SHARE_SCALE = 100


class Move(NamedTuple):
    key: str
    start: Any
    """The starting recipe's value."""
    step: Callable[[Any], Any]
    """From a value to the next one to try, or to None if there is none."""


def moves_of(recipe: Recipe) -> list[Move]:
    """Return the moves, likeliest first. The analyser, hierarchy, cuts and policy are the user's."""
    tables = {f"experts.{name}": method.settings for name, method in reversed(recipe.experts.items())}
    tables |= {"shortlist": recipe.shortlist, "combiner": recipe.combiner.settings}
    moves = [
        move for key, table in tables.items() for move in _moves(key, inspect.type_info(type(table)), table)
    ]
    if len(recipe.shortlist.proposers) > 1:
        weights = recipe.shortlist.proposers.items()
        for name, weight in weights:
            moves += _moves(f"shortlist.proposers.{name}", inspect.FloatType(gt=0), weight)

    def rank(move: Move) -> tuple[int, int]:
        parts = move.key.split(".")
        # A learning combiner finds its own threshold, and the last expert listed is usually the strongest.
        is_first = parts[-1] in _FIRST and (parts[-1] != "threshold" or len(recipe.experts) == 1)
        is_minor = parts[0] == "experts" and parts[1] != list(recipe.experts)[-1]
        return (is_minor if is_first else 2 + is_minor), _FIRST.index(parts[-1]) if is_first else 0

    return sorted((move for move in moves if not _is_idle(move.key)), key=rank)


def _is_idle(key: str) -> bool:
    name = key.rpartition(".")[2]
    return name in _LEFT_ALONE or name.startswith("online_")


def _moves(key: str, kind: Any, value: Any) -> Iterator[Move]:
    if isinstance(kind, inspect.Metadata):
        yield from _moves(key, kind.type, value)
    elif isinstance(kind, inspect.UnionType) and value is not None:
        for member in kind.types:
            if isinstance(member, inspect.FloatType | inspect.IntType) and type(value) in (int, float):
                yield from _moves(key, member, value)
    elif isinstance(kind, inspect.StructType):
        for field in kind.fields:
            yield from _moves(f"{key}.{field.name}", field.type, getattr(value, field.name))
    elif isinstance(kind, inspect.BoolType | inspect.LiteralType):
        for choice in getattr(kind, "values", (False, True)):
            if choice != value:
                yield Move(key, value, partial(_chosen, choice))
    elif isinstance(kind, inspect.FloatType | inspect.IntType):
        yield from (Move(key, value, partial(_scaled, kind, factor)) for factor in (2.0, 0.5))


def _chosen(choice: Any, value: Any) -> Any:
    return None if value == choice else choice


def _scaled(kind: Any, factor: float, value: float) -> float | None:
    """Double or halve the distance from the lower bound; for a share, the odds."""
    low = next((bound for bound in (kind.ge, kind.gt) if bound is not None), 0)
    high = next((bound for bound in (kind.le, kind.lt) if bound is not None), float("inf"))
    if isinstance(kind, inspect.IntType):
        moved = min(max(round(value * factor), low + (kind.gt is not None)), high)  # 0 often means "no limit"
    elif value == low:
        moved = low + _FROM_NOTHING * min(1, high - low) if factor > 1 else value
    elif low == 0 and high in (1, _LARGEST_SHARE_SCALE):
        share = value / high
        moved = high * (factor * share / (factor * share + 1 - share) if share < 1 else min(factor * 1.6, 1))
    else:
        moved = min(low + (value - low) * factor, high)
    moved = moved if isinstance(kind, inspect.IntType) else float(f"{moved:.4g}")
    return None if moved == value else moved
