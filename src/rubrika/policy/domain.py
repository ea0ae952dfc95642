"""Telling whether a document resembles the corpus."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rubrika.corpus.corpus import Document
from rubrika.experts.expert import Learner
from rubrika.kernels.arrays import Array
from rubrika.kernels.rows import starts_of
from rubrika.policy import _domain
from rubrika.policy.decisions import Decisions
from rubrika.text.analysed import Analysed
from rubrika.text.function_words import count_content_terms, function_terms, has_content_word
from rubrika.text.identifier import language_identifier

if TYPE_CHECKING:
    from rubrika.policy.held_out import HeldOut

LEAST_DOCUMENTS = 20
"""Fewer documents do not show what is usual, so only the language is judged."""
_ENOUGH_DOCUMENTS, _LEAST_COVERED, _MOST_UNCONNECTED = 1000, 2 / 3, 0.01
"""Nor do fewer than this if they leave much of the scheme unused, if some share no word with the rest, or
if an encoder reads the words that they lack."""
_LEAST_ODDS = 1000.0
UNUSUAL_SHARE = 0.1
_COMMON = 0.02
"""A term is common when more than this share of the training documents has it."""
_SAMPLE = (32, 256)
_FALSE_ALARMS = 0.0025
_MOST_COST = 0.00025
"""How much held-out micro-F1 each sign may cost."""
_LEAST_LIMIT = 0.8
_LEAST_SPREAD = 0.05
_FEW_TERMS = 3
_NO_LANGUAGE = "zxx"
_LANGUAGE_CHARACTERS, _LANGUAGE_RIVALS, _LANGUAGE_MARGIN = 400, 5, 12.0


class DomainCheck(NamedTuple):
    """What the domain says of each document."""

    readable: Array
    """Whether it has a word that says something to the model."""
    outside: Array
    unusual: Array
    """Whether it is stranger than nine in ten of the training documents."""


class _Tally(NamedTuple):
    terms: Array
    common: Array
    unknown: Array
    """The shares of the distinct terms."""


class Domain(Learner):
    """Signs of a stranger: few of the corpus's common terms, mostly terms that it never had, no known word
    but function words, or long odds against any rubric. The limits come from held-out documents.

    The first counts for less the surer the model is of a rubric. The first two allow for the chance in a
    short text, and a long one is sampled down to the training documents' length.
    """

    sample_: int = 0
    usual_: float
    spread_: float
    limits_: list[float]
    """Of strangeness for "unusual" and for "outside", and of foreignness."""
    most_odds_: float | None = None
    function_terms_: Array | None = None
    """The terms that assign nothing by themselves."""
    reads_text_: bool = False
    """Whether an expert understands words that the corpus lacks."""

    def fit(self, held_out: "HeldOut", odds: Array, examples: Array) -> Array:
        """Learn what is usual, and return which held-out documents are outside.

        `odds` are those against each of them, and `examples` marks the rubrics that people used.
        """
        self.reads_text_ = any(expert.needs_text for expert in held_out.evidence.experts.values())
        readable = self._fit_function_terms(held_out)
        documents = held_out.training.documents
        worded = documents.lengths > 0
        if not self._shows_what_is_usual(held_out, examples):
            return ~readable
        self.sample_ = int(np.clip(np.quantile(documents.lengths[worded], 0.9), *_SAMPLE))
        tally = self._tally(documents, documents.groups, trained=True)
        terms, common, unknown = (column[worded] for column in tally)
        self.usual_, variance = float(np.median(common)), float(common.var())
        self.spread_ = max(variance - float((0.25 / terms).mean()), 0.3 * variance, _LEAST_SPREAD**2)
        strangeness, worth = self._strangeness(tally, held_out.decisions)[worded], _worth(held_out)[worded]
        # A small corpus has not yet shown its strangest document.
        widest = _limit(strangeness, worth, _FALSE_ALARMS) * (1 + LEAST_DOCUMENTS / len(terms))
        # A document with no known term at all is outside whatever the limit.
        foreign = _limit(_foreignness(tally)[worded] * (unknown < 1), worth, 2 * _FALSE_ALARMS)
        self.limits_ = [
            max(float(np.quantile(strangeness, 1 - UNUSUAL_SHARE)), _LEAST_LIMIT / 4),
            max(widest, _LEAST_LIMIT),
            max(foreign, 0.45 + float(np.median(unknown)) / 3),
        ]
        self.most_odds_ = max(_limit(odds[worded], worth, _FALSE_ALARMS / 2), _LEAST_ODDS)
        return self._judge(tally, held_out.decisions, odds, readable).outside

    def judge(
        self, block: list[Document], documents: Analysed, decisions: Decisions, odds: Array
    ) -> DomainCheck:
        readable, outside = count_content_terms(documents, self.function_terms_) > 0, documents.lengths == 0
        if self.function_terms_ is not None:
            for row in np.flatnonzero(~readable).tolist():
                outside[row] = not has_content_word(block[row].full_text, documents.analyser)
            readable |= self.reads_text_ & ~outside
        if self.sample_:
            return self._judge(self._tally(documents, None, trained=False), decisions, odds, readable)
        doubtful = 2 * documents.known_terms() < documents.counts().lengths
        if not documents.analyser.frequencies().documents:
            # With names alone, most words are unknown and the language is a guess. A match outweighs both.
            doubtful &= ~decisions.assigned.any(1) | (documents.known_terms() == 0)
        for row in np.flatnonzero(doubtful & ~outside).tolist():
            outside[row] = _is_foreign(block[row].full_text, documents.analyser.language)
        return DomainCheck(readable, outside, outside)

    def _shows_what_is_usual(self, held_out: "HeldOut", examples: Array) -> bool:
        documents, scheme = held_out.training.documents, held_out.training.scheme
        worded = documents.lengths > 0
        if not LEAST_DOCUMENTS <= worded.sum() < _ENOUGH_DOCUMENTS:
            return bool(worded.sum() >= _ENOUGH_DOCUMENTS)
        lowest = examples[[not (rubric.retired or scheme.children(rubric.id)) for rubric in scheme]]
        lone = np.flatnonzero(documents.analyser.frequencies().counts < 2)
        shared = count_content_terms(documents, np.append(lone, function_terms(documents.analyser)))[worded]
        return bool(
            not self.reads_text_
            and lowest.sum() >= _LEAST_COVERED * len(lowest)
            and np.mean(shared == 0) <= _MOST_UNCONNECTED
        )

    def _fit_function_terms(self, held_out: "HeldOut") -> Array:
        """Return which held-out documents are readable."""
        documents, scheme = held_out.training.documents, held_out.training.scheme
        terms = function_terms(documents.analyser)
        names = {name.lower() for rubric in scheme for name in (rubric.id, *rubric.names.values())}
        terms = terms[[word not in names for word in documents.analyser.spell(terms)]]  # such as IT
        readable, any_term = count_content_terms(documents, terms) > 0, documents.lengths > 0
        # In some corpora, as of short messages, people do file texts that have no other words.
        if self.reads_text_ or _worth(held_out)[any_term & ~readable].sum() <= _MOST_COST:
            self.function_terms_ = terms
        return any_term if self.function_terms_ is None or self.reads_text_ else readable

    def _judge(self, tally: _Tally, decisions: Decisions, odds: Array, readable: Array) -> DomainCheck:
        unusual, strange, foreign = self.limits_
        strangeness = self._strangeness(tally, decisions)
        outside = (strangeness > strange) | (_foreignness(tally) > foreign)
        outside |= ~readable | (tally.unknown == 1) | (odds > (self.most_odds_ or np.inf))
        return DomainCheck(readable, outside, outside | (strangeness > unusual))

    def _strangeness(self, tally: _Tally, decisions: Decisions) -> Array:
        deviations = (self.usual_ - tally.common) / np.sqrt(self.spread_ + 0.25 / np.maximum(tally.terms, 1))
        # A title drops the small words that running text has, and is no stranger for that.
        weight = tally.terms / (tally.terms + _FEW_TERMS)
        return deviations * weight * (1 - decisions.probabilities[:, 0])

    def _tally(self, documents: Analysed, groups: Array | None, trained: bool) -> _Tally:
        order, starts = np.arange(len(documents)), np.arange(len(documents) + 1)
        if groups is not None:
            order, starts = np.argsort(groups), starts_of(np.unique(groups, return_counts=True)[1])
        analyser = documents.analyser
        frequencies = analyser.frequencies()
        limits = self.sample_, int(_COMMON * frequencies.documents), len(analyser.vocabulary), int(trained)
        work = tuple(np.zeros(int(documents.terms.max(initial=0)) + 1, np.int32) for _ in range(2))
        counts = np.empty((3, len(documents)), np.float32)
        texts = documents.starts, documents.terms
        _domain.tally(texts, (order, starts), frequencies.counts, limits, work, counts)
        return _Tally(counts[0], *(counts[1:] / np.maximum(counts[0], 1)))


def _foreignness(tally: _Tally) -> Array:
    """The share of unknown terms, less what chance may add to it."""
    return tally.unknown - 0.6 / np.sqrt(np.maximum(tally.terms, 1))


def _worth(held_out: "HeldOut") -> Array:
    """Return how much micro-F1 would fall if nothing were assigned to each document."""
    assigned = held_out.decisions.assigned
    made, right = np.count_nonzero(assigned, 1), np.count_nonzero(assigned & held_out.truth, 1)
    total = max(made.sum() + len(held_out.labels.columns), 1)
    return (2 * right - made * 2 * right.sum() / total) / total


def _limit(signs: Array, worth: Array, share: float) -> float:
    """Return the least limit that flags no more than this share of the documents, at a small cost."""
    strangest = np.argsort(-signs, kind="stable")[: int(share * len(signs)) + 1]
    too_dear = np.append(worth[strangest].cumsum()[:-1] > _MOST_COST, True)
    return float(signs[strangest[too_dear.argmax()]])


def _is_foreign(text: str, language: str) -> bool:
    """Whether the text is in no language, or plainly in another. A word or two is seldom plain."""
    ranking = language_identifier().rank(text[:_LANGUAGE_CHARACTERS].lower().encode("utf-8", "replace"))
    (best, highest), rival = ranking[0], ranking[_LANGUAGE_RIVALS][1]
    own = dict(ranking).get(language, highest)
    return best == _NO_LANGUAGE or (own < rival and own < highest - _LANGUAGE_MARGIN)
