"""`rubrika policy`, `rubrika learn` and `rubrika info --rubric`."""

import json
import shutil

import pytest

import rubrika

WHEAT = "The wheat harvest and flour milling rose in the week"
BOTH = "Wheat flour harvest bushel durum and crude oil barrel refinery opec"


@pytest.fixture
def path(model_path, tmp_path):
    return shutil.copy(model_path, tmp_path / "news.rubrika")


def assigned(path, *texts):
    return [sorted(result.assigned) for result in rubrika.load(path).classify(texts)]


def test_policy_alone_changes_nothing(cli, path):
    before = path.stat().st_mtime_ns
    assert "No promise" in cli("policy", path).out
    assert path.stat().st_mtime_ns == before


def test_policy_makes_and_withdraws_a_promise(cli, path):
    assert "precision of at least 95%" in cli("policy", path, "--precision", 0.95).out
    assert "precision of at least 95%" in cli("info", path).out
    told = json.loads(cli("policy", path, "--recall", 0.9, "--json").out)
    assert (told["precision"], told["recall"]) == (0.95, 0.9)
    assert told["promise"]["share_filed"] > 0.9
    assert "out of reach" in cli("policy", path, "--precision", 0.9999).out
    cli("policy", path, "--no-promise")
    assert rubrika.load(path).promise is None


def test_policy_adds_moves_and_lifts_what_is_set_for_rubrics(cli, path):
    cli("policy", path, "--never-suggest", "Crude oil", "--never-suggest", "gas")
    assert assigned(path, BOTH) == [["wheat"]]
    out = cli("policy", path, "--never-suggest", "rates", "--always-review", "gas", "--allow", "oil").out
    assert "Never suggested: rates.\nAlways reviewed: gas." in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--precision", 95], "policy.precision"),
        (["--never-suggest", "weat"], "Did you mean"),
        (["--never-suggest", "oil", "--always-review", "Crude oil"], "two settings"),
    ],
)
def test_policy_refuses_and_leaves_the_model(cli, path, model_path, arguments, message):
    outcome = cli("policy", path, *arguments)
    assert (outcome.status, message in outcome.err) == (2, True)
    assert path.read_bytes() == model_path.read_bytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.csv", f"id,text,labels,rejected\n1,{WHEAT},gas|zinc,wheat\n1,{BOTH},,Crude oil\n3,Silage,,\n"),
        ("c.csv", f"\ufeffText;Accepted;Rejected\r\n{WHEAT};gas|zinc;\r\n{BOTH};;oil|gas\r\n"),
        (
            "c.jsonl",
            f'{{"text": "{WHEAT}", "labels": ["gas", "zinc"]}}\n'
            f'{{"text": "{BOTH}", "labels": [], "rejected": ["oil", "gas"]}}\n',
        ),
    ],
    ids=["table", "spreadsheet", "jsonl"],
)
def test_learn_takes_accepted_rejected_and_new_rubrics(cli, path, tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    outcome = cli("learn", path, tmp_path / name)
    assert outcome.out.startswith("Learnt from 2 corrections.\nNew rubric: 'zinc'.")
    assert assigned(path, WHEAT, BOTH) == [["gas", "zinc"], ["wheat"]]


def test_learn_writes_elsewhere_and_points_out_a_slip(cli, path, model_path, tmp_path):
    (tmp_path / "c.csv").write_text(f"text,labels\n{WHEAT},weat\n")
    outcome = cli("learn", path, tmp_path / "c.csv", "-o", tmp_path / "new.rubrika", "--json")
    assert json.loads(outcome.out) == {"corrections": 1, "new_rubrics": ["weat"], "needs_retraining": True}
    assert "not a slip for" in outcome.err
    assert path.read_bytes() == model_path.read_bytes()
    assert assigned(tmp_path / "new.rubrika", WHEAT) == [["weat"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [(f"text\n{WHEAT}\n", "No document has an accepted"), (f"text,rejected\n{WHEAT},zinc\n", "'zinc'")],
)
def test_learn_refuses_and_leaves_the_model(cli, path, model_path, tmp_path, content, message):
    (tmp_path / "c.csv").write_text(content)
    outcome = cli("learn", path, tmp_path / "c.csv")
    assert (outcome.status, message in outcome.err) == (2, True)
    assert path.read_bytes() == model_path.read_bytes()


def test_info_shows_a_rubric(cli, model_path):
    out = cli("info", model_path, "--rubric", "Crude oil").out
    assert out.startswith("Crude oil (oil)\n")
    assert "refinery +" in out
    assert json.loads(cli("info", model_path, "--rubric", "oil", "--json").out)["parents"] == ["Energy"]
    assert cli("info", model_path, "--rubric", "zinc").status == 2


def test_policy_sets_and_lifts_limits_and_shows_the_trade_off(cli, path):
    out = cli("policy", path, "--within", "grain", "--within", "energy", "--max-rubrics", 1).out
    assert "Suggested only within: energy, grain.\nLimits: max_rubrics 1." in out
    assert "Headings filed" in out
    assert [len(ids) for ids in assigned(path, BOTH, "mortgage interest rate lending")] == [1, 0]
    told = json.loads(cli("policy", path, "--no-limits", "--json").out)
    assert assigned(path, BOTH) == [["oil", "wheat"]]
    assert {row["promised"]: row["headings"] for row in told["trade_off"]}[0.9] > 0.9


def test_a_part_of_a_forbidden_branch_cannot_be_allowed_in_silence(cli, path):
    cli("policy", path, "--never-suggest", "grain")
    assert assigned(path, BOTH) == [["oil"]]
    outcome = cli("policy", path, "--allow", "wheat")
    assert (outcome.status, "lies within 'grain'" in outcome.err) == (2, True)
