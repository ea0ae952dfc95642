"""`read_corpus` and `read_documents`: from any source to documents."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from rubrika.corpus.corpus import Corpus, Document, FrameSource
from rubrika.corpus.formats import FORMATS, format_of, named_format, read_as
from rubrika.corpus.implied import settle_labels
from rubrika.corpus.minus_one import settle_by_scheme
from rubrika.corpus.options import Layout, ReadContext, keywords_explained, printable_name
from rubrika.corpus.options import ReadOptions as ReadOptions
from rubrika.corpus.outcome import check_joined
from rubrika.corpus.summary import summarise_reading
from rubrika.corpus.uniting import unfile_bare_rejections, unite_rows
from rubrika.errors import InputError
from rubrika.inputs.frames import FrameKind, is_frame
from rubrika.inputs.opening import STDIN, open_input
from rubrika.progress import track

_PROGRESS_STEP = 100


def read_corpus(*sources: Any, **options: Any) -> Corpus:
    """Read documents with their labels. Anything unreadable is an error that names its place.

    A source is the path of a file or folder, "-" for standard input, a frame or a series, or a list
    of dictionaries, `Document`s, (text, labels) pairs or texts. The options are those of `ReadOptions`.
    `corpus.notes` says what was understood, and `corpus.scheme` is the scheme that a folder tree implies.
    """
    sources, reading = prepare(sources, options, backlog=False)
    with keywords_explained():
        parts = [_read_whole(source, reading, sources) for source in sources]
        corpus = conclude([unite_rows(part, reading) for part in parts], sources, reading)
    if len(sources) == 1 and (kind := FrameKind.of(sources[0])).library:
        corpus.source = FrameSource(kind, parts[0])
    return corpus


def _read_whole(source: Any, reading: ReadContext, sources: Sequence[Any]) -> list[Document]:
    stream = read_in_turn(source, reading, sources)
    steps = iter(lambda: list(islice(stream, _PROGRESS_STEP)), [])
    return list(chain.from_iterable(track(steps, "Reading documents")))


def conclude(parts: Iterable[dict[int, Document]], sources: Sequence[Any], reading: ReadContext) -> Corpus:
    """Make a corpus of what `unite_rows` left of each source, with the checks that need every document."""
    corpus = Corpus([document for part in parts for document in part.values()])
    if not corpus.documents:
        raise _no_documents(sources, reading)
    unfile_bare_rejections(corpus, reading)
    corpus.scheme = settle_labels(corpus, reading)
    if not reading.options.label_separator:
        check_joined(reading.cell_labels, reading.options.scheme, corpus)
    corpus.notes = [*reading.notes, *summarise_reading(corpus)]
    return corpus


def read_documents(*sources: Any, notes: list[str] | None = None, **options: Any) -> Iterator[Document]:
    """Yield the documents of a backlog one at a time, in constant memory where the format allows.

    Sources and options are those of `read_corpus`, but labels are not needed. An unreadable document
    comes in its place with `error` set, and the rest go on. Only a wrong option, a path that does not exist,
    or a lone source of which nothing can be read, is raised. What was understood is appended to `notes`.
    """
    sources, reading = prepare(sources, options, backlog=True)
    reading.notes = [] if notes is None else notes
    return chain.from_iterable(read_in_turn(source, reading, sources) for source in sources)


def source_format(source: Any, **options: Any) -> str | None:
    """Return the name in `FORMATS` of a file's format. None if it is no file that can be read twice."""
    if not _is_path(source) or not Path(source).is_file():
        return None
    with open_input(source) as file:
        return format_of(file, ReadOptions.parse(options))


def layout_of(source: Any, **options: Any) -> Layout | None:
    """Return a source's columns and their roles, even if it cannot be read so. None if it has no columns."""
    sources, reading = prepare([source], options, backlog=True)
    with suppress(InputError):
        next(read_source(source, reading, sources), None)
    return next(iter(reading.layouts), None)


def prepare(
    sources: Sequence[Any], options: dict[str, Any], *, backlog: bool
) -> tuple[tuple[Any, ...], ReadContext]:
    settings = ReadOptions.parse(options)
    if settings.input_format:
        named_format(settings.input_format)
    spread = tuple(item for source in sources for item in (source if _is_path_list(source) else [source]))
    if not spread:
        raise InputError("Nothing to read. Give a file or a folder.")
    for source in filter(_is_path, spread):
        if os.fspath(source) != STDIN and not os.path.exists(source):  # noqa: PTH110 (a long name is no error)
            raise InputError(f"{os.fspath(source)[:300]}: no such file or folder. Check the path.")
    return spread, ReadContext(settings, backlog, several=len(spread) > 1)


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _is_path_list(source: Any) -> bool:
    return (
        isinstance(source, list | tuple)
        and bool(source)
        and all(isinstance(item, os.PathLike) for item in source)
    )


def _name(source: Any, sources: Sequence[Any]) -> str:
    if _is_path(source):
        return printable_name(os.fspath(source))
    kind = "frame" if is_frame(source) else type(source).__name__
    return kind if len(sources) == 1 else f"{kind} {[id(other) for other in sources].index(id(source)) + 1}"


def read_source(source: Any, reading: ReadContext, sources: Sequence[Any]) -> Iterator[Document]:
    if not _is_path(source):
        from rubrika.corpus.readers.objects import read_objects

        yield from read_objects(source, _name(source, sources), reading)
    elif os.fspath(source) != STDIN and Path(source).is_dir():
        from rubrika.corpus.readers.folders import read_folder

        yield from read_folder(Path(source), reading)
    else:
        with open_input(source) as file:
            format_ = format_of(file, reading.options)
            if reading.options.split and format_ != "reuters":
                raise InputError(f"{file.name}: only Reuters-21578 has splits. Leave out --split.")
            if FORMATS[format_].holds_labels:
                yield from read_as(format_, file, reading)
                return
            for document in read_as(format_, file, reading):
                document.labels = reading.no_labels
                yield document


def refuse_unreadable(documents: Iterable[Document]) -> Iterator[Document]:
    for document in documents:
        if document.error:
            raise InputError(document.error)
        yield document


def read_in_turn(source: Any, reading: ReadContext, sources: Sequence[Any]) -> Iterator[Document]:
    """Yield one source's documents. A backlog goes on after a fault, and a corpus stops at it."""
    if reading.backlog:
        documents, scheme = _read_on(source, reading, sources), reading.options.scheme
        return documents if scheme is None else settle_by_scheme(documents, scheme, reading)
    return refuse_unreadable(read_source(source, reading, sources))


def _read_on(source: Any, reading: ReadContext, sources: Sequence[Any]) -> Iterator[Document]:
    started = False
    try:
        with keywords_explained():
            for document in read_source(source, reading, sources):
                started = True
                yield document
        if not started and not reading.several and _is_path(source):
            raise _no_documents(sources, reading)
    except InputError as error:
        if not started and not reading.several:
            raise
        failed = Document(_name(source, sources), "", error=printable_name(str(error)))
        yield reading.placed(failed, os.fspath(source), 0) if _is_path(source) else failed


def _no_documents(sources: Sequence[Any], reading: ReadContext) -> InputError:
    names = ", ".join(_name(source, sources) for source in sources[:5])
    if reading.options.split:
        return InputError(f"{names}: no documents on this side of the split. Give more of the files.")
    return InputError(f"{names}: holds no documents. Check the export that made it.")
