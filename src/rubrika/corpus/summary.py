"""What a corpus holds, in sentences."""

from collections import Counter

from rubrika._util.wording import counted
from rubrika.corpus.columns import listed
from rubrika.corpus.corpus import Corpus


def summarise_reading(corpus: Corpus) -> list[str]:
    unfiled = sum(document.labels is None for document in corpus)
    without = sum(document.labels == () for document in corpus)
    repeated = [id_ for id_, count in Counter(document.id for document in corpus).items() if count > 1]
    notes = [f"Read {counted(len(corpus), 'document')}."]
    if 0 < unfiled < len(corpus):
        notes.append(
            f"Not yet filed, and so not among the examples: {counted(unfiled, 'document')} without labels. "
            "If no rubric applies to such documents, give --empty-labels none."
        )
    if without:
        notes.append(f"Filed under no rubric: {counted(without, 'document')}.")
    if blank := sum(document.is_blank for document in corpus):
        notes.append(f"Without any text: {counted(blank, 'document')}.")
    if repeated:
        notes.append(f"Some ids stand on more than one document: {listed(repeated, 5)}.")
    return notes
