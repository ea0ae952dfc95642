"""One page of a long list."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from fastapi import Query

PageNumber = Annotated[int, Query(ge=1, le=10**9)]


class Paging(NamedTuple):
    items: Sequence[Any]
    number: int
    pages: int
    total: int

    @classmethod
    def of(cls, everything: Sequence[Any], number: int, size: int) -> "Paging":
        """A number past the end gives the last page, since lists shrink while people work through them."""
        pages = max(1, -(-len(everything) // size))
        number = min(number, pages)
        return cls(everything[(number - 1) * size : number * size], number, pages, len(everything))
