"""Finding documents that are much the same."""

import numpy as np

from rubrika.executor import Executor, spans
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.text import _near_copies
from rubrika.text.analysed import Analysed
from rubrika.text.features import Features

_INDEXED_TERMS, _QUERY_TERMS, _POSTINGS, _CANDIDATES = 32, 20, 48, 6
_SAME = 0.98
_LARGEST_GROUP = 0.02


def find_near_copies(documents: Analysed, similarity: float, executor: Executor) -> Rows:
    """Return, for each document, a few others whose tf-idf cosine with it is at least `similarity`.

    Candidates share heavy terms and are then judged by the full cosine. Postings are capped, so the
    time grows with the number of documents and not with its square.
    """
    vectors = documents.take(slice(None)).features(Features(), executor)  # kept no longer than this call
    heavy = vectors.largest(_INDEXED_TERMS)
    index = heavy.transposed().largest(_POSTINGS)
    found = Rows.stack(executor.map(_search, spans(len(documents), 4096), vectors, heavy, index))
    return found.where((found.values >= similarity) & (found.columns != found.row_of_each_cell()))


def group_near_copies(copies: Rows) -> Array:
    """Return each document's group, named by its first row.

    The closest pairs are joined first and a group stops growing at 2% of the corpus, so a chain of
    similar documents is cut at its weakest links. Equal texts always stay together.
    """
    order = np.argsort(-copies.values, kind="stable")
    limits = np.where(copies.values[order] >= _SAME, len(copies), max(2, int(_LARGEST_GROUP * len(copies))))
    groups = np.arange(len(copies), dtype=np.int32)
    _near_copies.link(
        copies.row_of_each_cell()[order], copies.columns[order], limits, np.ones_like(groups), groups
    )
    return groups


def _search(vectors: Rows, heavy: Rows, index: Rows, rows: slice) -> Rows:
    found = heavy.take(rows).largest(_QUERY_TERMS).top_product(index, _CANDIDATES + 1)
    cosines = np.empty_like(found.values)
    dense = np.zeros(vectors.width, np.float32)
    _near_copies.cosines(vectors.arrays, rows.start, found.starts, found.columns, dense, cosines)
    return found.with_values(cosines)
