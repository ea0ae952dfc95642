"""Which probabilities are high enough to assign."""

from typing import Literal

import numpy as np

from rubrika.combiners.combiner import Combined
from rubrika.experts.expert import Learner
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import NonNegative, Settings, Share

_STEPS = 50
_LEANS = (0.0, 0.15, 0.3, 0.45, 0.6, 0.75)
_RARE = 20
"""The number of examples at which a rubric gets half the lean."""
_LEAST_LABELS = 30
_SAMPLES = 4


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

    def fit(self, shortlist: Array, combined: Combined, labels: Rows, sizes: Array) -> Array:
        """Learn from held-out scores of documents with these labels, and return what is then assigned."""
        self.sizes_, self.cut_, self.lean_ = sizes.astype(np.float32), 0.5, 0.0
        self.single_label_ = self.settings.single_label is True or (
            self.settings.single_label == "auto"
            and bool(np.count_nonzero(sizes) > 1)
            and bool((labels.lengths == 1).all())
        )
        truth = labels.locate(shortlist) >= 0
        # A document's own label is no part of its rubric's size, or a size of 0 would mean "wrong".
        seen = self.sizes_[shortlist] - truth
        if self.settings.threshold is not None:
            self.cut_ = self.settings.threshold
        elif combined.accepted is None and truth.sum() >= _LEAST_LABELS:
            tally = _Tally(shortlist, combined.probabilities, truth, seen, labels)
            weight = self.settings.macro_weight
            _, self.cut_, self.lean_ = max((*tally.best_cut(lean, weight), lean) for lean in _LEANS)
        if self.settings.threshold is None and combined.usual_cut is not None:
            say = float(1 - _LEAST_LABELS / max(truth.sum(), _LEAST_LABELS))
            self.cut_, self.lean_ = say * self.cut_ + (1 - say) * combined.usual_cut, say * self.lean_
        return self._assign(combined, seen)

    def assign(self, shortlist: Array, combined: Combined) -> Array:
        sizes = self.sizes_.take(shortlist, mode="clip") * (shortlist < len(self.sizes_))
        return self._assign(combined, sizes)

    def _assign(self, combined: Combined, sizes: Array) -> Array:
        probabilities = combined.probabilities
        if self.single_label_ and (combined.accepted is None or self.settings.single_label is True):
            return (np.arange(probabilities.shape[1]) == probabilities.argmax(1)[:, None]) & (
                probabilities > 0
            )
        if combined.accepted is not None and self.settings.threshold is None:
            return combined.accepted
        return probabilities > self.cut_ * _leaning(self.lean_, sizes)


class _Tally:
    """The held-out pairs that some cut could assign.

    Macro-F1 is taken as users take it: on a sample smaller than the corpus, over the rubrics that it has.
    """

    def __init__(
        self, shortlist: Array, probabilities: Array, truth: Array, sizes: Array, labels: Rows
    ) -> None:
        some = probabilities > 1 / _STEPS
        self._probabilities, self._truth, self._sizes = probabilities[some], truth[some], sizes[some]
        cells = np.nonzero(some)[0] % _SAMPLES * labels.width + shortlist[some]
        true = np.bincount(
            labels.row_of_each_cell() % _SAMPLES * labels.width + labels.columns,
            minlength=_SAMPLES * labels.width,
        )
        # Only a rubric that is ever right in a sample adds to macro-F1. The others share the first row.
        found = np.bincount(cells[self._truth], minlength=len(true)) > 0
        self._rows, self._true = (np.cumsum(found) * found)[cells], true[found].astype(np.float32)
        self._labels, self._rubrics = len(labels.columns), np.count_nonzero(true)

    def best_cut(self, lean: float, macro_weight: float) -> tuple[float, float]:
        """Return the best value of the aim, and the cut that gives it."""
        steps = np.minimum(self._probabilities / _leaning(lean, self._sizes) * _STEPS, _STEPS - 1)
        cells, rows = steps.astype(np.int64) * (len(self._true) + 1) + self._rows, len(self._true) + 1
        made, right = (
            np.bincount(some, minlength=_STEPS * rows)
            .reshape(_STEPS, rows)[::-1]
            .cumsum(0, dtype=np.float32)[::-1]
            for some in (cells, cells[self._truth])
        )
        micro = 2 * right.sum(1) / (made.sum(1) + self._labels)
        macro = 2 * (right[:, 1:] / (made[:, 1:] + self._true)).sum(1) / self._rubrics
        aim = micro + macro_weight * macro
        # Where the data cannot tell, theory decides: half the best F1, and no lean.
        aim -= 0.02 * (np.arange(_STEPS) / _STEPS - micro.max() / 2) ** 2 + 0.0005 * lean
        # The peak is flat and the counts are noisy, so neighbouring cuts vote.
        smooth = np.convolve(aim, [1, 2, 3, 2, 1], "valid")
        return float(smooth.max()), float(smooth.argmax() + 2) / _STEPS


def _leaning(lean: float, sizes: Array) -> Array:
    return 1 - lean * _RARE / (_RARE + sizes)
