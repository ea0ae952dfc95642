"""Documents and backlogs that do not resemble the corpus."""

import random

import numpy as np
import pytest

import rubrika
from rubrika.policy.domain import Domain
from rubrika.policy.drift import DriftCounts, drift_warning
from rubrika.text.analyser import Analyser
from rubrika.text.stems import AnalyserSettings
from tests.samples import TOPICS, sample_corpus, sample_scheme

CZECH = "Vláda ve středu schválila rozpočet a poslanci o něm budou jednat příští týden, to uvedl mluvčí."
OTHER_SUBJECT = (
    "The violinist rehearsed a sonata in the cathedral, while her tutor annotated every phrase of its slow "
    "movement with pencilled fingerings and bowings for tomorrow's recital."
)
STRANGERS = ["", " ?! … ", "asdf qwer zxcv", "Пшеница подорожала на бирже", CZECH]


def statuses(model, texts):
    return [result.status for result in model.classify(texts)]


def drift_notes(model, texts):
    notes = []
    assert len(list(model.stream(texts, notes=notes))) == len(texts)
    return notes


@pytest.mark.parametrize("text", [*STRANGERS, OTHER_SUBJECT])
def test_a_stranger_gets_nothing(model, text):
    (result,) = model.classify(text, top=3)
    assert (result.status, result.rubrics) == ("out_of_domain", [])


def test_short_and_very_long_texts_are_at_home(model):
    long = " ".join(document.text for document in sample_corpus(300, 3))
    texts = ["wheat", "Crude oil", "Wheat exports rose", "Barclays cuts mortgage rates", long]
    assert "out_of_domain" not in statuses(model, texts)
    assert statuses(model, sample_corpus(1000, 1)).count("out_of_domain") <= 5


def test_the_check_can_be_turned_off(model):
    results = model.with_policy(out_of_domain=False).classify([OTHER_SUBJECT, CZECH, ""], top=1)
    assert [result.status == "out_of_domain" for result in results] == [False, False, True]
    assert [bool(result.rubrics) for result in results] == [True, True, False]


def test_a_rule_forces_its_rubric_on_a_stranger():
    settings = {"experts.rules.rules": "force grain: zyzzyva"}
    model = rubrika.train(sample_corpus(100), scheme=sample_scheme(), language="en", settings=settings)
    (result,) = model.classify(f"{CZECH} Zyzzyva", top=3)
    assert (result.status, [one.id for one in result.rubrics]) == ("review", ["grain"])


@pytest.mark.parametrize("size", [0, 2, 30])
def test_a_model_with_few_documents_or_none(size):
    model = rubrika.train(sample_corpus(size), scheme=sample_scheme(), language="en")
    assert set(statuses(model, STRANGERS)) == {"out_of_domain"}
    assert "out_of_domain" not in statuses(model, ["wheat", "The harvest was delayed", TOPICS["gas"][2]])


def test_the_tally_leaves_the_documents_own_group_out():
    rng = random.Random(0)
    texts = [
        " ".join(f"w{int(rng.paretovariate(0.4))}" for _ in range(rng.randrange(30))) for _ in range(200)
    ]
    groups = np.array([rng.randrange(120) for _ in texts], np.int32)
    documents = Analyser(AnalyserSettings(), "en").fit(texts)
    tally = Domain().restore({"sample_": 32})._tally(documents, groups, trained=True)
    words = [set(text.split()) for text in texts]
    for row, own in enumerate(words):
        others = [words[other] for other in np.flatnonzero(groups != groups[row])]
        counts = np.array([sum(word in other for other in others) for word in own])
        expected = np.array([(counts > 4).sum(), (counts == 0).sum()]) / max(len(own), 1)
        assert [column[row] for column in tally] == pytest.approx([len(own), *expected])


def test_only_a_drifted_backlog_gets_a_warning(model):
    usual = sample_corpus(200, 1).documents
    assert drift_notes(model, usual) == []
    assert drift_notes(model, [*usual, *[""] * 100]) == []
    assert drift_notes(model, [CZECH] * 3) == []
    (warning,) = drift_notes(model, [*usual, *[CZECH] * 50])
    assert "drifted" in warning
    assert "20% of it is out of domain" in warning


def test_a_milder_drift_is_noticed_in_a_large_backlog_only():
    assert "unusual" in drift_warning(DriftCounts(1000, 0, 280, 900.0), 0.9)[0]
    assert "average 0.75" in drift_warning(DriftCounts(1000, 0, 100, 750.0), 0.9)[0]
    assert drift_warning(DriftCounts(20, 1, 6, 15.0), 0.9) == []


@pytest.mark.shared
def test_reuters(reuters, shared):
    model, test = reuters
    assert statuses(model, test).count("out_of_domain") <= 0.01 * len(test)
    assert drift_notes(model, test) == []
    for name in ("tibsid-en-bk", "ctdc-cs"):
        backlog = rubrika.read_corpus(shared / "corpora" / name / "test.jsonl.gz").documents[::5]
        assert statuses(model, backlog).count("out_of_domain") >= 0.8 * len(backlog)
