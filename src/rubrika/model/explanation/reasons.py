"""Why a rubric was suggested: the experts' explanations, each weighed by its influence on the combiner."""

from itertools import pairwise

import numpy as np

from rubrika._util.garbage import collector_paused
from rubrika.corpus.corpus import Document
from rubrika.experts.evidence import Evidence
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import MOST_SIMILAR, Citations, Contribution, Explanations, Pairs
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import starts_of
from rubrika.model.explanation.contributions import runs
from rubrika.model.explanation.influence import influences
from rubrika.model.explanation.quotations import Quoter
from rubrika.model.explanation.word_table import WordTable
from rubrika.model.pipeline import Pipeline
from rubrika.policy.results import Reason, Similar
from rubrika.text.analysed import Analysed
from rubrika.text.function_words import function_terms

CORRECTED = "accepted in a correction of this document"
_MOST_RULES = 5
_PAIRS_AT_ONCE = 16_384


@collector_paused()
def explain(
    pipeline: Pipeline, block: list[Document], documents: Analysed, evidence: Evidence, pairs: Pairs
) -> list[Reason]:
    """Return a reason for each (document, rubric) pair, given in order of the documents."""
    if not len(pairs.rows):
        return []
    rubrics, quoter = _judged_as(pipeline, evidence, pairs), Quoter(block, documents)
    reasons: list[Reason] = []
    edges = np.unique(np.searchsorted(pairs.rows, pairs.rows[::_PAIRS_AT_ONCE])).tolist()
    for start, end in pairwise([*edges, len(rubrics)]):
        order = np.argsort(rubrics[start:end], kind="stable") + start
        some = _explain(pipeline, quoter, documents, evidence, Pairs(pairs.rows[order], rubrics[order]))
        reasons += map(some.__getitem__, np.argsort(order).tolist())
    return reasons


def _judged_as(pipeline: Pipeline, evidence: Evidence, pairs: Pairs) -> Array:
    """A rubric that replaces retired ones has their scores, so the likeliest of them gives the reason."""
    successors = pipeline.successors
    if successors is None:
        return pairs.rubrics
    shortlists = evidence.shortlist[pairs.rows]
    leads_there = successors.transposed().take(pairs.rubrics).locate(shortlists) >= 0
    best = (leads_there * pipeline.combiner.combine(evidence).probabilities[pairs.rows]).argmax(1)
    return np.where(leads_there.any(1), shortlists[np.arange(len(best)), best], pairs.rubrics)


def _explain(
    pipeline: Pipeline, quoter: Quoter, documents: Analysed, evidence: Evidence, pairs: Pairs
) -> list[Reason]:
    said = {name: _ask(expert, documents, pairs) for name, expert in pipeline.experts.items()}
    weighed = {name: each for name, each in said.items() if each.cues or each.words is not None}
    slopes = influences(pipeline.combiner, evidence, list(weighed), *pairs)
    words, others = WordTable(len(pairs.rows), function_terms(documents.analyser)), []
    for name, explanations in weighed.items():
        words.add(documents, explanations, slopes[name])
        slope = slopes[name].tolist()
        others += [(pair, cue, slope[pair]) for pair, cue in explanations.cues if cue.kind != "words"]
    reasons = list(map(Reason, *words.cite(quoter, pairs.rows)))
    _add_names_and_rules(reasons, quoter, pairs.rows.tolist(), others)
    for citations in filter(None, (each.similar for each in said.values())):
        for reason, similar in zip(reasons, _most_similar(citations, len(reasons)), strict=True):
            reason.similar = _closest(reason.similar + similar) if reason.similar else similar
    return reasons


def _ask(expert: Expert, documents: Analysed, pairs: Pairs) -> Explanations:
    # Rubrics that came after the expert's training are last, so the others keep their positions.
    learnt = np.searchsorted(pairs.rubrics, expert.rubric_count_)
    return expert.explain_many(documents, Pairs(pairs.rows[:learnt], pairs.rubrics[:learnt]))


def _most_similar(citations: Citations, pair_count: int) -> list[list[Similar]]:
    order = np.lexsort((-citations.similarities, citations.pairs))
    pairs = citations.pairs[order]
    kept = np.arange(len(pairs)) - np.searchsorted(pairs, pairs) < MOST_SIMILAR
    ids = map(citations.ids.__getitem__, order[kept].tolist())
    similarities = np.minimum(citations.similarities[order[kept]], 1, dtype=float).round(3).tolist()
    counts = np.bincount(pairs[kept], minlength=pair_count)
    return runs(list(map(Similar, ids, similarities)), starts_of(counts))


def _add_names_and_rules(
    reasons: list[Reason], quoter: Quoter, rows: list[int], found: list[tuple[int, Contribution, float]]
) -> None:
    """`found` has each contribution's pair, and its expert's influence there."""
    if not found:
        return
    pairs, contributions, slopes = zip(*found, strict=True)
    crowded = []
    for pair, contribution, slope, cue in zip(
        pairs,
        contributions,
        slopes,
        quoter.contributions([rows[pair] for pair in pairs], list(contributions)),
        strict=True,
    ):
        cue.weight = round(contribution.weight * slope, 3)
        cues = reasons[pair].names if contribution.kind == "name" else reasons[pair].rules
        cues.append(cue)
        if len(cues) == 2:
            crowded.append(cues)
    for cues in crowded:
        cues[:] = sorted(cues, key=lambda cue: -abs(cue.weight))[:_MOST_RULES]


def _closest(similar: list[Similar]) -> list[Similar]:
    distinct = {one.id: one for one in sorted(similar, key=lambda one: one.similarity)}
    return sorted(distinct.values(), key=lambda one: -one.similarity)[:MOST_SIMILAR]
