"""One row for each label: the rows of a source that repeat an id and its text are one document."""

from collections import Counter, defaultdict

import msgspec

from rubrika.corpus.corpus import Document
from rubrika.corpus.options import ReadContext


def unite_rows(rows: list[Document], reading: ReadContext) -> dict[int, Document]:
    """Return the documents by their rows. One with several stands at the first that has its text."""
    documents = dict(enumerate(rows))
    if len({row.id for row in rows}) == len(rows):
        return documents
    counts = Counter(row.id for row in rows if row.labels is not None)
    groups: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for number, row in enumerate(rows):
        if counts[row.id] > 1 and row.labels is not None:
            groups[row.id, row.model_labelled].append(number)
    for numbers in groups.values():
        with_text = [number for number in numbers if not rows[number].is_blank]
        filings = {rows[number].labels or () for number in numbers}
        # A row that lists several labels says all about its document, so a second one is a clash.
        is_a_label_each = len(filings) > 1 and max(map(len, filings)) == 1
        if is_a_label_each and len({rows[number].full_text for number in with_text}) == 1:
            labels = dict.fromkeys(label for number in numbers for label in rows[number].labels or ())
            documents[with_text[0]] = msgspec.structs.replace(rows[with_text[0]], labels=tuple(labels))
            for number in set(numbers) - {with_text[0]}:
                del documents[number]
    if len(documents) < len(rows):
        reading.note("Rows with the same id and text are one document, with the labels of them all.")
    return documents
