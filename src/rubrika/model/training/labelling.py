"""From a corpus's labels to positions in a scheme."""

from typing import NamedTuple

import numpy as np

from rubrika.corpus.corpus import Corpus
from rubrika.corpus.outcome import check_derived
from rubrika.errors import InputError
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.scheme.deriving import scheme_of
from rubrika.scheme.labels import Finder, resolve_labels
from rubrika.scheme.scheme import Scheme


class Labelled(NamedTuple):
    corpus: Corpus
    """The documents that can be learnt from."""
    labels: Rows
    notes: list[str]


def scheme_for(corpus: Corpus, given: Scheme | None) -> Scheme:
    """Return the scheme that was given, else the one that the files imply, else one made of the labels."""
    if given is None and corpus.scheme is None:
        check_derived(corpus)
    return scheme_of(corpus.labels(), given, corpus.scheme)


def no_labels(corpus: Corpus) -> InputError:
    found = [note for note in corpus.notes if "found no labels" in note][:1]
    remedy = found or ["Name their column with --label-column."]
    return InputError(f"No document has a label, and there is no scheme. {remedy[0]}")


def worth_learning(filed: Corpus) -> tuple[Array, list[str]]:
    """Return the rows of the documents that have a text, less those whose labels a person's supersede."""
    rows = [row for row, document in enumerate(filed) if not document.is_blank]
    if filed.documents and not rows:
        raise InputError("No document has any words. Name the column that holds the text with --text-column.")
    notes = []
    if blank := len(filed) - len(rows):
        notes.append(f"Documents left out because they have labels but no text: {blank:,}.")
    if by_model := {row for row in rows if filed[row].model_labelled}:
        checked = {filed[row].full_text for row in rows if row not in by_model}
        if superseded := {row for row in by_model if filed[row].full_text in checked}:
            notes.append(
                f"Model-labelled documents left out because a person filed them: {len(superseded):,}."
            )
            rows = [row for row in rows if row not in superseded]
    return np.array(rows, np.int64), notes


def label_corpus(corpus: Corpus, scheme: Scheme, language: str | None = None) -> Labelled:
    """Resolve the labels. A document whose labels are all unknown is left out: "no rubric" would be false."""
    filed = corpus.filed()
    rows, labels, notes = label_rows(filed, scheme, language)
    return Labelled(filed.take(rows), labels, notes)


def label_rows(filed: Corpus, scheme: Scheme, language: str | None) -> tuple[Array, Rows, list[str]]:
    """As `label_corpus` for filed documents, but name those that are kept by their rows."""
    finder = Finder(scheme, language)
    filings = [tuple(document.labels or ()) for document in filed]
    whole = {labels: finder.rejoined(labels) for labels in set(filings)}
    resolution = resolve_labels(
        scheme, (label for labels in filings for label in whole[labels]), language, keep_split=True
    )
    positions = {label: [scheme.positions[id_] for id_ in ids] for label, ids in resolution.rubrics.items()}
    lists = {
        labels: sorted({position for label in names for position in positions[label]})
        for labels, names in whole.items()
    }
    found = [lists[labels] for labels in filings]
    usable = [row for row, document in enumerate(filed) if found[row] or not document.labels]
    notes = list(resolution.notes)
    if lost := len(filed) - len(usable):
        notes.append(f"Documents left out because none of their labels is in use in the scheme: {lost:,}.")
    return np.array(usable, np.int64), Rows.from_lists([found[row] for row in usable], len(scheme)), notes
