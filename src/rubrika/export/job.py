"""What every writer of results is given."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, TypeVar

from rubrika._util.files import StrPath
from rubrika.corpus.corpus import Document
from rubrika.errors import InputError
from rubrika.policy.results import Result
from rubrika.scheme.scheme import Rubric, Scheme

T = TypeVar("T")
_ENDED: Any = object()


@dataclass
class Job:
    """The arguments of `write_results`. A writer goes through the results once, by either method."""

    results: Iterable[Result]
    format: str
    documents: Iterable[Document] | None
    scheme: Scheme | None
    sources: list[StrPath]
    read_options: dict[str, Any]
    keep_columns: bool
    only: Collection[str]
    language: str | None
    marc_source: str | None
    decided: Container[str]
    counts: Counter[str] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[Result]:
        return filter(self._is_wanted, self.results)

    def beside(self, originals: Iterable[T]) -> Iterator[tuple[Result, T]]:
        """Pair each result with the document, row or record that it came from."""
        for result, original in zip_longest(self.results, originals, fillvalue=_ENDED):
            if result is _ENDED or original is _ENDED:
                raise InputError(
                    "There is not one result for each document. If the input has changed, classify again."
                )
            if self._is_wanted(result):
                yield result, original

    def with_documents(self) -> Iterator[tuple[Result, Document]]:
        if self.documents is None:
            return ((result, Document(result.id, "")) for result in self)
        return self.beside(self.documents)

    def source_formats(self) -> list[str | None]:
        """Return each source's format; None for a folder or a pipe, and "" for an unreadable file."""
        from rubrika.corpus.reading import source_format

        formats: list[str | None] = [""] * len(self.sources)
        for position, source in enumerate(self.sources):
            with suppress(InputError):
                formats[position] = source_format(source, **self.read_options)
        return formats

    def rubric(self, id_: str) -> Rubric:
        return self.scheme[id_] if self.scheme is not None and id_ in self.scheme else Rubric(id_)

    def _is_wanted(self, result: Result) -> bool:
        self.counts[result.status] += 1
        return not self.only or result.status in self.only
