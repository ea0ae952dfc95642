"""Fitting the network combiner's members."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from rubrika.combiners import _network
from rubrika.combiners.logistic import LogisticSettings
from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.kernels.vectors import aligned, aligned_copy
from rubrika.settings import Count, Natural, NonNegative, Positive, Share

_SAMPLE_FOR_SCALES = 20_000
_LEAST_PASSES, _EXAMPLES_PER_PASS = 3, 500_000
"""The more examples there are, the more passes they bear without being memorised."""
_USUAL_EXAMPLES, _MOST_DECAY_FACTOR = 120_000, 5
_RUN = 16
"""Examples are shown in shuffled runs of this many, which memory can read ahead."""


class NetworkSettings(LogisticSettings, frozen=True):
    judged: Share = 0.67
    """The share of the shortlist, best first by the logistic guess, that the network judges again."""
    members: Count = 4
    """How many networks a small corpus gets. Each leaves a part of the documents out, and judges it."""
    examples: Count = 1_200_000
    """About the most pairs that the networks learn from."""
    steps: Count = 700_000
    """How many pairs a network is shown: more for a large corpus, and at most `passes` times them all."""
    passes: Count = 16
    rate: Positive = 0.007
    decay: NonNegative = 0.1
    """The weight decay at 120,000 pairs. It rises in proportion with fewer, and falls with more."""
    precedents: bool = True
    """Whether the neighbours vote again, each by how well its rubrics fit the guesses."""
    rivals: bool = True
    """Whether a rubric is compared with the likely ones that are much like it, such as near-synonyms."""
    leaders: Natural = 24
    """How many rubrics the network knows by name, if each has `leader_examples` and 2% of the documents."""
    leader_examples: Count = 400
    least_labels: Count = 300
    """With fewer labels on the shortlists than this, the logistic guess stands."""


class NetworkRows(NamedTuple):
    inputs: Array
    guesses: Array
    """The log-odds that the network learns to correct."""
    truth: Array
    counts: Array
    """How many pairs each example stands for."""
    left_out_by: Array


def join_examples(parts: Iterator[NetworkRows], most: int) -> NetworkRows:
    """Copy each part as it comes, so that the examples are never held twice. Unused room costs no memory."""
    first, count = next(parts), 0
    wholes = [np.empty((most, *array.shape[1:]), array.dtype) for array in first]
    for part in chain([first], parts):
        size = min(len(part.truth), most - count)
        for whole, array in zip(wholes, part, strict=True):
            whole[count : count + size] = array[:size]
        count += size
    return NetworkRows(*(whole[:count] for whole in wholes))


def fit_networks(
    examples: NetworkRows, count: int, settings: NetworkSettings, executor: Executor
) -> list[Array]:
    """Return networks that take the inputs as they are. The examples' own are standardised in place."""
    sample = examples.inputs[:: len(examples.truth) // _SAMPLE_FOR_SCALES + 1]
    centre = sample.mean(0, dtype=np.float64).astype(np.float32)
    # An input that never varied taught nothing, so it must not count if a new scheme makes it vary.
    factors = (np.ptp(sample, axis=0) > 0) / (sample.std(0) + np.float32(0.02))
    np.multiply(np.subtract(examples.inputs, centre, out=examples.inputs), factors, out=examples.inputs)
    networks = list(
        executor.map(_fit_member, range(count), settings, examples, stage="Training the combiner")
    )
    for network in networks:
        network[: len(centre)] *= factors[:, None]
        network[len(centre)] -= (network[: len(centre)] * centre[:, None]).sum(0)
    return networks


def _fit_member(settings: NetworkSettings, examples: NetworkRows, member: int) -> Array:
    random = np.random.default_rng(member)
    count, width = examples.inputs.shape
    start = random.standard_normal((width + _network.EXTRA_ROWS, _network.UNITS)) / width**0.5
    start[width], start[-2], start[-1] = 0, start[-2] / 4, 0
    seen = np.flatnonzero(examples.left_out_by != member).astype(np.uint32)
    runs = seen[: len(seen) // _RUN * _RUN].reshape(-1, _RUN)
    steps = max(settings.steps, count * (_LEAST_PASSES + count // _EXAMPLES_PER_PASS))
    passes = min(settings.passes, steps // max(runs.size, 1) + 1)
    order = np.concatenate([runs[random.permutation(len(runs))] for _ in range(passes)]).ravel()[:steps]
    network, *moments = (aligned_copy(array) for array in (start, *np.zeros((3, *start.shape))))
    scarcity = min(_USUAL_EXAMPLES / max(count, 1), _MOST_DECAY_FACTOR)
    plan = float(settings.rate), float(settings.decay * scarcity)
    batch = np.empty(_network.BATCH, np.float32), aligned(width, _network.BATCH)
    _network.descend(network, tuple(examples[:4]), order, plan, tuple(moments), _workspace(width), batch)
    return network


def run_network(network: Array, inputs: Array) -> Array:
    """Return the (n, j) corrections, in log-odds, for (n, j, columns) inputs."""
    out, width = np.empty(inputs.shape[:2], np.float32), inputs.shape[2]
    _network.log_odds(network, inputs.reshape(-1, width), _workspace(width), out.reshape(-1))
    return out


def _workspace(width: int) -> tuple[Array, Array, Array]:
    numbers = np.arange(max(width, _network.BATCH), dtype=np.uint32)
    return aligned(_network.BATCH, _network.UNITS), numbers, numbers * np.int64(_network.PANELS)
