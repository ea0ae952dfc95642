"""Reading corrections: a corpus with one more column, for the rejected rubrics."""

from collections import Counter
from itertools import count
from typing import Any, NamedTuple

import msgspec

from rubrika.corpus.corpus import Document
from rubrika.corpus.reading import read_corpus
from rubrika.corpus.values import as_labels
from rubrika.errors import InputError
from rubrika.inputs.tables import column_key

_ACCEPTED = ("accepted", "přijaté", "принятые")
_REJECTED = ("rejected", "zamítnuté", "отклонённые")


class CorrectionFile(NamedTuple):
    documents: list[Document]
    rejected: dict[str, list[str]]
    notes: list[str]


def read_corrections(*sources: Any, rejected_column: str | None = None, **options: Any) -> CorrectionFile:
    """Read what `Model.learn` takes. Sources and options are those of `read_corpus`.

    The accepted rubrics are the labels, or else a column `accepted`. A row that rejects rubrics and
    accepts none leaves its other rubrics to the model.
    """
    corpus, separator = read_corpus(*sources, **options), options.get("label_separator")
    columns = {column for document in corpus for column in document.metadata}
    rejections = _named(columns, [rejected_column] if rejected_column else _REJECTED)
    if rejected_column and not rejections:
        raise InputError(f"No document has anything in a column {rejected_column!r}. Check its name.")
    acceptances = [] if any(corpus.labels()) else _named(columns, _ACCEPTED)

    def cells(document: Document, names: list[str]) -> list[str]:
        values = (document.metadata.pop(name, "") for name in names)
        split = (
            as_labels(value, separator if separator and separator in value else None) for value in values
        )
        return [label for labels in split for label in labels or ()]

    documents, rejected, seen = [], {}, Counter[str]()
    taken = {document.id for document in corpus}
    for original in corpus:
        document = msgspec.structs.replace(original, metadata=dict(original.metadata))
        accepted, refused = cells(document, acceptances), cells(document, rejections)
        if accepted or refused:
            document.labels = tuple(accepted) or document.labels or None
        if document.labels is None and not refused:
            continue
        # Rejections go by id, so each row needs its own.
        seen[document.id] += 1
        if seen[document.id] > 1:
            names = (f"{original.id} ({number})" for number in count(seen[document.id]))
            document.id = next(name for name in names if name not in taken)
            taken.add(document.id)
        documents.append(document)
        if refused:
            rejected[document.id] = refused
    if not documents:
        raise InputError(
            "No document has an accepted or a rejected rubric. Put them in the columns `labels` and "
            "`rejected`, or name the columns with --label-column and --rejected-column."
        )
    notes = []
    if silent := len(corpus) - len(documents):
        notes.append(f"Documents left out because they neither accept nor reject a rubric: {silent:,}.")
    return CorrectionFile(documents, rejected, notes)


def _named(columns: set[str], names: list[str] | tuple[str, ...]) -> list[str]:
    keys = set(map(column_key, names))
    return sorted(column for column in columns if column_key(column) in keys)
