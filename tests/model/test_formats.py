"""A model of each released format must always open, and give the results that it gave then."""

import json
from pathlib import Path

import pytest

import rubrika
from rubrika.model.storage import FORMAT
from tests.samples import sample_corpus

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_model_gives_its_results(version):
    model = rubrika.load(FIXTURES / f"format-{version}.rubrika")
    for case in json.loads((FIXTURES / f"format-{version}.json").read_text(encoding="utf-8")):
        (result,) = model.classify(case["text"], top=3, explain=True)
        assert (result.status, result.assigned) == (case["status"], case["assigned"])
        assert {one.id: one.score for one in result.rubrics} == pytest.approx(case["scores"], abs=1e-3)


@pytest.mark.parametrize("version", range(1, FORMAT))
def test_an_old_model_is_saved_in_the_present_format_and_still_learns(version, tmp_path):
    model = rubrika.load(FIXTURES / f"format-{version}.rubrika")
    model.save(tmp_path / "saved.rubrika")
    saved, corpus = rubrika.load(tmp_path / "saved.rubrika"), sample_corpus(20, seed=5)
    assert saved.classify(corpus, top=3) == model.classify(corpus, top=3)
    results = saved.learn(corpus).classify(corpus)
    assert [set(result.assigned) for result in results] == [set(document.labels) for document in corpus]


def test_a_rubric_added_to_a_model_of_format_1_scores_as_it_did():
    model = rubrika.load(FIXTURES / "format-1.rubrika")
    solar = rubrika.Rubric("solar", {"en": "Solar power"})
    model = model.with_scheme(rubrika.Scheme([*model.scheme, solar], keep_order=True))
    scores = {one.id: one.score for one in model.classify("the company said today", top=10)[0].rubrics}
    # As release 0.1.0 gives them.
    assert [scores["oil"], scores["solar"]] == pytest.approx([0.017359, 0.000002], abs=3e-6)
