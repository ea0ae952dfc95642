"""The check on what came of reading the labels: a misread column gives a useless model that looks perfect."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from typing import NamedTuple

from rubrika.corpus.columns import listed
from rubrika.corpus.corpus import Corpus
from rubrika.errors import InputError
from rubrika.scheme.labels import Finder
from rubrika.scheme.scheme import Scheme

# Any sign might divide labels, except those that stand inside words, notations and paths.
_MARK = re.compile(r"""[^\w\s.:>'’"()\[\]{}<–-]+| - | """)
_MOST_MARKS = 8
_LEAST_ALIKE = 5
_LEAST_UNIQUE = 20
_NEARLY_ALL = 0.95


class Joined(NamedTuple):
    """How the labels that have a mark in them fall apart at it."""

    mark: str
    marked: list[str]
    of_labels: list[str]
    """Those whose parts are all labels too."""
    parts: set[str]

    @classmethod
    def at(cls, mark: str, labels: Collection[str]) -> "Joined":
        split = {label: [part.strip() for part in label.split(mark)] for label in labels if mark in label}
        split = {label: parts for label, parts in sorted(split.items()) if all(parts)}
        whole = [label for label, parts in split.items() if all(part in labels for part in parts)]
        return cls(mark, list(split), whole, {part for parts in split.values() for part in parts})

    @property
    def mostly_labels(self) -> bool:
        # One name such as "science fiction" proves nothing.
        return 2 * len(self.of_labels) > len(self.marked) and len(self.of_labels) > (self.mark in " /&")


def check_joined(labels: Iterable[str], scheme: Scheme | None = None) -> None:
    """Refuse to guess whether `wheat, maize` is one label or two, where many labels are others joined."""
    distinct = set(labels)
    for mark in _marks(distinct):
        if _evidence(Joined.at(mark, distinct), distinct) and scheme is not None:
            finder = Finder(scheme)
            distinct = {label for label in distinct if mark not in label or not finder.find(label)}
        if evidence := _evidence(Joined.at(mark, distinct), distinct):
            raise InputError(
                f"{evidence} If {mark!r} divides labels, give --label-separator {mark!r}; "
                "if it belongs to names, give --label-separator '|'."
            )


def _marks(labels: Iterable[str]) -> list[str]:
    """Return the marks that most labels have. A space comes last, since it also stands beside the others."""
    counts = Counter(mark for label in labels if "://" not in label for mark in set(_MARK.findall(label)))
    return sorted(counts, key=lambda mark: (mark == " ", -counts[mark], mark))[:_MOST_MARKS]


def _evidence(joined: Joined, labels: set[str]) -> str | None:
    if joined.mostly_labels:
        return f"Is {listed(joined.of_labels[:1])} one label or several? Its parts are labels too."
    # Where documents have many labels, few of these ever stand alone.
    if len(joined.marked) > max(len(labels) / 2, 2 * len(joined.parts)):
        return (
            f"Is {listed(joined.marked[:1])} one label or several? "
            f"{len(joined.marked):,} labels are made of only {len(joined.parts):,} parts."
        )
    return None


def check_derived(corpus: Corpus) -> None:
    """Refuse to make a scheme of labels from which nothing can be learnt."""
    filings = [document.labels for document in corpus if document.labels is not None]
    counts = Counter(label for labels in filings for label in labels)
    if not counts:
        return
    if len(filings) >= _LEAST_ALIKE and min(counts.values()) >= len(filings):
        raise InputError(
            f"All {len(filings):,} filed documents have the same labels: {listed(list(counts), 5)}. "
            "Name the right column with --label-column. If the others are examples against these, "
            "give --empty-labels none."
        )
    unique = [label for label, count in counts.items() if count == 1]
    if sum(map(bool, filings)) >= _LEAST_UNIQUE and len(unique) >= _NEARLY_ALL * counts.total():
        raise InputError(
            f"Nearly every label is unique: {len(unique):,} of {len(counts):,} stand on one document only, "
            f"such as {listed(unique[:2])}. If the column is wrong, give --label-column; if a cell holds "
            "several labels, give --label-separator; if these are the rubrics, list them in a --scheme."
        )
