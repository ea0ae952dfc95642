"""A first model from a scheme and documents that nobody has filed."""

import random

import pytest

import rubrika
from rubrika import Corpus, Document, Rubric, Scheme
from tests.samples import write_jsonl

BOILERPLATE = "council regulation article commission treaty union annex member state journal force"
SUBJECTS = ["wheat", "fishing", "steel", "railway", "tobacco", "pension", "nuclear", "sugar", "wine", "visa"]
SCHEME = Scheme(Rubric(name, {"en": name}) for name in [*BOILERPLATE.split(), *SUBJECTS])


def law(subject, seed=0):
    filler = " ".join(random.Random(seed).choices(["the", "of", "shall", "be", "this", "in", "apply"], k=30))
    return f"{BOILERPLATE} of the {subject} {filler} {subject} {BOILERPLATE}"


UNFILED = Corpus([Document(str(number), law(SUBJECTS[number % 10], number)) for number in range(200)])
TEXTS = [law(subject, 999) for subject in SUBJECTS]


@pytest.fixture(scope="module")
def model():
    return rubrika.train(UNFILED, SCHEME, language="en")


def best(model, texts=TEXTS):
    return [result.rubrics[0].id for result in model.classify(texts, top=1)]


def test_names_that_every_text_has_give_way_to_the_subject(model):
    assert not set(best(rubrika.train([], SCHEME, language="en"))) & set(SUBJECTS)
    assert best(model) == SUBJECTS
    assert {result.status for result in model.classify(TEXTS)} == {"review"}
    assert "which words are usual: 200." in " ".join(model.summary.lines())


def test_a_file_and_more_threads_give_the_same_model_and_it_is_stored(model, tmp_path):
    write_jsonl(UNFILED, tmp_path / "unfiled.jsonl")
    rubrika.train(tmp_path / "unfiled.jsonl", SCHEME, language="en", threads=3).save(tmp_path / "model")
    assert rubrika.load(tmp_path / "model").classify(TEXTS, top=5) == model.classify(TEXTS, top=5)


def test_a_rubric_added_later_is_trusted_in_full(model):
    revised = model.with_scheme(Scheme([*SCHEME, Rubric("olive", {"en": "olive"})], keep_order=True))
    assert best(revised, [law("olive"), law("wine")]) == ["olive", "wine"]


def test_a_common_subject_of_a_small_scheme_is_still_assigned():
    scheme = Scheme(Rubric(name, {"en": name}) for name in SUBJECTS[:3])
    texts = [law("wheat" if number % 10 else "steel", number) for number in range(200)]
    assert rubrika.train(texts, scheme, language="en").classify(texts[1:2])[0].assigned == ["wheat"]
