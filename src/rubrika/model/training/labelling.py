"""From a corpus's labels to positions in a scheme."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from rubrika.corpus.corpus import Corpus
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.scheme.labels import fold, resolve_labels
from rubrika.scheme.scheme import Scheme


class Labelled(NamedTuple):
    corpus: Corpus
    """The documents that can be learnt from."""
    labels: Rows
    notes: list[str]


def scheme_for(corpus: Corpus, given: Scheme | None) -> Scheme:
    """Return the scheme that was given, else the one that the files imply, else one made of the labels."""
    scheme = given if given is not None else corpus.scheme
    return scheme if scheme is not None else derive_scheme(corpus)


def derive_scheme(corpus: Corpus) -> Scheme:
    """Make each label a rubric. Those that differ only in case or spacing take the commonest form."""
    counts = Counter(corpus.labels())
    return Scheme.from_labels(
        {fold(label): label for label in sorted(counts, key=lambda label: (counts[label], label))}.values()
    )


def label_corpus(corpus: Corpus, scheme: Scheme, language: str | None = None) -> Labelled:
    """Resolve the labels. A document whose labels are all unknown is left out: "no rubric" would be false."""
    filed = corpus.filed()
    rows, labels, notes = label_rows(filed, scheme, language)
    return Labelled(filed.take(rows), labels, notes)


def label_rows(filed: Corpus, scheme: Scheme, language: str | None) -> tuple[Array, Rows, list[str]]:
    """As `label_corpus` for filed documents, but name those that are kept by their rows."""
    resolution = resolve_labels(scheme, filed.labels(), language)
    positions = {label: [scheme.positions[id_] for id_ in ids] for label, ids in resolution.rubrics.items()}
    lists = {
        labels: sorted({position for label in labels or () for position in positions[label]})
        for labels in {tuple(document.labels or ()) for document in filed}
    }
    found = [lists[tuple(document.labels or ())] for document in filed]
    usable = [row for row, document in enumerate(filed) if found[row] or not document.labels]
    notes = list(resolution.notes)
    if lost := len(filed) - len(usable):
        notes.append(f"Documents left out because none of their labels is in use in the scheme: {lost:,}.")
    return np.array(usable, np.int64), Rows.from_lists([found[row] for row in usable], len(scheme)), notes
