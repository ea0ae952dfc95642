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


@pytest.fixture
def typed(tmp_path):
    """Both books are filed as the model files them, one of two maps is, and the last row is a model's."""
    wheat, oil = "wheat flour harvest bushel durum", "crude oil barrel refinery opec"
    rows = [
        f"{wheat},wheat,book,",
        f"{oil},oil,book,",
        f"{wheat} milling,wheat,<map>,",
        f"{oil} opec,maize,<map>,",
    ]
    rows += [f"{oil} barrel,oil,,", f"{oil} crude,gas,book,teacher"]
    (tmp_path / "typed.csv").write_text("\n".join(["text,labels,Record type,labelled_by_model", *rows]))
    return tmp_path / "typed.csv"


def test_figures_are_split_by_any_column(cli, model_path, typed, tmp_path):
    outcome = cli(
        "evaluate", model_path, typed, "--by", "record_type", "--json", "--report", tmp_path / "r.html"
    )
    rows = [
        (row["value"], row["documents"], row["f"], row["filed_precision"])
        for row in json.loads(outcome.out)["groups"]
    ]
    assert rows == [("<map>", 2, 0.5, 0.5), ("book", 2, 1, 1), ("", 1, 1, 1)]
    assert "Left out 1 document that a model labelled" in outcome.err
    assert "<td>&lt;map&gt;</td><td>2</td><td>50.0%</td>" in (tmp_path / "r.html").read_text()
    assert "(none)" in cli("evaluate", model_path, typed, "--by", "Record type").out


def test_an_unknown_field_is_named_and_a_language_is_detected(cli, model_path, typed, test_side):
    outcome = cli("evaluate", model_path, typed, "--by", "record typ e x")
    assert (outcome.status, "Record type" in outcome.err) == (2, True)
    outcome = cli("evaluate", model_path, test_side, "--by", "language", "--json")
    assert json.loads(outcome.out)["groups"][0]["value"] == "en"


def test_a_level_cuts_the_labels_too(cli, model_path, typed):
    printed = json.loads(cli("evaluate", model_path, typed, "--level", 1, "--by-rubric", "--json").out)
    assert [(row["id"], row["true"], row["right"]) for row in printed["by_rubric"]] == [
        ("grain", 3, 2),
        ("energy", 2, 2),
    ]
