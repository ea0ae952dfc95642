"""The results of `Model.classify`: a list that also turns into a frame, and shows itself in a notebook."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Literal, get_args

from rubrika.corpus.arguments import as_documents
from rubrika.corpus.corpus import Document
from rubrika.errors import InputError, offer_choices
from rubrika.inputs.frames import FrameColumns, FrameKind
from rubrika.policy.results import Result, Suggestion
from rubrika.progress import track

Shape = Literal["wide", "long", "scores"]
_SHOWN = 10
_LEAST_TRACKED = 1000


class Results(list[Result]):
    """One result for each document, in order."""

    notes: Sequence[str] = ()
    """What was understood of the columns, and any warning about the documents as a whole."""
    _kind = FrameKind()
    _first: Sequence[Document] = ()
    _in_order: Sequence[Result] = ()
    """The list as it was made, since its owner may sort it."""

    @classmethod
    def of(cls, source: Any, options: dict[str, Any], classify: Callable[..., Iterator[Result]]) -> "Results":
        """Read a source with these options, and gather what `classify(documents, notes=notes)` yields."""
        notes: list[str] = []
        documents = iter(as_documents(source, notes, **options))
        first = list(islice(documents, _SHOWN))
        stream = classify(chain(first, documents), notes=notes)
        size = len(source) if hasattr(source, "__len__") and not isinstance(source, str) else 0
        results = cls(track(stream, "Classifying", size) if size >= _LEAST_TRACKED else stream)
        results.notes, results._kind, results._first = notes, FrameKind.of(source), first
        results._in_order = tuple(results)
        return results

    def __getitem__(self, index: Any) -> Any:
        """A slice is `Results` too."""
        found = super().__getitem__(index)
        if isinstance(index, slice):
            found = Results(found)
            vars(found).update(vars(self))
        return found

    def to_frame(self, shape: Shape = "wide", library: str | None = None) -> Any:
        """Return a frame of the kind that was classified, with its index.

        Parameters
        ----------
        shape : "wide" has a row for each document, with its best rubric and lists of the assigned ones.
            "long" has a row for each listed rubric, and one for a document without any. "scores" has a
            row for each document and a column for each listed rubric.
        library : "pandas", "polars", "pyarrow" or "datasets", for another kind.
        """
        if shape not in get_args(Shape):
            raise InputError(f"Unknown shape {shape!r}. {offer_choices(str(shape), get_args(Shape))}")
        places = {id(result): row for row, result in enumerate(self._in_order)}
        owners = [result for result in self for _ in _listed(result)] if shape == "long" else self
        rows = [places[id(result)] for result in owners] if places.keys() >= set(map(id, self)) else None
        columns = {"wide": _wide, "long": _long, "scores": _scores}[shape](self)
        return self._kind.frame(columns, rows, library)

    def _repr_html_(self) -> str:
        from rubrika.policy.result_html import results_html

        texts = dict(zip(map(id, self._in_order), self._first, strict=False))
        return results_html(self, [texts.get(id(one), Document("", "")) for one in self[:_SHOWN]], self.notes)


def _fields(items: Iterable[Any], **names: str) -> FrameColumns:
    items = list(items)
    return {column: [getattr(item, name, None) for item in items] for column, name in names.items()}


def _errors(results: list[Result]) -> FrameColumns:
    return _fields(results, error="error") if any(result.error for result in results) else {}


def _wide(results: list[Result]) -> FrameColumns:
    best = (next((rubric for rubric in result.rubrics if rubric.assigned), None) for result in results)
    return (
        _fields(results, id="id", status="status", confidence="confidence")
        | _fields(best, rubric="id", name="name", score="score")
        | _fields(results, rubrics="assigned", filed="filed")
        | (
            {"broader": [[one.id for one in r.broader] for r in results]}
            if any(r.broader for r in results)
            else {}
        )
        | _errors(results)
    )


def _listed(result: Result) -> Sequence[Suggestion | None]:
    """A document without rubrics has a row all the same."""
    return list[Suggestion | None](result.rubrics) or [None]


def _long(results: list[Result]) -> FrameColumns:
    owners = [result for result in results for _ in _listed(result)]
    rubrics = [rubric for result in results for rubric in _listed(result)]
    columns = _fields(owners, id="id", status="status") | _fields(
        rubrics, rubric="id", name="name", score="score"
    )
    columns |= {
        key: [bool(getattr(rubric, key, False)) for rubric in rubrics] for key in ("assigned", "filed")
    }
    if any(rubric and rubric.reason for rubric in rubrics):
        columns["evidence"] = list(map(_words, rubrics))
    return columns | _errors(owners)


def _words(rubric: Suggestion | None) -> str:
    reason = rubric.reason if rubric else None
    cues = (*reason.names, *reason.supporting, *reason.rules) if reason else ()
    return ", ".join(dict.fromkeys(cue.text for cue in cues))


def _scores(results: list[Result]) -> FrameColumns:
    """A rubric that a result does not list has no score there."""
    ids = sorted({rubric.id for result in results for rubric in result.rubrics})
    columns: FrameColumns = {id_: [None] * len(results) for id_ in ids}
    for row, result in enumerate(results):
        for rubric in result.rubrics:
            columns[rubric.id][row] = rubric.score
    return columns
