"""One small neural network for all rubrics, so that rare rubrics borrow what common ones teach."""

from copy import copy
from typing import NamedTuple

import numpy as np

from rubrika.combiners import _network
from rubrika.combiners.combiner import Verdict, parts_of
from rubrika.combiners.context import Context, scheme_links
from rubrika.combiners.logistic import Logistic, LogisticSettings
from rubrika.executor import spans
from rubrika.experts.evidence import Evidence, best_first, pick
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.jit import Array
from rubrika.quality.calibration import sigmoid
from rubrika.scheme.scheme import Scheme
from rubrika.settings import Count, NonNegative, Positive, Share

_BLOCK_DOCUMENTS = 1024
_MOST_EXAMPLES = 1_000_000


class NetworkSettings(LogisticSettings, frozen=True):
    judged: Share = 0.67
    """The share of the shortlist, best first by the logistic guess, that the network judges again."""
    members: Count = 4
    """How many networks are averaged. Each leaves a part of the documents out, and judges that part."""
    passes: Count = 8
    rate: Positive = 0.005
    decay: NonNegative = 0.1
    least_labels: Count = 300
    """With fewer labels on the shortlists than this, the logistic guess stands."""


class Network(Logistic):
    """A logistic guess orders the shortlist; then the network weighs all the evidence and the context."""

    settings_type = NetworkSettings
    networks_: list[Array]
    context_: dict

    def fit_held_out(self, evidence: Evidence, training: TrainingSet) -> Verdict:
        self.networks_ = []
        truth = training.labels.locate(evidence.shortlist) >= 0
        if min(truth.sum(), (~truth).sum()) < self.settings.least_labels:
            return super().fit_held_out(evidence, training)
        self._fit(evidence, truth, training)
        whole = training.parent[0] if training.parent else training
        links = scheme_links(training.scheme)
        self.context_ = vars(Context.learnt(whole.labels, links))
        contexts = {
            fold: Context.learnt(whole.labels_without(fold), links) for fold in np.unique(training.folds)
        }
        member = parts_of(training, max(2, self.settings.members))
        blocks = [
            (contexts[fold], rows[span])
            for fold, rows in ((fold, np.flatnonzero(training.folds == fold)) for fold in contexts)
            for span in spans(len(rows), _BLOCK_DOCUMENTS)
        ]
        chance = min(1.0, _MOST_EXAMPLES / (6 * truth.sum()))
        shared = self, evidence, member
        examples = _Examples(
            *map(
                np.concatenate,
                zip(*training.executor.map(_sample, blocks, *shared, truth, chance), strict=True),
            )
        )
        centre, scale = examples.inputs.mean(0), examples.inputs.std(0) + np.float32(0.02)
        # An input that never varied taught nothing, so it must not count if a new scheme makes it vary.
        scale[np.ptp(examples.inputs, axis=0) == 0] = np.inf
        examples.inputs[:] = (examples.inputs - centre) / scale
        fitted = training.executor.map(
            _fit_member,
            range(max(2, self.settings.members)),
            self.settings,
            examples,
            stage="Training the combiner",
        )
        self.networks_ = [_for_raw_inputs(network, centre, scale) for network in fitted]
        probabilities = np.empty(truth.shape, np.float32)
        for (_, rows), judged in zip(
            blocks, training.executor.map(_judge_held_out, blocks, *shared), strict=True
        ):
            probabilities[rows] = judged
        return Verdict(probabilities)

    def combine(self, evidence: Evidence) -> Verdict:
        if not getattr(self, "networks_", None):
            return super().combine(evidence)
        table = self._table(evidence, Context(**self.context_))
        return Verdict(table.probabilities(_log_odds(self.networks_, table.inputs)))

    def with_scheme(self, scheme: Scheme) -> "Network":
        combiner = copy(self)
        if self.networks_:
            combiner.context_ = vars(Context(**self.context_).for_scheme(scheme))
        return combiner

    def with_examples(self, counts: Array) -> "Network":
        combiner = copy(self)
        if self.networks_:
            combiner.context_ = self.context_ | {"sizes": self.context_["sizes"] + counts.astype(np.float32)}
        return combiner

    def _table(self, evidence: Evidence, context: Context) -> "_Table":
        guesses = super().combine(evidence).probabilities
        places = best_first(guesses, max(8, round(self.settings.judged * guesses.shape[1])))
        best, best_guesses = evidence.narrowed(places), pick(guesses, places)
        columns = context.describe(best.shortlist, best_guesses)
        columns += [best_guesses, np.log1p(best.lengths, dtype=np.float32)[:, None]]
        for scores in best.scores.values():
            columns.append(scores[..., 0] - scores[..., 0].max(1, keepdims=True))
        inputs = np.concatenate([np.stack(np.broadcast_arrays(*columns), -1), *best.scores.values()], -1)
        return _Table(guesses, places, inputs)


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


class _Examples(NamedTuple):
    inputs: Array
    truth: Array
    counts: Array
    """How many pairs each example stands for."""
    members: Array


def _sample(
    combiner: Network,
    evidence: Evidence,
    member: Array,
    truth: Array,
    chance: float,
    block: tuple[Context, Array],
) -> _Examples:
    """Keep the right pairs and the plausible ones, and a weighted few of the plainly wrong."""
    context, rows = block
    table = combiner._table(evidence.take(rows), context)
    right = pick(truth[rows], table.places)
    odds = np.where(right, 1, np.minimum(1, 0.1 + 10 * pick(table.guesses, table.places)))
    kept = np.random.default_rng(rows[0]).random(odds.shape) < odds * chance
    members = np.broadcast_to(member[rows, None], kept.shape)[kept]
    return _Examples(
        table.inputs[kept], right[kept].astype(np.float32), (1 / odds[kept]).astype(np.float32), members
    )


def _fit_member(settings: NetworkSettings, examples: _Examples, member: int) -> Array:
    random = np.random.default_rng(member)
    width = examples.inputs.shape[1]
    network = random.standard_normal((width + _network.EXTRA_ROWS, _network.UNITS), np.float32) / np.float32(
        width**0.5
    )
    network[width], network[-1] = 0, -3 / _network.UNITS
    seen = np.flatnonzero(examples.members != member).astype(np.uint32)
    order = np.concatenate([random.permutation(seen) for _ in range(settings.passes)])
    moments = tuple(np.zeros_like(network) for _ in range(3))
    _network.descend(
        network, tuple(examples[:3]), order, float(settings.rate), float(settings.decay), moments
    )
    return network


def _for_raw_inputs(network: Array, centre: Array, scale: Array) -> Array:
    """Fold the standardisation of the inputs into the first layer."""
    width = len(centre)
    network[:width] /= scale[:, None]
    network[width] -= (network[:width] * centre[:, None]).sum(0)
    return network


def _log_odds(networks: list[Array], inputs: Array) -> Array:
    sums = np.zeros(inputs.shape[:2], np.float32)
    for network in networks:
        _network.add_log_odds(network, inputs.reshape(-1, inputs.shape[2]), sums.reshape(-1))
    return sums / len(networks)


def _judge_held_out(
    combiner: Network, evidence: Evidence, member: Array, block: tuple[Context, Array]
) -> Array:
    context, rows = block
    table = combiner._table(evidence.take(rows), context)
    log_odds = np.empty(table.places.shape, np.float32)
    for number, network in enumerate(combiner.networks_):
        left_out = member[rows] == number
        log_odds[left_out] = _log_odds([network], table.inputs[left_out])
    return table.probabilities(log_odds)
