"""The check on what came of reading the labels: a misread column gives a useless model that looks perfect."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping

from rubrika.corpus.columns import listed
from rubrika.corpus.corpus import Corpus, Document
from rubrika.errors import InputError
from rubrika.scheme.labels import Finder
from rubrika.scheme.scheme import Scheme

# Any sign might divide labels, except those that stand inside words, notations and paths.
_MARK = re.compile(r"""[^\w\s.:>'’"()\[\]{}<–-]+| - | """)
_DIGIT = re.compile(r"\d")
_MOST_MARKS = 8
_FEW = 3
_LEAST_ALIKE = 5
_LEAST_UNIQUE = 20
_NEARLY_ALL = 0.95


class Joined:
    """How the labels that have a mark in them fall apart at it."""

    def __init__(self, mark: str, labels: Collection[str]) -> None:
        self.mark, self.labels = mark, labels
        marked = sorted(label for label in labels if mark in label and (mark in ", " or "://" not in label))
        split = ((label, [part.strip() for part in label.split(mark)]) for label in marked)
        self.marked = {label: parts for label, parts in split if all(parts)}
        self.uses = Counter(part for parts in self.marked.values() for part in set(parts))
        """For each part, how many of those labels have it."""
        self.of_labels = [label for label, parts in self.marked.items() if all(p in labels for p in parts)]

    @property
    def mostly_labels(self) -> bool:
        """Whether most are made of other labels. One name such as "science fiction" proves nothing."""
        return 2 * len(self.of_labels) > len(self.marked) and len(self.of_labels) > (self.mark in " /&")

    def are_lists(self, counts: Mapping[str, int]) -> bool:
        """Weigh the slighter signs too. They count only where no cell was divided by anything else."""
        lists, is_path = list(self.marked.values()), self.mark in "/\\"
        if self.mostly_labels or len(lists) < 2:
            return self.mostly_labels

        def share(test: Callable[[list[str]], bool]) -> float:
            return sum(map(test, lists)) / len(lists)

        def recurs(part: str) -> bool:
            return part in self.labels or self.uses[part] > 1

        # Names have a space after a comma, no # inside, and are not made of numbers alone.
        is_tight = self.mark in ",#" and not any(f"{self.mark} " in label for label in self.marked)
        if is_tight or (self.mark in ", " and share(lambda parts: all(map(_DIGIT.search, parts))) > 0.9):
            return share(lambda parts: any(map(recurs, parts))) > 0.5
        # In "Art, French" or "grain/wheat", only one end is a label too.
        ends = share(lambda parts: parts[0] in self.labels), share(lambda parts: parts[-1] in self.labels)
        if len(lists) > _FEW and min(ends) > (1 / 3 if self.mark == " " else 1 / 5):
            return True
        if is_path or 2 * len(lists) <= len(self.labels):
            return False
        # Where documents have many labels, few of these ever stand alone, but they come in ever new company.
        is_varied = 2 * sum(counts.get(label) == 1 for label in self.marked) > len(lists)
        is_long = self.mark != " " or share(lambda parts: len(parts) > 3) > 0.5
        is_recurring = share(lambda parts: all(map(recurs, parts))) > 0.5
        return len(lists) > 2 * len(self.uses) or (is_varied and is_long and is_recurring)


def check_joined(
    labels: Iterable[str], scheme: Scheme | None = None, documents: Iterable[Document] = ()
) -> None:
    """Refuse to guess whether `wheat, maize` is one label or two, where many labels are others joined."""
    distinct = set(labels)
    if not (marks := _marks(distinct)):
        return
    filings = [document.labels for document in documents if document.labels]
    counts = Counter(labels[0] for labels in filings) if set(map(len, filings)) == {1} else None

    def doubted(mark: str, labels: set[str]) -> str | None:
        joined = Joined(mark, labels)
        is_joined = joined.are_lists(counts) if counts else joined.mostly_labels
        return next(iter(joined.of_labels or joined.marked)) if is_joined else None

    for mark in marks:
        if (example := doubted(mark, distinct)) and scheme is not None:
            find = Finder(scheme).find
            example = doubted(mark, {label for label in distinct if mark not in label or not find(label)})
        if example:
            raise InputError(
                f"Is {listed([example])} one label or several? Its parts occur in other labels too. "
                f"If {mark!r} divides labels, give --label-separator {mark!r}; "
                "if it belongs to names, give --label-separator '|'."
            )


def _marks(labels: Iterable[str]) -> list[str]:
    """Return the marks that most labels have. A space comes last, since it also stands beside the others."""
    counts = Counter(mark for label in labels for mark in set(_MARK.findall(label)))
    return sorted(counts, key=lambda mark: (mark == " ", -counts[mark], mark))[:_MOST_MARKS]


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
