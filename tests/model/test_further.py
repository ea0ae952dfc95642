import random

import pytest

import rubrika
from rubrika import Corpus, Document

RUBRICS = 150


def ring(size, seed):
    """Rubrics lie on a ring, and a text has the words of those around its own, the nearer ones oftener."""
    rng, documents = random.Random(seed), []
    for number in range(size):
        own = number % RUBRICS
        words = [f"w{round(rng.gauss(own, 25)) % RUBRICS}" for _ in range(60)] + [f"w{own}"] * 3
        documents.append(Document(f"{seed}-{number}", " ".join(words), (str(own),)))
    return Corpus(documents)


@pytest.fixture(scope="module")
def model():
    return rubrika.train(ring(900, 0), language="en", settings={"policy.out_of_domain": False})


TEXTS = ring(40, 1)


@pytest.mark.parametrize("top", [20, 100, 1000])
def test_as_many_rubrics_as_are_asked_for_come_in_falling_order(model, top):
    for result in model.classify(TEXTS, top=top):
        scores = [rubric.score for rubric in result.rubrics]
        assert len({rubric.id for rubric in result.rubrics}) == len(scores) == min(top, RUBRICS)
        assert scores == sorted(scores, reverse=True)


def test_asking_for_more_changes_nothing_that_came_before(model):
    for few, many in zip(model.classify(TEXTS, top=40), model.classify(TEXTS, top=100), strict=True):
        assert (few.status, few.confidence, few.rubrics) == (many.status, many.confidence, many.rubrics[:40])


def test_the_further_rubrics_are_ranked(model):
    def mean_distance(places):
        steps = [
            abs(int(rubric.id) - int(document.labels[0]))
            for document, result in zip(TEXTS, results, strict=True)
            for rubric in result.rubrics[places]
        ]
        return sum(min(step, RUBRICS - step) for step in steps) / len(steps)

    results = model.classify(TEXTS, top=RUBRICS)
    assert mean_distance(slice(48, 75)) + 10 < mean_distance(slice(120, None))


def test_further_rubrics_obey_the_policy_and_have_reasons(model):
    banned = [rubric.id for rubric in model.classify(TEXTS, top=100)[0].rubrics[60:63]]
    result = model.with_policy(never_suggest=banned).classify(TEXTS.documents[0], top=100, explain=True)[0]
    assert len(result.rubrics) == 100
    assert not {rubric.id for rubric in result.rubrics} & set(banned)
    assert all(rubric.reason is not None for rubric in result.rubrics)
