"""The inverted index behind the neighbours and the centroids."""

from rubrika.kernels.rows import Rows

_FIT_IN_CACHE = 150_000


def inverted(vectors: Rows, postings: int) -> Rows:
    """Return, for each feature, the `postings` vectors in which it is heaviest.

    A search's sums over very many vectors outgrow the processor's cache, and each posting then costs about
    twice as much. Half as many are kept there, so that a search takes the same time.
    """
    kept = postings if len(vectors) <= _FIT_IN_CACHE else (postings + 1) // 2
    return vectors.transposed().largest(kept).rounded()
