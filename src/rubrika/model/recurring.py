"""Allowing in the estimate for documents that come twice, such as a book's printed and electronic records.

Held out, a document is kept from its near-copies. A new one is not, and the model files it as they were.
"""

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.policy.held_out import HeldOut
from rubrika.policy.twins import MOST_RECURRING, micro_f1


def expected_assignments(held_out: HeldOut) -> tuple[Rows, int]:
    """Return what such documents would be assigned if they were new, and how many follow a near-copy.

    None does unless copies are filed so alike that following them beats the held-out decisions.
    """
    labels = held_out.labels
    assigned, (rows, copies) = held_out.decisions.assigned_rows(labels.width), _nearest_copies(held_out)
    if held_out.training.by_date or len(rows) > MOST_RECURRING * len(labels):
        return assigned, 0
    true = labels.take(rows)
    if micro_f1(labels.take(copies), true) <= micro_f1(assigned.take(rows), true):
        return assigned, 0
    sources = np.arange(len(labels))
    sources[rows] = len(labels) + copies
    return Rows.stack([assigned, labels]).take(sources), len(rows)


def recurrence_notes(held_out: HeldOut) -> list[str]:
    labels, count = held_out.labels, expected_assignments(held_out)[1]
    if not count:
        return []
    unaided = micro_f1(held_out.decisions.assigned_rows(labels.width), labels)
    return [
        f"Documents with a near-copy among the others: {count:,} of {len(labels):,}. The estimate expects as "
        f"many among new documents. With none, micro-F1 would be {unaided:.1%}."
    ]


def _nearest_copies(held_out: HeldOut) -> tuple[Array, Array]:
    """Return the rows of the table that have a near-copy in it, and the row of each one's nearest."""
    places = np.full(len(held_out.copies), -1)
    places[held_out.rows] = np.arange(len(held_out.rows))
    copies = held_out.copies.take(held_out.rows)
    nearest = copies.where(places[copies.columns] >= 0).largest(1)
    return np.flatnonzero(nearest.lengths), places[nearest.columns]
