"""An expert under test, and the sample that it is tried on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rubrika.corpus.corpus import Corpus
from rubrika.experts.expert import Expert
from rubrika.experts.registry import EXPERTS
from rubrika.kernels.arrays import Array
from rubrika.model.model import Model
from rubrika.model.training import train
from rubrika.scheme.scheme import Scheme
from rubrika.testing.samples import sample_corpus, sample_scheme
from rubrika.testing.training_sets import every_rubric

CORPUS, UNSEEN = sample_corpus(240), sample_corpus(90, seed=1)
TEXTS = [document.text for document in UNSEEN]


@dataclass
class Trial:
    name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    least_auc: float = 0.9
    least_f1: float = 0.6
    leak_tolerance: float = 1e-4
    growth_tolerance: float = 1e-4
    holds_out_groups: bool = False

    @property
    def expert(self) -> type[Expert]:
        return EXPERTS[self.name]

    @cached_property
    def model(self) -> Model:
        return self.train()

    def train(
        self,
        corpus: Corpus = CORPUS,
        scheme: Scheme | None = None,
        *,
        beside: Sequence[str] = (),
        threads: int = 1,
    ) -> Model:
        experts: dict[str, Any] = {self.name: self.settings} | {name: {} for name in beside}
        recipe = {"experts": experts, "validation": {"folds": 2}}
        return train(corpus, scheme or sample_scheme(), recipe=recipe, language="en", threads=threads)

    def scores(self, model: Model, texts: Sequence[str] = TEXTS, shortlist: Array | None = None) -> Array:
        shortlist = every_rubric(len(texts), len(model.scheme)) if shortlist is None else shortlist
        return model.pipeline.experts[self.name].score(model.pipeline.analyser.analyse(texts), shortlist)
