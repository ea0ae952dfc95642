"""A rule for each rubric, evolved by a genetic algorithm."""

from typing import Annotated

import msgspec
import numpy as np

from rubrika.executor import spans
from rubrika.experts.linear.base import LinearExpert
from rubrika.experts.negatives.selection import Negatives
from rubrika.experts.rule_based import _genetic
from rubrika.experts.rule_based.firing import telling_terms
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, starts_of
from rubrika.mining.transactions import Transactions
from rubrika.settings import Count, Natural, NonNegative, Settings
from rubrika.text.features import PRESENCE, Features

_RUBRICS_AT_ONCE = 16
_LEADING_TERMS = 4
_LOOKALIKES_PER_EXAMPLE = 8


class GeneticSettings(Settings, frozen=True):
    required_terms: Annotated[int, msgspec.Meta(ge=1, le=63)] = 32
    """How many of a rubric's telling terms the rule may require."""
    forbidden_terms: Natural = 16
    """How many terms of the documents most easily taken for its own the rule may forbid."""
    population: Annotated[int, msgspec.Meta(ge=2, le=10_000)] = 48
    generations: Count = 60
    tournament: Count = 3
    elite: Count = 2
    """How many of the fittest rules pass on unchanged."""
    penalty: NonNegative = 0.004
    """The F1 that a term must add to earn its place."""
    seed: Natural = 0

    def __post_init__(self) -> None:
        if self.required_terms + self.forbidden_terms > 64:
            raise ValueError("required_terms and forbidden_terms must be 64 at most in all")
        if self.elite >= self.population:
            raise ValueError("elite must be less than population")


class Genetic(LinearExpert):
    """Evolves "any of these terms, and none of those" towards the best F1, less a penalty for each term.

    It uses tournaments, uniform crossover, a mutation rate of one bit in the string, and elitism. The rule
    is a linear model: a required term adds 1, and a forbidden one takes away as much as they all can add.
    """

    settings_type = GeneticSettings
    slope = 4.0
    unlearnt_score = -0.5

    @property
    def features(self) -> Features:
        return PRESENCE

    def _fit(self, training: TrainingSet) -> None:
        transactions = Transactions.of_terms(training.documents)
        shared = self.settings, transactions, training.positives, Negatives(training)
        blocks = spans(training.rubric_count, _RUBRICS_AT_ONCE)
        parts = training.executor.map(_evolve_rubrics, blocks, *shared, stage="Evolving rules")
        terms, weights = zip(*(rule for part in parts for rule in part), strict=True)
        starts = starts_of([len(own) for own in terms])
        self._set_model(
            Rows.of(starts, np.concatenate(terms), np.concatenate(weights), transactions.width), -0.5
        )


def _evolve_rubrics(
    settings: GeneticSettings,
    transactions: Transactions,
    positives: Rows,
    negatives: Negatives,
    rubrics: slice,
) -> list[tuple[Array, Array]]:
    return [
        _evolve(settings, transactions, positives.row(rubric)[0], negatives.of(rubric), rubric)
        for rubric in range(rubrics.start, rubrics.stop)
    ]


def _evolve(
    settings: GeneticSettings, transactions: Transactions, positives: Array, negatives: Array, rubric: int
) -> tuple[Array, Array]:
    """Return the terms of a rubric's rule, and their weights."""
    examples = transactions.take(positives)
    required = telling_terms(examples, transactions.frequencies, len(transactions), settings.required_terms)
    if not len(required):
        return required, np.empty(0)
    patterns = _patterns(transactions, required)
    alike = negatives[patterns[negatives] % (1 << _LEADING_TERMS) > 0]
    lookalikes = transactions.take(alike[:: len(alike) // (_LOOKALIKES_PER_EXAMPLE * len(positives)) + 1])
    both = examples.frequencies + lookalikes.frequencies
    forbidden = telling_terms(lookalikes, both, len(examples) + len(lookalikes), settings.forbidden_terms)
    terms = np.append(required, forbidden[~np.isin(forbidden, required)])

    rows = np.append(positives, negatives[patterns[negatives] > 0])
    patterns |= _patterns(transactions, terms[len(required) :]) << np.uint64(len(required))
    distinct, numbers, totals = np.unique(patterns[rows], return_inverse=True, return_counts=True)
    documents = distinct, np.bincount(numbers[: len(positives)], minlength=len(distinct)), totals
    plan = (
        settings.population,
        settings.generations,
        settings.tournament,
        settings.elite,
        float(settings.penalty),
    )
    state = np.array([settings.seed << 32 | rubric], np.uint64)
    rule = int(_genetic.evolve(documents, len(positives), len(required), len(terms), plan, state))
    bits = np.array([bit for bit in range(len(terms)) if rule >> bit & 1], np.int64)
    admits = bits < len(required)
    return terms[bits], np.where(admits, 1.0, -max(admits.sum(), 1))


def _patterns(transactions: Transactions, terms: Array) -> Array:
    """Return, for each document, a bit for each of the terms that it holds."""
    holders = transactions.holders(terms[:, None], transactions.frequencies[terms])
    patterns = np.zeros(len(transactions), np.uint64)
    np.add.at(patterns, holders.columns, np.uint64(1) << holders.row_of_each_cell().astype(np.uint64))
    return patterns
