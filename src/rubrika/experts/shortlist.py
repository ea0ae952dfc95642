"""Choosing, for each document, the rubrics worth scoring."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from rubrika.executor import spans
from rubrika.experts.evidence import Evidence, best_first, pick
from rubrika.experts.expert import Expert, Learner, can_force
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.settings import Count, NonNegative, Positive, Settings
from rubrika.text.analysed import Analysed

_CELLS_AT_ONCE = 2_000_000
_LARGE_SCHEME = 8192
_FORCING_WEIGHT = 100.0


class ShortlistSettings(Settings, frozen=True):
    proposers: dict[str, Positive] = {}
    """The experts that propose rubrics, with their weights. With none, every rubric is scored."""
    size: Count = 48
    """How many rubrics go on to the combiner."""
    per_label: NonNegative = 12.0
    """It is at least this many for each rubric that a document usually has."""
    per_doubling: NonNegative = 0.0
    """And this many more for each doubling of the scheme past 8,192 rubrics."""


class Shortlist(Learner):
    settings_type = ShortlistSettings
    size_: int
    fillers_: Array
    """The commonest rubrics, as many as a shortlist holds. They take the places left empty."""

    def fit(self, labels: Rows) -> Self:
        usual = len(labels.columns) / max(len(labels), 1)
        self.size_ = max(self.settings.size, round(self.settings.per_label * usual))
        self.size_ += round(self.settings.per_doubling * np.log2(max(labels.width / _LARGE_SCHEME, 1)))
        self.fillers_ = _commonest(labels.column_counts(), self.size_)
        return self

    def with_rubrics(self, count: int) -> "Shortlist":
        """Return the shortlist for a scheme that has grown, which a small scheme's shortlist does too."""
        shortlist = copy(self)
        added = np.arange(len(self.fillers_), min(count, self.size_), dtype=np.int32)
        shortlist.fillers_ = np.append(self.fillers_, added)
        return shortlist

    def lengthened(self, size: int, rubric_sizes: Array) -> "Shortlist":
        """Return a shortlist with more places, given how many examples each rubric has."""
        shortlist = copy(self)
        shortlist.size_, shortlist.fillers_ = size, _commonest(rubric_sizes, size)
        return shortlist

    def proposers(self, experts: Mapping[str, Expert]) -> dict[str, float]:
        """Return the experts that make the shortlist. One that can force a rubric always has its say."""
        if not (named := self._named(experts)):
            return dict.fromkeys(experts, 1.0)
        forcing = [name for name, expert in experts.items() if can_force(type(expert))]
        return dict.fromkeys(forcing, _FORCING_WEIGHT) | named

    def _named(self, experts: Mapping[str, Expert]) -> dict[str, float]:
        return {name: weight for name, weight in self.settings.proposers.items() if name in experts}

    def gather(self, documents: Analysed, experts: Mapping[str, Expert], rubric_count: int) -> Evidence:
        """Shortlist the documents, and have the experts score the shortlists."""
        if self._named(experts):
            shortlist = self.propose(documents, experts, rubric_count)
            found = (experts[name].likenesses(shortlist) for name in self.proposers(experts))
            likenesses = next((one for one in found if one is not None), None)
            return replace(self._scored(documents, experts, shortlist), likenesses=likenesses)
        blocks = spans(len(documents), max(1, _CELLS_AT_ONCE // rubric_count))
        parts = [documents] if len(blocks) < 2 else map(documents.take, blocks)
        return Evidence.stack([self._best_of_all(part, experts, rubric_count) for part in parts])

    def choose(self, documents: Analysed, experts: Mapping[str, Expert], rubric_count: int) -> Array:
        """Return the shortlists alone, which takes no scores where there are proposers."""
        if self._named(experts):
            return self.propose(documents, experts, rubric_count)
        return self.gather(documents, experts, rubric_count).shortlist

    def propose(self, documents: Analysed, experts: Mapping[str, Expert], rubric_count: int) -> Array:
        n, size = len(documents), len(self.fillers_)
        proposers = self.proposers(experts)
        proposals = [experts[name].propose(documents).resized(n, rubric_count) for name in proposers]
        slight = np.tile(np.arange(size, 0, -1, dtype=np.float32) * np.float32(1e-9), n)
        proposals.append(Rows.of(np.arange(n + 1) * size, np.tile(self.fillers_, n), slight, rubric_count))
        # Row i of `mixer` weighs row i of each proposer, so its product with them all is their blend.
        weights = [*proposers.values(), 1.0]
        rows = np.arange(n)[:, None] + n * np.arange(len(weights))
        mixer = Rows.of(np.arange(n + 1) * len(weights), rows.ravel(), np.tile(weights, n), rows.size)
        blend = mixer.top_product(Rows.stack(proposals), size)
        return pick(blend.columns.view(np.int32).reshape(n, size), best_first(blend.values.reshape(n, size)))

    def _best_of_all(self, documents: Analysed, experts: Mapping[str, Expert], rubric_count: int) -> Evidence:
        """Score every rubric, and keep those that some expert ranks highest."""
        evidence = self._scored(
            documents, experts, np.tile(np.arange(rubric_count, dtype=np.int32), (len(documents), 1))
        )
        size = len(self.fillers_)
        merit = np.zeros(evidence.shortlist.shape, np.float32)
        for name, expert in experts.items():
            best = best_first(evidence.margins(name), size)
            np.put_along_axis(merit, best, pick(merit, best) + 1 / np.arange(2, size + 2), 1)
            if (orders := expert.constraints(evidence.scores[name])) is not None:
                merit += len(experts) * (orders > 0)
        return evidence.narrowed(best_first(merit, size))

    def _scored(self, documents: Analysed, experts: Mapping[str, Expert], shortlist: Array) -> Evidence:
        scores = {name: expert.score(documents, shortlist) for name, expert in experts.items()}
        cited = (experts[name].precedents(documents) for name in self.proposers(experts))
        return Evidence(shortlist, scores, dict(experts), documents.lengths, next(filter(None, cited), None))


def _commonest(sizes: Array, count: int) -> Array:
    return np.argsort(-sizes, kind="stable")[:count].astype(np.int32)
