"""Running an expert without the rest of the pipeline."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from rubrika.executor import Executor
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Explanation, Pairs, by_terms
from rubrika.experts.registry import EXPERTS
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.model.recipes.files import read_recipe
from rubrika.scheme.scheme import Scheme
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings


def training_set(
    texts: Sequence[str],
    labels: Sequence[Iterable[str]],
    scheme: Scheme | None = None,
    *,
    folds: int = 3,
    threads: int = 1,
    negatives: tuple[str, ...] = (),
) -> TrainingSet:
    """`labels` has each text's rubric ids. Every document is its own group, and shortlists every rubric."""
    scheme = scheme or Scheme.from_labels(label for row in labels for label in row)
    documents = Analyser(AnalyserSettings(), "en").fit(texts, Executor(1))
    documents.groups = np.arange(len(texts), dtype=np.int32)
    return TrainingSet(
        documents,
        Rows.from_lists([sorted(scheme.positions[label] for label in row) for row in labels], len(scheme)),
        scheme,
        np.array([str(row) for row in range(len(texts))], object),
        documents.groups % folds,
        Executor(threads),
        negatives,
        every_rubric(len(texts), len(scheme)),
    )


def every_rubric(documents: int, rubrics: int) -> Array:
    return np.tile(np.arange(rubrics, dtype=np.int32), (documents, 1))


def new_expert(name: str, **settings: Any) -> Expert:
    """Make an expert from settings as a recipe would give them."""
    return EXPERTS[name](read_recipe({"experts": {name: settings}}).experts[name].settings)


def explanation_of(expert: Expert, document: Analysed, rubric: int) -> Explanation:
    """Return what an expert says of one pair, whichever of the two explaining methods it has."""
    said = expert.explain_many(document, Pairs(np.zeros(1, np.int64), np.array([rubric], np.int32)))
    cues = [cue for _, cue in said.cues]
    if said.words is not None:
        cues += by_terms(document.analyser, said.features, *said.words.row(0)).cues
    similar = zip(said.similar.ids, said.similar.similarities.tolist(), strict=True) if said.similar else []
    return Explanation(cues, sorted(similar, key=lambda each: -each[1]))
