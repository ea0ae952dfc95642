"""One row for each label, or for each answer about a label: the rows that repeat an id and its text."""

from collections import Counter, defaultdict

import msgspec

from rubrika._util.wording import counted
from rubrika.corpus.corpus import REJECTED, Corpus, Document
from rubrika.corpus.options import ReadContext
from rubrika.corpus.values import as_labels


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
        rejected = dict.fromkeys(label for number in numbers for label in _rejected(rows[number]))
        is_a_label_each = (len(filings) > 1 or bool(rejected)) and max(map(len, filings)) <= 1
        if is_a_label_each and len({rows[number].full_text for number in with_text}) == 1:
            labels = dict.fromkeys(label for number in numbers for label in rows[number].labels or ())
            first, against = rows[with_text[0]], "|".join(one for one in rejected if one not in labels)
            metadata = first.metadata | ({REJECTED: against} if rejected else {})
            documents[with_text[0]] = msgspec.structs.replace(first, labels=tuple(labels), metadata=metadata)
            for number in set(numbers) - {with_text[0]}:
                del documents[number]
    if len(documents) < len(rows):
        reading.note("Rows with the same id and text are one document, with the labels of them all.")
    return documents


def unfile_bare_rejections(corpus: Corpus, reading: ReadContext) -> None:
    """A no to one label says nothing of the others, so it is no example against them all."""
    bare = [document for document in corpus if document.labels == () and _rejected(document)]
    asked = {*corpus.labels(), *(label for document in bare for label in _rejected(document))} if bare else ()
    if undecided := [document for document in bare if len(set(_rejected(document))) < len(asked)]:
        for document in undecided:
            document.labels = None
        reading.note(
            f"Not yet filed: {counted(len(undecided), 'document')} with a no to some labels, and no answer "
            "about the others. `rubrika learn` takes such answers as corrections."
        )


def _rejected(document: Document) -> list[str]:
    return as_labels(document.metadata.get(REJECTED, "")) or []
