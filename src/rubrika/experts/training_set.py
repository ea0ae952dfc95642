"""What an expert learns from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from rubrika.executor import Executor
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.scheme.scheme import Scheme
from rubrika.text.analysed import Analysed
from rubrika.text.features import Features


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Filed documents in the corpus's order. Rubrics are positions in the scheme."""

    documents: Analysed
    labels: Rows
    """Documents by rubrics: 1 for a person's label, and less for a model's."""
    scheme: Scheme
    ids: Array
    """Each document's id, in an array of objects."""
    folds: Array
    """Each document's fold, or -1 if it is never held out."""
    executor: Executor
    negatives: tuple[str, ...] = ()
    """The recipe's chain of negative selection; `experts.negatives` applies it."""
    shortlist: Array | None = None
    """Each document's held-out shortlist, best first, once the proposing experts have made it."""
    scored: Array | slice = field(default_factory=lambda: slice(None))
    """The rows whose held-out scores will be read. Those of the others may be left out."""
    by_date: bool = False
    """Whether the folds are periods."""
    unfiled: Analysed | None = None
    """A sample of the documents that nobody has filed, which show what is usual."""
    parent: tuple["TrainingSet", Array] | None = None
    """The set that this one was taken from, and the rows taken."""

    def __len__(self) -> int:
        return len(self.labels)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "executor": Executor(1), "parent": None, "unfiled": None}

    @property
    def rubric_count(self) -> int:
        return self.labels.width

    @property
    def whole(self) -> "TrainingSet":
        """The set that this one was taken from, or else this one."""
        return self.parent[0] if self.parent else self

    @cached_property
    def positives(self) -> Rows:
        """Rubrics by documents, with sorted columns."""
        return self.labels.transposed()

    @cached_property
    def sizes(self) -> Array:
        """How many documents each rubric has."""
        return self.labels.column_counts()

    def features(self, features: Features) -> Rows:
        """Return documents by features, computed once for all experts and folds."""
        if self.parent is None:
            return self.documents.features(features, self.executor)
        whole, rows = self.parent
        return self.documents.remember(features, lambda: whole.features(features).take(rows))

    def heaviest(self, features: Features, count: int) -> Rows:
        """Return each document's `count` heaviest features."""
        self.features(features)
        return self.documents.heaviest(features, count, self.executor)

    def take(self, rows: Array) -> "TrainingSet":
        return replace(
            self,
            documents=self.documents.take(rows),
            labels=self.labels.take(rows),
            ids=self.ids[rows],
            folds=self.folds[rows],
            shortlist=None if self.shortlist is None else self.shortlist[rows],
            scored=slice(None),
            parent=(self, rows),
        )

    def without(self, fold: int) -> "TrainingSet":
        return self.take(np.flatnonzero(self.folds != fold))

    def labels_without(self, fold: int) -> Rows:
        """Return the labels with the fold's rows left empty, which copies no documents."""
        return self.labels.where(np.repeat(self.folds != fold, self.labels.lengths))

    def held_out_folds(self) -> list[int]:
        return [fold for fold in np.unique(self.folds).tolist() if fold >= 0]
