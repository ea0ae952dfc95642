"""One small neural network for all rubrics, so that rare rubrics borrow what common ones teach."""

from collections.abc import Iterable
from copy import copy
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rubrika.combiners.combiner import Combined, parts_of
from rubrika.combiners.context import Context, scheme_links
from rubrika.combiners.logistic import Logistic
from rubrika.combiners.network_fitting import (
    NetworkRows,
    NetworkSettings,
    fit_networks,
    join_examples,
    run_network,
)
from rubrika.executor import spans
from rubrika.experts.evidence import Evidence, best_first, pick
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.kernels.vectors import aligned_copy
from rubrika.quality.calibration import logit, sigmoid
from rubrika.scheme.scheme import Scheme

_BLOCK_DOCUMENTS = 512
_GUESS_DOCUMENTS = 8_000
_MANY_EXAMPLES = 150_000
"""Networks that learn from more hardly differ, so two are enough."""
_LEAST_REACH = 1.0
_LEAST_LEADER_SHARE = 0.02


class Network(Logistic):
    """A logistic guess orders the shortlist; the network corrects it from evidence and context."""

    settings_type = NetworkSettings
    size_weights_: Array
    """What the guess makes of a rubric's size, which it would otherwise count once for each expert."""
    networks_: list[Array]
    context_: dict[str, Any]
    reach_: list[float]
    """How far the networks may lower and raise the guess, in log-odds."""

    def _fit(self, evidence: Evidence, truth: Array, training: TrainingSet) -> None:
        super()._fit(evidence, truth, training)
        self.networks_ = []

    def fit_held_out(self, evidence: Evidence, training: TrainingSet) -> Combined:
        truth = training.labels.locate(evidence.shortlist) >= 0
        if min(truth.sum(), (~truth).sum()) < self.settings.least_labels:
            return super().fit_held_out(evidence, training)
        contexts = self._learn_contexts(training)
        blocks = [
            _Block(contexts[fold], rows[span])
            for fold in contexts
            for rows in [np.flatnonzero(training.folds == fold)]
            for span in spans(len(rows), _BLOCK_DOCUMENTS)
        ]
        if not self._fit_guess(evidence, truth, training, blocks):
            return super().fit_held_out(evidence, training)
        guesses = _gathered(blocks, training.executor.map(_guess_held_out, blocks, self, evidence))
        # All the right pairs and the plausible ones teach; a weighted few stand for the plainly wrong.
        chances = np.where(truth, 1, np.minimum(1, np.float32(0.05) + 5 * guesses))
        count = 2 if chances.sum() > _MANY_EXAMPLES else max(2, self.settings.members)
        shared = self.settings, evidence, guesses, parts_of(training, count)
        thinning = min(1.0, self.settings.examples / chances.sum())
        parts = training.executor.map(_sample, blocks, *shared, truth, chances, thinning)
        room = min(2 * self.settings.examples, truth.size)
        self.networks_ = fit_networks(join_examples(parts, room), count, self.settings, training.executor)
        judged = training.executor.map(_judge_held_out, blocks, *shared, self.networks_)
        probabilities = _gathered(blocks, judged)
        # A network may say anything of a document unlike those it saw. It gets the say that it needed here.
        lifts = logit(probabilities[truth]) - logit(guesses[truth])
        self.reach_ = [
            min(float(np.quantile(lifts, 0.002)), -_LEAST_REACH),
            max(float(np.quantile(lifts, 0.998)), _LEAST_REACH),
        ]
        return Combined(probabilities)

    def combine(self, evidence: Evidence) -> Combined:
        if not self.networks_:
            return super().combine(evidence)
        table = _tabulate(self.settings, evidence, self.guess(evidence, self._context), self._context)
        members = [run_network(network, table.inputs) for network in self._networks]
        corrections = sum(members) / len(members)
        # Only a likely pair is kept from falling far: rare labels say little about how low the wrong may go.
        lowest = np.where(table.log_odds > 0, np.float32(self.reach_[0]), np.float32(-np.inf))
        return Combined(table.probabilities(np.minimum(np.maximum(corrections, lowest), self.reach_[1])))

    def guess(self, evidence: Evidence, context: Context) -> Array:
        log_size, is_empty = _size_inputs(context, evidence.shortlist)
        allowance = self.size_weights_[0] * log_size + self.size_weights_[1] * is_empty
        return sigmoid(self._weigh(evidence) + allowance)

    def with_scheme(self, scheme: Scheme) -> "Network":
        return self._with_context(self._context.for_scheme(scheme)) if self.networks_ else self

    def with_examples(self, counts: Array) -> "Network":
        if not self.networks_:
            return self
        return self._with_context(
            replace(self._context, sizes=self._context.sizes + counts.astype(np.float32))
        )

    @cached_property
    def _context(self) -> Context:
        return Context(**self.context_)

    @cached_property
    def _networks(self) -> list[Array]:
        return [aligned_copy(network) for network in self.networks_]

    def _with_context(self, context: Context) -> "Network":
        combiner = copy(self)
        combiner._keep(context)
        return combiner

    def _keep(self, context: Context) -> None:
        self.context_ = {field.name: getattr(context, field.name) for field in fields(context)}
        self._context = context

    def _fit_guess(
        self, evidence: Evidence, truth: Array, training: TrainingSet, blocks: list["_Block"]
    ) -> bool:
        """Fit the regression with the rubric's size as more inputs. Return whether the data sufficed."""
        step = len(evidence) // _GUESS_DOCUMENTS + 1
        rows = np.concatenate([block.rows[::step] for block in blocks])
        sizes = [np.dstack(_size_inputs(one.context, evidence.shortlist[one.rows[::step]])) for one in blocks]
        weights = self._regress(evidence.take(rows), truth[rows], training, np.concatenate(sizes))
        if weights is not None:
            self.weights_, self.size_weights_ = np.delete(weights, [-3, -2]), weights[-3:-1]
        return weights is not None

    def _learn_contexts(self, training: TrainingSet) -> dict[int, Context]:
        """Keep the context of all the documents, and return the one that each fold is judged in."""
        whole, links = training.whole, scheme_links(training.scheme)
        commonest = np.argsort(-training.sizes, kind="stable")[: self.settings.leaders].astype(np.int32)
        least = max(self.settings.leader_examples, _LEAST_LEADER_SHARE * len(training))
        leaders = commonest[training.sizes[commonest] >= least]
        self._keep(Context.learnt(whole.labels, links, leaders))
        folds = training.held_out_folds()
        contexts = training.executor.map(_learn_context, map(whole.labels_without, folds), links, leaders)
        return dict(zip(folds, contexts, strict=True))


def _learn_context(links: dict[str, Rows], leaders: Array, labels: Rows) -> Context:
    return Context.learnt(labels, links, leaders)


class _Block(NamedTuple):
    context: Context
    rows: Array


class _Table(NamedTuple):
    guesses: Array
    places: Array
    """Where the judged pairs stand in the shortlist."""
    log_odds: Array
    """The guesses at those places."""
    inputs: Array

    def probabilities(self, corrections: Array) -> Array:
        judged = sigmoid(self.log_odds + corrections)
        probabilities = np.minimum(self.guesses, judged.min(1, keepdims=True))
        probabilities[np.arange(len(judged))[:, None], self.places] = judged
        return probabilities


def _tabulate(settings: NetworkSettings, evidence: Evidence, guesses: Array, context: Context) -> _Table:
    places = best_first(guesses, max(8, round(settings.judged * guesses.shape[1])))
    if not settings.precedents:
        evidence = replace(evidence, precedents=None)
    if not settings.rivals:
        evidence = replace(evidence, likenesses=None)
    likeliest = pick(guesses, places)
    return _Table(guesses, places, logit(likeliest), context.describe(evidence, places, likeliest))


def _size_inputs(context: Context, shortlist: Array) -> tuple[Array, Array]:
    """Return the logarithm of each rubric's size, about 0, and whether it has no example."""
    sizes = context.sizes[shortlist]
    return np.log(sizes + np.float32(3)) - np.float32(3), sizes == 0


def _gathered(blocks: list[_Block], parts: Iterable[Array]) -> Array:
    """Put the blocks' results in the order of the documents."""
    return np.concatenate(list(parts))[np.argsort(np.concatenate([block.rows for block in blocks]))]


def _guess_held_out(combiner: Network, evidence: Evidence, block: _Block) -> Array:
    return combiner.guess(evidence.take(block.rows), block.context)


def _sample(
    settings: NetworkSettings,
    evidence: Evidence,
    guesses: Array,
    members: Array,
    truth: Array,
    chances: Array,
    thinning: float,
    block: _Block,
) -> NetworkRows:
    random = np.random.default_rng(block.rows[0])
    rows = block.rows[random.random(len(block.rows)) < thinning]
    table = _tabulate(settings, evidence.take(rows), guesses[rows], block.context)
    right, chance = pick(truth[rows], table.places), pick(chances[rows], table.places)
    cells = random.permutation(np.flatnonzero(random.random(chance.shape) < chance))
    kept = np.unravel_index(cells, chance.shape)
    return NetworkRows(
        table.inputs[kept],
        table.log_odds[kept],
        right[kept].astype(np.float32),
        1 / chance[kept].astype(np.float32),
        members[rows[kept[0]]],
    )


def _judge_held_out(
    settings: NetworkSettings,
    evidence: Evidence,
    guesses: Array,
    members: Array,
    networks: list[Array],
    block: _Block,
) -> Array:
    order = np.argsort(members[block.rows], kind="stable")
    rows = block.rows[order]
    table = _tabulate(settings, evidence.take(rows), guesses[rows], block.context)
    parts = np.split(table.inputs, np.searchsorted(members[rows], np.arange(1, len(networks))))
    corrections = np.concatenate(
        [run_network(network, part) for network, part in zip(networks, parts, strict=True)]
    )
    return table.probabilities(corrections)[np.argsort(order)]
