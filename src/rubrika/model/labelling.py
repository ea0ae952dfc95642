"""From a corpus's labels to positions in a scheme."""

from collections import Counter
from typing import NamedTuple

from rubrika.corpus.corpus import Corpus
from rubrika.kernels.rows import Rows
from rubrika.scheme.labels import fold, resolve_labels
from rubrika.scheme.scheme import Scheme


class Labelled(NamedTuple):
    corpus: Corpus
    """The documents that can be learnt from."""
    labels: Rows
    notes: list[str]


def derive_scheme(corpus: Corpus) -> Scheme:
    """Make each label a rubric. Those that differ only in case or spacing take the commonest form."""
    counts = Counter(corpus.labels())
    return Scheme.from_labels(
        {fold(label): label for label in sorted(counts, key=lambda label: (counts[label], label))}.values()
    )


def label_corpus(corpus: Corpus, scheme: Scheme, language: str | None = None) -> Labelled:
    """Resolve the labels. A document whose labels are all unknown is left out: "no rubric" would be false."""
    filed = corpus.filed()
    resolution = resolve_labels(scheme, filed.labels(), language)
    positions = {label: [scheme.positions[id_] for id_ in ids] for label, ids in resolution.rubrics.items()}
    lists = [
        sorted({position for label in document.labels or () for position in positions[label]})
        for document in filed
    ]
    usable = [row for row, document in enumerate(filed) if lists[row] or not document.labels]
    notes = list(resolution.notes)
    if lost := len(filed) - len(usable):
        notes.append(f"Documents left out because none of their labels is in use in the scheme: {lost:,}.")
    return Labelled(filed.take(usable), Rows.from_lists([lists[row] for row in usable], len(scheme)), notes)
