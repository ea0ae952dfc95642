"""What `Model.learn` makes of its arguments."""

from collections.abc import Iterable, Mapping
from typing import Any

from rubrika.corpus.arguments import as_documents
from rubrika.corpus.corpus import Document
from rubrika.inputs.frames import is_frame
from rubrika.scheme.scheme import Scheme

Rejections = Mapping[str, Iterable[str]]


def as_corrections(
    source: Any, rejected: Rejections | None, scheme: Scheme, **options: Any
) -> tuple[Iterable[Document], Rejections | None]:
    """A frame is read as a file of corrections is, unless the rejections are given apart."""
    if not is_frame(source):
        return ([source] if isinstance(source, Document) else source), rejected
    if rejected is not None:
        return as_documents(source, **options), rejected
    from rubrika.model.correction_files import read_corrections

    return read_corrections(source, scheme=scheme, **options)[:2]
