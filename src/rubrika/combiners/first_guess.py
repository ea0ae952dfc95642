"""A logistic regression that starts from what holds in most corpora, and so needs no label."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from rubrika.experts.evidence import Evidence
from rubrika.kernels.arrays import Array
from rubrika.quality.calibration import fit_logistic, sigmoid
from rubrika.scheme.scheme import Scheme

# These are rounded from one fit to the training sides of nine corpora, with 0 to 100 filed documents.
_WITHOUT_EXAMPLES, _WITH_EXAMPLES = 0.55, 0.2
"""The starting weight of an expert that the recipe gives none."""
_SIZE, _BREADTH, _RIVALRY, _INTERCEPT = 0.69, -0.2, -0.17, -3.6
_SPREADS = {"expert": 0.3, "size": 0.3, "breadth": 0.7, "rivalry": 0.2}
"""How far each weight differs between corpora, which is how freely the labels move it."""
_SMALL_SCHEME = 10
_LARGEST_OPINION = 10
_SHORT_TEXT, _LONG_TEXT = 10, 2000
_CUT_MARGIN = 0.06


@dataclass(frozen=True)
class FirstGuess:
    """Its inputs are how far each expert puts a pair above the document's other candidates, the rubric's
    size and breadth, and how strong the document's candidates are on the whole.
    """

    starts: Array
    """The weight of each input before any label, and last the intercept."""
    weights: Array
    usual: Array
    """Each expert's usual opinion of a wrong pair, which stands in for rivals where there are few."""
    breadths: Array
    """By rubric: 0 for a leaf, 1 if it has narrower rubrics, and 2 if it also has no broader."""

    @classmethod
    def before_labels(cls, evidence: Evidence, scheme: Scheme, given: Mapping[str, float]) -> "FirstGuess":
        # The few rubrics of a small scheme lie far apart, so their names say more, and each is likelier.
        small = _SMALL_SCHEME / (_SMALL_SCHEME + len(scheme))
        experts = [
            given.get(name, _WITH_EXAMPLES) * (1.15 - small)
            if expert.needs_examples
            else given.get(name, _WITHOUT_EXAMPLES) * (0.95 + 1.8 * small)
            for name, expert in evidence.experts.items()
        ]
        starts = np.array([*experts, _SIZE, _BREADTH, _RIVALRY, _INTERCEPT + 2.1 * small], np.float32)
        return cls(starts, starts, np.zeros(len(experts), np.float32), breadths_of(scheme))

    def used_to(self, evidence: Evidence, wrong: Array) -> "FirstGuess":
        """Return the guess that knows what the experts that learn from examples say of these wrong pairs."""
        usual = [
            _opinions(evidence, name)[wrong].mean() if expert.needs_examples and wrong.any() else 0
            for name, expert in evidence.experts.items()
        ]
        return replace(self, usual=np.array(usual, np.float32))

    @property
    def usual_cut(self) -> float:
        """Clear of what a rubric gets when no expert has anything to say."""
        return _CUT_MARGIN + float(sigmoid(self.starts[-1]))

    def inputs(self, evidence: Evidence, sizes: Array) -> Array:
        """Return (n, k, inputs), given how many examples the experts had of each shortlisted rubric."""
        inputs = np.empty((*sizes.shape, len(self.starts) - 1), np.float32)
        has_examples = (sizes > 0).astype(np.float32)
        for column, (name, expert) in enumerate(evidence.experts.items()):
            # An expert that learns from examples says nothing of a rubric that has none, for or against.
            inputs[..., column] = _above_others(
                _opinions(evidence, name) - self.usual[column],
                has_examples if expert.needs_examples else None,
            )
            if expert.reads_names:
                # A name is most of what a headline says.
                inputs[..., column] *= 1 + _SHORT_TEXT / (_SHORT_TEXT + evidence.lengths[:, None])
            if expert.needs_text:
                # An encoder reads only the start of a long text.
                inputs[..., column] /= 1 + evidence.lengths[:, None] / _LONG_TEXT
        inputs[..., -3] = _above_others(
            np.log1p(sizes / np.float32(1 + 4 * _SMALL_SCHEME / len(self.breadths)))
        )
        inputs[..., -2] = self.breadths[evidence.shortlist]
        merits = np.einsum("nke,e->nk", inputs[..., :-2], self.starts[:-3])
        inputs[..., -1] = np.log(np.exp(merits.clip(-60, 60)).mean(1, keepdims=True))
        return inputs

    def log_odds(self, inputs: Array) -> Array:
        return np.einsum("nke,e->nk", inputs, self.weights[:-1]) + self.weights[-1]

    def fitted(self, inputs: Array, truth: Array) -> "FirstGuess":
        """Return the guess with its weights moved as far as these held-out pairs warrant."""
        if not truth.size:
            return self
        experts = [_SPREADS["expert"]] * (inputs.shape[2] - 3)
        spreads = np.array(
            [*experts, _SPREADS["size"], _SPREADS["breadth"], _SPREADS["rivalry"], 1], np.float32
        )
        scaled = inputs.reshape(truth.size, -1) * spreads[:-1]
        weights = spreads * fit_logistic(scaled, truth.ravel(), self.starts / spreads, 1.0)
        return replace(self, weights=weights)

    def by_scheme_alone(self, evidence: Evidence) -> Array:
        """Return the log-odds as if no rubric had an example."""
        inputs = self.inputs(evidence, np.zeros(evidence.shortlist.shape, np.float32))
        return replace(self, weights=self.starts).log_odds(inputs)


def breadths_of(scheme: Scheme) -> Array:
    return np.array([bool(scheme.children(one.id)) * (2 - bool(one.parents)) for one in scheme], np.uint8)


def _opinions(evidence: Evidence, name: str) -> Array:
    return evidence.scores[name][..., 0].astype(np.float32) * np.float32(evidence.experts[name].slope)


def _above_others(values: Array, counted: Array | None = None) -> Array:
    """Return each value less the mean of its row and one more 0. One that is not counted becomes 0."""
    counted = np.ones_like(values) if counted is None else counted
    means = (values * counted).sum(1, keepdims=True) / (counted.sum(1, keepdims=True) + 1)
    return (values - means).clip(-_LARGEST_OPINION, _LARGEST_OPINION) * counted
