"""Which probabilities are high enough to assign."""

from typing import Literal

import numpy as np

from rubrika.combiners.combiner import Verdict
from rubrika.experts.expert import Learner
from rubrika.kernels.jit import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import NonNegative, Settings, Share

_STEPS = 50
_LEANS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.75)
_RARE = 20
"""The number of examples at which a rubric gets half the lean."""
_LEAST_LABELS = 30


class CutSettings(Settings, frozen=True):
    threshold: Share | None = None
    """One fixed cut for all rubrics, in place of the learnt ones and of the combiner's own rule."""
    macro_weight: NonNegative = 0.25
    """The cuts maximise held-out micro-F1 plus this much macro-F1."""
    single_label: Literal["auto"] | bool = "auto"
    """Assign exactly one rubric. "auto" does so when every training document has exactly one."""


class Cuts(Learner):
    """One cut that maximises held-out F1, lowered for rare rubrics as far as that pays."""

    settings_type = CutSettings
    cut_: float
    lean_: float
    sizes_: Array
    single_label_: bool

    def fit(self, shortlist: Array, verdict: Verdict, labels: Rows, sizes: Array) -> Array:
        """Learn from a held-out verdict on documents with these labels, and return what is then assigned."""
        self.sizes_, self.cut_, self.lean_ = sizes.astype(np.float32), 0.5, 0.0
        self.single_label_ = self.settings.single_label is True or (
            self.settings.single_label == "auto"
            and np.count_nonzero(sizes) > 1
            and bool((labels.lengths == 1).all())
        )
        truth = labels.locate(shortlist) >= 0
        # A document's own label is no part of its rubric's size, or a size of 0 would mean "wrong".
        seen = self.sizes_[shortlist] - truth
        if self.settings.threshold is not None:
            self.cut_ = self.settings.threshold
        elif verdict.accepted is None and truth.sum() >= _LEAST_LABELS:
            some = verdict.probabilities > 1 / _STEPS
            cells = shortlist[some], verdict.probabilities[some], truth[some], seen[some]
            true = labels.column_counts()
            _, self.cut_, self.lean_ = max((*self._best_cut(*cells, true, lean), lean) for lean in _LEANS)
        return self._assign(verdict, seen)

    def assign(self, shortlist: Array, verdict: Verdict) -> Array:
        sizes = self.sizes_.take(shortlist, mode="clip") * (shortlist < len(self.sizes_))
        return self._assign(verdict, sizes)

    def _assign(self, verdict: Verdict, sizes: Array) -> Array:
        probabilities = verdict.probabilities
        if self.single_label_ and (verdict.accepted is None or self.settings.single_label is True):
            return (np.arange(probabilities.shape[1]) == probabilities.argmax(1)[:, None]) & (
                probabilities > 0
            )
        if verdict.accepted is not None and self.settings.threshold is None:
            return verdict.accepted
        return probabilities > self.cut_ * _leaning(self.lean_, sizes)

    def _best_cut(
        self, rubrics: Array, probabilities: Array, truth: Array, sizes: Array, true: Array, lean: float
    ) -> tuple[float, float]:
        steps = np.minimum(probabilities / _leaning(lean, sizes) * _STEPS, _STEPS - 1).astype(np.int64)
        used = true > 0
        # Rubrics without a true document count towards micro-F1 only, and share the first row.
        cells = (np.cumsum(used) * used)[rubrics] * _STEPS + steps

        def above_each_cut(weights: Array | None) -> Array:
            counts = np.bincount(cells, weights, (used.sum() + 1) * _STEPS).reshape(-1, _STEPS)
            return counts[:, ::-1].cumsum(1, dtype=np.float32)[:, ::-1]

        made, right = above_each_cut(None), above_each_cut(truth)
        micro = 2 * right.sum(0) / (made.sum(0) + true.sum())
        macro = (2 * right[1:] / (made[1:] + true[used, None].astype(np.float32))).mean(0)
        # The peak is flat and the counts are noisy, so neighbouring cuts vote.
        smooth = np.convolve(micro + self.settings.macro_weight * macro, [1, 2, 3, 4, 3, 2, 1], "valid")
        return float(smooth.max()), float(smooth.argmax() + 3) / _STEPS


def _leaning(lean: float, sizes: Array) -> Array:
    return 1 - lean * _RARE / (_RARE + sizes)
