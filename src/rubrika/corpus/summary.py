"""What a corpus holds, in sentences."""

from collections import Counter

from rubrika._util.wording import counted
from rubrika.corpus.columns import listed
from rubrika.corpus.corpus import Corpus


def summarise_reading(corpus: Corpus) -> list[str]:
    filings, ids = [document.labels for document in corpus], [document.id for document in corpus]
    unfiled, without = filings.count(None), filings.count(())
    repeated = [id_ for id_, count in Counter(ids).items() if count > 1] if len(set(ids)) < len(ids) else []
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
