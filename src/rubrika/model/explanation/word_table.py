"""Summing what the experts say for each word, and citing the words that weigh most."""

from dataclasses import replace

import numpy as np

from rubrika.experts.explanation import Contribution, Explanations
from rubrika.kernels.arrays import Array
from rubrika.kernels.hashing import number_keys
from rubrika.kernels.rows import Rows, starts_of
from rubrika.model.explanation.contributions import (
    phrase_keys,
    runs,
    strongest,
)
from rubrika.model.explanation.quotations import Places, Quoter
from rubrika.policy.results import Cue
from rubrika.text.analysed import Analysed

_MOST_SUPPORTING, _MOST_OPPOSING = 5, 3
_LEAST_WEIGHT = 0.0005
_LEAST_SHARE = 0.1
"""A word is cited if it weighs this much of the heaviest."""
_SECOND = 1 << 32
"""A pair's key is (first + 1) * _SECOND + second, and a term's is the term."""


class WordTable:
    """What each word and phrase adds to each pair, over all the experts."""

    def __init__(self, pairs: int, function_terms: Array) -> None:
        self._pairs, self._function_terms = pairs, function_terms
        self._parts = [(np.zeros(pairs + 1, np.int64), np.empty(0, np.uint64), np.empty(0, np.float32))]
        self._irregular: dict[Contribution, int] = {}
        """Contributions that are neither a term nor two adjacent ones. Their keys count down from the top."""

    def add(self, documents: Analysed, explanations: Explanations, slopes: Array) -> None:
        if explanations.words is not None:
            words = explanations.words.resized(self._pairs, explanations.words.width).scaled(slopes)
            keys = phrase_keys(documents.analyser, explanations.features, words.columns)
            self._parts.append((words.starts, keys, words.values))
        if cues := sorted(
            (cue for cue in explanations.cues if cue[1].kind == "words"), key=lambda cue: cue[0]
        ):
            owners = np.array([pair for pair, _ in cues])
            keys = np.array([self._key(contribution) for _, contribution in cues], np.int64).view(np.uint64)
            weights = np.array([contribution.weight for _, contribution in cues], np.float32) * slopes[owners]
            self._parts.append((starts_of(np.bincount(owners, minlength=self._pairs)), keys, weights))

    def cite(self, quoter: Quoter, rows: Array) -> list[list[list[Cue]]]:
        """Return each pair's cues for, and each pair's cues against."""
        keys = np.concatenate([part_keys for _, part_keys, _ in self._parts])
        numbers, firsts = number_keys(keys)
        edges = np.cumsum([len(part_keys) for _, part_keys, _ in self._parts])
        parts = zip(self._parts, np.split(numbers.view(np.uint32), edges), strict=False)
        table = Rows.join([Rows(starts, columns, values, 0) for (starts, _, values), columns in parts])
        telling = self._has_content(keys[firsts].view(np.int64))[table.columns]
        table = replace(table, values=table.values * telling, width=len(firsts))
        sides = strongest(table, 1.0, _MOST_SUPPORTING), strongest(table, -1.0, _MOST_OPPOSING)
        best, weights = (np.hstack(arrays) for arrays in zip(*sides, strict=True))
        sizes = np.abs(weights)
        kept = sizes > np.maximum(_LEAST_SHARE * sizes.max(1, keepdims=True), _LEAST_WEIGHT)
        # A document's rubrics cite much the same words, and each is looked up once.
        owners, best = np.repeat(rows, kept.sum(1)), best[kept]
        quoted, once = number_keys((owners * len(firsts) + best).astype(np.uint64))
        texts, places = self._quote(quoter, owners[once], keys[firsts[best[once]]].view(np.int64))
        rounded, which = weights[kept].astype(np.float64).round(3).tolist(), quoted.tolist()
        cues = list(map(Cue, map(texts.__getitem__, which), rounded, map(places.__getitem__, which)))
        counts = np.add.reduceat(kept, [0, _MOST_SUPPORTING], axis=1, dtype=np.int64)
        lists = runs(cues, starts_of(counts.ravel()))
        if quoter.repeats_words:
            lists = [side for both in zip(lists[::2], lists[1::2], strict=True) for side in _merged(*both)]
        return [lists[::2], lists[1::2]]

    def _has_content(self, keys: Array) -> Array:
        """A function word, or a pair of them, is no reason, whatever weight chance has given it."""
        firsts, seconds = np.divmod(keys, _SECOND)
        is_empty = np.isin([firsts - 1, seconds], np.append(self._function_terms, -1)).all(0)
        return (keys < 0) | ~is_empty

    def _key(self, contribution: Contribution) -> int:
        terms = contribution.terms
        if not contribution.text and len(terms) == 1:
            return terms[0]
        if not contribution.text and len(terms) == 2 and contribution.adjacent:
            return (terms[0] + 1) * _SECOND + terms[1]
        return ~self._irregular.setdefault(contribution._replace(weight=0.0), len(self._irregular))

    def _quote(self, quoter: Quoter, rows: Array, keys: Array) -> tuple[list[str], list[Places]]:
        terms = np.stack(np.divmod(np.maximum(keys, 0), _SECOND), 1) - [1, 0]
        phrases = Rows.of(starts_of((terms >= 0).sum(1)), terms[terms >= 0], None, 0)
        texts, places = quoter.phrases(rows, phrases)
        if self._irregular or not all(texts):
            irregular, again = list(self._irregular), np.flatnonzero((keys < 0) | [not t for t in texts])
            contributions = [
                irregular[~keys[cue]]
                if keys[cue] < 0
                else Contribution(tuple(phrases.row(cue)[0].tolist()), 0.0)
                for cue in again.tolist()
            ]
            for number, cue in zip(
                again, quoter.contributions(rows[again].tolist(), contributions), strict=True
            ):
                texts[number], places[number] = cue.text, cue.places
        return texts, places


def _merged(supporting: list[Cue], opposing: list[Cue]) -> tuple[list[Cue], list[Cue]]:
    """Each part of a compound is quoted as the whole word, which is then cited once, with their sum."""
    cues: dict[str, Cue] = {}
    for cue in supporting + opposing:
        same = cues.get(cue.text, Cue(cue.text, 0.0))
        cues[cue.text] = Cue(
            cue.text, round(same.weight + cue.weight, 3), sorted({*same.places, *cue.places})
        )
    ranked = sorted(cues.values(), key=lambda cue: -abs(cue.weight))
    return [cue for cue in ranked if cue.weight > 0], [cue for cue in ranked if cue.weight < 0]
