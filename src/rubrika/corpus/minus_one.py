"""The label -1. To Hugging Face and scikit-learn it means no label, but in sentiment it is a class."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from rubrika._util.wording import counted
from rubrika.corpus.corpus import Corpus, Document
from rubrika.corpus.options import ReadContext
from rubrika.scheme.labels import Finder
from rubrika.scheme.scheme import Scheme

_MINUS_ONE = frozenset(("-1", "-1.0"))
_ZERO, _ONE = {"0", "0.0"}, {"1", "1.0"}
_LEAST_RUN = 5


def settle_minus_one(corpus: Corpus, reading: ReadContext) -> None:
    """Take -1 off the documents, unless the scheme or the other labels show that it is a rubric."""
    labels = set().union(*[document.labels for document in corpus if document.labels])
    if _MINUS_ONE.isdisjoint(labels) or _is_rubric(corpus, labels - _MINUS_ONE, reading):
        return
    marked = list(filter(_is_marked, corpus))
    for document in marked:
        _unmark(document, reading)
    reading.note(
        f"The label -1, on {counted(len(marked), 'document')}, is read as no label. "
        "If it is a rubric, list it in a --scheme."
    )


def settle_by_scheme(
    documents: Iterable[Document], scheme: Scheme, reading: ReadContext
) -> Iterator[Document]:
    """Settle -1 in a stream, where the other labels are not yet known."""
    is_rubric = None
    for document in documents:
        if _is_marked(document):
            is_rubric = _is_in(scheme) if is_rubric is None else is_rubric
            if not is_rubric:
                _unmark(document, reading)
        yield document


def _is_marked(document: Document) -> bool:
    return not _MINUS_ONE.isdisjoint(document.labels or ())


def _unmark(document: Document, reading: ReadContext) -> None:
    others = tuple(label for label in document.labels or () if label not in _MINUS_ONE)
    document.labels = others or reading.no_labels


def _is_in(scheme: Scheme) -> bool:
    return any(map(Finder(scheme).find, _MINUS_ONE))


def _is_rubric(corpus: Corpus, others: set[str], reading: ReadContext) -> bool:
    if reading.options.scheme is not None:
        return _is_in(reading.options.scheme)
    if _MINUS_ONE & reading.rubrics.keys() or any(_is_signed(label) for label in others):
        return True
    if not others or not others <= _ZERO | _ONE:
        return False
    if others <= _ONE:
        return True
    if _is_a_split_apart(corpus):
        return False
    reading.note(
        "The label -1 is read as a rubric, as in a scale from -1 to 1. If it means no label, as it does in "
        "Hugging Face's datasets, give a --scheme that lists only the other labels."
    )
    return True


def _is_signed(label: str) -> bool:
    return label[:1] in "+-" and label[1:2].isdecimal()


def _is_a_split_apart(corpus: Corpus) -> bool:
    """The unlabelled part of a dataset stands in one piece. A class does so only where all are sorted."""
    filings = (document.labels for document in corpus if document.labels)
    runs = [(_MINUS_ONE.issuperset(labels), len(list(run))) for labels, run in groupby(filings)]
    unlabelled = [length for is_unlabelled, length in runs if is_unlabelled]
    return len(unlabelled) == 1 and min(unlabelled[0], len(runs) - 1) >= _LEAST_RUN
