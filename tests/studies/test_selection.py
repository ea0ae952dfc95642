import random
from collections import Counter

import pytest

import rubrika
from rubrika import Corpus, Document, Result, RubrikaError
from rubrika.policy.results import Suggestion
from rubrika.studies.selection import select, usefulness
from tests.samples import sample_corpus, sample_scheme


def result(*scores, status="review"):
    return Result("1", status, [Suggestion(str(score), "", score, score > 0.5) for score in scores])


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (result(1.0, 0.0), 0),
        (result(0.9, 0.8, 0.3), 1 - 0.9 * 0.8 * 0.7),
        (result(0.1), 0.9),
        (result(), 1),
        (result(status="out_of_domain"), 0),
        (result(status="unreadable"), 0),
    ],
)
def test_usefulness(given, expected):
    assert usefulness(given) == pytest.approx(expected)


@pytest.fixture(scope="module")
def lopsided():
    """A model that has met only two documents on gas."""
    corpus = sample_corpus(300, single=True)
    gas = [document for document in corpus if document.labels == ("gas",)]
    return rubrika.train(Corpus([one for one in corpus if one not in gas[2:]]), language="en")


def test_the_subject_that_the_model_hardly_knows_is_chosen(lopsided):
    choices = select(lopsided, sample_corpus(300, seed=1, single=True), 10)
    assert sum(choice.document.labels == ("gas",) for choice in choices) >= 6
    assert all(choice.document.id == choice.result.id for choice in choices)
    scores = [choice.score for choice in choices]
    assert scores == sorted(scores, reverse=True)


def test_copies_and_near_copies_are_not_chosen_together(lopsided):
    backlog = sample_corpus(200, seed=1, single=True).documents
    words, rng = select(lopsided, backlog, 1)[0].document.text.split(), random.Random(0)
    copies = [Document("copy", " ".join(words))] * 300
    near = [Document("copy", " ".join(rng.sample(words, len(words)))) for _ in range(20)]
    choices = select(lopsided, copies + near + backlog, 8)
    assert len(choices) == 8
    assert sum(sorted(choice.document.text.split()) == sorted(words) for choice in choices) == 1


def test_what_cannot_be_labelled_is_passed_over(model):
    good, notes = sample_corpus(3, seed=2).documents, []
    backlog = ["", "?!", Document("bad", "", error="cut off"), *good]
    assert {choice.document.id for choice in select(model, backlog, 5, notes=notes)} == {
        one.id for one in good
    }
    assert notes == [
        "Passed over as out of domain: 2.",
        "Passed over as unreadable: 1.",
        "Distinct documents to choose from: only 3.",
    ]
    assert select(model, [], 5) == []
    with pytest.raises(RubrikaError, match="at least 1"):
        select(model, good, 0)


def test_labels_and_threads_make_no_difference(lopsided):
    backlog = sample_corpus(2000, seed=3)
    bare = (Document(document.id, document.text) for document in backlog)
    one, two = (
        select(lopsided, backlog, 20, rubrika.Executor(1)),
        select(lopsided, bare, 20, rubrika.Executor(2)),
    )
    assert [choice[1:] for choice in one] == [choice[1:] for choice in two]


def test_a_model_of_names_alone_can_choose_the_first_documents():
    model = rubrika.train([], scheme=sample_scheme(), language="en")
    assert len(select(model, sample_corpus(100), 10)) == 10


@pytest.mark.parametrize("method", ["hold_out", "resubstitution"])
def test_a_rubric_is_weighed_by_all_its_examples_whatever_was_held_out(method):
    corpus = sample_corpus(100)
    model = rubrika.train(corpus, recipe="svm", settings={"validation.method": method}, language="en")
    assert model.rubric_sizes == Counter(corpus.labels())
