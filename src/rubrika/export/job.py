"""What every writer of results is given."""

from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple, TypeVar

from rubrika._util.files import StrPath
from rubrika.corpus.corpus import Document
from rubrika.errors import InputError
from rubrika.policy.results import Result, Status
from rubrika.scheme.scheme import Rubric, Scheme

T = TypeVar("T")
_ENDED: Any = object()

Results = Sequence[Result]
"""One document's results, one from each model."""


class Classifier(NamedTuple):
    """One of the models whose results are written."""

    name: str
    scheme: Scheme | None
    decided: Container[str]

    def rubric(self, id_: str) -> Rubric:
        return self.scheme[id_] if self.scheme is not None and id_ in self.scheme else Rubric(id_)


@dataclass
class Job:
    """The arguments of `write_results`. A writer goes through the results once, by either method."""

    results: Iterable[Results]
    format: str
    models: list[Classifier]
    documents: Iterable[Document] | None
    sources: list[StrPath]
    read_options: dict[str, Any]
    keep_columns: bool
    only: Collection[str]
    language: str | None
    marc_source: str | None
    suggestions: bool
    notes: list[str]
    counts: Counter[str] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[Results]:
        return filter(self._chooser(), self.results)

    @property
    def has_several(self) -> bool:
        return len(self.models) > 1

    def beside(self, originals: Iterable[T]) -> Iterator[tuple[Results, T]]:
        """Pair each document's results with the document, row or record that they came from."""
        is_wanted = self._chooser()
        return (pair for pair in in_step(self.results, originals) if is_wanted(pair[0]))

    def with_documents(self) -> Iterator[tuple[Results, Document]]:
        if self.documents is None:
            return ((results, Document(results[0].id, "")) for results in self)
        return self.beside(self.documents)

    def source_formats(self) -> list[str | None]:
        """Return each source's format; None for a folder or a pipe, and "" for an unreadable file."""
        from rubrika.corpus.reading import source_format

        formats: list[str | None] = [""] * len(self.sources)
        for position, source in enumerate(self.sources):
            with suppress(InputError):
                formats[position] = source_format(source, **self.read_options)
        return formats

    def _chooser(self) -> Callable[[Results], bool]:
        """Return a function that counts a document, and says whether to write it."""
        counts, only, has_several = self.counts, self.only, self.has_several

        def is_wanted(results: Results) -> bool:
            counts[status := status_of(results) if has_several else results[0].status] += 1
            return not only or status in only

        return is_wanted


def status_of(results: Results) -> Status:
    """A document on which the models disagree needs a person."""
    status = results[0].status
    return status if len(results) == 1 or all(each.status == status for each in results) else "review"


def in_step(*streams: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    return zip(*streams, strict=False) if len(streams) == 1 else _several_in_step(streams)


def _several_in_step(streams: Iterable[Iterable[Any]]) -> Iterator[tuple[Any, ...]]:
    for items in zip_longest(*streams, fillvalue=_ENDED):
        for item in items:
            if item is _ENDED:
                raise InputError(
                    "There is not one result for each document. If the input has changed, classify again."
                )
        yield items
