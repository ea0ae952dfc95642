"""Kernels of `domain.py`."""

from rubrika.kernels.arrays import Array
from rubrika.kernels.jit import between, kernel, subroutine


@subroutine
def _count_in(documents: tuple, rows: Array, step: int, work: tuple) -> None:
    """Count the documents that have each term, or with a step of 0 clear the counts."""
    starts, terms = documents
    own, seen = work
    for row in rows:
        for p in between(starts[row], starts[row + 1]):
            own[terms[p]] = step * (own[terms[p]] + (seen[terms[p]] != -1 - row))
            seen[terms[p]] = -1 - row


@kernel
def tally(
    documents: tuple, groups: tuple, frequencies: Array, limits: tuple, work: tuple, out: Array
) -> None:
    """Count, in an even sample of each document, the distinct terms, the common ones and the unknown ones.

    `groups` is the rows sorted by group, and where each group starts. If `trained` is 1, the frequencies
    include these documents, and a document's own group is taken out of them.
    """
    starts, terms = documents
    order, group_starts = groups
    sample, common, vocabulary, trained = limits
    own, seen = work
    for group in range(len(group_starts) - 1):
        rows = order[group_starts[group] : group_starts[group + 1]]
        if len(rows) > 1:
            _count_in(documents, rows, 1, work)
        for row in rows:
            length = starts[row + 1] - starts[row]
            step = max(length / sample, 1.0)
            distinct = commons = unknown = 0
            for i in range(min(length, sample)):
                term = terms[starts[row] + int(i * step)]
                fresh = seen[term] != row + 1
                seen[term] = row + 1
                others = frequencies[term] - max(own[term], trained) if term < len(frequencies) else 1
                distinct += fresh
                commons += fresh & (others > common) & (term < len(frequencies))
                unknown += fresh & ((others <= 0) | (term >= vocabulary))
            out[0, row], out[1, row], out[2, row] = distinct, commons, unknown
        if len(rows) > 1:
            _count_in(documents, rows, 0, work)
