"""What a corpus holds, in sentences, and the checks that need all of it."""

from collections import Counter
from collections.abc import Iterable

from rubrika._util.wording import counted
from rubrika.corpus.columns import listed
from rubrika.corpus.corpus import Corpus, Document
from rubrika.errors import InputError


def count_blank(documents: Iterable[Document]) -> int:
    return sum(one.is_blank for one in documents)


def summarise_reading(corpus: Corpus, blank: int) -> list[str]:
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
    if blank:
        notes.append(f"Without any text: {counted(blank, 'document')}.")
    if repeated:
        notes.append(f"Some ids stand on more than one document: {listed(repeated, 5)}.")
    return notes


def check_commas(labels: set[str]) -> None:
    """Refuse to guess whether `wheat, maize` is one label or two, where both parts are labels too."""
    with_commas = sorted(label for label in labels if "," in label)
    parts = {label: {part.strip() for part in label.split(",")} for label in with_commas}
    lists = [label for label in with_commas if parts[label] <= labels]
    if 2 * len(lists) > len(with_commas):
        raise InputError(
            f"Is {lists[0]!r} one label or several? Its parts are labels too. If commas divide labels, "
            "give --label-separator ','; if they belong to names, give --label-separator '|'."
        )
