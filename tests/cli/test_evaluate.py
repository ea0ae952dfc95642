import json

import pytest

import rubrika
from tests.samples import sample_corpus, write_jsonl


@pytest.fixture
def test_side(tmp_path):
    corpus = sample_corpus(80, seed=3)
    corpus[0].labels = ("wheat", "gold\x1b[2J")
    return write_jsonl(corpus, tmp_path / "test.jsonl")


def test_json_is_one_object_with_the_librarys_figures(cli, model, model_path, test_side):
    outcome = cli("evaluate", model_path, test_side, "--json", "--beta", 2, "--threads", 1)
    printed = json.loads(outcome.out)
    expected = rubrika.evaluate(model, rubrika.read_corpus(test_side))
    assert 0.8 < printed["micro_f1"] == expected.micro_f1 < 1
    assert printed["macro_f1"] == expected.macro_f1
    precision, recall, f2 = printed["micro"].values()
    assert f2 == pytest.approx(5 * precision * recall / (4 * precision + recall))
    assert "Counted as missed 1 label" in outcome.err


def test_the_tables_name_every_measure_and_rubric(cli, model_path, test_side):
    outcome = cli("evaluate", model_path, test_side, "--by-rubric", "--beta", 0.5)
    assert outcome.status == 0
    for words in (
        "80 documents",
        "F0.5",
        "hierarchical",
        "nDCG",
        "break-even",
        "fall-out",
        "Crude oil",
        "gold",
    ):
        assert words in outcome.out
    assert "\x1b" not in outcome.out + outcome.err


def test_reading_options_apply(cli, model_path, tmp_path):
    table = tmp_path / "test.csv"
    table.write_text("story,desk\nwheat flour harvest bushel report,Wheat\n")
    outcome = cli("evaluate", model_path, table, "--text-column", "story", "--label-column", "desk", "--json")
    assert json.loads(outcome.out)["precision_at"]["1"] == 1


def test_a_backlog_is_refused(cli, model_path, tmp_path):
    backlog = tmp_path / "backlog.jsonl"
    backlog.write_text('{"text": "wheat harvest"}\n')
    outcome = cli("evaluate", model_path, backlog)
    assert (outcome.status, outcome.out) == (2, "")
    assert "label" in outcome.err
