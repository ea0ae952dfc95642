"""SKAT's query classifier: rules that people write, in the language of docs/guide/queries.md."""

import re
from collections.abc import Sequence

import numpy as np

from rubrika._util.wording import some
from rubrika.errors import RecipeError
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Contribution, Explanation
from rubrika.experts.queries.program import Program
from rubrika.experts.queries.tree import Rule, words_of
from rubrika.experts.rule_based.firing import strongest_by_rubric
from rubrika.experts.training_set import TrainingSet
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import Rows
from rubrika.scheme.labels import Finder
from rubrika.settings import Settings, Share
from rubrika.text.analysed import Analysed
from rubrika.text.analyser import Analyser

_ROUNDING = 1e-6
# What a rule that holds is worth. Of a rubric's rules the highest counts, so forbidding outranks forcing.
_RANKS = {"": 0, "force": 1000, "forbid": 2000}


class RuleSettings(Settings, frozen=True):
    rules: str = ""
    """The rules themselves. A recipe may name a file as `rules_file` instead."""
    threshold: Share = 0.5
    """The degree from which a rule holds."""
    complete: bool = False
    """Whether a rubric that no rule suggests counts as rejected. Otherwise it is left to other experts."""


class Rules(Expert):
    """Scores a rubric by the highest degree of its rules. One that forces or forbids outranks all experts."""

    settings_type = RuleSettings
    settings: RuleSettings
    columns = ("score", "order")
    slope = 6.0
    needs_examples = False

    program_: dict
    rubrics_: Array
    ranks_: Array
    texts_: list[str]
    thresholds_: Array
    """For each rubric, and at the end for those added later."""

    def _fit(self, training: TrainingSet) -> None:
        from rubrika.experts.queries.syntax import error_at, parse_rules

        source = re.sub(r"\r\n?", "\n", self.settings.rules.removeprefix("\ufeff"))
        rules = parse_rules(source)
        if not rules:
            raise RecipeError("The expert 'rules' has no rules. Name their file with --rules or rules_file.")
        analyser = training.documents.analyser
        finder = Finder(training.scheme, analyser.language)
        self.rubrics_ = np.array([_rubric_of(rule, finder, source) for rule in rules], np.int32)
        words = [words for rule in rules for words in words_of(rule.query)]
        phrases = analyser.add_terms([one.text for one in words])
        for empty in np.flatnonzero(phrases.lengths == 0):
            cause = "no word here is one that the analyser keeps. Remove it, or take it off the stop list."
            raise error_at(source, words[empty].place, cause)
        self.program_ = vars(Program.compiled([rule.query for rule in rules], phrases))
        self.ranks_ = np.array([_RANKS[rule.order] for rule in rules], np.float32)
        self.texts_ = [rule.text for rule in rules]
        # At a threshold of 0, a score of 0 is a margin of 0: neither for nor against.
        self.thresholds_ = np.full(self.rubric_count_ + 1, self._least * self.settings.complete, np.float32)
        self.thresholds_[self.rubrics_[self.ranks_ == 0]] = self._least

    def without_fold(self, training: TrainingSet, fold: int) -> Expert:
        return self

    def threshold(self, scores: Array, shortlist: Array) -> Array:
        return self.thresholds_.take(shortlist, mode="clip")

    def constraints(self, scores: Array) -> Array:
        return scores[..., 1]

    def propose(self, documents: Analysed) -> Rows:
        """A forced rubric weighs so much that no other proposal can crowd it out."""
        best = self._best(documents)
        return best.where(best.values < _RANKS["forbid"])

    def _score(self, documents: Analysed, shortlist: Array) -> Array:
        best = self._best(documents).at(shortlist)
        forbidden = best == _RANKS["forbid"]
        orders = (best == _RANKS["force"]).astype(np.float32) - forbidden
        return np.stack([np.minimum(best, 1) * ~forbidden, orders], -1)

    def explain(self, document: Analysed, rubric: int) -> Explanation:
        rules, values = self._fired(document).row(0)
        own = self.rubrics_[rules] == rubric
        rules, values = rules[own], values[own]
        # An order leaves the rules below it without effect.
        if values.max(initial=0) > 1:
            rules, values = rules[values == values.max()], values[values == values.max()]
        order = np.lexsort((rules, -values))
        return self._explanation(rules[order].tolist(), np.minimum(values[order], 1).tolist(), document.terms)

    def portray(self, analyser: Analyser, rubric: int) -> Explanation:
        rules = np.flatnonzero(self.rubrics_ == rubric).tolist()
        return self._explanation(rules, [1.0] * len(rules), None)

    @property
    def _least(self) -> float:
        return max(self.settings.threshold - _ROUNDING, 0)

    def _explanation(
        self, rules: Sequence[int], degrees: Sequence[float], present: Array | None
    ) -> Explanation:
        cues = []
        for rule, degree in zip(rules, degrees, strict=True):
            terms = Program(**self.program_).terms(rule)
            terms = terms if present is None else terms[np.isin(terms, present)]
            weight = -degree if self.ranks_[rule] == _RANKS["forbid"] else degree
            cues.append(
                Contribution(tuple(terms.tolist()), weight, "rule", adjacent=False, text=self.texts_[rule])
            )
        return Explanation(cues)

    def _fired(self, documents: Analysed) -> Rows:
        """Return documents by rules: the degree of one that suggests, and the rank of an order that holds."""
        degrees = Program(**self.program_).degrees(documents)
        ranks = self.ranks_[degrees.columns]
        values = np.where(ranks > 0, ranks * (degrees.values > self._least), degrees.values)
        return degrees.with_values(values).where(values > 0)

    def _best(self, documents: Analysed) -> Rows:
        return documents.remember(
            self, lambda: strongest_by_rubric(self._fired(documents), self.rubrics_, self.rubric_count_)
        )


def _rubric_of(rule: Rule, finder: Finder, source: str) -> int:
    from rubrika.experts.queries.syntax import error_at

    found, whole = finder.find(rule.rubric), f"{rule.order} {rule.rubric}"
    if rule.order and source[rule.place - 1].isspace() and finder.find(whole):
        cause = f"{whole!r} is itself a rubric. Put the rubric that you mean in quotation marks."
    elif len(found) == 1:
        return finder.scheme.positions[found[0]]
    elif found:
        cause = f"{rule.rubric!r} fits several rubrics: {some(found)}. Write the id."
    else:
        near = finder.nearest(rule.rubric)
        remedy = (
            f"Did you mean {near!r}?" if near else "Write a rubric's id or name, or add it to the scheme."
        )
        cause = f"the scheme has no rubric {rule.rubric!r}. {remedy}"
    raise error_at(source, rule.place, cause)
