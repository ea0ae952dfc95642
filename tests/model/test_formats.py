"""A model of each released format must always open, and give the results that it gave then."""

import json
from pathlib import Path

import pytest

import rubrika
from rubrika.model.storage import FORMAT

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_stored_model_gives_its_results(version):
    model = rubrika.load(FIXTURES / f"format-{version}.rubrika")
    for case in json.loads((FIXTURES / f"format-{version}.json").read_text(encoding="utf-8")):
        (result,) = model.classify(case["text"], top=3, explain=True)
        assert (result.status, result.assigned) == (case["status"], case["assigned"])
        assert {one.id: one.score for one in result.rubrics} == pytest.approx(case["scores"], abs=1e-3)
