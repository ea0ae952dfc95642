"""Which labels the held-out scores speak against, and which they miss.

Both scores are odds by Bayes' rule with an assumed rate of slips, so the two kinds share one ranking.
"""

from typing import NamedTuple

import numpy as np

from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.model.training.fitting import Trained
from rubrika.policy.hierarchy import Hierarchy, HierarchySettings

_ODDS_OF_OMISSION = 0.05
_ODDS_OF_SLIP = 0.003
_LEAST_PROBABILITY = 1e-4
# A slip usually takes a right label's place, so a strong rival counts, but one can also be added to it.
_RIVAL_POWER, _RIVAL_ROOM = 0.6, 1.05
_TRUST_POWER = 0.5
_UNRECOGNISED, _COMPANY_POWER = 0.3, 0.8


class Suspects(NamedTuple):
    """(document, rubric) pairs, most suspect first. Rows are those of the held-out table."""

    rows: Array
    rubrics: Array
    wrong: Array
    """True for a label that seems wrong, False for one that seems missing."""
    scores: Array
    probabilities: Array
    rivals: Array
    """The document's likeliest rubric among those that it lacks."""
    rival_probabilities: Array

    def take(self, kept: Array) -> "Suspects":
        return Suspects(*(column[kept] for column in self))


def find_suspects(trained: Trained, min_score: float) -> Suspects:
    labels, decisions = trained.held_out.labels, trained.held_out.decisions
    lacking = decisions.probabilities * (_implied(trained).locate(decisions.rubrics) < 0)
    best = np.arange(len(lacking)), lacking.argmax(1)
    rivals, rival_probabilities = decisions.rubrics[best], lacking[best]

    label_rows = labels.row_of_each_cell()
    own = decisions.probability_rows(labels.width).at_cells(labels.starts, labels.columns).astype(np.float64)
    wrong_odds = _odds_of_wrong(labels, own, rival_probabilities[label_rows])

    places = np.nonzero(lacking > min_score)
    other = lacking[places].astype(np.float64)
    missing_odds = _ODDS_OF_OMISSION * other / (1 - other + _LEAST_PROBABILITY)

    rows, odds = np.concatenate([label_rows, places[0]]), np.concatenate([wrong_odds, missing_odds])
    suspects = Suspects(
        rows=rows,
        rubrics=np.concatenate([labels.columns.astype(np.int32), decisions.rubrics[places]]),
        wrong=np.arange(len(rows)) < len(label_rows),
        scores=odds / (1 + odds),
        probabilities=np.concatenate([own, other]),
        rivals=rivals[rows],
        rival_probabilities=rival_probabilities[rows],
    )
    kept = np.flatnonzero((suspects.scores >= min_score) & (odds > 0))
    return suspects.take(kept[np.argsort(-odds[kept], kind="stable")])


def _odds_of_wrong(labels: Rows, own: Array, rival: Array) -> Array:
    if not len(own):
        return own
    # A low score says little of a rubric whose other examples score low too, and nothing if it has none.
    others = labels.column_counts()[labels.columns] - 1
    recognised = np.bincount(labels.columns, own)[labels.columns] - own
    trust = (recognised + own.mean()) / (others + 2) * (others > 0)
    # Nor does a score of 0 say much where many labels never reach the shortlist.
    floor = _LEAST_PROBABILITY + 0.01 * np.mean(own == 0)
    # Where the model recognises few labels at all, it is mostly the model that errs.
    against = (1 - own) / (own + floor) * own.mean() ** 2
    # Slips come singly. Several labels that score low mark a document that is hard, such as a digest.
    rows, low = labels.row_of_each_cell(), own < _UNRECOGNISED
    against /= (1 + np.bincount(rows, low)[rows] - low) ** _COMPANY_POWER
    return _ODDS_OF_SLIP * against * trust**_TRUST_POWER / (_RIVAL_ROOM - rival) ** _RIVAL_POWER


def _implied(trained: Trained) -> Rows:
    """Return the labels, with their ancestors if the recipe adds those itself."""
    model, held_out = trained.model, trained.held_out
    if model.recipe.hierarchy.correction != "add_ancestors":
        return held_out.training.labels
    return Hierarchy(HierarchySettings(close_labels=True), model.scheme).training_labels(held_out.labels)
