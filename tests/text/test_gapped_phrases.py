from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rubrika import Executor
from rubrika.testing import check_expert
from rubrika.text.analyser import Analyser
from rubrika.text.gapped_phrases import GAP, GappedPhrases
from rubrika.text.stems import AnalyserSettings
from tests.experts.training_sets import all_scores, new_expert, training_set


def plain_phrases(terms, span):
    return Counter(
        tuple(terms[place] if place in places else GAP for place in range(places[0], places[0] + span))
        for size in range(2, span + 1)
        for places in combinations(range(len(terms)), size)
        if places[-1] - places[0] < span
    )


@given(st.lists(st.lists(st.sampled_from("xyz"), max_size=7), min_size=1, max_size=5), st.integers(2, 4))
def test_phrases_are_those_of_a_plain_search(texts, span):
    documents = Analyser(AnalyserSettings(), "en").fit([" ".join(text) for text in texts], Executor(1))
    expected = [plain_phrases(documents.sequence(row).tolist(), span) for row in range(len(texts))]
    shared = {phrase for phrase, count in Counter(p for each in expected for p in each).items() if count > 1}
    phrases = GappedPhrases.of(documents, span)
    counts = phrases.counts(documents)
    for row, each in enumerate(expected):
        found = {tuple(phrases.terms[column]): count for column, count in zip(*counts.row(row), strict=True)}
        assert found == {phrase: count for phrase, count in each.items() if phrase in shared}


def test_sleeping_experts_tell_texts_apart_by_a_gapped_phrase():
    texts = [f"{a} w{n} v{n} {b}" for n in range(20) for a, b in (("dog", "man"), ("man", "dog"))]
    training = training_set(texts, [["usual"], ["news"]] * 20)
    asked = training.documents.analyser.analyse(["man bites a dog", "dog bites a man"])
    words, phrases = (new_expert("sleeping_experts", phrase_span=n, prune=0).fit(training) for n in (1, 4))
    first, second = all_scores(words, asked)[:, 0]
    assert first == pytest.approx(second)
    first, second = all_scores(phrases, asked)[:, 0]
    assert first > second + 0.3
    cues = phrases.explain(asked.take(slice(0, 1)), 0).cues
    strongest = max(cues, key=lambda cue: cue.weight)
    assert (asked.analyser.spell(strongest.terms), strongest.adjacent) == (["man", "dog"], False)
    assert sum(cue.weight for cue in cues) + phrases.cuts_[0] == pytest.approx(first, abs=1e-4)


def test_sleeping_experts_keep_the_contract_with_phrases():
    check_expert("sleeping_experts", {"phrase_span": 4})
