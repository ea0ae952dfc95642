"""Rules as the parser gives them. A `place` counts characters from the start of the rules."""

from collections.abc import Iterator
from typing import NamedTuple


class Words(NamedTuple):
    """A word or a phrase."""

    text: str
    place: int


class Operation(NamedTuple):
    operator: str
    """One of AND, OR, NOT, NEAR, ~, ^ and the six relations."""
    operands: tuple["Query", ...]
    number: float = 0.0


Query = Words | Operation


class Rule(NamedTuple):
    rubric: str
    order: str
    """Either "force", "forbid", or "" for a rule that only suggests."""
    query: Query
    place: int
    text: str = ""
    """The rule as written, on one line and without comments."""


def words_of(query: Query) -> Iterator[Words]:
    """Yield a query's words and phrases from left to right."""
    if isinstance(query, Operation):
        for operand in query.operands:
            yield from words_of(operand)
    else:
        yield query
