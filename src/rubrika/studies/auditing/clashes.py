"""Near-copies that were filed differently."""

from collections import defaultdict

import msgspec
import numpy as np

from rubrika.model.training.fitting import Trained
from rubrika.text.near_copies import group_near_copies

_LEAST_SIMILARITY = 0.9
"""Stricter than for the folds: two reports on one form may well differ in subject."""


class Filing(msgspec.Struct, frozen=True):
    """The copies that have these rubrics."""

    rubrics: list[str]
    ids: list[str]
    rows: list[int]


class Clash(msgspec.Struct, frozen=True):
    similarity: float
    """The cosine of the closest two that differ."""
    filings: list[Filing]
    """The commonest first."""


def find_clashes(trained: Trained) -> list[Clash]:
    """Return the groups of near-copies whose labels differ, the most alike first."""
    held_out, ids = trained.held_out, trained.model.scheme.ids
    copies = held_out.copies.where(held_out.copies.values >= _LEAST_SIMILARITY)
    groups = group_near_copies(copies)
    filed_as = {
        int(held_out.rows[place]): tuple(held_out.labels.row(place)[0].tolist())
        for place in np.flatnonzero(np.bincount(groups)[groups[held_out.rows]] > 1).tolist()
    }
    closest: dict[int, float] = {}
    links = copies.row_of_each_cell().tolist(), copies.columns.tolist(), copies.values.tolist()
    for one, other, similarity in zip(*links, strict=True):
        if groups[one] == groups[other] and filed_as.get(one) != filed_as.get(other):
            closest[groups[one]] = max(closest.get(groups[one], 0), similarity)
    members: dict[int, dict[tuple[int, ...], list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, rubrics in filed_as.items():
        if groups[row] in closest:
            members[groups[row]][rubrics].append(row)
    clashes = [
        Clash(
            round(min(closest[group], 1.0), 3),
            [
                Filing([ids[rubric] for rubric in rubrics], [trained.corpus[row].id for row in rows], rows)
                for rubrics, rows in sorted(filings.items(), key=lambda filing: -len(filing[1]))
            ],
        )
        for group, filings in members.items()
        if len(filings) > 1
    ]
    return sorted(clashes, key=lambda clash: -clash.similarity)
