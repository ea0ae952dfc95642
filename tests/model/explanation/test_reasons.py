"""Reasons come from the model's arithmetic, and point into the text as written."""

import random
import re

import numpy as np
import pytest
from msgspec.structs import replace

import rubrika
from rubrika import Document, Rubric, Scheme
from rubrika.experts.expert import Expert
from rubrika.experts.explanation import Contribution, Explanation
from rubrika.experts.linear.svm import Svm
from rubrika.model.explanation import word_table
from rubrika.scheme.revision import revise
from tests.samples import TOPICS, sample_corpus, sample_scheme


def reason_for(model, document, rubric):
    (result,) = model.classify(document, top=9, explain=True)
    return next(one.reason for one in result.rubrics if one.id == rubric)


def log_odds(model, text, rubric):
    score = next(one.score for one in model.classify(text, top=9)[0].rubrics if one.id == rubric)
    return np.log((score + 1e-6) / (1 - score + 1e-6))


def without(text, places):
    for start, end in places:
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def test_explaining_changes_no_result(model):
    test = [*sample_corpus(60, 1), "", "asdf"]
    explained = model.classify(test, top=2, explain=True)
    assert all(one.reason.supporting for result in explained for one in result.rubrics if one.assigned)
    bare = [
        replace(result, rubrics=[replace(one, reason=None) for one in result.rubrics]) for result in explained
    ]
    assert bare == model.classify(test, top=2)


def test_removing_the_cited_words_lowers_the_score_more_than_removing_others(model):
    rng, falls = random.Random(0), []
    for document in sample_corpus(40, 1):
        text, rubric = document.text, document.labels[0]
        reason = reason_for(model, text, rubric)
        cited = [place for cue in reason.supporting[:3] for place in cue.places]
        others = rng.sample([word.span() for word in re.finditer(r"\w+", without(text, cited))], len(cited))
        before = log_odds(model, text, rubric)
        falls.append([before - log_odds(model, without(text, some), rubric) for some in (cited, others)])
    cited, others = np.array(falls).T
    assert (cited > others).mean() >= 0.9
    assert cited.mean() > 2


def test_removing_the_opposing_words_raises_the_score():
    # On this easy corpus the network leaves no score in doubt. The test on Reuters covers it.
    model = rubrika.train(sample_corpus(150), settings={"combiner": {"method": "logistic"}}, language="en")
    rises = []
    for document in sample_corpus(40, 1):
        (result,) = model.classify(document, top=3, explain=True)
        rival = next(one for one in result.rubrics if not one.assigned)
        if against := [place for cue in rival.reason.opposing for place in cue.places]:
            texts = without(document.text, against), document.text
            rises.append(np.subtract(*(log_odds(model, text, rival.id) for text in texts)))
    assert len(rises) > 10
    assert np.mean(np.greater(rises, 0)) > 0.7


def test_a_lone_experts_weights_are_its_real_log_odds(monkeypatch):
    monkeypatch.setattr(word_table, "_LEAST_SHARE", 0)
    settings = {"experts.svm.features.pairs": 0, "experts.svm.features.lead": 0}
    model = rubrika.train(sample_corpus(150), recipe="svm", settings=settings, language="en")
    sums, scores = [], []
    for text in ("wheat bank oil", "flour stock gas"):
        reason = reason_for(model, text, "wheat")
        sums.append(sum(cue.weight for cue in reason.supporting + reason.opposing))
        scores.append(log_odds(model, text, "wheat"))
    assert sums[0] - sums[1] == pytest.approx(scores[0] - scores[1], abs=0.02)
    assert abs(scores[0] - scores[1]) > 0.1


def test_an_expert_that_the_combiner_ignores_is_not_cited():
    model = rubrika.train(sample_corpus(150), settings={"combiner": {"method": "logistic"}}, language="en")
    assert reason_for(model, TOPICS["wheat"][2], "wheat").supporting
    model.pipeline.combiner.weights_[:-1] = [name == "names" for name in model.pipeline.experts]
    reason = reason_for(model, TOPICS["wheat"][2], "wheat")
    assert (reason.supporting, [cue.text for cue in reason.names]) == ([], ["wheat"])


def test_places_count_characters_of_the_title_and_text(model):
    document = Document(
        "7",
        "Žluť 🌾: crude\n  oil, BARRELS and a barrel.",
        title="Café tanker",
        metadata={"keywords": "opec"},
    )
    _, result = model.classify(["Другой wheat", document], top=1, explain=True)
    reason = result.rubrics[0].reason
    quoted = {
        cue.text: [document.full_text[start:end] for start, end in cue.places]
        for cue in reason.supporting + reason.names
    }
    assert quoted["BARRELS"] == ["BARRELS", "barrel"]
    assert quoted["tanker"] == ["tanker"]
    assert quoted["crude oil"] == ["crude\n  oil"]
    assert quoted["opec"] == []


def test_a_name_may_be_matched_loosely(model):
    (name,) = reason_for(model, "Oil, mostly crude, left the refinery", "oil").names
    assert (name.text, name.places) == ("crude … Oil", [(0, 3), (12, 17)])


def test_similar_documents_were_filed_under_the_rubric(model):
    filed = {document.id: document for document in sample_corpus(600)}
    document = filed["0-5"]
    similar = reason_for(model, document.text, document.labels[0]).similar
    assert (similar[0].id, similar[0].similarity) == ("0-5", pytest.approx(1, abs=0.01))
    assert len(similar) == 3
    assert all(document.labels[0] in filed[one.id].labels for one in similar)


def test_rules_and_longer_phrases_are_quoted(monkeypatch):
    def explain(self, document, rubric):
        first, second, third = document.terms[:3].tolist()
        return Explanation(
            [
                Contribution((first, second, third), 1.0),
                Contribution((first, third), 0.5, "rule", adjacent=False),
                Contribution((), 2.0, "rule", text="NOT maize"),
            ]
        )

    model = rubrika.train(sample_corpus(60), recipe="svm", language="en")
    monkeypatch.setattr(Svm, "explain", explain)
    monkeypatch.setattr(Svm, "explain_many", Expert.explain_many)
    reason = reason_for(model, "Durum wheat flour", "wheat")
    assert [(cue.text, cue.places) for cue in reason.supporting] == [("Durum wheat flour", [(0, 17)])]
    assert [(cue.text, cue.places) for cue in reason.rules] == [
        ("NOT maize", []),
        ("Durum … flour", [(0, 5), (12, 17)]),
    ]


def test_a_merged_rubric_has_the_reason_of_its_source(model):
    rubrics = [
        replace(one, retired=True, replaced_by=("x",)) if one.id in ("wheat", "oil") else one
        for one in model.scheme
    ]
    merged = model.with_scheme(revise(model.scheme, Scheme([*rubrics, Rubric("x")])))
    assert reason_for(merged, "The durum harvest", "x").supporting[0].text in ("durum", "harvest")


def test_a_model_holds_no_sentence_of_its_documents(model_path):
    content = model_path.read_bytes().lower()
    phrases = [" ".join(document.text.lower().split()[:3]) for document in sample_corpus(600)]
    assert b"durum" in content
    assert not any(phrase.encode() in content for phrase in phrases)


def test_a_portrait_shows_what_a_rubric_has_learnt(model):
    portrait = model.portray("Crude oil")
    assert portrait.examples == sum("oil" in document.labels for document in sample_corpus(600))
    assert portrait.parents == ["Energy"]
    assert portrait.recall > 0.9
    assert {cue.text for cue in portrait.experts["svm"].supporting[:5]} <= set(TOPICS["oil"][2].split())
    empty = rubrika.train([], scheme=sample_scheme(), language="en").portray("oil")
    assert (empty.examples, empty.precision) == (0, None)


@pytest.mark.shared
def test_on_reuters_the_cited_words_carry_the_score(reuters):
    model, rng, scores = reuters[0].with_policy(out_of_domain=False), random.Random(0), []
    sample = reuters[1].documents[::15]
    for document, result in zip(sample, model.classify(sample, top=1, explain=True), strict=True):
        text, best = document.text, result.rubrics[0]
        cited = [place for cue in best.reason.supporting for place in cue.places]
        rest = [word.span() for word in re.finditer(r"\w+", without(text, cited))]
        texts = [without(text, cited), without(text, rng.sample(rest, min(len(cited), len(rest))))]
        after = [
            sum(one.score for one in r.rubrics if one.id == best.id) for r in model.classify(texts, top=50)
        ]
        scores.append([best.score, *after])
    before, less_cited, less_others = np.mean(scores, 0)
    assert before - less_cited > max(0.2, 5 * (before - less_others))


@pytest.mark.shared
def test_on_reuters_the_opposing_words_lower_the_score(reuters):
    model, sample, rises = reuters[0].with_policy(out_of_domain=False), reuters[1].documents[::15], []
    for document, result in zip(sample, model.classify(sample, top=1, explain=True), strict=True):
        best = result.rubrics[0]
        if against := [place for cue in best.reason.opposing for place in cue.places]:
            rises.append(
                log_odds(model, without(document.text, against), best.id)
                - log_odds(model, document.text, best.id)
            )
    assert len(rises) > 20
    assert np.mean(np.greater(rises, 0)) > 0.75
