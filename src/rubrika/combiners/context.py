"""What a rubric's size, its relatives and the document's other likely rubrics say about a pair.

How often a rubric was shortlisted in vain is no input. In training, a held-out document's label puts the
rubric on its neighbours' shortlists, and the network would learn to read the label back from that.
"""

from dataclasses import dataclass

import numpy as np

from rubrika.kernels.jit import Array
from rubrika.kernels.rows import Rows
from rubrika.scheme.scheme import Scheme

_COMPANIONS = 64
_LIKELIEST = 12


@dataclass(frozen=True)
class Context:
    sizes: Array
    """How many examples each rubric's experts had."""
    implies: Rows
    """For rubrics a and b: how often a document filed under a is also filed under b."""
    implied_by: Rows
    """For rubrics a and b: how often a document filed under b is also filed under a."""
    parents: Rows
    related: Rows

    @classmethod
    def learnt(cls, labels: Rows, links: dict[str, Rows]) -> "Context":
        sizes = labels.column_counts().astype(np.float32)
        together = labels.transposed().top_product(labels, _COMPANIONS)
        together = together.where(together.columns != together.row_of_each_cell())
        implied_by = together.with_values(together.values / (sizes[together.columns] + 2))
        return cls(sizes, together.scaled(1 / (sizes + 2)).rounded(), implied_by.rounded(), **links)

    def for_scheme(self, scheme: Scheme) -> "Context":
        count, added = len(scheme), len(scheme) - len(self.sizes)
        sizes = np.pad(self.sizes, (0, added))
        company = self.implies.resized(count, count), self.implied_by.resized(count, count)
        return Context(sizes, *company, **scheme_links(scheme))

    def describe(self, shortlist: Array, guesses: Array) -> list[Array]:
        """Return (n, k, columns) inputs for a shortlist ordered by the guesses at its probabilities."""
        likely = Rows.from_cells(shortlist[:, :_LIKELIEST], guesses[:, :_LIKELIEST], len(self.sizes))
        mass = guesses.sum(1, keepdims=True)
        others = mass - guesses + np.float32(0.1)
        sizes = self.sizes[shortlist]
        columns = [
            np.log1p(sizes),
            1 / (1 + sizes),
            guesses,
            np.log(mass + np.float32(0.01)),
            guesses[:, :1],
            guesses / (guesses[:, :1] + np.float32(1e-9)),
            np.log(np.arange(1, shortlist.shape[1] + 1, dtype=np.float32))[None],
            np.sqrt(likely.product_at(self.implies, shortlist) / others),
            np.sqrt(likely.product_at(self.implied_by, shortlist) / others),
            *self._relatives(shortlist, guesses),
        ]
        return [column[..., None] for column in columns]

    def _relatives(self, shortlist: Array, guesses: Array) -> list[Array]:
        """Return the summed guesses of each rubric's children, parents, siblings and related rubrics."""
        if not len(self.parents.columns) and not len(self.related.columns):
            return [np.zeros((1, 1), np.float32)] * 4
        everyone = Rows.from_cells(shortlist, guesses, len(self.sizes))
        families = everyone.top_product(self.parents, shortlist.shape[1])
        parents = self.parents.take(shortlist.ravel())
        asked = parents.starts[:: shortlist.shape[1]].copy(), parents.columns

        def over_parents(source: Rows) -> Array:
            return parents.with_values(source.at_cells(*asked)).sums().reshape(shortlist.shape)

        own = guesses * parents.sums().reshape(shortlist.shape)
        sums = families.at(shortlist), over_parents(everyone), np.maximum(over_parents(families) - own, 0)
        return [np.sqrt(column) for column in (*sums, everyone.product_at(self.related, shortlist))]


def scheme_links(scheme: Scheme) -> dict[str, Rows]:
    def link(lists: list[tuple[str, ...]]) -> Rows:
        return Rows.from_lists(
            [[scheme.positions[id_] for id_ in dict.fromkeys(ids) if id_ in scheme] for ids in lists],
            len(scheme),
        )

    return {
        "parents": link([rubric.parents for rubric in scheme]),
        "related": link([rubric.related for rubric in scheme]),
    }
