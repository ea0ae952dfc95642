"""Documents to which no rubric applies, and models that have too few labels to file anything."""

import random
from itertools import combinations

import numpy as np
import pytest
from msgspec.structs import replace

import rubrika
from benchmarks import filing
from rubrika import Corpus, Document, Rubric, Scheme
from tests.samples import TOPICS, sample_corpus, sample_scheme

SMALL_WORDS = "It was not for them, and so it is of the"


@pytest.fixture(scope="module")
def narrow():
    """A model of single topics that never saw one of them."""
    corpus = Corpus([one for one in sample_corpus(500, single=True) if one.labels != ("rates",)])
    return rubrika.train(corpus, language="en")


def test_an_unseen_subject_scores_low_and_is_not_filed(narrow):
    backlog = sample_corpus(500, 1, single=True)
    strange = np.array([one.labels == ("rates",) for one in backlog])
    model = narrow.with_policy(precision=0.9, out_of_domain=False)
    results = model.classify(backlog, top=10)
    totals = np.array([sum(one.score for one in result.rubrics) for result in results])
    filed = np.array([bool(result.filed) for result in results])
    assert totals[strange].mean() < 0.3 < 0.9 < totals[~strange].mean()
    assert filed[strange].mean() < 0.05 < 0.9 < filed[~strange].mean()
    closed = model.with_policy(other_subjects=0).classify(backlog)
    assert [result.rubrics[0].id for result in closed] == [result.rubrics[0].id for result in results]
    before, after = (np.array([one.rubrics[0].score for one in some])[strange] for some in (closed, results))
    assert after.mean() < before.mean() / 2


@pytest.mark.parametrize("size", [0, 10, 300])
def test_function_words_alone_assign_nothing(size):
    model = rubrika.train(sample_corpus(size, single=True), scheme=sample_scheme(), language="en")
    alone, among_unknown = model.classify([SMALL_WORDS, f"{SMALL_WORDS} violinist"], top=3)
    assert (alone.status, alone.rubrics, among_unknown.rubrics) == ("out_of_domain", [], [])


def test_function_words_are_no_reasons():
    """In this corpus they do tell the rubrics apart."""
    corpus = [
        replace(one, text=f"{one.text} it was for them") if "wheat" in one.labels else one
        for one in sample_corpus(200)
    ]
    (result,) = rubrika.train(corpus, language="en").classify(
        "It was for them: a wheat harvest", explain=True
    )
    cited = [cue.text.lower() for cue in result.rubrics[0].reason.supporting]
    assert cited
    assert all("wheat" in text or "harvest" in text for text in cited)


def test_a_function_word_that_names_a_rubric_counts():
    scheme = Scheme([Rubric("computing", {"en": "IT"}), Rubric("law", {"en": "Law"})])
    assert (
        rubrika.train([], scheme=scheme, language="en").classify("IT", top=1)[0].rubrics[0].id == "computing"
    )


@pytest.mark.parametrize("size", [0, 3, 8])
def test_nothing_is_filed_until_peoples_labels_support_it(size):
    model = rubrika.train(sample_corpus(size), scheme=sample_scheme(), language="en")
    results = model.classify(["wheat", "Crude oil", *sample_corpus(50, 1)])
    assert any(result.assigned for result in results)
    assert not any(result.status == "filed" or result.filed or result.broader for result in results)
    assert any("Everything goes to review" in line for line in model.summary.lines())


@pytest.mark.parametrize("precision", [None, 0.8])
def test_a_models_labels_support_no_filing_and_no_estimate(precision):
    taught = [replace(one, metadata={"labelled_by_model": "teacher"}) for one in sample_corpus(200)]
    model = rubrika.train(taught, scheme=sample_scheme(), language="en").with_promise(precision)
    results = model.classify(sample_corpus(50, 1))
    assert sum(bool(result.assigned) for result in results) > 40
    assert not any(result.status == "filed" or result.filed or result.broader for result in results)
    assert (model.summary.estimate, model.trade_off.points) == (None, {})


def test_labels_from_one_corner_of_the_scheme_leave_the_rest_in_domain():
    others = ["Earthquake", "Football", "Election", "Opera", "Vaccine", "Drought"]
    scheme = Scheme([*sample_scheme(), *(Rubric(name.lower(), {"en": name}) for name in others)])
    model = rubrika.train(sample_corpus(300), scheme=scheme, language="en")
    quake, oil = model.classify(["Earthquake hits Chile", TOPICS["oil"][2]], top=1)
    assert (quake.status, quake.rubrics[0].id, quake.filed) == ("review", "earthquake", [])
    assert oil.status == "filed"


def test_a_corpus_that_has_shown_few_of_its_words_calls_nothing_strange_for_its_words():
    rng, words = random.Random(0), sorted({word for topic in TOPICS.values() for word in topic[2].split()})
    pairs = ["".join(pair) for pair in rng.sample(list(combinations(words, 2)), 800)]
    texts = [f"The {' and the '.join(rng.sample(pairs, 3))} of it" for _ in range(140)]
    corpus = [Document(str(n), text, ("ab"[n % 2],)) for n, text in enumerate(texts[:40])]
    results = rubrika.train(corpus, language="en").classify(texts[40:])
    assert sum(result.status == "out_of_domain" for result in results) <= 2


def test_a_persons_rule_files_without_labels():
    settings = {"experts.rules.rules": "force grain: silo"}
    model = rubrika.train([], scheme=sample_scheme(), language="en", settings=settings)
    assert model.classify(Document("1", "A new silo for the wheat"))[0].filed == ["grain"]


@pytest.mark.shared
def test_reuters_with_unseen_topics(shared, monkeypatch):
    monkeypatch.setattr(filing, "corpus_folder", lambda name: shared / "corpora" / name)
    case = filing.prepare("r90:8", tuning=False)
    model = rubrika.train(case.train, language="en").with_promise(0.95)
    figures = filing.with_strangers(case, *(model.classify(backlog) for backlog in case[2:]))
    precision, _, filed, unrelated = map(float, figures)
    assert (precision >= 93, filed >= 50, unrelated < 1) == (True, True, True)
    assert model.classify("Happy birthday! See you at the party tonight")[0].assigned == []


def test_a_single_label_model_assigns_nothing_to_a_likely_stranger(narrow):
    backlog = sample_corpus(500, 1, single=True)
    model = narrow.with_policy(out_of_domain=False)
    results, closed = (one.classify(backlog, top=1) for one in (model, model.with_policy(other_subjects=0)))
    bare = [n for n, result in enumerate(results) if not result.assigned]
    assert bare
    assert all(backlog[n].labels == ("rates",) and closed[n].assigned for n in bare)
    assert all(results[n].status == "review" and 0 < results[n].rubrics[0].score < 0.1 for n in bare)
