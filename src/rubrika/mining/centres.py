"""Documents as unit vectors, and the centres of their clusters.

Labels are int32 cluster numbers from 0; -1 is no cluster.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rubrika.executor import spans
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.kernels.vectors import aligned
from rubrika.mining import _centres
from rubrika.text.analysed import Analysed

MOST_TERMS = 50_000
_IDF_POWER = 1.3
_CELLS_AT_ONCE = 1_000_000


def term_vectors(documents: Analysed) -> tuple[Rows, Array]:
    """Return unit tf-idf rows over the commonest terms that documents share, and each column's term.

    The idf has no floor, so a word that every document has counts for next to nothing.
    """
    frequencies, counts = documents.analyser.frequencies().counts, documents.counts()
    terms = np.argsort(-frequencies, kind="stable")[: min(np.count_nonzero(frequencies > 1), MOST_TERMS)]
    columns = np.full(len(frequencies), -1, np.int32)
    columns[terms] = np.arange(len(terms))
    renamed = columns[counts.columns]
    rows = Rows(counts.starts, renamed.view(np.uint32), counts.values, len(terms)).where(renamed >= 0)
    rarities = np.log((len(documents) + 1) / frequencies[terms]).astype(np.float32) ** _IDF_POWER
    return rows.with_values((1 + np.log(rows.values)) * rarities[rows.columns]).normalised(), terms


def sample_rows(count: int, most: int, seed: int) -> Array:
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


@dataclass(frozen=True, eq=False)
class Centres:
    """A dense vector for each cluster."""

    table: Array
    """Terms by clusters, with columns of zeros up to a whole number of machine vectors."""
    count: int

    @classmethod
    def zeros(cls, width: int, count: int) -> "Centres":
        table = aligned(width, -(-count // _centres.LANES) * _centres.LANES)
        table.fill(0)
        return cls(table, count)

    @classmethod
    def of(cls, columns: Array) -> "Centres":
        centres = cls.zeros(*columns.shape)
        centres.columns[:] = columns
        return centres

    @classmethod
    def sums(cls, vectors: Rows, labels: Array, count: int) -> "Centres":
        centres = cls.zeros(vectors.width, count)
        _centres.add_up(vectors.arrays, labels, centres.table)
        return centres

    @property
    def columns(self) -> Array:
        return self.table[:, : self.count]

    def lengths(self) -> Array:
        """The length of a sum of unit vectors is also the total of their cosines with it."""
        return np.sqrt(np.einsum("tc,tc->c", self.columns, self.columns, dtype=np.float64))

    def unit(self) -> "Centres":
        return Centres.of(self.columns / np.maximum(self.lengths(), 1e-20).astype(np.float32))

    def products(self, vectors: Rows) -> Array:
        """Return documents by clusters."""
        out = np.empty((len(vectors), self.table.shape[1]), np.float32)
        _centres.products(vectors.arrays, self.table, out)
        return out[:, : self.count]

    def blocks_of_products(self, vectors: Rows) -> Iterator[tuple[slice, Array]]:
        for span in spans(len(vectors), max(1, _CELLS_AT_ONCE // self.count)):
            yield span, self.products(vectors.take(span))

    def nearest(self, vectors: Rows) -> Array:
        """Return the cluster with which each row has the largest product."""
        parts = [products.argmax(1) for _, products in self.blocks_of_products(vectors)]
        return np.concatenate(parts, dtype=np.int32)
