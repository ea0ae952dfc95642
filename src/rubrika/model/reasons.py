"""Why a rubric was suggested: the experts' accounts, each weighed by its influence on the combiner."""

from collections import defaultdict
from operator import attrgetter

import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.experts.evidence import Evidence
from rubrika.experts.expert import Ground
from rubrika.kernels.hashing import number_keys
from rubrika.kernels.jit import Array
from rubrika.kernels.rows import Rows, starts_of
from rubrika.model import _reasons
from rubrika.model.accounts import MOST_SIMILAR, Account, Pairs, account_for, phrase_keys
from rubrika.model.influence import influences
from rubrika.model.pipeline import Pipeline
from rubrika.model.quotations import Quoter
from rubrika.model.results import Cue, Reason, Similar
from rubrika.text.analysed import Analysed

CORRECTED = "accepted in a correction of this document"
_MOST_SUPPORTING, _MOST_OPPOSING, _MOST_RULES = 6, 3, 5
_LEAST_WEIGHT = 0.0005
_PAIRS_AT_ONCE = 8192
_SECOND = 1 << 32
"""A pair's key is (first + 1) * _SECOND + second, and a term's is the term."""


def explain(
    pipeline: Pipeline, block: list[Document], documents: Analysed, evidence: Evidence, pairs: Pairs
) -> list[Reason]:
    """Return a reason for each (document, rubric) pair, given in any order."""
    if not len(pairs.rows):
        return []
    rubrics = _judged_as(pipeline, evidence, pairs)
    order = np.argsort(rubrics, kind="stable")
    quoter, reasons = Quoter(block, documents), []
    for start in range(0, len(order), _PAIRS_AT_ONCE):
        some = order[start : start + _PAIRS_AT_ONCE]
        reasons += _explain(pipeline, quoter, documents, evidence, Pairs(pairs.rows[some], rubrics[some]))
    return list(map(reasons.__getitem__, np.argsort(order).tolist()))


def _judged_as(pipeline: Pipeline, evidence: Evidence, pairs: Pairs) -> Array:
    """A rubric that replaces retired ones has their scores, so the likeliest of them gives the reason."""
    successors = pipeline._successors
    if successors is None:
        return pairs.rubrics
    shortlists = evidence.shortlist[pairs.rows]
    leads_there = successors.transposed().take(pairs.rubrics).locate(shortlists) >= 0
    best = (leads_there * pipeline.combiner.combine(evidence).probabilities[pairs.rows]).argmax(1)
    return np.where(leads_there.any(1), shortlists[np.arange(len(best)), best], pairs.rubrics)


def _explain(
    pipeline: Pipeline, quoter: Quoter, documents: Analysed, evidence: Evidence, pairs: Pairs
) -> list[Reason]:
    accounts = {name: account_for(expert, documents, pairs) for name, expert in pipeline.experts.items()}
    weighed = [name for name, account in accounts.items() if account.cues or account.words is not None]
    slopes = influences(pipeline.combiner, evidence, weighed, *pairs)
    words, others = _WordTable(len(pairs.rows)), []
    for name in weighed:
        words.add(documents, accounts[name], slopes[name])
        slope = slopes[name].tolist()
        others += [
            (pair, Ground(ground.terms, ground.weight * slope[pair], *ground[2:]), abs(ground.weight))
            for pair, ground in accounts[name].cues
            if ground.kind != "words"
        ]
    reasons = list(map(Reason, *words.strongest(quoter, pairs.rows)))
    _add_names_and_rules(reasons, quoter, pairs.rows.tolist(), others)
    _add_similar(reasons, list(accounts.values()))
    return reasons


class _WordTable:
    """What each word and phrase adds to each pair, over all the experts."""

    def __init__(self, pairs: int) -> None:
        self._pairs = pairs
        self._parts = [(np.zeros(pairs + 1, np.int64), np.empty(0, np.uint64), np.empty(0, np.float32))]
        self._irregular: dict[Ground, int] = {}
        """Grounds that are neither a term nor two adjacent ones. Their keys count down from the top."""

    def add(self, documents: Analysed, account: Account, slopes: Array) -> None:
        if account.words is not None:
            words = account.words.resized(self._pairs, account.words.width).scaled(slopes)
            keys = phrase_keys(documents.analyser, account.features, words.columns)
            self._parts.append((words.starts, keys, words.values))
        if cues := sorted((cue for cue in account.cues if cue[1].kind == "words"), key=lambda cue: cue[0]):
            owners = np.array([pair for pair, _ in cues])
            keys = np.array([self._key(ground) for _, ground in cues], np.int64).view(np.uint64)
            weights = np.array([ground.weight for _, ground in cues], np.float32) * slopes[owners]
            self._parts.append((starts_of(np.bincount(owners, minlength=self._pairs)), keys, weights))

    def strongest(self, quoter: Quoter, rows: Array) -> list[list[list[Cue]]]:
        """Return each pair's cues for, and each pair's cues against."""
        keys = np.concatenate([part_keys for _, part_keys, _ in self._parts])
        numbers, firsts = number_keys(keys)
        edges = np.cumsum([len(part_keys) for _, part_keys, _ in self._parts])
        parts = zip(self._parts, np.split(numbers.view(np.uint32), edges), strict=False)
        table = Rows.join([Rows(starts, columns, values, 0) for (starts, _, values), columns in parts])
        sides = []
        for sign, most in ((1.0, _MOST_SUPPORTING), (-1.0, _MOST_OPPOSING)):
            best, weights = np.zeros((len(rows), most), np.uint32), np.zeros((len(rows), most), np.float32)
            _reasons.strongest(table.arrays, sign, np.zeros(len(firsts), np.float32), (best, weights))
            kept = np.abs(weights) > _LEAST_WEIGHT
            counts = kept.sum(1)
            chosen = keys[firsts[best[kept]]].view(np.int64)
            cues = self._quote(quoter, np.repeat(rows, counts), chosen, weights[kept])
            ends = counts.cumsum().tolist()
            sides.append(list(map(cues.__getitem__, map(slice, [0, *ends], ends))))
        return sides

    def _key(self, ground: Ground) -> int:
        terms = ground.terms
        if not ground.text and len(terms) == 1:
            return terms[0]
        if not ground.text and len(terms) == 2 and ground.adjacent:
            return (terms[0] + 1) * _SECOND + terms[1]
        return ~self._irregular.setdefault(ground._replace(weight=0.0), len(self._irregular))

    def _quote(self, quoter: Quoter, rows: Array, keys: Array, weights: Array) -> list[Cue]:
        terms = np.stack(np.divmod(np.maximum(keys, 0), _SECOND), 1) - [1, 0]
        phrases = Rows.of(starts_of((terms >= 0).sum(1)), terms[terms >= 0], None, 0)
        cues = quoter.phrases(rows, phrases, weights)
        irregular = list(self._irregular)
        again = [
            number
            for number, (cue, is_odd) in enumerate(zip(cues, (keys < 0).tolist(), strict=True))
            if is_odd or not cue.text
        ]
        grounds = [
            irregular[~keys[number]]._replace(weight=float(weights[number]))
            if keys[number] < 0
            else Ground(tuple(phrases.row(number)[0].tolist()), float(weights[number]))
            for number in again
        ]
        if again:
            for number, cue in zip(again, quoter.grounds(rows[again].tolist(), grounds), strict=True):
                cues[number] = cue
        return cues


def _add_names_and_rules(
    reasons: list[Reason], quoter: Quoter, rows: list[int], found: list[tuple[int, Ground, float]]
) -> None:
    """`found` has each ground's own strength too, which orders those that have no influence."""
    found.sort(key=lambda one: (-abs(one[1].weight), -one[2]))
    seen: dict[tuple[int, str], int] = defaultdict(int)
    kept = []
    for pair, ground, _ in found:
        seen[pair, ground.kind] += 1
        if seen[pair, ground.kind] <= _MOST_RULES:
            kept.append((pair, ground))
    cues = quoter.grounds([rows[pair] for pair, _ in kept], [ground for _, ground in kept])
    for (pair, ground), cue in zip(kept, cues, strict=True):
        (reasons[pair].names if ground.kind == "name" else reasons[pair].rules).append(cue)


def _add_similar(reasons: list[Reason], accounts: list[Account]) -> None:
    sources = [account.similar for account in accounts if account.similar]
    for source in sources:
        pairs, ids, similarities = zip(*source, strict=True)
        rounded = np.minimum(similarities, 1).round(3).tolist()
        for pair, similar in zip(pairs, map(Similar, ids, rounded), strict=True):
            reasons[pair].similar.append(similar)
    closeness = attrgetter("similarity")
    for reason in reasons:
        reason.similar.sort(key=closeness, reverse=True)
        if len(sources) > 1:
            closest = {similar.id: similar for similar in reversed(reason.similar)}
            reason.similar = [one for one in reason.similar if closest[one.id] is one][:MOST_SIMILAR]
