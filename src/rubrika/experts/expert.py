"""The contract that every expert keeps."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from rubrika.experts.explanation import Explanation, Explanations, Pairs
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.scheme.scheme import Scheme
from rubrika.settings import Settings
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser


class SimilarDocuments(NamedTuple):
    """The filed documents that are most like some others."""

    similar: Rows
    """Documents by filed documents, with their cosines."""
    labels: Rows
    """Filed documents by rubrics."""

    def take(self, rows: Array | slice) -> "SimilarDocuments":
        return SimilarDocuments(self.similar.take(rows), self.labels)

    @staticmethod
    def stack(blocks: Sequence["SimilarDocuments | None"]) -> "SimilarDocuments | None":
        return blocks[0] and SimilarDocuments(
            Rows.stack(one.similar for one in blocks if one), blocks[0].labels
        )


class Learner:
    """Something with settings and learnt state.

    Attributes whose names end in `_` are the state, and go into the model file. They may be arrays,
    `Rows`, JSON's plain values, and lists and dicts of these.
    """

    settings_type: ClassVar[type[Settings]] = Settings

    def __init__(self, settings: Any = None) -> None:
        self.settings: Any = self.settings_type() if settings is None else settings

    def state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def restore(self, state: dict[str, Any]) -> Self:
        vars(self).update({name: value for name, value in state.items() if name.endswith("_")})
        return self


class Expert(Learner, ABC):
    """A method that scores (document, rubric) pairs. A fitted expert is used by many threads at once."""

    columns: ClassVar[tuple[str, ...]] = ("score",)
    """What `score` gives for each pair. The first is the score, higher for likelier; the rest is evidence."""
    slope: ClassVar[float] = 4.0
    """Roughly the log-odds that one unit of score is worth. Combiners start from it when data is scarce."""
    unlearnt_score: ClassVar[float] = 0.0
    """The score of a rubric that was added to the scheme after training."""
    held_out_type: ClassVar[type] = np.float32
    """How training stores its scores. Half precision serves an expert with many columns of small numbers."""
    needs_examples: ClassVar[bool] = True
    reads_names: ClassVar[bool] = False
    """Whether its score says that the text names the rubric, so that it can suggest one added later."""
    needs_text: ClassVar[bool] = False
    """Whether it reads `Analysed.texts`."""
    rubric_count_: int

    def suits(self, training: TrainingSet) -> bool:
        """Return whether the expert is worth its time on this corpus. If not, the model goes without it."""
        return True

    def fit(self, training: TrainingSet) -> Self:
        self.rubric_count_ = training.rubric_count
        self._fit(training)
        return self

    def score(self, documents: Analysed, shortlist: Array) -> Array:
        """Score an (n, k) int32 array of rubrics, distinct in each row. Return (n, k, columns) float32."""
        shape = (*shortlist.shape, len(self.columns))
        unlearnt = shortlist >= self.rubric_count_
        if not unlearnt.any():
            return self._score(documents, shortlist).astype(np.float32, copy=False).reshape(shape)
        # Any rubric may stand in for the new ones. Its own cell then needs a pass without the repeats.
        scores = self.score(documents, np.where(unlearnt, 0, shortlist))
        first = self.score(documents, np.zeros((len(shortlist), 1), np.int32))
        scores = np.where((shortlist == 0)[..., None], first, scores)
        scores[unlearnt] = [self.unlearnt_score] + [0] * (len(self.columns) - 1)
        return scores

    def threshold(self, scores: Array, shortlist: Array) -> Array | float:
        """Return what the (n, k) scores must exceed for this expert, on its own, to accept the pairs."""
        return 0.0

    def constraints(self, scores: Array) -> Array | None:
        """Given (n, k, columns) scores, return 1 where a pair is forced and -1 where it is forbidden."""
        return None

    def propose(self, documents: Analysed) -> Rows:
        """Return documents by rubrics worth scoring, with positive weights of about 1 at most."""
        raise NotImplementedError

    def precedents(self, documents: Analysed) -> SimilarDocuments | None:
        """Return the filed documents that its scores rest on, if it works from such."""
        return None

    def likenesses(self, shortlist: Array) -> Array | None:
        """Return how alike each shortlisted rubric is to each of the first 16: (n, k, 16), from 0 to 255."""
        return None

    def without_fold(self, training: TrainingSet, fold: int) -> "Expert":
        """Given this expert fitted on `training`, return one that has not seen the fold's labels."""
        return type(self)(self.settings).fit(training.without(fold))

    def fit_held_out(self, training: TrainingSet) -> Array:
        """Fit, and return the scores of `training.shortlist`, each made without the document's fold."""
        assert training.shortlist is not None
        self.fit(training)
        scores = np.zeros((*training.shortlist.shape, len(self.columns)), np.float32)
        for fold in training.held_out_folds():
            rows = np.flatnonzero(training.folds == fold)
            scores[rows] = self.without_fold(training, fold).score(
                training.documents.take(rows), training.shortlist[rows]
            )
        return scores

    def explain(self, document: Analysed, rubric: int) -> Explanation:
        """Say why one document got its score under a rubric. An expert has this or `explain_many`."""
        raise NotImplementedError(f"{type(self).__name__} needs the method explain, or explain_many.")

    def explain_many(self, documents: Analysed, pairs: Pairs) -> Explanations:
        """Explain many pairs at once. Their rubrics are among those that the expert was fitted with."""
        explanations, last = {}, -1
        for pair in np.argsort(pairs.rows, kind="stable").tolist():
            if pairs.rows[pair] != last:
                last = pairs.rows[pair]
                document = documents.take(slice(last, last + 1))
            explanations[pair] = self.explain(document, int(pairs.rubrics[pair]))
        return Explanations.joined(explanations)

    def portray(self, analyser: Analyser, rubric: int) -> Explanation:
        """Return the strongest of what the expert has learnt about a rubric."""
        return Explanation()

    def learn(self, corrections: TrainingSet, rejected: Rows) -> "Expert":
        """Return an expert that has also learnt from these documents, leaving this one as it is.

        `corrections.labels` are the accepted rubrics, and may be wider than the training labels were.
        A document that has any is taken as wholly filed: the rest of its shortlist is in `rejected`.
        A method that cannot learn online returns itself.
        """
        return self

    def with_scheme(self, scheme: Scheme, analyser: Analyser) -> "Expert":
        """Return the expert for a revised scheme, whose old rubrics keep their positions."""
        return self

    def memory_needed(self, training: TrainingSet) -> int:
        """Estimate the bytes that fitting takes, for a method that needs more than the features do."""
        return 0

    @abstractmethod
    def _fit(self, training: TrainingSet) -> None:
        """Learn the state. Rubrics without examples, and documents without terms, are normal input."""

    @abstractmethod
    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        """Return finite scores, (n, k) or (n, k, columns)."""


def can_propose(expert: type[Expert]) -> bool:
    return expert.propose is not Expert.propose


def can_force(expert: type[Expert]) -> bool:
    return can_propose(expert) and expert.constraints is not Expert.constraints
