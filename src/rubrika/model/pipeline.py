"""The trained path from analysed documents to decisions: shortlist, experts, combiner, cuts."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rubrika.combiners.combiner import Combined, Combiner
from rubrika.executor import spans
from rubrika.experts.evidence import Evidence
from rubrika.experts.expert import Expert
from rubrika.experts.shortlist import Shortlist
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.model.recipes.recipe import Recipe
from rubrika.policy.cuts import Cuts
from rubrika.policy.decisions import Decisions
from rubrika.policy.hierarchy import Hierarchy
from rubrika.policy.successors import pass_to_successors, successors_of
from rubrika.quality.calibration import sigmoid
from rubrika.scheme.scheme import Scheme
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser

_LEAST = np.float32(1e-9)
_MOST_BY_NAME = 0.4
_CORRECTIONS_AT_ONCE, _LEAST_RIVALS = 1024, 16


@dataclass(frozen=True, eq=False)
class Pipeline:
    recipe: Recipe
    scheme: Scheme
    analyser: Analyser
    shortlist: Shortlist
    experts: dict[str, Expert]
    combiner: Combiner
    cuts: Cuts

    def gather(self, documents: Analysed, size: int | None = None) -> Evidence:
        """Have the experts score the usual shortlist, or one of this size."""
        shortlist, sizes, count = self.shortlist, self.cuts.sizes_, len(self.scheme)
        if size is not None:
            shortlist = shortlist.lengthened(size, np.pad(sizes, (0, count - len(sizes))))
        return shortlist.gather(documents, self.experts, count)

    def decide(self, evidence: Evidence) -> Decisions:
        combined = self.combiner.combine(evidence)
        assigned = self.cuts.assign(evidence.shortlist, combined)
        return self.settle(evidence, self._with_added_rubrics(evidence, combined), assigned)

    def _with_added_rubrics(self, evidence: Evidence, combined: Combined) -> Combined:
        """Suggest a rubric added since training where it is named, though no other expert knows it."""
        trained = len(self.cuts.sizes_)
        readers = [name for name, expert in evidence.experts.items() if expert.reads_names]
        if len(self.scheme) == trained or not readers:
            return combined
        margins = np.max([evidence.margins(name) for name in readers], 0)
        floor = _MOST_BY_NAME * sigmoid(margins) * ((evidence.shortlist >= trained) & (margins > 0))
        return replace(combined, probabilities=np.maximum(combined.probabilities, floor, dtype=np.float32))

    def settle(self, evidence: Evidence, combined: Combined, assigned: Array) -> Decisions:
        """Apply what outranks the combiner: rules that force or forbid, retirements and the hierarchy."""
        probabilities = np.maximum(combined.probabilities, _LEAST)
        if self.cuts.single_label_:
            probabilities /= np.maximum(probabilities.sum(1, keepdims=True), 1)
        for name, expert in evidence.experts.items():
            if (orders := expert.constraints(evidence.scores[name])) is not None:
                if self.cuts.single_label_:
                    assigned = assigned & ~(orders > 0).any(1, keepdims=True)
                probabilities = np.where(orders == 0, probabilities, orders > 0).astype(np.float32)
                assigned = np.where(orders == 0, assigned, orders > 0)
        decisions = Decisions.ordered(evidence.shortlist, probabilities, assigned)
        return self.hierarchy.apply(pass_to_successors(decisions, self.successors))

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.recipe.hierarchy, self.scheme)

    @cached_property
    def successors(self) -> Rows | None:
        return successors_of(self.scheme)

    def with_scheme(self, scheme: Scheme) -> "Pipeline":
        analyser = self.analyser.copy()
        experts = {name: expert.with_scheme(scheme, analyser) for name, expert in self.experts.items()}
        shortlist = self.shortlist.with_rubrics(len(scheme))
        combiner = self.combiner.with_scheme(scheme)
        return replace(
            self, scheme=scheme, analyser=analyser, shortlist=shortlist, experts=experts, combiner=combiner
        )

    def learn(self, corrections: TrainingSet, rejected: Rows) -> "Pipeline":
        """Pass accepted rubrics (the labels) and rejected ones to the experts that learn online.

        A document with any accepted rubric is wholly filed, so its likelier other rubrics are rejected too.
        """
        labels, documents = corrections.labels, corrections.documents
        blocks = map(documents.take, spans(len(documents), _CORRECTIONS_AT_ONCE))
        shortlist = np.concatenate(list(corrections.executor.map(Pipeline._rivals, blocks, self)))
        unchosen = (
            (labels.locate(shortlist) < 0) & (rejected.locate(shortlist) < 0) & (labels.lengths > 0)[:, None]
        )
        rejected = Rows.from_scipy(
            rejected.scipy() + Rows.from_cells(shortlist, unchosen, labels.width).scipy()
        )
        corrections = replace(corrections, shortlist=shortlist)
        experts = {name: expert.learn(corrections, rejected) for name, expert in self.experts.items()}
        return replace(self, experts=experts, combiner=self.combiner.with_examples(corrections.sizes))

    def _rivals(self, documents: Analysed) -> Array:
        """Return the start of each shortlist. The rubrics after it score too low to need correcting."""
        shortlist = self.shortlist.choose(documents, self.experts, len(self.scheme))
        return np.ascontiguousarray(shortlist[:, : max(_LEAST_RIVALS, shortlist.shape[1] // 3)])

    def state(self) -> dict[str, Any]:
        return {
            "language": self.analyser.language,
            "analyser": self.analyser.state(),
            "shortlist": self.shortlist.state(),
            "experts": {name: expert.state() for name, expert in self.experts.items()},
            "combiner": self.combiner.state(),
            "cuts": self.cuts.state(),
        }

    @classmethod
    def restored(cls, recipe: Recipe, scheme: Scheme, state: dict[str, Any]) -> "Pipeline":
        analyser = recipe.new_analyser(state["language"])
        analyser.restore(state["analyser"])
        experts = {
            name: expert.restore(state["experts"][name])
            for name, expert in recipe.new_experts().items()
            if name in state["experts"]  # the others did not suit the corpus
        }
        shortlist = Shortlist(recipe.shortlist).restore(state["shortlist"])
        combiner, cuts = (
            recipe.new_combiner().restore(state["combiner"]),
            Cuts(recipe.cuts).restore(state["cuts"]),
        )
        return cls(recipe, scheme, analyser, shortlist, experts, combiner, cuts)
