"""Documents as sequences of term ids, with the features that experts ask for."""

from collections.abc import Callable, Container, Hashable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from rubrika.executor import Executor, spans
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows, take_runs
from rubrika.text.features import Features, View, count_items, pair_keys, weigh

if TYPE_CHECKING:
    from rubrika.text.analyser import Analyser

T = TypeVar("T")

_BLOCK_DOCUMENTS = 2048
_TITLE_WORDS = (3, 30)
_SHORTEST_LEAD = 12


@dataclass(eq=False)
class Analysed:
    analyser: "Analyser"
    starts: Array
    terms: Array
    """Each document's terms in order, as int32. An id from `len(analyser.vocabulary)` up is unknown."""
    first_lines: Array
    """How many terms each document's first line has."""
    groups: Array | None = None
    """For training documents, the group of near-copies that each is in."""
    texts: Array | None = None
    """The original strings, kept only for an expert that needs them."""
    _memory: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_memory": {}}

    @property
    def lengths(self) -> Array:
        return self.starts[1:] - self.starts[:-1]

    def sequence(self, row: int) -> Array:
        return self.terms[self.starts[row] : self.starts[row + 1]]

    def take_with_features(self, rows: Array) -> "Analysed":
        """As `take`, keeping the features that have been computed; only the heaviest, if those were."""
        taken, keys = self.take(rows), list(self._memory)
        heaviest = [key for key in keys if isinstance(key, tuple) and isinstance(key[0], Features)]
        whole = {key for key in keys if isinstance(key, Features)} - {features for features, _ in heaviest}
        kept = *heaviest, *whole
        taken._memory = {key: self._memory[key].take(rows) for key in kept}
        return taken

    def take(self, rows: Array | slice) -> "Analysed":
        starts, terms = take_runs(self.starts, rows, self.terms)
        groups, texts = (None if array is None else array[rows] for array in (self.groups, self.texts))
        return Analysed(self.analyser, starts, terms, self.first_lines[rows], groups, texts)

    def blocks(self) -> Iterator["Analysed"]:
        """Yield at least one. What is remembered of a block goes with it."""
        return map(self.take, spans(len(self), _BLOCK_DOCUMENTS))

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something about these documents once."""
        if key not in self._memory:
            self._memory[key] = compute()
        return self._memory[key]

    def forget(self, keeping: Container[Hashable] = ()) -> None:
        self._memory = {key: value for key, value in self._memory.items() if key in keeping}

    def features(self, features: Features, executor: Executor | None = None) -> Rows:
        """Return documents by features. Each view has its own range of columns."""
        if features not in self._memory:
            if executor is None or len(self) <= _BLOCK_DOCUMENTS:
                self._memory[features] = _compute_features(features, self)
            else:
                self.analyser.width(features)  # counts the pairs once, before the blocks need them
                self._memory[features] = Rows.stack(executor.map(_compute_features, self.blocks(), features))
        return self._memory[features]

    def heaviest(self, features: Features, count: int, executor: Executor | None = None) -> Rows:
        """Return each document's `count` heaviest features."""

        def select() -> Rows:
            rows = self.features(features, executor)
            if executor is None:
                return rows.largest(count)
            return Rows.stack(
                executor.map(_largest, map(rows.take, spans(len(rows), 2 * _BLOCK_DOCUMENTS)), count)
            )

        return self.remember((features, count), select)

    def lead_lengths(self, most: int) -> Array:
        """Return how many terms each document's lead has.

        The lead is the first line if that is of a title's size, and else the first quarter. A long text's
        is at least its first twentieth, since such a text often opens with a header. `most` caps both shares.
        """
        return self.remember(
            ("lead lengths", most), lambda: _lead_lengths(self.lengths, self.first_lines, most)
        )

    def counts(self, view: View = "stems", lead_words: int = 0) -> Rows:
        """Return raw counts, those of unknown terms too."""

        def count() -> Rows:
            begins, stops, items = self.starts[:-1], self.starts[1:], self.terms
            if view == "pairs":
                items = self.analyser.pairs.index.find(pair_keys(self.starts, self.terms))
            elif view == "lead":
                stops = begins + self.lead_lengths(lead_words)
            return count_items(begins, stops, items)

        return self.remember((view, lead_words if view == "lead" else 0), count)

    def known_terms(self) -> Array:
        """Return how many of each document's distinct terms are in the vocabulary."""
        counts = self.counts()
        return counts.with_values(counts.columns < len(self.analyser.vocabulary)).sums()


def _lead_lengths(lengths: Array, lines: Array, most: int) -> Array:
    is_title = (lines >= _TITLE_WORDS[0]) & (lines <= _TITLE_WORDS[1]) & (lines < lengths)
    share = np.minimum(np.where(is_title, lengths // 20, np.maximum(lengths // 4, _SHORTEST_LEAD)), most)
    return np.minimum(np.maximum(share, lines * is_title), lengths)


def _compute_features(features: Features, documents: Analysed) -> Rows:
    views = [
        weigh(
            documents.counts(view, features.lead_words),
            documents.analyser.frequencies(view),
            features,
            weight,
        )
        for view, weight in features.views
    ]
    rows = Rows.join(views)
    if not features.limit:
        return rows
    kept = rows.largest(features.limit)
    if kept is rows or features.norm == "none":
        return kept
    # The size from before is restored, not 1, so that unknown words still dilute the known ones.
    squared = features.norm == "l2"
    ratios = rows.sums(squared=squared) / np.maximum(kept.sums(squared=squared), np.float32(1e-20))
    return kept.scaled(np.where(rows.lengths > features.limit, np.sqrt(ratios) if squared else ratios, 1))


def _largest(count: int, rows: Rows) -> Rows:
    return rows.largest(count)
