"""Data frames of any library, in and out: pandas, Polars, Arrow and Hugging Face datasets."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from rubrika.errors import InputError, MissingExtraError, offer_choices
from rubrika.inputs.class_names import ClassNames
from rubrika.inputs.tables import distinct_names

FrameColumns = dict[str, list[Any]]
LIBRARIES = ("pandas", "polars", "pyarrow", "datasets")
_BATCH_ROWS = 4096


def library_of(source: Any) -> str | None:
    """Return the library whose frame or series this is, without importing any."""
    homes = (kind.__module__.partition(".")[0] for kind in type(source).__mro__)
    return next((home for home in homes if home in LIBRARIES), None)


def is_frame(source: Any) -> bool:
    """Tell whether this is a frame with columns, rather than a series or anything else."""
    # In Arrow, only the tables have names for their columns.
    has_columns = any(hasattr(type(source), name) for name in ("columns", "column_names"))
    return has_columns and library_of(source) is not None


def frame_batches(frame: Any) -> Iterator[FrameColumns]:
    """Yield a frame's columns, some rows at a time. A missing value is None, and a class has its name.

    A named index of pandas counts as a column.
    """
    library = library_of(frame)
    if library == "datasets":
        if isinstance(frame, Mapping):
            raise InputError(f"This dataset has several splits. Give one of them: {', '.join(frame)}.")
        names = ClassNames.of(frame.features.to_dict() if frame.features else {})
        yield from map(names.applied, frame.with_format(None).iter(_BATCH_ROWS))
        return
    import narwhals

    names = ClassNames()
    if library == "pandas":
        if all(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index()
        frame = frame.set_axis(distinct_names(map(str, frame.columns)), axis="columns")
    elif library == "pyarrow":
        frame = sys.modules["pyarrow"].table(frame)
        names = ClassNames.stored((frame.schema.metadata or {}).get(b"huggingface"))
    table = narwhals.from_native(frame).lazy().collect()
    for start in range(0, len(table), _BATCH_ROWS):
        part = table[start : start + _BATCH_ROWS]
        yield names.applied(
            {column.name: series_values(column.to_native()) for column in part.iter_columns()}
        )


def frame_columns(frame: Any) -> FrameColumns:
    """Return all that `frame_batches` yields, at once."""
    columns: FrameColumns = {}
    for batch in frame_batches(frame):
        for name, values in batch.items():
            columns.setdefault(name, []).extend(values)
    return columns


def series_values(series: Any) -> list[Any]:
    """Return the values of a series, an array or a list. A missing one is None, or NaN."""
    match library_of(series):
        case "pandas":
            cells = zip(series.tolist(), series.isna().tolist(), strict=True)
            return [None if absent else value for value, absent in cells]
        case "polars":
            return series.to_list()
        case "pyarrow":
            return series.to_pylist()
    series = series.toarray() if hasattr(series, "toarray") else series
    return series.tolist() if hasattr(series, "tolist") else list(series)


def _usual_library() -> str:
    in_use = [library for library in LIBRARIES[:2] if library in sys.modules]
    return next(iter(in_use or filter(find_spec, LIBRARIES[:2])), "pandas")


class FrameKind(NamedTuple):
    """How to give back a frame like the one that was given."""

    library: str | None = None
    index: Any = None
    """That of pandas."""

    @classmethod
    def of(cls, source: Any) -> "FrameKind":
        library = library_of(source)
        return cls(library, source.index if library == "pandas" and hasattr(source, "index") else None)

    def frame(
        self, columns: FrameColumns, rows: Sequence[int] | None = None, library: str | None = None
    ) -> Any:
        """Make a frame whose rows stand for these rows of the given one.

        If none was given, it is of pandas, or of Polars where only that is in use.
        """
        library = library or self.library or _usual_library()
        if library not in LIBRARIES:
            raise InputError(f"Unknown library of frames {library!r}. {offer_choices(library, LIBRARIES)}")
        if find_spec(library) is None:
            raise MissingExtraError(
                f"A frame needs {library}, which is not installed. Run: pip install {library}"
            )
        if library == "datasets":
            return import_module(library).Dataset.from_dict(columns)
        import narwhals

        frame = narwhals.from_dict(columns, backend=library).to_native()  # type: ignore[arg-type]
        if library == "pandas" and self.index is not None and rows is not None:
            # To pandas, a name that both the index and a column have is ambiguous.
            frame = frame.drop(columns="id", errors="ignore") if "id" in self.index.names else frame
            frame.index = self.index.take(list(rows))
        return frame
