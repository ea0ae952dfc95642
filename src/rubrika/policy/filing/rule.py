"""Which headings, and which whole documents, need no person."""

from typing import Literal, NamedTuple

import msgspec
import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.policy.decisions import CERTAIN
from rubrika.policy.filing.confidence import expected_counts
from rubrika.policy.filing.curve import NEVER
from rubrika.policy.filing.scope import Scope, View

Measure = Literal["doubt", "weakest", "overlap"]
"""How a document's sureness is measured: by its most doubtful decision, by its weakest heading, or, in
models of formats 1 and 2, by how far its assignments and its probabilities overlap."""

NOT_FILED = -1.0
_LEAST_RECALL = 0.7
"""A document that is expected to have found less of its rubrics has something left to review."""


class Sureness(NamedTuple):
    """NOT_FILED stands where no rule may file."""

    headings: Array
    """(n, k), in the places of the shown decisions."""
    documents: Array


class FilingRule(msgspec.Struct, frozen=True):
    measure: Measure
    document: float
    heading: float
    """The score from which a heading is filed, though its document is not."""
    broader: float
    recall_cut: float = NEVER
    """The probability from which to assign as well."""

    @classmethod
    def fixed(cls, doubt: float, recall_cut: float = NEVER) -> "FilingRule":
        """A heading on its own may be half as doubtful as one in a document that is sure throughout."""
        return cls("doubt", 1 - doubt, 1 - doubt / 2, 1 - doubt / 2, recall_cut)

    def file(self, sureness: Sureness) -> tuple[Array, Array]:
        """Return which headings are filed, and which documents."""
        whole = sureness.documents >= self.document
        return sureness.headings >= np.where(whole, 0, self.heading)[:, None], whole


def measure_sureness(view: View, scope: Scope, measure: Measure, vouched: Array | None = None) -> Sureness:
    """`vouched` marks the documents in which a score of 1 comes from a person's rule or correction."""
    rubrics, scores, assigned = view.shown.rubrics, view.shown.probabilities, view.shown.assigned
    fileable = scope.fileable[rubrics] & view.vetted[:, None]
    if vouched is not None and vouched.any():
        fileable |= vouched[:, None] & (scores > CERTAIN) & ~scope.watched[rubrics]
    weakest = np.where(assigned, scores, 1).min(1)
    if measure == "doubt":
        omitted = np.where(assigned, 0, scores).max(1)
        documents = np.minimum(weakest, 1 - omitted * ~view.is_full)
    else:
        found, likely = expected_counts(view.shown)
        if measure == "weakest":
            documents = np.where(view.is_full | (found >= _LEAST_RECALL * likely), weakest, NOT_FILED)
        else:
            documents = 2 * found / np.maximum(assigned.sum(1, np.float32) + likely, 1e-9)
    can_be_filed = assigned.any(1) & ~(assigned & ~fileable).any(1)
    if scope.options.level:
        can_be_filed &= ~(view.headings.assigned & scope.watched[view.headings.rubrics]).any(1)
    return Sureness(
        np.where(assigned & fileable, scores, NOT_FILED), np.where(can_be_filed, documents, NOT_FILED)
    )
