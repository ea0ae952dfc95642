import json
import subprocess
import sys

import pytest

import rubrika
from rubrika.cli.main import command_names
from tests.samples import sample_corpus, write_jsonl


@pytest.fixture
def corpus(tmp_path):
    return write_jsonl(sample_corpus(200), tmp_path / "filed.jsonl")


def test_json_has_the_estimate_and_messages_stay_off_standard_output(cli, corpus, tmp_path):
    outcome = cli("train", corpus, "-o", tmp_path / "m", "--json", "--set", "experts.svm.cost=2")
    figures, model = json.loads(outcome.out), rubrika.load(tmp_path / "m")
    assert figures["micro_f1"] == model.summary.estimate.micro_f1 > 0.9
    assert 0.9 < figures["macro_f1"] <= 1
    assert "Language: en" in outcome.err
    assert model.recipe.experts["svm"].settings.cost == 2


def test_the_recipe_that_info_prints_trains_the_same_model(cli, corpus, tmp_path):
    cli("train", corpus, "-o", tmp_path / "first", "--language", "en", "--recipe", "fast")
    (tmp_path / "fast.toml").write_text(cli("info", tmp_path / "first", "--recipe").out, encoding="utf-8")
    cli("train", corpus, "-o", tmp_path / "second", "--language", "en", "--recipe", tmp_path / "fast.toml")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "experts.svm.cots=1"], "experts.svm.cots"),
        (["--recipe", "defualt"], "Did you mean 'default'"),
        (["--language", "Klingon"], "Klingon"),
        (["--no-such-option"], "--no-such-option"),
        (["missing.csv"], "missing.csv"),
        (["--precision", "95"], "precision"),
    ],
)
def test_bad_input_exits_with_2_and_leaves_the_old_model(
    cli, corpus, model_path, tmp_path, arguments, message
):
    (tmp_path / "m").write_bytes(old := model_path.read_bytes())
    outcome = cli("train", corpus, "-o", tmp_path / "m", *arguments)
    assert (outcome.status, outcome.out, (tmp_path / "m").read_bytes()) == (2, "", old)
    assert message in outcome.err


def test_the_corpus_is_never_overwritten_by_the_model(cli, corpus):
    before = corpus.read_bytes()
    assert cli("train", corpus, "-o", corpus).status == 2
    assert corpus.read_bytes() == before


@pytest.mark.parametrize("name", command_names())
def test_help_has_examples(cli, name):
    assert f"  rubrika {name}" in cli(name, "--help").out


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from rubrika.cli.main import run; run(['--help']); print(*sys.modules, file=sys.stderr)"
    )
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stderr.split()
    assert "typer" in modules
    assert not {"numpy", "numba", "polars", "sklearn", "fastapi", "matplotlib"} & set(modules)
