"""The weakest rubrics, with what they are confused with and the documents they fail on."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from rubrika.corpus.corpus import Document
from rubrika.quality.confusions import confusions, errors
from rubrika.studies.evaluation import RubricQuality
from rubrika.studies.measuring.outcomes import Outcomes

_RUBRICS, _EXAMPLES, _CONFUSIONS = 10, 2, 3
_ENOUGH_LABELS = 5


class Example(NamedTuple):
    document: Document
    score: float | None
    """None if the rubric was not among the document's best."""
    filed_under: list[str]
    assigned: list[str]


class Weakness(NamedTuple):
    quality: RubricQuality
    lost_to: list[tuple[str, int]]
    taken_from: list[tuple[str, int]]
    missed: list[Example]
    untrue: list[Example]


def find_weakest(outcomes: Outcomes, rows: list[RubricQuality]) -> list[Weakness]:
    """Rubrics with enough labels for their F1 to mean something come first."""
    faulty = (row for row in rows if row.f < 1)
    weakest = sorted(faulty, key=lambda row: (row.true < _ENOUGH_LABELS, row.f, -row.true))[:_RUBRICS]
    columns = {id_: column for column, id_ in enumerate(outcomes.rubric_ids)}
    names = {columns[row.id]: row.name for row in rows}
    confused, rankings = confusions(outcomes.truth, outcomes.assigned), outcomes.rankings
    missed, untrue = (csr_array(matrix.T) for matrix in errors(outcomes.truth, outcomes.assigned))

    def commonest(counts: csr_array) -> list[tuple[str, int]]:
        best = np.lexsort((counts.indices, -counts.data))[:_CONFUSIONS]
        return [(names[counts.indices[cell]], int(counts.data[cell])) for cell in best]

    def examples(mistakes: csr_array, column: int, sign: int) -> list[Example]:
        """Return the mistakes that the model was surest of."""
        scored = rankings.rubrics == column
        scores = dict(zip(rankings.documents[scored].tolist(), rankings.scores[scored].tolist(), strict=True))
        worst = sorted(mistakes[[column]].indices.tolist(), key=lambda row: (sign * scores.get(row, 0), row))
        return [
            Example(
                outcomes.corpus[row],
                scores.get(row),
                *(
                    [names[other] for other in side[[row]].indices]
                    for side in (outcomes.truth, outcomes.assigned)
                ),
            )
            for row in worst[:_EXAMPLES]
        ]

    return [
        Weakness(
            row,
            commonest(confused[[column]]),
            commonest(csr_array(confused[:, [column]].T)),
            examples(missed, column, 1),
            examples(untrue, column, -1),
        )
        for row, column in ((row, columns[row.id]) for row in weakest)
    ]
