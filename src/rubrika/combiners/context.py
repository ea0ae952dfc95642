"""The network's inputs: the experts' scores, and what the document's other likely rubrics say about a pair.

How often a rubric was shortlisted in vain is no input. In training, a held-out document's label puts the
rubric on its neighbours' shortlists, and the network would learn to read the label back from that.
"""

from dataclasses import dataclass

import numpy as np

from rubrika.combiners import _context
from rubrika.experts.evidence import Evidence, pick
from rubrika.kernels.arrays import Array
from rubrika.kernels.products import LANES
from rubrika.kernels.rows import Rows
from rubrika.scheme.scheme import Scheme

_COMPANIONS = 64
_CONTRASTED = 4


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
    leaders: Array
    """The rubrics with so many examples that the network may learn about each by name."""

    @classmethod
    def learnt(cls, labels: Rows, links: dict[str, Rows], leaders: Array) -> "Context":
        sizes = labels.column_counts().astype(np.float32)
        together = labels.transposed().top_product(labels, _COMPANIONS)
        together = together.where(together.columns != together.row_of_each_cell())
        implied_by = together.with_values(together.values / (sizes[together.columns] + 2))
        implies = together.scaled(1 / (sizes + 2))
        return cls(sizes, implies.rounded(), implied_by.rounded(), **links, leaders=leaders)

    def for_scheme(self, scheme: Scheme) -> "Context":
        count, added = len(scheme), len(scheme) - len(self.sizes)
        sizes = np.pad(self.sizes, (0, added))
        company = self.implies.resized(count, count), self.implied_by.resized(count, count)
        return Context(sizes, *company, **scheme_links(scheme), leaders=self.leaders)

    def describe(self, evidence: Evidence, places: Array, guesses: Array) -> Array:
        """Return (n, j, columns) inputs for these places of each shortlist, given their falling guesses."""
        shortlist = pick(evidence.shortlist, places)
        at = _context.STANDING + _context.RELATIVES
        width = at + 1 + sum(scores.shape[2] + 1 for scores in evidence.scores.values())
        width += 2 * len(self.leaders) + _context.PRECEDENTS * (evidence.precedents is not None)
        contrasted = _contrasted(evidence, at + 1)
        width += (_context.RIVALS + len(contrasted)) * (evidence.likenesses is not None)
        inputs = np.empty((*places.shape, width), np.float32)
        marks = np.zeros(len(self.sizes), np.int32)
        work = marks, np.zeros(len(marks), np.float32), np.zeros((3, len(marks)), np.float32)
        links = self.implies.arrays, self.implied_by.arrays, self.parents.arrays, self.related.arrays
        _context.describe(shortlist, guesses, self.sizes, links, work, inputs)
        inputs[..., at] = np.log1p(evidence.lengths)[:, None]
        at += 1
        for scores in evidence.scores.values():
            _context.copy_scores(np.ascontiguousarray(scores, np.float32), places, at, inputs)
            at += scores.shape[2] + 1
        if evidence.likenesses is not None:
            room = np.empty((_context.RIVAL_ROWS + len(contrasted), LANES), np.float32)
            _context.contrast_rivals(evidence.likenesses, places, guesses, contrasted, room, at, inputs)
            at += _context.RIVALS + len(contrasted)
        if len(self.leaders):
            _context.name_leaders(shortlist, guesses, self.leaders, marks, at, inputs)
            at += 2 * len(self.leaders)
        if evidence.precedents is not None:
            similar, labels = evidence.precedents
            _context.weigh_precedents(shortlist, guesses, similar.arrays, labels.arrays, marks, at, inputs)
        return inputs


def _contrasted(evidence: Evidence, at: int) -> Array:
    """Return the columns of the rubric's size and of each expert's first few, which start at `at`."""
    columns = [0]
    for scores in evidence.scores.values():
        columns += range(at, at + min(scores.shape[2], _CONTRASTED))
        at += scores.shape[2] + 1
    return np.array(columns, np.uint32)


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
