"""The table that experts fill and combiners read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rubrika.experts.expert import Expert, SimilarDocuments
from rubrika.kernels.arrays import Array

_FEW_SCORES = 256


@dataclass(frozen=True, eq=False)
class Evidence:
    shortlist: Array
    """(n, k) int32 rubrics, distinct in each row, the most promising first."""
    scores: dict[str, Array]
    """For each expert, (n, k, columns) float32."""
    experts: dict[str, Expert]
    lengths: Array
    """Each document's number of terms."""
    precedents: SimilarDocuments | None = None
    likenesses: Array | None = None
    """The result of `Expert.likenesses`, if a proposer has one."""

    def __len__(self) -> int:
        return len(self.shortlist)

    def margins(self, name: str) -> Array:
        """Return an expert's (n, k) scores less its own threshold. It accepts the pairs above 0."""
        scores = self.scores[name][..., 0].astype(np.float32, copy=False)
        return (scores - self.experts[name].threshold(scores, self.shortlist)).astype(np.float32, copy=False)

    def take(self, rows: Array | slice) -> "Evidence":
        scores = {name: table[rows] for name, table in self.scores.items()}
        precedents = self.precedents and self.precedents.take(rows)
        likenesses = None if self.likenesses is None else self.likenesses[rows]
        return Evidence(
            self.shortlist[rows], scores, self.experts, self.lengths[rows], precedents, likenesses
        )

    def narrowed(self, places: Array) -> "Evidence":
        """Keep the (n, j) places of each shortlist, in that order."""
        scores = {name: pick(table, places) for name, table in self.scores.items()}
        return replace(self, shortlist=pick(self.shortlist, places), scores=scores, likenesses=None)

    @staticmethod
    def stack(blocks: Sequence["Evidence"]) -> "Evidence":
        scores = {name: np.concatenate([block.scores[name] for block in blocks]) for name in blocks[0].scores}
        shortlist = np.concatenate([block.shortlist for block in blocks])
        lengths = np.concatenate([block.lengths for block in blocks])
        precedents = SimilarDocuments.stack([block.precedents for block in blocks])
        given = [block.likenesses for block in blocks if block.likenesses is not None]
        likenesses = np.concatenate(given) if given else None
        return Evidence(shortlist, scores, blocks[0].experts, lengths, precedents, likenesses)


def pick(table: Array, places: Array) -> Array:
    """Return `table[i, places[i, j]]` for a table of two or more dimensions."""
    n, k, *rest = table.shape
    if n == 1:
        return table[0].take(places, axis=0)
    return table.reshape(n * k, *rest).take(places + np.arange(0, n * k, k)[:, None], axis=0)


def best_first(scores: Array, k: int | None = None) -> Array:
    """Return the places of each row's k highest float32 scores. Ties keep their order."""
    scores = np.ascontiguousarray(scores, np.float32)
    if scores.size <= _FEW_SCORES:
        return np.ascontiguousarray((-scores).argsort(1, kind="stable")[:, :k])
    # Sorting integers that carry their place is several times quicker than a stable argsort.
    bits = scores.view(np.int32)
    descending = ~(bits ^ ((bits >> 31) & 0x7FFFFFFF))
    keys = (descending.astype(np.int64) << 32) | np.arange(scores.shape[1])
    keys.sort(axis=1)
    return keys[:, :k] & 0xFFFFFFFF
