"""SCAD (Frigui and Nasraoui): clusters that each learn their own weights for the terms.

This is the form for text, with hard memberships. With n terms, unit documents x and unit centres c,
a term's part of a distance is D_jk = 1/n - x_jk c_ik, and a cluster's weights are

    v_ik = 1/n + sum over its documents j of (mean of D_j - D_jk) / (2 delta_i)

Two things differ from the published rules, which fail with thousands of terms. Weighted distances turn
negative there, so delta_i = K sum_j sum_k v D / sum_k v² is taken at even weights. And a cluster with
peaked weights would draw every document, so each weighted centre is given unit length.
"""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.mining.centres import Centres
from rubrika.progress import track

_MOST_ROUNDS = 20
_SETTLED = 0.001
_TERMS_PER_EVENNESS = 25
"""Even weights shrink as terms are added and the bonus does not, so K must grow with them."""


def scad(vectors: Rows, labels: Array, count: int, evenness: float | None = None) -> tuple[Array, Array]:
    """Improve on a first partition. Return the labels, and the weights as terms by clusters."""
    evenness = evenness or max(2, vectors.width / _TERMS_PER_EVENNESS)
    settled = False
    for _ in track(range(_MOST_ROUNDS), "Weighing terms", _MOST_ROUNDS):
        if not settled:
            sums = Centres.sums(vectors, labels, count)
            weights = term_weights(sums, np.bincount(labels, minlength=count), evenness)
            labels, before = Centres.of(weights * sums.columns).unit().nearest(vectors), labels
            settled = np.mean(labels != before) <= _SETTLED
    sums = Centres.sums(vectors, labels, count)
    return labels, term_weights(sums, np.bincount(labels, minlength=count), evenness)


def term_weights(sums: Centres, sizes: Array, evenness: float) -> Array:
    """`evenness` is the authors' K. Each cluster's weights are not negative and add up to 1."""
    terms, lengths = len(sums.table), sums.lengths()
    agreements = sums.columns * sums.unit().columns
    deltas = (evenness * np.maximum(sizes - lengths, 1e-6)).astype(np.float32)
    weights = np.maximum(1 / terms + (agreements - agreements.mean(0)) / (2 * deltas), 0)
    return weights / weights.sum(0, dtype=np.float64).astype(np.float32)
