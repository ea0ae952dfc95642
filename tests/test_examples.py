from pathlib import Path

import pytest

import rubrika

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def outline(scheme):
    return {rubric.name("en"): [scheme[up].name("en") for up in rubric.parents] for rubric in scheme}


def test_both_schemes_are_the_same():
    table, skos = (rubrika.read_scheme(EXAMPLES / name) for name in ("scheme.csv", "scheme.ttl"))
    assert outline(table) == outline(skos)
    assert skos.languages == ["cs", "en"]


@pytest.mark.parametrize("scheme_file", ["scheme.csv", "scheme.ttl"])
def test_the_catalogue_teaches_enough_to_file_the_backlog(scheme_file):
    scheme = rubrika.read_scheme(EXAMPLES / scheme_file)
    model = rubrika.train(rubrika.read_corpus(EXAMPLES / "catalogue.csv"), scheme=scheme)
    assert rubrika.evaluate(model, rubrika.read_corpus(EXAMPLES / "test.jsonl")).micro_f1 > 0.8
    results = model.classify(rubrika.read_documents(EXAMPLES / "backlog.jsonl"))
    names = [{rubric.name for rubric in result.rubrics} for result in results]
    plain = ["Astronomy", "Birds", "Archaeology", "Seafaring", "Railways", "Cooking", "Gardening"]
    assert names[:7] == [{name} for name in plain]
    assert results[-1].status != "filed"
