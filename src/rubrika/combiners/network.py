"""One small neural network for all rubrics, so that rare rubrics borrow what common ones teach."""

from copy import copy
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from rubrika.combiners import _network
from rubrika.combiners.combiner import Verdict, parts_of
from rubrika.combiners.context import Context, scheme_links
from rubrika.combiners.logistic import Logistic, LogisticSettings
from rubrika.combiners.network_fitting import Examples, aligned_copy, fit_networks
from rubrika.executor import spans
from rubrika.experts.evidence import Evidence, best_first, pick
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.jit import Array
from rubrika.quality.calibration import sigmoid
from rubrika.scheme.scheme import Scheme
from rubrika.settings import Count, NonNegative, Positive, Share

_BLOCK_DOCUMENTS = 512


class NetworkSettings(LogisticSettings, frozen=True):
    judged: Share = 0.67
    """The share of the shortlist, best first by the logistic guess, that the network judges again."""
    members: Count = 4
    """How many networks are averaged. Each leaves a part of the documents out, and judges that part."""
    examples: Count = 300_000
    """About the most pairs that the networks learn from."""
    steps: Count = 700_000
    """How many pairs each network is shown, unless that takes more than `passes` over them."""
    passes: Count = 16
    rate: Positive = 0.007
    decay: NonNegative = 0.1
    least_labels: Count = 300
    """With fewer labels on the shortlists than this, the logistic guess stands."""


class Network(Logistic):
    """A logistic guess orders the shortlist; then the network weighs all the evidence and the context."""

    settings_type = NetworkSettings
    networks_: list[Array]
    context_: dict[str, Any]

    def _fit(self, evidence: Evidence, truth: Array, training: TrainingSet) -> None:
        super()._fit(evidence, truth, training)
        self.networks_ = []

    def fit_held_out(self, evidence: Evidence, training: TrainingSet) -> Verdict:
        truth = training.labels.locate(evidence.shortlist) >= 0
        if min(truth.sum(), (~truth).sum()) < self.settings.least_labels:
            return super().fit_held_out(evidence, training)
        self._fit(evidence, truth, training)
        guesses = super().combine(evidence).probabilities
        contexts = self._learn_contexts(evidence, truth, guesses, training)
        members = parts_of(training, max(2, self.settings.members))
        blocks = [
            _Block(contexts[fold], rows[span])
            for fold in contexts
            for rows in [np.flatnonzero(training.folds == fold)]
            for span in spans(len(rows), _BLOCK_DOCUMENTS)
        ]
        # All the right pairs and the plausible ones teach; a weighted few stand for the plainly wrong.
        chances = np.where(truth, 1, np.minimum(1, np.float32(0.05) + 5 * guesses))
        shared = self.settings, evidence, guesses, members
        thinning = min(1.0, self.settings.examples / chances.sum())
        parts = training.executor.map(_sample, blocks, *shared, truth, chances, thinning)
        self.networks_ = fit_networks(list(parts), self.settings, training.executor)
        probabilities = np.empty(truth.shape, np.float32)
        judged = training.executor.map(_judge_held_out, blocks, *shared, self.networks_)
        for block, part in zip(blocks, judged, strict=True):
            probabilities[block.rows] = part
        return Verdict(probabilities)

    def combine(self, evidence: Evidence) -> Verdict:
        verdict = super().combine(evidence)
        if not self.networks_:
            return verdict
        table = _tabulate(self.settings, evidence, verdict.probabilities, self._context)
        log_odds = sum(_log_odds(network, table.inputs) for network in self._networks) / len(self._networks)
        return Verdict(table.probabilities(log_odds))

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

    def _learn_contexts(
        self, evidence: Evidence, truth: Array, guesses: Array, training: TrainingSet
    ) -> dict[int, Context]:
        """Keep the context of all the documents, and return the one that each fold is judged in."""
        whole = training.parent[0] if training.parent else training
        links, count, folds = scheme_links(training.scheme), training.rubric_count, training.held_out_folds()
        cells = (training.folds[:, None].astype(np.int64) * count + evidence.shortlist).ravel()
        sums = [
            np.bincount(cells, weights, (folds[-1] + 1) * count)
            for weights in (None, truth.ravel(), guesses.ravel())
        ]
        records = np.stack(sums, -1, dtype=np.float32).reshape(-1, count, 3)
        self._keep(Context.learnt(whole.labels, records.sum(0), links))
        others = {fold: np.delete(records, fold, 0).sum(0) for fold in folds}
        return {fold: Context.learnt(whole.labels_without(fold), others[fold], links) for fold in folds}


class _Block(NamedTuple):
    context: Context
    rows: Array


class _Table(NamedTuple):
    guesses: Array
    places: Array
    """Where the judged pairs stand in the shortlist."""
    inputs: Array

    def probabilities(self, log_odds: Array) -> Array:
        judged = sigmoid(log_odds)
        probabilities = np.minimum(self.guesses, judged.min(1, keepdims=True))
        np.put_along_axis(probabilities, self.places, judged, 1)
        return probabilities


def _tabulate(settings: NetworkSettings, evidence: Evidence, guesses: Array, context: Context) -> _Table:
    places = best_first(guesses, max(8, round(settings.judged * guesses.shape[1])))
    best = evidence.narrowed(places)
    parts = context.describe(best.shortlist, pick(guesses, places))
    parts.append(np.log1p(best.lengths, dtype=np.float32)[:, None, None])
    for scores in best.scores.values():
        parts += [scores, scores[..., :1] - scores[..., :1].max(1, keepdims=True)]
    inputs = np.empty((*places.shape, sum(part.shape[2] for part in parts)), np.float32)
    at = 0
    for part in parts:
        inputs[..., at : at + part.shape[2]] = part
        at += part.shape[2]
    return _Table(guesses, places, inputs)


def _sample(
    settings: NetworkSettings,
    evidence: Evidence,
    guesses: Array,
    members: Array,
    truth: Array,
    chances: Array,
    thinning: float,
    block: _Block,
) -> Examples:
    random = np.random.default_rng(block.rows[0])
    rows = block.rows[random.random(len(block.rows)) < thinning]
    table = _tabulate(settings, evidence.take(rows), guesses[rows], block.context)
    right, chance = pick(truth[rows], table.places), pick(chances[rows], table.places)
    kept = random.random(chance.shape) < chance
    left_out_by = np.broadcast_to(members[rows, None], kept.shape)[kept]
    return Examples(
        table.inputs[kept], right[kept].astype(np.float32), 1 / chance[kept].astype(np.float32), left_out_by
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
    log_odds = np.concatenate(
        [_log_odds(network, part) for network, part in zip(networks, parts, strict=True)]
    )
    return table.probabilities(log_odds)[np.argsort(order)]


def _log_odds(network: Array, inputs: Array) -> Array:
    out = np.empty(inputs.shape[:2], np.float32)
    _network.log_odds(network, inputs.reshape(-1, inputs.shape[2]), out.reshape(-1))
    return out
