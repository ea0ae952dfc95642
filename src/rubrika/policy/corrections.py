"""The documents that people corrected, known again by a digest of their words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from hashlib import blake2b
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from rubrika._util.unicode import normalise
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import KeyIndex
from rubrika.kernels.rows import Rows
from rubrika.policy.decisions import Decisions
from rubrika.scheme.scheme import Scheme
from rubrika.text.words import split_words


class Ruling(NamedTuple):
    """What a person said of one document. Rubrics are positions in the scheme."""

    accepted: frozenset[int] | None
    """All of its rubrics, or None if some were only rejected."""
    rejected: frozenset[int]
    undecided: frozenset[int] = frozenset()
    """The parts of an accepted rubric that has since been split. The person chose none of them."""

    def after(self, earlier: "Ruling | None") -> "Ruling":
        if earlier is None:
            return self
        accepted = earlier.accepted if self.accepted is None else self.accepted
        if accepted is not None:
            accepted -= self.rejected
        undecided = earlier.undecided - self.rejected if self.accepted is None else self.undecided
        return Ruling(accepted, (earlier.rejected | self.rejected) - (accepted or frozenset()), undecided)


def digests_of(texts: Sequence[str]) -> Array:
    """Hash each text's words in order. Case, spacing and punctuation do not count."""
    plain = [text if text.isascii() else normalise("NFKC", text).lower() for text in texts]
    words = split_words(plain)
    edges = pairwise(words.starts.tolist())
    digests = (blake2b(words.keys[start:end].data, digest_size=8).digest() for start, end in edges)
    return np.frombuffer(bytearray().join(digests), np.uint64)


@dataclass(frozen=True, eq=False)
class Corrections:
    """Rulings that outrank the model, whatever its experts could learn from them."""

    digests: Array
    settled: Array
    """Whether the accepted rubrics are the document's whole filing."""
    accepted: Rows
    """1 for a rubric that a person accepted, and less for the parts of one that was split."""
    rejected: Rows

    @classmethod
    def of(cls, rulings: dict[int, Ruling], rubric_count: int) -> "Corrections":
        offered = [sorted({*(ruling.accepted or ()), *ruling.undecided}) for ruling in rulings.values()]
        chances = [
            1 if rubric in (ruling.accepted or ()) else 1 / max(len(ruling.undecided), 2)
            for ruling, rubrics in zip(rulings.values(), offered, strict=True)
            for rubric in rubrics
        ]
        return cls(
            np.fromiter(rulings, np.uint64, len(rulings)),
            np.array([ruling.accepted is not None for ruling in rulings.values()], bool),
            Rows.from_lists(offered, rubric_count).with_values(np.array(chances)),
            Rows.from_lists([sorted(ruling.rejected) for ruling in rulings.values()], rubric_count),
        )

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.digests)

    def rulings(self) -> dict[int, Ruling]:
        return {digest: self._ruling(row) for row, digest in enumerate(self.digests.tolist())}

    def with_scheme(self, scheme: Scheme) -> "Corrections":
        """Pass the rulings on retired rubrics to their successors."""

        def current(positions: Iterable[int]) -> frozenset[int]:
            ids = (id_ for position in positions for id_ in scheme.successors(scheme.ids[position]))
            return frozenset(map(scheme.positions.__getitem__, ids))

        def passed_on(ruling: Ruling) -> Ruling:
            if ruling.accepted is None:
                return ruling
            split = {rubric for rubric in ruling.accepted if len(current([rubric])) > 1}
            accepted = current(ruling.accepted - split)
            return Ruling(
                accepted, ruling.rejected, current(split | ruling.undecided) - accepted - ruling.rejected
            )

        return Corrections.of({digest: passed_on(one) for digest, one in self.rulings().items()}, len(scheme))

    def apply(self, texts: Sequence[str], decisions: Decisions) -> tuple[Decisions, Array]:
        """Return the decisions as corrected, and which documents a person has wholly filed."""
        found = KeyIndex(self.digests).find(digests_of(texts))
        rows = np.flatnonzero(found >= 0)
        settled = np.zeros(len(texts), bool)
        if not len(rows):
            return decisions, settled
        found = found[rows]
        settled[rows] = self.settled[found]
        accepted, some = self.accepted.take(found), decisions.take(rows)
        dropped = (self.rejected.take(found).locate(some.rubrics) >= 0) | (accepted.locate(some.rubrics) >= 0)
        dropped |= some.assigned & settled[rows, None]

        # The accepted rubrics get new places at the front of each row.
        added = np.arange(accepted.lengths.max()) < accepted.lengths[:, None]
        room = (0, 0), (added.shape[1], 0)
        rubrics, probabilities, assigned = (
            np.pad(table, room) for table in (decisions.rubrics, decisions.probabilities, decisions.assigned)
        )
        first, chances = np.zeros(added.shape, np.int32), np.zeros(added.shape, np.float32)
        first[added], chances[added] = accepted.columns, accepted.values
        rubrics[rows] = np.hstack([first, some.rubrics])
        probabilities[rows] = np.hstack([chances, some.probabilities * ~dropped])
        assigned[rows] = np.hstack([added, some.assigned & ~dropped])
        return Decisions.ordered(rubrics, probabilities, assigned), settled

    def _ruling(self, row: int) -> Ruling:
        offered, chances = self.accepted.row(row)
        parts = offered[chances == 1], self.rejected.row(row)[0], offered[chances < 1]
        accepted, rejected, undecided = (frozenset(part.tolist()) for part in parts)
        return Ruling(accepted if self.settled[row] else None, rejected, undecided)
