"""No command replaces a file of another kind, or one that a person wrote."""

import subprocess
import sys

import pytest

import rubrika
from tests.samples import sample_corpus, write_jsonl

OWN = "id,text,labels\n1,Wheat harvest,wheat\n"


@pytest.fixture
def here(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    write_jsonl(sample_corpus(80), tmp_path / "filed.jsonl")
    model.save("m.rubrika")
    return tmp_path


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("train filed.jsonl -o own.csv", "own.csv"),
        ("train filed.jsonl --tune 1 -o own.rubrika", "own.toml"),
        ("train filed.jsonl -o new.rubrika --report own.html", "own.html"),
        ("policy m.rubrika --precision 0.9 -o own.csv", "own.csv"),
        ("learn m.rubrika filed.jsonl -o own.csv", "own.csv"),
        ("classify m.rubrika filed.jsonl -o own.csv", "own.csv"),
        ("select m.rubrika filed.jsonl -o own.csv", "own.csv"),
        ("audit filed.jsonl -o own.csv", "own.csv"),
        ("summarise filed.jsonl -o own.csv", "own.csv"),
        ("cluster filed.jsonl -o own.csv", "own.csv"),
        ("rules filed.jsonl -o own.csv", "own.csv"),
    ],
)
def test_a_persons_file_stays(cli, here, command, name):
    (here / name).write_text(OWN)
    outcome = cli(*command.split())
    assert (outcome.status, (here / name).read_text()) == (2, OWN)
    assert f"{name}: this" in outcome.err
    assert "lost" in outcome.err


def test_saving_a_model_from_python_spares_other_files(here, model):
    with pytest.raises(rubrika.RubrikaError, match="not a Rubrika model"):
        model.save("filed.jsonl")
    (here / "cut.rubrika").write_bytes((here / "m.rubrika").read_bytes()[:100])
    model.save("cut.rubrika")


def test_a_command_replaces_its_own_output_until_someone_edits_it(cli, here):
    classify = "classify", "m.rubrika", "filed.jsonl", "-o"
    assert [cli(*classify, "out.csv", "--top", top).status for top in (1, 2)] == [0, 0]
    assert cli("summarise", "filed.jsonl", "-o", "out.csv").status == 2
    results = (here / "out.csv").rename(here / "moved.csv")
    assert cli(*classify, results).status == 0
    results.write_text(edited := results.read_text().replace("wheat", "maize"))
    assert [cli(*classify, results).status for _ in range(2)] == [2, 2]
    assert results.read_text() == edited


def test_results_never_replace_a_model(cli, here, model):
    model.save("other.rubrika")
    assert cli("classify", "m.rubrika", "filed.jsonl", "--format", "csv", "-o", "other.rubrika").status == 2
    assert rubrika.load("other.rubrika").fingerprint == model.fingerprint


def test_training_anew_keeps_the_promise_and_the_forbidden_rubrics(cli, here):
    cli("policy", "m.rubrika", "--precision", 0.9, "--never-suggest", "oil", "--always-review", "gas")
    train = "train", "filed.jsonl", "--recipe", "fast", "-o", "m.rubrika"
    assert "precision = 0.9" in cli(*train).err
    policy = rubrika.load("m.rubrika").recipe.policy
    assert (policy.precision, policy.never_suggest, policy.always_review) == (0.9, ("oil",), ("gas",))
    cli(*train, "--precision", 0.8, "--set", "policy.never_suggest=[]")
    policy = rubrika.load("m.rubrika").recipe.policy
    assert (policy.precision, policy.never_suggest, policy.always_review) == (0.8, (), ("gas",))


def test_commands_that_change_one_model_at_once_all_count(here):
    for name in "ab":
        (here / f"{name}.csv").write_text(f"text,labels\nThe {name} report on the harvest,new-{name}\n")
    commands = ["learn m.rubrika a.csv", "learn m.rubrika b.csv", "policy m.rubrika --never-suggest oil"]
    runs = [subprocess.Popen([sys.executable, "-m", "rubrika", *command.split()]) for command in commands]
    assert [run.wait() for run in runs] == [0, 0, 0]
    model = rubrika.load("m.rubrika")
    assert {"new-a", "new-b"} <= set(model.scheme.ids)
    assert (model.summary.corrections, model.recipe.policy.never_suggest) == (2, ("oil",))
    assert not list(here.glob(".*"))
